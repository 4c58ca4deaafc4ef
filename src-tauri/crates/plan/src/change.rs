//! Whether a change can be told. It takes two witnesses: what sight measures on the two films, and ProTrans.

use dataset::{Finding, Progression, Side};
use scoring::Change;
use sight::Call;

use crate::{Account, Entry, Reported, Sighting};

/// The rise in a film's own log-odds that sets a new finding apart from one that merely crossed its threshold.
const CLEAR_STEP: f32 = 1.2;
/// Opacity has grown or shrunk once the six zones' sum has moved this far, and is unchanged while no zone has moved this far.
const OPACITY_STEP: f32 = 0.5;
const SAME_ZONE: f32 = 0.15;
const SAME_RATIO: f32 = 0.02;

/// All that is known of the prior study.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub account: &'a Account,
    /// Its signed report, which is the truth about it.
    pub report: Option<&'a Reported>,
    /// ProTrans's probabilities of improved, stable and worsened, for each finding that it judges. With none, no change is told.
    pub judged: &'a [(Finding, [f32; 3])],
    /// One film is AP and the other PA, which alone changes the heart.
    pub views_differ: bool,
}

impl Past<'_> {
    /// The finding as the prior showed it, by its report before the models. `None` if it did not, or not surely.
    pub fn shown(&self, finding: Finding) -> Option<Entry> {
        match self.report {
            Some(report) => report.described(finding),
            None => self.account.sighting(finding).filter(|it| it.call == Call::Present).map(|it| it.entry),
        }
    }

    fn lacked(&self, finding: Finding) -> bool {
        let denied = self.report.is_some_and(|report| report.denies(finding));
        self.shown(finding).is_none() && (denied || self.account.call(finding) == Call::Absent)
    }

    /// How `now`, a sighting of `current`, has changed. `None` where that cannot be told.
    pub(crate) fn change(&self, now: &Sighting, current: &Account) -> Option<Change> {
        let finding = now.entry.finding;
        let before = self.shown(finding);
        if self.judged.is_empty() {
            return None;
        }
        if finding == Finding::Cardiomegaly {
            let step = current.cardiothoracic_ratio? - self.account.cardiothoracic_ratio?;
            let same = before.is_some() && now.call == Call::Present && !self.views_differ && step.abs() <= SAME_RATIO;
            return same.then_some(Change::Unchanged);
        }
        let seen_before = self.account.sighting(finding)?;
        let step = now.evidence - seen_before.evidence;
        let zone_steps =
            || current.opacity.values().zip(self.account.opacity.values()).map(|(now, before)| now - before);
        let whitened = if finding == Finding::Opacity { zone_steps().sum() } else { 0.0 };
        let (rose, fell) =
            (step >= CLEAR_STEP || whitened >= OPACITY_STEP, step <= -CLEAR_STEP || whitened <= -OPACITY_STEP);
        let judged = self.judged(finding);
        // Where ProTrans does not judge a finding, sight's word stands alone.
        let lean = judged.map(|[improved, _, worsened]| worsened - improved);
        let (worse, better) =
            (rose && !fell && lean.is_none_or(|it| it > 0.0), fell && !rose && lean.is_none_or(|it| it < 0.0));

        match (before, now.call) {
            (None, Call::Present) => (self.lacked(finding) && worse).then_some(Change::New),
            // A model that missed it on the prior cannot tell that it has gone.
            (Some(_), Call::Absent) => (seen_before.call == Call::Present && better).then_some(Change::Resolved),
            (Some(before), Call::Present) if overlap(before, now.entry) => {
                let verdict = Progression::ALL.into_iter().zip(judged?).find(|(_, probability)| *probability > 0.5);
                let same_zones = finding == Finding::Opacity && zone_steps().all(|step| step.abs() < SAME_ZONE);
                let has_spread =
                    now.entry.side == Some(Side::Both) && before.side.is_some_and(|side| side != Side::Both);
                let change = match verdict.map(|(verdict, _)| verdict) {
                    Some(Progression::Worsened) => (!fell).then_some(Change::Worsened),
                    Some(Progression::Improved) => (!rose).then_some(Change::Improved),
                    _ if whitened >= OPACITY_STEP => worse.then_some(Change::Worsened),
                    _ if whitened <= -OPACITY_STEP => better.then_some(Change::Improved),
                    verdict => (verdict.is_some() || same_zones).then_some(Change::Unchanged),
                };
                // The other side was not there to be unchanged or to improve.
                change.filter(|&change| change == Change::Worsened || !has_spread)
            }
            _ => None,
        }
    }

    /// Of opacity, a model that knows only consolidation and pneumonia gives the mean of those.
    fn judged(&self, finding: Finding) -> Option<[f32; 3]> {
        let of = |wanted: fn(Finding) -> Finding| {
            let rows: Vec<_> = self.judged.iter().filter(|(judged, _)| wanted(*judged) == finding).collect();
            let mean = |class: usize| rows.iter().map(|(_, odds)| odds[class]).sum::<f32>() / rows.len() as f32;
            (!rows.is_empty()).then(|| std::array::from_fn(mean))
        };
        of(std::convert::identity).or_else(|| of(Finding::on_film))
    }
}

/// Whether two entries can be one and the same lesion.
fn overlap(one: Entry, other: Entry) -> bool {
    let opposite =
        matches!((one.side, other.side), (Some(Side::Left), Some(Side::Right)) | (Some(Side::Right), Some(Side::Left)));
    !opposite && one.zone.zip(other.zone).is_none_or(|(one, other)| one.overlaps(other))
}
