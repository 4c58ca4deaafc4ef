//! What the models said, and what the reader made of it.

use chrono::Utc;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::types::Json;

use crate::{Action, Archive, DraftId, DraftRecord, Error, FileHash, PatientId, Result, StudyId, Verdict, audit};

/// All that a comparison depends on.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub prior: &'a FileHash,
    pub current: &'a FileHash,
    pub model_hash: &'a str,
}

#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct ConfirmedVerdict {
    pub prior: StudyId,
    pub current: StudyId,
    pub finding: String,
    pub verdict: Verdict,
}

#[derive(sqlx::FromRow)]
struct DraftRow {
    id: DraftId,
    #[sqlx(flatten)]
    record: DraftRecord,
}

impl Archive {
    /// The draft that this model made from these inputs, which becomes the study's latest again.
    pub async fn recall_draft(
        &self,
        study: StudyId,
        model_hash: &str,
        inputs: &str,
    ) -> Result<Option<(DraftId, DraftRecord)>> {
        let query = sqlx::query_as::<_, DraftRow>(
            "UPDATE drafts SET last_asked = ? WHERE study = ? AND model_hash = ? AND inputs = ? RETURNING *",
        );
        // Fetching all rows runs the statement to its end, which is when it commits.
        let mut rows = query.bind(Utc::now()).bind(study).bind(model_hash).bind(inputs).fetch_all(&self.pool).await?;
        Ok(rows.pop().map(|row| (row.id, row.record)))
    }

    pub async fn latest_draft(&self, study: StudyId) -> Result<Option<(DraftId, DraftRecord)>> {
        let query = sqlx::query_as::<_, DraftRow>("SELECT * FROM drafts WHERE study = ? ORDER BY last_asked DESC");
        Ok(query.bind(study).fetch_optional(&self.pool).await?.map(|row| (row.id, row.record)))
    }

    pub async fn draft(&self, draft: DraftId) -> Result<Option<DraftRecord>> {
        let query = sqlx::query_as::<_, DraftRow>("SELECT * FROM drafts WHERE id = ?");
        Ok(query.bind(draft).fetch_optional(&self.pool).await?.map(|row| row.record))
    }

    pub async fn model_of_draft(&self, draft: DraftId) -> Result<Option<String>> {
        Ok(self.draft(draft).await?.map(|record| record.model))
    }

    /// Of two drafts made at once from the same inputs, the first stays: reviews may already point into it.
    pub async fn add_draft(&self, draft: &DraftRecord, actor: &str) -> Result<(DraftId, DraftRecord)> {
        let mut transaction = self.write().await?;
        let row: Option<DraftRow> = sqlx::query_as(
            "INSERT INTO drafts (study, model, model_hash, inputs, history, history_withheld, sentences, last_asked)
             SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM studies WHERE id = ?1
             ON CONFLICT DO UPDATE SET last_asked = ?8 RETURNING *",
        )
        .bind(draft.study)
        .bind(&draft.model)
        .bind(&draft.model_hash)
        .bind(&draft.inputs)
        .bind(Json(&draft.history))
        .bind(draft.history_withheld)
        .bind(Json(&draft.sentences))
        .bind(Utc::now())
        .fetch_optional(&mut *transaction)
        .await?;
        let row = row.ok_or(Error::NotFound("study"))?;
        audit::about_study(&mut transaction, actor, Action::Drafted, draft.study).await?;
        transaction.commit().await?;
        Ok((row.id, row.record))
    }

    /// Verdicts are kept apart from their maps, which are large, because a finding's course reads a whole timeline's.
    pub async fn add_comparison(
        &self,
        pair: Pair<'_>,
        verdicts: &(impl Serialize + Sync),
        maps: &(impl Serialize + Sync),
    ) -> Result<()> {
        sqlx::query(
            "INSERT OR IGNORE INTO comparisons (prior_file, current_file, model_hash, verdicts, maps)
             SELECT ?1, ?2, ?3, ?4, ?5
             WHERE EXISTS (SELECT 1 FROM images WHERE file = ?1) AND EXISTS (SELECT 1 FROM images WHERE file = ?2)",
        )
        .bind(pair.prior)
        .bind(pair.current)
        .bind(pair.model_hash)
        .bind(Json(verdicts))
        .bind(Json(maps))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn comparison_verdicts<T: Stored>(&self, pair: Pair<'_>) -> Result<Option<T>> {
        let sql = "SELECT verdicts FROM comparisons WHERE prior_file = ? AND current_file = ? AND model_hash = ?";
        self.comparison_part(sql, pair).await
    }

    pub async fn comparison_maps<T: Stored>(&self, pair: Pair<'_>) -> Result<Option<T>> {
        let sql = "SELECT maps FROM comparisons WHERE prior_file = ? AND current_file = ? AND model_hash = ?";
        self.comparison_part(sql, pair).await
    }

    async fn comparison_part<T: Stored>(&self, sql: &'static str, pair: Pair<'_>) -> Result<Option<T>> {
        let query = sqlx::query_scalar::<_, Json<T>>(sql).bind(pair.prior).bind(pair.current).bind(pair.model_hash);
        Ok(query.fetch_optional(&self.pool).await?.map(|part| part.0))
    }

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

/// Anything that can be read back from a JSON column.
pub trait Stored: DeserializeOwned + Send + Unpin + 'static {}

impl<T: DeserializeOwned + Send + Unpin + 'static> Stored for T {}
