use anyhow::Result;
use reading::{FoundReport, ReportQuery, SnippetPart, Workstation};
use serde_json::json;

use super::output::{Format, note, table};

/// Find signed reports by their words, the newest study first
///
/// A report must have every word, in any case and with any English ending. Words in quotes must stand together.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app report search \"chest drain\" apical --limit 20")]
pub struct Search {
    #[arg(required = true)]
    words: Vec<String>,
    /// How many reports
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

impl Search {
    pub async fn run(&self, workstation: &Workstation, format: Format) -> Result<()> {
        // The shell has taken the quotes off an argument of several words.
        let is_phrase = |words: &str| words.contains(' ') && !words.contains(['"', '“', '”']);
        let words = self.words.iter().map(|it| if is_phrase(it) { format!("\"{it}\"") } else { it.clone() });
        let query = ReportQuery { words: Vec::from_iter(words).join(" "), offset: 0, limit: self.limit };
        let found = workstation.patients.search_reports(&query).await?;
        let reports = found.reports.iter().map(|FoundReport { patient, study, snippet }| {
            json!({
                "study": study.details.uid,
                "patient": patient.id,
                "patient_id": patient.identity.identifier,
                "patient_name": patient.identity.name,
                "study_date": study.details.date,
                "status": study.status,
                "snippet": String::from_iter(snippet.iter().map(|part| part.text.as_str())),
            })
        });
        format.print(&json!({ "reports": Vec::from_iter(reports), "more": found.more }), || {
            match found.reports.is_empty() {
                true => "No signed report has these words.".into(),
                false => table(["DATE", "PATIENT ID", "NAME", "STUDY", "REPORT"], found.reports.iter().map(row)),
            }
        })?;
        if found.more {
            note(format!("These are the newest {}. Add words, or raise --limit.", self.limit));
        }
        Ok(())
    }
}

fn row(FoundReport { patient, study, snippet }: &FoundReport) -> [String; 5] {
    let marked =
        |SnippetPart { text, is_match }: &SnippetPart| if *is_match { format!("*{text}*") } else { text.clone() };
    [
        study.details.date.map(|date| date.to_string()).unwrap_or_default(),
        patient.identity.identifier.clone().unwrap_or_default(),
        patient.identity.name.clone().unwrap_or_default(),
        study.details.uid.clone(),
        snippet.iter().map(marked).collect(),
    ]
}
