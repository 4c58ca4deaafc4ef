//! The changes that readers have confirmed or corrected.

use chrono::Utc;

use crate::{Action, Archive, PatientId, Result, StudyId, Verdict, audit};

#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct ConfirmedVerdict {
    pub prior: StudyId,
    pub current: StudyId,
    pub finding: String,
    pub verdict: Verdict,
}

impl Archive {
    /// Leaves out pairs that an undone merge has split between two patients.
    pub async fn confirmed_verdicts(&self, patient: PatientId) -> Result<Vec<ConfirmedVerdict>> {
        let query = sqlx::query_as(
            "SELECT confirmed_verdicts.* FROM confirmed_verdicts
             JOIN studies AS later ON later.id = current JOIN studies AS earlier ON earlier.id = prior
             WHERE later.patient = ?1 AND earlier.patient = ?1",
        );
        Ok(query.bind(patient).fetch_all(&self.pool).await?)
    }

    /// `None` takes the reader's verdict back.
    pub async fn confirm_verdict(
        &self,
        [prior, current]: [StudyId; 2],
        finding: &str,
        verdict: Option<Verdict>,
        actor: &str,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        let delete = sqlx::query("DELETE FROM confirmed_verdicts WHERE prior = ? AND current = ? AND finding = ?");
        delete.bind(prior).bind(current).bind(finding).execute(&mut *transaction).await?;
        if let Some(verdict) = verdict {
            let insert = sqlx::query(
                "INSERT INTO confirmed_verdicts (prior, current, finding, verdict, author, at) VALUES (?, ?, ?, ?, ?, ?)",
            );
            let insert = insert.bind(prior).bind(current).bind(finding).bind(verdict).bind(actor).bind(Utc::now());
            insert.execute(&mut *transaction).await?;
        }
        audit::about_study(&mut transaction, actor, Action::ConfirmedVerdict, current).await?;
        Ok(transaction.commit().await?)
    }
}
