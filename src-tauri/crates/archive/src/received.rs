//! Reports that come in files of their own, and the versions in which their source corrects them.

use chrono::NaiveDateTime;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::reports::{self, add_addendum, same_words};
use crate::{
    Action, Addendum, Archive, FileHash, ReportContent, ReportText, Result, RivalReport, Stage, StoredReport, StudyId,
    audit, preliminaries,
};

/// How an addendum begins that stands in for the whole report.
pub const CORRECTED_REPORT: &str = "The report was corrected at its source, and now reads: ";

/// Before who was told, where an addendum records that.
pub const TOLD_TO: &str = "Critical result told to ";

const HEADINGS: [&str; 5] = ["INDICATION: ", "TECHNIQUE: ", "COMPARISON: ", "FINDINGS: ", "IMPRESSION: "];
/// The place among [`HEADINGS`] of the section that text with no heading belongs to.
const FINDINGS: usize = 3;

#[derive(Clone, Debug)]
pub struct ReceivedReport {
    /// With neither findings nor an impression, it only brings addenda.
    pub content: ReportContent,
    pub addenda: Vec<Addendum>,
    pub source: String,
    pub file: FileHash,
    /// Interval wrote it, so its text is the report's first version, whatever has been corrected since.
    pub is_ours: bool,
    /// When its source wrote this version.
    pub written: Option<NaiveDateTime>,
}

impl ReceivedReport {
    pub(crate) fn as_rival(&self, stage: Stage) -> RivalReport {
        let ReportText { findings, impression, .. } = &self.content.text;
        let summary = if impression.trim().is_empty() { findings } else { impression };
        RivalReport { stage, source: self.source.clone(), summary: summary.trim().to_owned() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt {
    Filed,
    /// The study has all of it already.
    Known,
    /// The study has another report, or a reader has begun one.
    OtherReport,
    /// A version that was written later has come before it.
    Outdated,
    /// It only brings addenda, and the study has no final report.
    NothingToAddTo,
}

impl Archive {
    /// Files a report that came in a file of its own. If the study has it already, the addenda that it lacks are added.
    pub async fn receive_report(&self, study: StudyId, received: &ReceivedReport) -> Result<Receipt> {
        let ReceivedReport { content, source, file, is_ours, written, .. } = received;
        let mut transaction = self.write().await?;
        let has_text = !content.text.findings.is_empty() || !content.text.impression.is_empty();
        let before = reports::stored(&mut transaction, study).await?;
        let is_open = has_text && !before.status.is_final();
        let is_first = is_open && !before.has_unsigned_changes();
        if is_first {
            reports::import_content(&mut transaction, study, content, source).await?;
            preliminaries::hand_over(&mut transaction, study, received).await?;
        }
        let stored = reports::stored(&mut transaction, study).await?;
        let versions = stored.versions();
        if !has_text && versions.is_empty() {
            return Ok(Receipt::NothingToAddTo);
        }
        let mut addenda = received.addenda.clone();
        // A final report never changes, so a call that only a later version records becomes an addendum.
        let told = stored.content.iter().flat_map(|it| &it.critical).next().map_or("", |it| &it.told);
        addenda.extend(content.critical.iter().filter(|it| !same_words(&it.told, told)).map(|it| Addendum {
            text: format!("{TOLD_TO}{}", it.words()),
            author: source.clone(),
            account: None,
            at: it.at,
        }));

        // A new file that goes back to an earlier text is a correction too.
        let met = sqlx::query_scalar("SELECT filed FROM received_reports WHERE study = ? AND file = ?");
        let met: Option<bool> = met.bind(study).bind(file).fetch_optional(&mut *transaction).await?;
        let considered = if *is_ours || met == Some(true) { versions.len() } else { 1 };
        let is_known = !has_text || versions.iter().rev().take(considered).any(|version| version.says(&content.text));
        let receipt = if is_known {
            let added = add_missing(&mut transaction, study, &std::mem::take(&mut addenda), source).await?;
            if is_first || added { Receipt::Filed } else { Receipt::Known }
        } else {
            let later = sqlx::query("SELECT 1 FROM received_reports WHERE study = ? AND written > ?");
            match later.bind(study).bind(written).fetch_optional(&mut *transaction).await? {
                Some(_) => Receipt::Outdated,
                None => Receipt::OtherReport,
            }
        };
        let note = sqlx::query(
            "REPLACE INTO received_reports (study, file, filed, addenda, written, rival) VALUES (?, ?, ?, ?, ?, ?)",
        );
        let note = note.bind(study).bind(file).bind(is_known).bind(Json(addenda)).bind(written.filter(|_| has_text));
        let rival = (is_open && !is_first).then(|| Json(received.as_rival(Stage::Final)));
        note.bind(rival).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(receipt)
    }
}

/// Adds the addenda of a file whose corrected text has just been taken.
pub(crate) async fn take_addenda(
    database: &mut SqliteConnection,
    study: StudyId,
    file: &FileHash,
    source: &str,
) -> Result<()> {
    let take =
        sqlx::query_scalar("UPDATE received_reports SET filed = TRUE WHERE study = ? AND file = ? RETURNING addenda");
    let addenda: Option<Json<Vec<Addendum>>> = take.bind(study).bind(file).fetch_optional(&mut *database).await?;
    add_missing(database, study, &addenda.unwrap_or_default(), source).await.map(drop)
}

/// Says whether any was missing.
async fn add_missing(database: &mut SqliteConnection, study: StudyId, addenda: &[Addendum], by: &str) -> Result<bool> {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let known = sqlx::query_scalar::<_, String>("SELECT text FROM addenda WHERE study = ?");
    // Counted, since a report that was corrected, put back and corrected again has one addendum twice.
    let mut counts = std::collections::HashMap::<_, i32>::new();
    for text in known.bind(study).fetch_all(&mut *database).await? {
        *counts.entry(words(&text)).or_default() += 1;
    }
    let mut added = false;
    for addendum in addenda {
        let count = counts.entry(words(&addendum.text)).or_default();
        *count -= 1;
        if *count < 0 {
            add_addendum(database, study, addendum).await?;
            audit::about_study(database, by, Action::Addended, study).await?;
            added = true;
        }
    }
    Ok(added)
}

impl StoredReport {
    /// The final text, and then each that its source has corrected it to. Empty until it is final.
    fn versions(&self) -> Vec<ReportText> {
        let signed = self.signed.iter().find(|signed| signed.stage == Stage::Final);
        let mut versions = Vec::from_iter(signed.map(|signed| signed.content.text.clone()));
        for corrected in self.addenda.iter().filter_map(|addendum| addendum.text.strip_prefix(CORRECTED_REPORT)) {
            versions.extend(versions.last().map(|last| last.corrected_by(corrected)));
        }
        versions
    }

    /// The final text as its source last corrected it.
    pub fn final_text(&self) -> Option<ReportText> {
        self.versions().pop()
    }

    /// The addenda that [`Self::final_text`] does not take in.
    pub fn further_addenda(&self) -> impl Iterator<Item = &Addendum> {
        self.addenda.iter().filter(|addendum| !addendum.text.starts_with(CORRECTED_REPORT))
    }
}

impl ReportText {
    fn sections(&self) -> [&str; 5] {
        [&self.indication, &self.technique, &self.comparison, &self.findings, &self.impression].map(|text| text.trim())
    }

    /// Each section under its heading. Findings that stand alone need none.
    pub(crate) fn whole(&self) -> String {
        let filled: Vec<_> = HEADINGS.into_iter().zip(self.sections()).filter(|(_, text)| !text.is_empty()).collect();
        match filled[..] {
            [(heading, text)] if heading == HEADINGS[FINDINGS] => text.to_owned(),
            _ => filled.into_iter().map(|(heading, text)| format!("{heading}{text}")).collect::<Vec<_>>().join("\n"),
        }
    }

    /// The inverse of [`Self::whole`].
    pub(crate) fn of_whole(whole: &str) -> ReportText {
        let (mut sections, mut current) = (HEADINGS.map(|_| String::new()), FINDINGS);
        for line in whole.split_inclusive('\n') {
            let opened = HEADINGS.iter().enumerate().find_map(|(at, heading)| Some((at, line.strip_prefix(heading)?)));
            let text;
            (current, text) = opened.unwrap_or((current, line));
            sections[current] += text;
        }
        let [indication, technique, comparison, findings, impression] = sections.map(|text| text.trim().to_owned());
        ReportText { indication, technique, comparison, findings, impression }
    }

    /// Findings and impression are replaced together. Any other section that the correction leaves out stays.
    fn corrected_by(&self, whole: &str) -> ReportText {
        let new = ReportText::of_whole(whole);
        let or_old = |new: String, old: &String| if new.is_empty() { old.clone() } else { new };
        ReportText {
            indication: or_old(new.indication, &self.indication),
            technique: or_old(new.technique, &self.technique),
            comparison: or_old(new.comparison, &self.comparison),
            ..new
        }
    }

    /// Whether `other` would correct nothing.
    pub fn says(&self, other: &ReportText) -> bool {
        // Both as a correction would be read back, or one that quotes a heading would be offered for ever.
        let [own, other] = [self, other].map(|text| ReportText::of_whole(&text.whole()));
        let [own, other] = [own.sections(), other.sections()];
        let mut preamble = own.iter().zip(other).take(FINDINGS);
        same_words(&own[FINDINGS..].join(" "), &other[FINDINGS..].join(" "))
            && preamble.all(|(own, other)| other.is_empty() || same_words(own, other))
    }
}
