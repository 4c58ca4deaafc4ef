//! A report's signed versions, and what each changed.

use anyhow::Result;
use reading::{Report, ReportText, Revised, StudyId, Workstation};
use serde_json::json;
use similar::utils::diff_words;
use similar::{Algorithm, ChangeTag};

use super::output::{Format, moment, table, word};

pub async fn show(workstation: &Workstation, study: StudyId, format: Format) -> Result<()> {
    workstation.viewer.note_viewed(study).await?;
    let Report { signed, addenda, .. } = workstation.reports.report(study).await?;
    let discrepancies = workstation.reports.discrepancies(study).await?;
    let mut text = String::from(if signed.is_empty() { "Nothing is signed." } else { "" });
    for (index, version) in signed.iter().enumerate() {
        let by = version.signed_by();
        text += &format!("{} by {by}, {}\n", word(version.stage).to_uppercase(), moment(version.at));
        let before = &signed[index.saturating_sub(1)].content.text;
        for ((heading, old), (_, new)) in sections(before).into_iter().zip(sections(&version.content.text)) {
            text.extend((!old.is_empty() || !new.is_empty()).then(|| format!("{heading}: {}\n", difference(old, new))));
        }
        text += "\n";
    }
    text.extend(addenda.iter().map(|it| format!("ADDENDUM by {}, {}\n{}\n\n", it.author, moment(it.at), it.text)));
    text.extend(discrepancies.iter().map(|discrepancy| format!("DISCREPANCY: {discrepancy}\n")));
    format.print(&json!({ "signed": signed, "addenda": addenda, "discrepancies": discrepancies }), || text)
}

pub async fn list_revised(workstation: &Workstation, format: Format) -> Result<()> {
    let revised = workstation.reports.revised().await?;
    let rows = revised.iter().cloned().map(|Revised { about, by, discrepancies }| {
        [about.patient_id.unwrap_or_default(), about.study_uid, by, discrepancies.join(" ")]
    });
    format.print(&revised, || table(["PATIENT ID", "STUDY", "FINAL BY", "DISCREPANCIES"], rows))
}

fn sections(text: &ReportText) -> [(&str, &str); 5] {
    [
        ("Indication", text.indication.trim()),
        ("Technique", text.technique.trim()),
        ("Comparison", text.comparison.trim()),
        ("Findings", text.findings.trim()),
        ("Impression", text.impression.trim()),
    ]
}

/// Marked as `git diff --word-diff` does.
fn difference(old: &str, new: &str) -> String {
    let marked = diff_words(Algorithm::Patience, old, new).into_iter().map(|(change, words)| match change {
        ChangeTag::Equal => words.to_owned(),
        ChangeTag::Delete => format!("[-{words}-]"),
        ChangeTag::Insert => format!("{{+{words}+}}"),
    });
    marked.collect()
}
