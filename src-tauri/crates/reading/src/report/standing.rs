//! What the prior report leaves for this one to settle.

use super::check_length;
use super::checks::own_words;
use crate::{Reports, Result, StandingItem, StudyId};

impl Reports {
    /// The devices and lasting findings of `prior`'s report. `today` is what the reader has written so far.
    pub async fn standing_items(&self, prior: StudyId, today: &str) -> Result<Vec<StandingItem>> {
        check_length([today])?;
        let [findings, rest] = self.prior_words(prior).await?;
        let items = language::standing_items([&findings, &rest], &own_words(today)).into_iter();
        let on_the_wire = |language::StandingItem { words, is_device, unchanged, gone, mentioned }| StandingItem {
            words,
            is_device,
            unchanged,
            gone,
            mentioned,
        };
        Ok(items.map(on_the_wire).collect())
    }

    /// The findings, and the impression with any addenda. An unsigned text counts, because the film before is read
    /// moments earlier, and its signature may still be waiting.
    pub(super) async fn prior_words(&self, prior: StudyId) -> Result<[String; 2]> {
        let report = self.archive.report(prior).await?;
        let text = report.final_text().unwrap_or_else(|| report.content.clone().unwrap_or_default().text);
        let addenda = report.further_addenda().map(|it| it.text.clone());
        let rest: Vec<_> = [text.impression].into_iter().chain(addenda).collect();
        Ok([text.findings, rest.join("\n\n")].map(|text| own_words(&text)))
    }
}
