use sqlx::types::Json;
use sqlx::{QueryBuilder, SqliteConnection};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Archive, PatientId, Result, Status, StudyId, Worklist, WorklistQuery, WorklistRow, search};

pub const DEFAULT_PAGE: u32 = 100;
/// Any further ones keep their place behind the unread studies.
const MOST_UNFINISHED: u32 = 200;

impl Archive {
    /// Urgent studies that await a final report, then unread ones, then the rest; newest first within each.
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

    /// Those of `patients` that are unread and that `query` matches, on whichever page.
    pub async fn unread_of(&self, patients: &[PatientId], query: &WorklistQuery) -> Result<Vec<WorklistRow>> {
        let mut sql = QueryBuilder::new("SELECT studies.*, patient_records.* FROM json_each(");
        sql.push_bind(Json(patients)).push(
            ") AS wanted CROSS JOIN studies INDEXED BY studies_by_patient ON studies.patient = wanted.value
             CROSS JOIN patient_records USING (patient) WHERE status = 'unread'",
        );
        search::hold_to_query(&mut sql, query);
        Ok(sql.build_query_as().fetch_all(&self.pool).await?)
    }

    /// The first of the reports that `reader` has begun and not made final, as far as `query` matches them.
    pub async fn unfinished(&self, reader: &str, query: &WorklistQuery) -> Result<Vec<WorklistRow>> {
        let is_asked_for = |status: &Status| query.statuses.is_empty() || query.statuses.contains(status);
        let statuses: Vec<_> = [Status::Draft, Status::Preliminary].into_iter().filter(is_asked_for).collect();
        if statuses.is_empty() {
            return Ok(Vec::new());
        }
        let begun = WorklistQuery { statuses, offset: 0, limit: Some(MOST_UNFINISHED), ..query.clone() };
        let mut rows = self.worklist(&begun).await?.rows;
        let others = sqlx::query_scalar(
            "SELECT study FROM json_each(?) AS begun CROSS JOIN reports ON study = begun.value WHERE writer != ?",
        );
        let studies: Vec<_> = rows.iter().map(|row| row.study.id).collect();
        let others: Vec<StudyId> = others.bind(Json(studies)).bind(reader).fetch_all(&self.pool).await?;
        rows.retain(|row| !others.contains(&row.study.id));
        Ok(rows)
    }

    /// The first unread study of [`Archive::worklist`], other than `after`.
    pub async fn first_unread(&self, after: Option<StudyId>) -> Result<Option<StudyId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM studies WHERE worklist_rank <= 1 AND status = 'unread' AND id IS NOT ?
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
