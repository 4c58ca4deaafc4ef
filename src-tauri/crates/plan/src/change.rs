//! Whether a change can be told. ProTrans says which way a finding went, the two accounts say whether that makes it new or
//! resolved, and what sight measures on the two films may veto it.

use clinical::{Change, Entry, Finding, Progression, Side};
use sight::Level;

use crate::{Account, Reported, Sighting};

/// Sight contradicts a direction when a film's own log-odds, or the six zones' sum of an opacity, moved this far against it.
const CLEAR_STEP: f32 = 1.2;
const OPACITY_STEP: f32 = 0.5;
/// The heart is unchanged while its ratio moves no further than the first, and may have changed from the second on.
const RATIO_STEPS: [f32; 2] = [0.02, 0.04];

/// What ProTrans is sure enough to say of one finding.
#[derive(Clone, Copy, Debug)]
pub struct Judged {
    pub finding: Finding,
    pub way: Option<Progression>,
    /// The side that worsened while the other improved.
    pub worsening_side: Option<Side>,
}

/// All that is known of the prior study.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub account: &'a Account,
    /// Its signed report, which is the truth about it.
    pub report: Option<&'a Reported>,
    pub judged: &'a [Judged],
    /// One film is AP and the other PA, which alone changes the heart.
    pub views_differ: bool,
}

impl Past<'_> {
    /// The finding as the prior showed it, by its report before the models. `None` if it did not, or not surely.
    pub fn shown(&self, finding: Finding) -> Option<Entry> {
        match self.report {
            Some(report) => report.described(finding),
            None => self.account.sighting(finding).filter(|it| it.is_stated()).map(|it| it.entry),
        }
    }

    /// How `now`, a sighting of `current`, has changed. `None` where that cannot be told.
    pub(crate) fn change(&self, now: &Sighting, current: &Account) -> Option<Change> {
        let finding = now.entry.finding;
        let (way, seen_before) = (self.judged(finding)?, self.account.sighting(finding)?);
        if !self.bears_out(way, [seen_before, now], current) {
            return None;
        }
        let before = self.shown(finding);
        // The other side was not there to be unchanged or to improve.
        let has_spread =
            now.entry.side == Some(Side::Both) && before.and_then(|it| it.side).is_some_and(|side| side != Side::Both);
        let level = if now.is_stated() { Level::Present } else { now.level };
        match (way, before, level) {
            // A report that is silent on what the models saw leaves open whether it was there.
            (Progression::Worsened, None, Level::Present) => {
                let denied = self.report.is_some_and(|report| report.denies(finding));
                (denied || !seen_before.is_stated()).then_some(Change::New)
            }
            (Progression::Worsened, Some(before), Level::Present) => {
                before.overlaps(&now.entry).then_some(Change::Worsened)
            }
            // A model that missed it on the prior cannot tell that it has gone.
            (Progression::Improved, Some(_), Level::RuledOut) => {
                (seen_before.is_stated() && finding != Finding::Cardiomegaly).then_some(Change::Resolved)
            }
            // It is too faint to call and too plain to deny, which is what a finding looks like as it clears.
            (Progression::Improved, Some(_), Level::NotRuledOut | Level::Possible) => {
                (seen_before.is_stated() && finding != Finding::Cardiomegaly).then_some(Change::Improved)
            }
            (_, Some(before), Level::Present) if before.overlaps(&now.entry) && !has_spread => {
                Some(if way == Progression::Stable { Change::Unchanged } else { Change::Improved })
            }
            _ => None,
        }
    }

    /// The change on each side where they part ways, the worse first.
    pub(crate) fn changes_by_side(&self, finding: Finding) -> Option<[(Side, Change); 2]> {
        let worse = self.judged.iter().find(|it| it.finding == finding)?.worsening_side?;
        // What improved must have been there.
        let before = self.shown(finding).filter(|before| before.side != Some(worse))?;
        let change = if before.side == Some(worse.other()) { Change::New } else { Change::Worsened };
        Some([(worse, change), (worse.other(), Change::Improved)])
    }

    /// Whether what sight measures leaves room for `way`. The heart's must agree with it, on films of like view.
    fn bears_out(&self, way: Progression, [before, now]: [&Sighting; 2], current: &Account) -> bool {
        let whiteness = |account: &Account| account.opacity.values().sum::<f32>();
        let steps = match now.entry.finding {
            Finding::Cardiomegaly => {
                let ratios = self.account.cardiothoracic_ratio.zip(current.cardiothoracic_ratio);
                let [same, changed] = RATIO_STEPS;
                return ratios.filter(|_| !self.views_differ).is_some_and(|(before, now)| match way {
                    Progression::Improved => before - now >= changed,
                    Progression::Stable => (now - before).abs() <= same,
                    Progression::Worsened => now - before >= changed,
                });
            }
            Finding::Opacity => (whiteness(current) - whiteness(self.account)) / OPACITY_STEP,
            _ => 0.0,
        };
        [steps, (now.evidence - before.evidence) / CLEAR_STEP].into_iter().all(|step| match way {
            Progression::Improved => step < 1.0,
            Progression::Stable => step.abs() < 1.0,
            Progression::Worsened => step > -1.0,
        })
    }

    /// Of opacity, a model that knows only consolidation and pneumonia speaks where those do not disagree.
    fn judged(&self, finding: Finding) -> Option<Progression> {
        if let Some(own) = self.judged.iter().find(|it| it.finding == finding) {
            return own.way;
        }
        let mut ways = self.judged.iter().filter(|it| it.finding.on_film() == finding).filter_map(|it| it.way);
        ways.next().filter(|&first| ways.all(|way| way == first))
    }
}
