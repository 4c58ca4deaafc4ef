//! Finds signed reports by their words. The migration that makes the index describes it.

use crate::{Action, Archive, FoundReport, FoundReports, ReportQuery, Result, SnippetPart, WorklistRow};

const QUOTES: [char; 6] = ['"', '“', '”', '„', '«', '»'];
/// What the query puts before and after each match. The index holds neither.
const MARKS: [char; 2] = ['\u{2}', '\u{3}'];

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    of: WorklistRow,
    snippet: String,
}

impl Archive {
    /// The audit log learns who searched, and not for what, since that may be a patient's name.
    pub async fn search_reports(&self, query: &ReportQuery, actor: &str) -> Result<FoundReports> {
        let Some(expression) = expression(&query.words) else { return Ok(FoundReports::default()) };
        let search = sqlx::query_as(
            "WITH page AS MATERIALIZED (
                 SELECT rowid AS key, snippet(report_search, -1, char(2), char(3), '…', 24) AS snippet
                 FROM report_search WHERE report_search MATCH ? ORDER BY rowid DESC LIMIT ? OFFSET ?)
             SELECT studies.*, patient_records.*, snippet
             FROM page CROSS JOIN studies ON studies.id = key & ((1 << 26) - 1) CROSS JOIN patient_records USING (patient)
             ORDER BY key DESC",
        );
        let search = search.bind(expression).bind(i64::from(query.limit) + 1).bind(query.offset);
        let rows: Vec<Row> = search.fetch_all(&self.pool).await?;
        match self.audit_on_any_disk(actor, Action::SearchedReports, None).await {
            Err(error) if error.is_about_the_disk() => {}
            noted => noted?,
        }
        let more = rows.len() > query.limit as usize;
        let found =
            |Row { of, snippet }| FoundReport { patient: of.patient, study: of.study, snippet: parts(&snippet) };
        Ok(FoundReports { reports: rows.into_iter().take(query.limit as usize).map(found).collect(), more })
    }
}

/// In FTS5's query language, where every word and phrase is a quoted string and so nothing typed is an operator. A quote
/// that is left open runs to the end.
fn expression(typed: &str) -> Option<String> {
    let typed = typed.replace(char::is_control, " ");
    let phrases = typed.split(QUOTES).enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split(|letter: char| letter.is_whitespace() || letter == ',').collect(),
        _ => vec![part],
    });
    let quoted: Vec<_> =
        phrases.filter(|it| it.contains(char::is_alphanumeric)).map(|it| format!("\"{it}\"")).collect();
    (!quoted.is_empty()).then(|| quoted.join(" "))
}

/// On one line.
fn parts(snippet: &str) -> Vec<SnippetPart> {
    let line = Vec::from_iter(snippet.split_whitespace()).join(" ");
    let parts = line.split(MARKS).enumerate().filter(|(_, text)| !text.is_empty());
    parts.map(|(index, text)| SnippetPart { text: text.to_owned(), is_match: index % 2 == 1 }).collect()
}
