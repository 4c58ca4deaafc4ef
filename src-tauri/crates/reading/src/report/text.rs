//! Sentences that go into a report.

use exchange::report::day;

use crate::timeline::Timeline;
use crate::{
    Draft, ReportContent, Reports, Result, ReviewOutcome, Section, SentenceReview, StudyDetails, StudyId, TimelineEntry,
};

impl Reports {
    /// The Comparison section for some of one patient's studies, in any order.
    pub async fn comparison_text(&self, studies: &[StudyId]) -> Result<String> {
        let Some(&any) = studies.first() else { return Ok(comparison(&[])) };
        let timeline = Timeline::of(&self.archive, any).await?;
        Ok(comparison(&timeline.entries.iter().filter(|entry| studies.contains(&entry.study.id)).collect::<Vec<_>>()))
    }
}

impl Draft {
    /// Appends a sentence to its section and records how it got there. A sentence is accepted once.
    pub fn accept(&self, index: usize, outcome: ReviewOutcome, into: &mut ReportContent) {
        let Some(sentence) = self.sentences.get(index) else { return };
        let review = SentenceReview { draft: self.id, sentence: index as u32, outcome };
        if into.reviews.iter().any(|earlier| (earlier.draft, earlier.sentence) == (review.draft, review.sentence)) {
            return;
        }
        let section = match sentence.section {
            Section::Findings => &mut into.text.findings,
            Section::Impression => &mut into.text.impression,
        };
        if !section.is_empty() && !section.ends_with(char::is_whitespace) {
            section.push(' ');
        }
        section.push_str(&sentence.text);
        into.reviews.push(review);
    }

    pub fn text(&self, section: Section) -> String {
        let sentences = self.sentences.iter().filter(|sentence| sentence.section == section);
        sentences.map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// Names `priors`, which come oldest first, from the newest back.
pub(super) fn comparison(priors: &[&TimelineEntry]) -> String {
    let (mut dated, mut undated) = (Vec::new(), Vec::new());
    for entry in priors.iter().rev() {
        let StudyDetails { uid, date, time, .. } = &entry.study.details;
        let view = entry.image().details.view.as_ref().map(|view| format!(" ({view})")).unwrap_or_default();
        let shares_its_day = priors.iter().filter(|other| other.study.details.date == *date).count() > 1;
        let time = time.filter(|_| shares_its_day).map(|time| time.format(" %H:%M").to_string()).unwrap_or_default();
        match date {
            Some(date) => dated.push(format!("{}{time}{view}", day(*date))),
            None => undated.push(format!("{uid}{view}")),
        }
    }
    let sentence = |one: &str, several: &str, names: Vec<String>| match names.len() {
        0 => None,
        count => Some(format!("{} {}.", if count == 1 { one } else { several }, names.join(", "))),
    };
    let dated = sentence("Radiograph of", "Radiographs of", dated);
    let undated = sentence("Undated radiograph", "Undated radiographs", undated);
    dated.into_iter().chain(undated).reduce(|dated, undated| format!("{dated} {undated}")).unwrap_or("None.".into())
}
