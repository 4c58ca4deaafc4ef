//! What readers have signed and confirmed, read in bulk for training.

use chrono::{DateTime, Utc};

use crate::images::best_view_first;
use crate::{Action, Archive, ConfirmedVerdict, DraftId, DraftRecord, Image, ReportContent, Result, Study, audit};
use crate::{Annotation, ImageId, ReadersOutlines};

/// One moment's view of the patients who have a final report, or a reader's verdict or outline.
pub struct Teaching {
    /// Patient by patient.
    pub studies: Vec<TeachingStudy>,
    /// Each study's best frontal view comes before its others.
    pub images: Vec<Image>,
    pub verdicts: Vec<ConfirmedVerdict>,
    /// The cardiothoracic ratios that are part of a final report, in the order they were drawn.
    pub ratios: Vec<SignedRatio>,
    pub outlines: Vec<ReadersOutlines>,
}

#[derive(sqlx::FromRow)]
pub struct SignedRatio {
    pub image: ImageId,
    #[sqlx(flatten)]
    pub annotation: Annotation,
}

#[derive(sqlx::FromRow)]
pub struct TeachingStudy {
    #[sqlx(flatten)]
    pub study: Study,
    /// Of the patient that it was imported as, whom a merge does not change.
    pub identifier: Option<String>,
    pub split: Option<String>,
    pub synthetic: bool,
    /// The final report.
    #[sqlx(json(nullable))]
    pub report: Option<ReportContent>,
}

/// A draft for a study whose final report was signed here.
#[derive(sqlx::FromRow)]
pub struct AnsweredDraft {
    pub id: DraftId,
    #[sqlx(flatten)]
    pub draft: DraftRecord,
    pub last_asked: DateTime<Utc>,
    #[sqlx(json)]
    pub report: ReportContent,
    pub signed_at: DateTime<Utc>,
}

impl Archive {
    pub async fn teaching(&self) -> Result<Teaching> {
        let mut snapshot = self.pool.begin().await?;
        let studies = sqlx::query_as(
            "SELECT studies.*, identifier, split, synthetic, content AS report
             FROM teaching_studies AS studies JOIN patients ON patients.id = imported_as
             LEFT JOIN signed_reports ON study = studies.id AND stage = 'final'
             ORDER BY patient, studies.id",
        );
        let images =
            sqlx::query_as(best_view_first!("SELECT * FROM images WHERE study IN (SELECT id FROM teaching_studies)"));
        let verdicts = sqlx::query_as("SELECT * FROM confirmed_verdicts ORDER BY current, prior, finding");
        let ratios =
            sqlx::query_as("SELECT * FROM annotations WHERE signed AND tool = 'cardiothoracic_ratio' ORDER BY rowid");
        let outlines = sqlx::query_as("SELECT * FROM lesion_outlines ORDER BY image, finding");
        Ok(Teaching {
            studies: studies.fetch_all(&mut *snapshot).await?,
            images: images.fetch_all(&mut *snapshot).await?,
            verdicts: verdicts.fetch_all(&mut *snapshot).await?,
            ratios: ratios.fetch_all(&mut *snapshot).await?,
            outlines: outlines.fetch_all(&mut *snapshot).await?,
        })
    }

    /// Study by study, each one's latest last.
    pub async fn answered_drafts(&self) -> Result<Vec<AnsweredDraft>> {
        let query = sqlx::query_as(
            "SELECT drafts.*, content AS report, at AS signed_at FROM drafts JOIN signed_reports USING (study)
             WHERE stage = 'final' AND NOT imported ORDER BY study, last_asked",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// For a file of many patients' reports or verdicts.
    pub async fn audit_predictions(&self, actor: &str) -> Result<()> {
        self.audit_on_any_disk(actor, Action::Exported, None).await
    }

    pub async fn audit_training(&self, actor: &str) -> Result<()> {
        audit::record(&mut *self.pool.acquire().await?, actor, Action::Trained, None, None).await
    }
}
