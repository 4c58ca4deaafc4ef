use sqlx::SqliteConnection;
use sqlx::types::Json;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Archive, PatientId, Result, StudyId, Worklist, WorklistQuery, search};

const DEFAULT_PAGE: u32 = 100;

impl Archive {
    pub async fn worklist(&self, query: &WorklistQuery) -> Result<Worklist> {
        let (offset, limit) = (query.offset as usize, query.limit.unwrap_or(DEFAULT_PAGE) as usize);
        let mut snapshot = self.pool.begin().await?;
        let found = search::first_matches(&mut snapshot, query, offset + limit + 1).await?;
        let page: Vec<_> = found.iter().skip(offset).take(limit).collect();
        let rows = sqlx::query_as(
            "SELECT studies.*, patient_records.* FROM json_each(?) AS page
             CROSS JOIN studies ON studies.id = page.value CROSS JOIN patient_records USING (patient) ORDER BY page.key",
        );
        Ok(Worklist {
            rows: rows.bind(Json(page)).fetch_all(&mut *snapshot).await?,
            more: found.len() > offset + limit,
        })
    }

    /// The first unread study of the worklist, other than `after`.
    pub async fn next_unread(&self, after: StudyId) -> Result<Option<StudyId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM studies WHERE worklist_rank <= 1 AND status = 'unread' AND id != ?
             ORDER BY worklist_rank, date DESC, time DESC, id DESC LIMIT 1",
        );
        Ok(query.bind(after).fetch_optional(&self.pool).await?)
    }

    /// All studies, and the unread ones.
    pub async fn count_studies(&self) -> Result<(u32, u32)> {
        let query = sqlx::query_as("SELECT studies, unread FROM totals");
        Ok(query.fetch_one(&self.pool).await?)
    }
}

/// Drops case, accents and the separators of a name, so that `muller, j` finds `Müller^Jan`.
pub(crate) fn search_text(text: &str) -> String {
    let letters = text.nfkd().filter(|letter| !is_combining_mark(*letter)).flat_map(char::to_lowercase);
    letters.map(|letter| if matches!(letter, '^' | '=' | ',') { ' ' } else { letter }).collect()
}

pub(crate) async fn refresh_search_text(database: &mut SqliteConnection, patient: PatientId) -> Result<()> {
    let update = sqlx::query(
        "UPDATE studies SET search_text = (SELECT search_text FROM patients WHERE id = ?1) || ' ' || accession_search
         WHERE patient = ?1",
    );
    update.bind(patient).execute(database).await?;
    Ok(())
}
