//! The models' drafts. Unlike other results they have ids, since reports point into them.

use chrono::Utc;
use sqlx::types::Json;

use crate::{Action, Archive, DraftId, DraftRecord, Error, Result, StudyId, audit};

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
}
