//! What the worklist knows of a study beside its record: the models' suspicion, and whether it is only a prior.

use std::collections::{HashMap, HashSet};

use sqlx::types::Json;

use crate::{Archive, FileHash, Result, StudyId, Suspicion};

/// Holds for a row of `studies` that was fetched as the prior of one that is days later. A more recent one may well
/// be waiting for its report, and is treated as any other.
macro_rules! is_old_prior {
    () => {
        "EXISTS (SELECT 1 FROM fetched_priors JOIN studies AS later ON later.id = fetched_priors.study
                 WHERE fetched_priors.uid = studies.uid AND studies.date < date(later.date, '-2 days'))"
    };
}

/// A study that the model has yet to look at.
#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Unassessed {
    pub study: StudyId,
    images: u32,
}

impl Archive {
    /// Those of the newest `among` routine unread studies that `model` has not looked at. Old priors are left out:
    /// what they show was news long ago.
    pub async fn unassessed(&self, model: &str, among: u32) -> Result<Vec<Unassessed>> {
        let query = sqlx::query_as(concat!(
            "WITH head AS (SELECT id FROM studies INDEXED BY studies_in_worklist_order WHERE worklist_rank = 1
                           ORDER BY date DESC, time DESC, id DESC LIMIT ?2)
             SELECT head.id AS study, (SELECT count(*) FROM images WHERE study = head.id) AS images FROM head
             WHERE NOT EXISTS (SELECT 1 FROM suspicions WHERE study = head.id AND model = ?1)
               AND NOT EXISTS (SELECT 1 FROM studies WHERE studies.id = head.id AND ",
            is_old_prior!(),
            ")"
        ));
        Ok(query.bind(model).bind(among).fetch_all(&self.pool).await?)
    }

    /// Does nothing if the study has meanwhile gained or lost an image.
    pub async fn save_suspicion(&self, of: Unassessed, model: &str, suspicion: &Suspicion) -> Result<()> {
        let save = sqlx::query(
            "REPLACE INTO suspicions (study, model, value)
             SELECT id, ?2, ?3 FROM studies WHERE id = ?1 AND (SELECT count(*) FROM images WHERE study = ?1) = ?4;
             UPDATE changes SET count = count + 1",
        );
        save.bind(of.study).bind(model).bind(Json(suspicion)).bind(of.images).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn suspicions(&self, studies: &[StudyId]) -> Result<HashMap<StudyId, Suspicion>> {
        let query = sqlx::query_as::<_, (StudyId, Json<Suspicion>)>(
            "SELECT study, suspicions.value FROM json_each(?) AS wanted CROSS JOIN suspicions ON study = wanted.value",
        );
        let found = query.bind(Json(studies)).fetch_all(&self.pool).await?;
        Ok(found.into_iter().map(|(study, suspicion)| (study, suspicion.0)).collect())
    }

    /// Those of `studies` that are here only as the old priors of another.
    pub async fn fetched_priors(&self, studies: &[StudyId]) -> Result<HashSet<StudyId>> {
        let query = sqlx::query_scalar(concat!(
            "SELECT studies.id FROM json_each(?) AS wanted CROSS JOIN studies ON studies.id = wanted.value WHERE ",
            is_old_prior!()
        ));
        Ok(query.bind(Json(studies)).fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// If `study` is an old prior, its STAT request has long been answered.
    pub async fn lapse_urgency(&self, study: StudyId) -> Result<()> {
        let lapse =
            sqlx::query(concat!("UPDATE studies SET urgent = FALSE WHERE id = ? AND urgent AND ", is_old_prior!()));
        lapse.bind(study).execute(&self.pool).await?;
        Ok(())
    }

    /// Gives the studies that were unreported at the upgrade their ward and referrer, once. `read_header` gets a stored file.
    pub async fn fill_referrals(&self, read_header: fn(&[u8]) -> [Option<String>; 2]) -> Result<()> {
        let due = sqlx::query_as(
            "SELECT study, file FROM referrals_due CROSS JOIN images USING (study) CROSS JOIN studies ON studies.id = study
             WHERE instance_uid IS NOT NULL AND filed_under IS NULL GROUP BY study",
        );
        if sqlx::query_scalar("SELECT NOT EXISTS (SELECT 1 FROM referrals_due)").fetch_one(&self.pool).await? {
            return Ok(());
        }
        let due: Vec<(StudyId, FileHash)> = due.fetch_all(&self.pool).await?;
        let read = |(study, file): (StudyId, FileHash)| Some((study, read_header(&self.store.read(&file).ok()?)));
        let found: Vec<_> = due.into_iter().filter_map(read).collect();
        let mut transaction = self.write().await?;
        for (study, [ward, referrer]) in found {
            let fill = sqlx::query(
                "UPDATE studies SET ward = coalesce(ward, ?), referrer = coalesce(referrer, ?) WHERE id = ?",
            );
            fill.bind(ward).bind(referrer).bind(study).execute(&mut *transaction).await?;
        }
        sqlx::query("DELETE FROM referrals_due").execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
