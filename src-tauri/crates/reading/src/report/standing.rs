//! What the prior report leaves for this one to settle.

use clinical::{Finding, Kind, Site};
use language::Sections;

use super::check_length;
use super::checks::own_words;
use crate::{Reports, Result, StandingItem, StudyId};

impl Reports {
    /// The devices and findings of `prior`'s report. `today` is what the reader has written so far.
    pub async fn standing_items(&self, prior: StudyId, today: &str) -> Result<Vec<StandingItem>> {
        check_length([today])?;
        let before = self.prior_report(prior).await?;
        let items = language::standing_items(&before, &Sections::read([&own_words(today), ""])).into_iter();
        let on_the_wire = |item: language::StandingItem| StandingItem {
            words: item.words,
            is_device: item.finding.is_device(),
            headings: headings(item.finding).iter().map(|&heading| heading.to_owned()).collect(),
            restated: item.restated,
            unchanged: item.unchanged,
            gone: item.gone,
            mentioned: item.mentioned,
        };
        Ok(items.map(on_the_wire).collect())
    }

    /// With any addenda. An unsigned text counts, because the film before is read moments earlier, and its signature
    /// may still be waiting.
    pub(super) async fn prior_report(&self, prior: StudyId) -> Result<Sections> {
        let report = self.archive.report(prior).await?;
        let text = report.final_text().unwrap_or_else(|| report.content.clone().unwrap_or_default().text);
        let addenda = report.further_addenda().map(|it| it.text.clone());
        let rest: Vec<_> = [text.impression].into_iter().chain(addenda).collect();
        Ok(Sections::read([&own_words(&text.findings), &own_words(&rest.join("\n\n"))]))
    }
}

/// How the headings of the built-in templates begin.
pub(crate) fn headings(finding: Finding) -> &'static [&'static str] {
    match (finding.row().kind, finding.row().site) {
        _ if matches!(finding, Finding::EndotrachealTube | Finding::Tracheostomy) => &["Airway", "Tubes", "Devices"],
        _ if finding.is_a(Finding::Catheter) => &["Lines", "Tubes", "Devices"],
        _ if finding.is_a(Finding::Tube) => &["Drains", "Tubes", "Devices"],
        (Kind::Device, _) => &["Devices", "Tubes", "Lines"],
        (_, Site::Lung | Site::Lungs) => &["Lungs"],
        (_, Site::Pleura) => &["Pleura"],
        (_, Site::Heart) => &["Heart"],
        (_, Site::Bone) => &["Bones"],
        (_, Site::Chest | Site::Midline) => &[],
    }
}
