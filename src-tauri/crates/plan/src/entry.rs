//! What a plan can hold of a finding.

use clinical::{Change, Entry, Extent, Finding, Gravity, Side, Site, Zones};

/// What every plan speaks of, the gravest first, with the further findings that its report model `knows`.
/// A film does not tell consolidation from pneumonia, so both are opacity.
pub fn findings(knows: &[Finding]) -> Vec<Finding> {
    Finding::gravest_first(Finding::headline().chain([Finding::Nodule]).chain(knows.iter().copied()))
}

/// The disease of the table that a sight model's finding is, if it is one. Any other is [`crate::Unlisted`].
pub fn listed(name: &str) -> Option<Finding> {
    name.parse().ok().filter(|finding: &Finding| finding.is_disease())
}

/// Whether every plan speaks of it.
pub(crate) fn is_usual(finding: Finding) -> bool {
    finding == Finding::Nodule || Finding::headline().any(|it| it.on_film() == finding)
}

/// Leaves only what the models can tell: the heart has no side, and only effusions, opacities and nodules are graded.
pub fn pruned(entry: Entry) -> Entry {
    let (finding, is_present) = (entry.finding, entry.is_present());
    let side = entry.side.filter(|_| finding.has_side());
    let has_zone = is_present && side.is_some() && finding.row().site == Site::Lung;
    let is_told = |extent: &Extent| match finding {
        Finding::Effusion => true,
        Finding::Opacity => *extent != Extent::Moderate,
        Finding::Nodule => *extent == Extent::Large,
        _ => false,
    };
    Entry {
        side,
        zone: entry.zone.filter(|_| has_zone),
        extent: entry.extent.filter(|extent| is_present && is_told(extent)),
        hedged: entry.hedged && is_present,
        ..entry
    }
}

/// Whether a draft voices a doubt of it. Missing a critical finding or a nodule does the most harm, and any unusual one is
/// in the plan because a site asked for it.
pub fn is_hedged(finding: Finding) -> bool {
    finding.row().gravity == Gravity::Critical || finding == Finding::Nodule || !is_usual(finding)
}

pub(crate) fn every_entry(finding: Finding) -> Vec<Entry> {
    fn or_unknown<T>(values: impl IntoIterator<Item = T>) -> impl Iterator<Item = Option<T>> {
        values.into_iter().map(Some).chain([None])
    }
    // A heart that is no longer enlarged is simply called normal.
    let changes = Change::ALL.into_iter().filter(|&it| finding != Finding::Cardiomegaly || it != Change::Resolved);
    let mut entries = Vec::new();
    for (side, zone) in or_unknown(Side::ALL).flat_map(|side| or_unknown(Zones::all()).map(move |zone| (side, zone))) {
        for (extent, change) in
            or_unknown(Extent::ALL).flat_map(|it| or_unknown(changes.clone()).map(move |change| (it, change)))
        {
            for hedged in [false, is_hedged(finding)] {
                let entry = pruned(Entry { finding, side, zone, extent, change, hedged });
                entries.extend((!entries.contains(&entry)).then_some(entry));
            }
        }
    }
    entries
}
