//! The studies whose priors are fetched without anyone asking.

use chrono::Utc;
use sqlx::SqliteConnection;

use crate::{Archive, PriorRequest, Result, StudyId};

impl Archive {
    /// Asks each server that is set so, once for each study.
    pub async fn request_priors(&self, study: StudyId) -> Result<()> {
        let mut transaction = self.write().await?;
        request(&mut transaction, study).await?;
        Ok(transaction.commit().await?)
    }

    /// Those that wait or that ended with a problem, until their study's report is final. STAT requests come first.
    pub async fn prior_requests(&self) -> Result<Vec<PriorRequest>> {
        let query = sqlx::query_as(
            "SELECT prior_requests.*, uid AS study_uid, identifier AS patient_identifier
             FROM prior_requests INDEXED BY prior_requests_open CROSS JOIN studies ON studies.id = study
             CROSS JOIN patients ON patients.id = patient
             WHERE (NOT done OR problem IS NOT NULL) AND worklist_rank < 3 ORDER BY worklist_rank, study, server",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// The study is drafted after its first attempt and after its last, with whatever has come by then.
    pub async fn note_prior_attempt(&self, request: &PriorRequest, done: bool, problem: Option<&str>) -> Result<()> {
        let mut transaction = self.write().await?;
        let note = sqlx::query(
            "UPDATE prior_requests SET attempts = attempts + 1, tried_at = ?, done = ?, problem = ?
             WHERE study = ? AND server = ? AND NOT done",
        );
        let note = note.bind(Utc::now()).bind(done).bind(problem).bind(request.study).bind(&request.server);
        if note.execute(&mut *transaction).await?.rows_affected() > 0 && done {
            sqlx::query("REPLACE INTO arrivals (study) VALUES (?)")
                .bind(request.study)
                .execute(&mut *transaction)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// The study with this UID is about to be fetched only as a prior of `study`, so it will ask for none itself.
    pub async fn note_fetched_prior(&self, study: StudyId, uid: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let note = sqlx::query("INSERT OR IGNORE INTO fetched_priors (study, uid) VALUES (?, ?)");
        note.bind(study).bind(uid).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}

pub(crate) async fn request(database: &mut SqliteConnection, study: StudyId) -> Result<()> {
    let request = sqlx::query(
        "INSERT OR IGNORE INTO prior_requests (study, server)
         SELECT studies.id, pacs_servers.name FROM studies JOIN patients ON patients.id = patient, pacs_servers
         WHERE studies.id = ? AND fetch_priors AND worklist_rank < 3 AND NOT synthetic
           AND NOT EXISTS (SELECT 1 FROM fetched_priors WHERE fetched_priors.uid = studies.uid)",
    );
    request.bind(study).execute(database).await?;
    Ok(())
}
