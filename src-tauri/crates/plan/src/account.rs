//! What one film shows, before any comparison.

use clinical::{Entry, Extent, Finding, Side, Site, Zone};
use sight::{ByLung, Lesions, Level, Observation, Outlines, Part, Place, SeenFinding, logit, sigmoid};

use crate::entry::{is_hedged, is_usual};
use crate::{Unlisted, extent, listed, pruned};

/// A zone this opaque is reported whatever the label's probability, since a reader would see it.
const PLAINLY_OPAQUE: f32 = 0.5;
/// Under this a zone may be called clear.
const CLEAR: f32 = 0.3;
const DENSE: f32 = 0.65;
/// Two findings in the lungs whose outlines have this Dice coefficient are one shadow.
const SAME_SHADOW: f32 = 0.5;
/// In log-odds: half as high odds again as those from which a finding is present.
const SURE_MARGIN: f32 = 0.4;
/// The upper limit of a normal cardiothoracic ratio, as it is rounded in a report.
pub(crate) const NORMAL_RATIO: f32 = 0.505;

/// What a film's header says of how it was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Geometry {
    /// Any other view magnifies the heart by an unknown amount.
    pub is_pa: bool,
    /// The picture's width and height, where it has a pixel spacing.
    pub millimetres: Option<[f32; 2]>,
}

/// One finding on one film.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub entry: Entry,
    pub level: Level,
    /// With the history's correction.
    pub probability: f32,
    /// The log-odds by this film alone.
    pub evidence: f32,
    /// How far the corrected log-odds lie above those from which it is present.
    margin: f32,
    pub lesions: Lesions,
    /// See [`SeenFinding::coverage`].
    pub coverage: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    /// What was looked for, the gravest first, and those of them that sight knows.
    pub findings: Vec<Finding>,
    pub sightings: Vec<Sighting>,
    pub unlisted: Vec<Unlisted>,
    pub opacity: ByLung<[f32; 3]>,
    pub cardiothoracic_ratio: Option<f32>,
    pub geometry: Geometry,
    pub outlines: Outlines,
    /// Sight calls pneumonia or consolidation too.
    pub suggests_pneumonia: bool,
    /// Sight rules out anything abnormal, and no finding speaks against that.
    pub is_normal: bool,
}

impl Account {
    /// For a report model that `knows` these findings. Those that were added to sight join them.
    /// `correction` is what the history adds to a finding's log-odds.
    pub fn new(
        film: &Observation,
        geometry: Geometry,
        knows: &[Finding],
        correction: impl Fn(Finding) -> f32,
    ) -> Account {
        let added = film.findings.iter().filter(|it| it.added).filter_map(|it| listed(&it.finding));
        let findings = crate::findings(&Vec::from_iter(knows.iter().copied().chain(added)));
        let unlisted: Vec<_> = film.findings.iter().filter_map(Unlisted::of).collect();
        let seen = findings.iter().filter_map(|&finding| Some((finding, film.finding(finding)?)));
        let mut sightings: Vec<_> =
            seen.map(|(finding, seen)| Sighting::new(finding, seen, correction(finding))).collect();
        let is_wet = |it: &&Sighting| it.entry.finding == Finding::Effusion && it.level == Level::Present;
        let wet_lungs = sightings.iter().find(is_wet).map_or(&[][..], |it| Part::lungs_on(it.entry.side));
        for sighting in &mut sightings {
            sighting.entry.extent = extent::of(sighting.entry.finding, &sighting.lesions, &film.outlines, geometry);
            match sighting.entry.finding {
                Finding::Opacity => sighting.read_zones(film.opacity, wet_lungs),
                // A report would contradict itself with a normal ratio beside an enlarged heart.
                Finding::Cardiomegaly if film.cardiothoracic_ratio.is_some_and(|ratio| ratio < NORMAL_RATIO) => {
                    sighting.level = sighting.level.min(Level::NotRuledOut);
                }
                // It sets off a telephone call, so it is stated outright only when it is likelier than not.
                // One on each side is so rare that a mask which is split between the lungs has not found it.
                Finding::Pneumothorax => {
                    sighting.entry.hedged = sighting.probability < 0.5;
                    sighting.entry.side.take_if(|side| *side == Side::Both);
                }
                _ => {}
            }
            sighting.entry.hedged |= sighting.level == Level::Possible && sighting.is_stated();
            sighting.entry = pruned(sighting.entry);
        }
        let is_normal = film.abnormal.is_some_and(|it| it.ruled_out)
            && film.opacity.values().all(|zone| zone < CLEAR)
            && sightings.iter().all(|it| it.level < Level::Possible)
            && unlisted.is_empty();
        name_each_shadow_once(&mut sightings);
        let is_present = |finding| film.finding(finding).is_some_and(|seen| seen.level == Level::Present);
        Account {
            findings,
            sightings,
            unlisted,
            opacity: film.opacity,
            cardiothoracic_ratio: film.cardiothoracic_ratio,
            geometry,
            outlines: film.outlines.clone(),
            suggests_pneumonia: is_present(Finding::Pneumonia) || is_present(Finding::Consolidation),
            is_normal,
        }
    }

    pub fn sighting(&self, finding: Finding) -> Option<&Sighting> {
        self.sightings.iter().find(|sighting| sighting.entry.finding == finding)
    }

    /// What `sighting` is on one side, left or right.
    pub(crate) fn one_sided(&self, sighting: &Sighting, side: Side) -> Sighting {
        let (finding, lesions) =
            (sighting.entry.finding, sighting.lesions.within(Part::lungs_on(Some(side))[0], &self.outlines));
        let extent = extent::of(finding, &lesions, &self.outlines, self.geometry);
        let entry = pruned(Entry { side: Some(side), zone: lesions.zones(), extent, ..sighting.entry });
        Sighting { entry, lesions, ..sighting.clone() }
    }

    pub fn level(&self, finding: Finding) -> Level {
        self.sighting(finding).map_or(Level::NotRuledOut, |sighting| sighting.level)
    }
}

impl Sighting {
    /// The thresholds were set on single films, so a history cannot rule out what the film alone does not.
    fn new(finding: Finding, seen: &SeenFinding, correction: f32) -> Sighting {
        let (evidence, lesions) = (logit(seen.probability), seen.lesions.clone());
        let probability = sigmoid(evidence + correction);
        Sighting {
            entry: Entry { side: lesions.side(), zone: lesions.zones(), ..Entry::of(finding) },
            level: seen.thresholds.level(probability).max(seen.level.min(Level::NotRuledOut)),
            probability,
            evidence,
            margin: evidence + correction - logit(seen.thresholds.present),
            lesions,
            coverage: seen.coverage,
        }
    }

    /// Whether a draft has a sentence on it, if only a hedged one.
    pub fn is_stated(&self) -> bool {
        self.level == Level::Present || self.level == Level::Possible && is_hedged(self.entry.finding)
    }

    /// Whether it is stated outright, and well clear of its threshold.
    pub fn is_sure(&self) -> bool {
        !self.entry.hedged && self.margin >= SURE_MARGIN
    }

    /// The bands of anatomy in which it lies, which hold on another film too.
    pub fn places(&self) -> Vec<Place> {
        let spans = self.lesions.spans().map(|(lung, first, last)| Place::zones(lung, first, last));
        match Vec::from_iter(spans) {
            spans if spans.is_empty() || self.entry.finding.row().site == Site::Heart => places_of(self.entry),
            spans => spans,
        }
    }

    /// The base of each of `wet_lungs` is white for its effusion, which is reported as that.
    fn read_zones(&mut self, mut zones: ByLung<[f32; 3]>, wet_lungs: &[Part]) {
        if zones.values().any(|zone| zone >= CLEAR) {
            self.level = self.level.max(Level::NotRuledOut);
        }
        wet_lungs.iter().for_each(|&lung| zones.of_mut(lung)[Zone::Lower as usize] = 0.0);
        let whitest = zones.values().fold(0.0, f32::max);
        if whitest >= PLAINLY_OPAQUE {
            (self.level, self.margin) = (Level::Present, self.margin.max(0.0));
        }
        self.entry.extent = (whitest >= DENSE).then_some(Extent::Large);
    }
}

/// Of two names for one shadow, the surer stands. The other is no longer stated, nor denied. A finding that a site has added
/// never displaces a usual one.
fn name_each_shadow_once(sightings: &mut [Sighting]) {
    let is_shadow = |it: &Sighting| it.entry.finding.row().site == Site::Lung && it.level >= Level::Possible;
    let mut shadows: Vec<_> = sightings.iter_mut().filter(|it| is_shadow(it)).collect();
    shadows.sort_by(|one, other| other.margin.total_cmp(&one.margin));
    shadows.sort_by_key(|it| !is_usual(it.entry.finding));
    let mut named = Vec::<&Lesions>::new();
    for shadow in shadows {
        if named.iter().any(|named| named.overlap(&shadow.lesions) >= SAME_SHADOW) {
            shadow.level = Level::NotRuledOut;
        } else if shadow.level == Level::Present {
            named.push(&shadow.lesions);
        }
    }
}

pub(crate) fn places_of(Entry { finding, side, zone, .. }: Entry) -> Vec<Place> {
    let (side, zone) = match finding.row().site {
        Site::Heart => return vec![Place::whole(Part::Heart)],
        Site::Lungs | Site::Midline => (None, None),
        _ if finding == Finding::Effusion => (side, Some(Zone::Lower.into())),
        _ => (side, zone),
    };
    let place = |&lung: &Part| zone.map_or(Place::whole(lung), |zone| Place::zones(lung, zone.first, zone.last));
    Part::lungs_on(side).iter().map(place).collect()
}
