//! What a clinician must be told of.

use clinical::{Change, Extent, Finding, Gravity, Kind};

use super::{Sections, are_akin, is_narrower};
use crate::terms::Qualifier;
use crate::{Basis, Certainty, Statement};

/// A length has grown once it is more than this many times the prior's.
const MEASURING_ERROR: f32 = 1.2;

#[derive(Clone, Debug, PartialEq)]
pub struct Untold {
    pub sentence: String,
    /// [`Gravity::Critical`] or [`Gravity::Significant`].
    pub urgency: Gravity,
}

/// The most urgent first. What the prior report has already described is no news, as long as it is no worse.
pub fn untold(now: &Sections, before: &Sections) -> Vec<Untold> {
    // A film shows a cancer as it does a nodule, but a known nodule does not make a cancer known.
    let is_same = |one: &Statement, other: &Statement| one.is_like(other) && one.finding == other.finding;
    let is_known = |said: &Statement| {
        let (mut alike, earlier) =
            (now.affirmed().filter(|it| is_same(it, said)), before.affirmed().filter(|it| is_same(it, said)));
        let [extent, earlier_extent] =
            [alike.clone().map(|it| it.extent).max(), earlier.clone().map(|it| it.extent).max()].map(Option::flatten);
        let lengths = alike.clone().find_map(|it| it.millimetres).zip(earlier.clone().find_map(|it| it.millimetres));
        // "Smaller, from 3 cm to 1 cm" begins with the old length.
        let is_better = alike.clone().any(|it| it.change == Some(Change::Improved));
        let by_length = lengths.map(|(now, before)| !is_better && now > MEASURING_ERROR * before);
        let growth = by_length.max(
            extent
                .zip(earlier_extent.or((extent == Some(Extent::Large)).then_some(Extent::Moderate)))
                .map(|(now, before)| now > before),
        );
        let is_worse = |it: &Statement| {
            matches!(it.change, Some(Change::New | Change::Worsened))
                || it.has(Qualifier::Grave) && earlier.clone().all(|old| !old.has(Qualifier::Grave))
        };
        match said.finding.row().kind {
            Kind::Lasting
                if said.persists && said.change != Some(Change::Worsened) && said.certainty == Certainty::Present =>
            {
                before.affirmed().any(|it| are_akin(it.finding, said.finding))
            }
            Kind::Lasting => earlier.clone().next().is_some() && alike.all(|it| it.change != Some(Change::New)),
            _ => {
                earlier.clone().next().is_some()
                    && (growth == Some(false) || growth.is_none() && alike.clone().any(|it| it.persists))
                    && !alike.any(is_worse)
            }
        }
    };
    let mut news = Vec::<&Statement>::new();
    for said in now.affirmed().filter(|it| it.finding.row().gravity >= Gravity::Significant) {
        let is_old = said.is_old
            && !matches!(said.change, Some(Change::New | Change::Worsened))
            && !said.has(Qualifier::Acute)
            && (said.finding != Finding::Pneumothorax || said.extent.is_none() && said.side.is_none());
        // The findings may weigh what the impression then dismisses.
        let dismisses = |it: &Statement| {
            it.finding == said.finding
                && !it.affirms()
                && it.basis != Basis::NormalPart
                && it.span.start > now.impression.max(said.span.start)
                && it.side.is_none()
                && !is_narrower(it, said)
        };
        let is_doubtful = said.is_unclear || said.certainty == Certainty::Possible && said.side.is_none();
        let is_dismissed = is_doubtful && now.statements().any(dismisses);
        if !is_old && !is_dismissed && !is_known(said) && !news.iter().any(|other| is_same(other, said)) {
            news.push(said);
        }
    }
    news.sort_by_key(|said| std::cmp::Reverse(said.finding.row().gravity));
    news.dedup_by_key(|said| said.sentence.clone());
    news.into_iter()
        .map(|said| Untold { sentence: now.quote(&said.sentence), urgency: said.finding.row().gravity })
        .collect()
}
