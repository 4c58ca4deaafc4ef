//! Sentences that go into a report.

use exchange::report::day;

use crate::timeline::Timeline;
use crate::{Draft, Reports, Result, Section, StudyDetails, StudyId, TimelineEntry};

const MANNERS: [&str; 9] =
    ["portable", "mobile", "bedside", "supine", "semi-erect", "erect", "upright", "decubitus", "expiration"];

impl Reports {
    /// The Comparison section for a reader who compares `study` with `prior`, or with nothing.
    pub async fn comparison_text(&self, study: StudyId, prior: Option<StudyId>) -> Result<String> {
        let timeline = Timeline::of(&self.archive, study).await?;
        Ok(comparison(&timeline, prior.map(|prior| timeline.entry(prior)).transpose()?))
    }
}

impl Draft {
    pub fn text(&self, section: Section) -> String {
        let sentences = self.sentences.iter().filter(|sentence| sentence.section == section);
        sentences.map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// The time is given where the patient has another study on that day.
pub(super) fn comparison(timeline: &Timeline, prior: Option<&TimelineEntry>) -> String {
    let Some(prior) = prior else { return "None.".into() };
    let StudyDetails { uid, date, time, sequence, .. } = &prior.study.details;
    let view = prior.image().details.view.as_ref().map(|view| format!(" ({view})")).unwrap_or_default();
    let shares_its_day = timeline.entries.iter().filter(|other| other.study.details.date == *date).count() > 1;
    let time = time.filter(|_| shares_its_day).map(|time| time.format(" %H:%M").to_string()).unwrap_or_default();
    match (date, sequence) {
        (Some(date), _) => format!("Radiograph of {}{time}{view}.", day(*date)),
        (None, Some(number)) => format!("Film {number} of the series, date unknown{view}."),
        (None, None) => format!("Undated radiograph {uid}{view}."),
    }
}

/// The views, and what the study's description says of how they were taken. Empty where no view is named.
pub(super) fn technique(study: &TimelineEntry) -> String {
    let (mut views, mut images) = (Vec::new(), 0);
    for details in study.images.iter().map(|image| &image.details).filter(|details| details.drawback.is_none()) {
        let view = if details.lateral { Some("lateral") } else { details.view.as_deref() };
        let view = view.map(|view| if view.len() > 3 { view.to_lowercase() } else { view.to_owned() });
        images += usize::from(view.is_some());
        views.extend(view.filter(|view| !views.contains(view)));
    }
    let description = study.study.details.description.as_deref().unwrap_or_default().to_lowercase();
    let is_named =
        |manner: &&str| description.split(|it: char| !it.is_alphabetic() && it != '-').any(|word| word == *manner);
    let manners = MANNERS.into_iter().filter(is_named).map(|manner| format!(", {manner}")).collect::<String>();
    let mut text = match images {
        0 => return String::new(),
        1 => format!("{} view{manners}.", views[0]),
        _ => format!("{} views{manners}.", views.join(" and ")),
    };
    if let Some(initial) = text.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    text
}
