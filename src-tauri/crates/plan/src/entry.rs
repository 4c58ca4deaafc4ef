//! What a plan can hold of a finding.

use clinical::{Change, Entry, Extent, Finding, Side, Site, Zones};

/// What every plan speaks of, the gravest first, with the further findings that its report model `knows`.
/// A film does not tell consolidation from pneumonia, so both are opacity.
pub fn findings(knows: &[Finding]) -> Vec<Finding> {
    Finding::gravest_first(Finding::headline().chain(knows.iter().copied()))
}

/// Leaves only what the models can tell: the heart has no side, and only effusions and opacities are graded.
pub fn pruned(entry: Entry) -> Entry {
    let (finding, is_present) = (entry.finding, entry.is_present());
    let side = entry.side.filter(|_| finding.has_side());
    let has_zone = is_present && side.is_some() && finding.row().site == Site::Lung;
    let is_graded = is_present && [Finding::Effusion, Finding::Opacity].contains(&finding);
    Entry {
        side,
        zone: entry.zone.filter(|zone| has_zone && (finding == Finding::Opacity || zone.single().is_some())),
        extent: entry.extent.filter(|&extent| is_graded && extent != Extent::Moderate),
        hedged: entry.hedged && is_present,
        ..entry
    }
}

/// As the Impression names it.
pub(crate) fn in_brief(entry: Entry) -> Entry {
    Entry { zone: None, extent: entry.extent.filter(|&extent| extent == Extent::Large), ..entry }
}

pub(crate) fn every_entry(finding: Finding) -> Vec<Entry> {
    fn or_unknown<T>(values: impl IntoIterator<Item = T>) -> impl Iterator<Item = Option<T>> {
        values.into_iter().map(Some).chain([None])
    }
    // A heart that is no longer enlarged is simply called normal.
    let changes = Change::ALL.into_iter().filter(|&it| finding != Finding::Cardiomegaly || it != Change::Resolved);
    let mut entries = Vec::new();
    for (side, zone) in or_unknown(Side::ALL).flat_map(|side| or_unknown(Zones::all()).map(move |zone| (side, zone))) {
        for (extent, change) in or_unknown([Extent::Small, Extent::Large])
            .flat_map(|it| or_unknown(changes.clone()).map(move |change| (it, change)))
        {
            for hedged in [false, finding.row().gravity == clinical::Gravity::Critical] {
                let entry = pruned(Entry { finding, side, zone, extent, change, hedged });
                entries.extend((!entries.contains(&entry)).then_some(entry));
            }
        }
    }
    entries
}
