//! What one film shows, before any comparison.

use clinical::{Entry, Extent, Finding, Side, Site, Zone, Zones};
use serde::{Deserialize, Serialize};
use sight::{ByLung, Call, Observation, Part, Place, logit, sigmoid};

use crate::pruned;

/// A zone this opaque is reported whatever the label's probability, since a reader would see it.
const PLAINLY_OPAQUE: f32 = 0.5;
/// Under this a zone may be called clear.
const CLEAR: f32 = 0.3;
/// Under this the zones do not say where an opacity is, and the finding's map does.
const LOCATABLE: f32 = 0.15;
/// An opacity takes in the zones that have this share of the worst one's.
const SHARE_OF_WORST: f32 = 0.6;
const DENSE: f32 = 0.65;
/// A lung's air as a share of the other's: above the first an effusion is small, and under the second large.
const EFFUSION_AIR: [f32; 2] = [0.85, 0.4];
/// The heart leaves the left lung this share of the right one's area.
const LEFT_LUNG_SHARE: f32 = 0.82;
/// The upper limit of a normal cardiothoracic ratio, as it is rounded in a report.
pub(crate) const NORMAL_RATIO: f32 = 0.505;

/// One finding on one film.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub entry: Entry,
    pub call: Call,
    /// With the history's correction.
    pub probability: f32,
    /// The log-odds by this film alone.
    pub evidence: f32,
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// What was looked for, the gravest first, and those of them that sight knows.
    pub findings: Vec<Finding>,
    pub sightings: Vec<Sighting>,
    pub opacity: ByLung<[f32; 3]>,
    pub cardiothoracic_ratio: Option<f32>,
    /// Sight calls pneumonia or consolidation too.
    pub suggests_pneumonia: bool,
}

impl Account {
    /// For a report model that `knows` these findings. `correction` is what the history adds to a finding's log-odds.
    pub fn new(film: &Observation, knows: &[Finding], correction: impl Fn(Finding) -> f32) -> Account {
        let sighting = |finding: Finding| {
            let seen = film.finding(finding)?;
            let evidence = logit(seen.probability);
            let probability = sigmoid(evidence + correction(finding));
            let entry = Entry { side: seen.side, zone: seen.zone.map(Zones::from), ..Entry::of(finding) };
            let call = Call::of(probability, seen.threshold);
            Some(Sighting { entry, call, probability, evidence, places: places_of(entry) })
        };
        let findings = crate::findings(knows);
        let mut sightings: Vec<_> = findings.iter().copied().filter_map(sighting).collect();
        let is_called = |it: &&Sighting| it.entry.finding == Finding::Effusion && it.call == Call::Present;
        let wet_lungs = sightings.iter().find(is_called).map_or(&[][..], |it| Part::lungs_on(it.entry.side));
        for sighting in &mut sightings {
            match sighting.entry.finding {
                Finding::Opacity => sighting.read_zones(film.opacity, wet_lungs),
                Finding::Effusion => sighting.entry.extent = effusion_extent(film, sighting.entry.side),
                // A report would contradict itself with a normal ratio beside an enlarged heart.
                Finding::Cardiomegaly if film.cardiothoracic_ratio.is_some_and(|ratio| ratio < NORMAL_RATIO) => {
                    sighting.call = sighting.call.min(Call::Uncertain);
                }
                // It sets off a telephone call, so it is stated outright only when it is likelier than not.
                // One on each side is so rare that a map which is split between the lungs has not found it.
                Finding::Pneumothorax => {
                    sighting.entry.hedged = sighting.probability < 0.5;
                    sighting.entry.side.take_if(|side| *side == Side::Both);
                }
                _ => {}
            }
            sighting.entry = pruned(sighting.entry);
        }
        let is_present = |finding| film.finding(finding).is_some_and(|seen| seen.call == Call::Present);
        Account {
            findings,
            sightings,
            opacity: film.opacity,
            cardiothoracic_ratio: film.cardiothoracic_ratio,
            suggests_pneumonia: is_present(Finding::Pneumonia) || is_present(Finding::Consolidation),
        }
    }

    pub fn sighting(&self, finding: Finding) -> Option<&Sighting> {
        self.sightings.iter().find(|sighting| sighting.entry.finding == finding)
    }

    pub fn call(&self, finding: Finding) -> Call {
        self.sighting(finding).map_or(Call::Uncertain, |sighting| sighting.call)
    }
}

impl Sighting {
    /// Lets the six zones lead. The base of each of `wet_lungs` is white for its effusion, which is reported as that.
    fn read_zones(&mut self, mut zones: ByLung<[f32; 3]>, wet_lungs: &[Part]) {
        let worst = |zones: ByLung<[f32; 3]>| zones.values().fold(0.0, f32::max);
        let whitest = worst(zones);
        let mut dry = zones;
        wet_lungs.iter().for_each(|&lung| dry.of_mut(lung)[Zone::Lower as usize] = 0.0);
        if worst(dry) >= PLAINLY_OPAQUE && self.call != Call::Present {
            (self.call, zones) = (Call::Present, dry);
        } else if whitest >= CLEAR {
            self.call = self.call.max(Call::Uncertain);
        }
        if worst(zones) < LOCATABLE {
            return;
        }
        let span = |lung: Part| {
            let mut taken =
                Zone::ALL.into_iter().filter(|&zone| zones.of(lung)[zone as usize] >= SHARE_OF_WORST * worst(zones));
            let first = taken.next()?;
            Some((lung, first, taken.next_back().unwrap_or(first)))
        };
        let spans: Vec<_> = Part::LUNGS.into_iter().filter_map(span).collect();
        let side_of = |lung: Part| if lung == Part::RightLung { Side::Right } else { Side::Left };
        self.entry.side = spans.iter().map(|&(lung, ..)| side_of(lung)).reduce(Side::joined);
        self.entry.zone =
            Zones::all().find(|&span| spans.iter().all(|&(_, first, last)| Zones::new(first, last) == Some(span)));
        self.entry.extent = (worst(zones) >= DENSE).then_some(Extent::Large);
        self.places = spans.into_iter().map(|(lung, first, last)| Place::zones(lung, first, last)).collect();
    }
}

/// Fluid takes a lung's air whether the outline runs above it or around it, so the other lung is the yardstick.
fn effusion_extent(film: &Observation, side: Option<Side>) -> Option<Extent> {
    let air = |lung: Part| {
        let usual = if lung == Part::LeftLung { LEFT_LUNG_SHARE } else { 1.0 };
        film.outlines.area(lung) / usual * (1.0 - film.opacity.of(lung).iter().sum::<f32>() / 3.0)
    };
    let [wet, other] = match side? {
        Side::Right => [Part::RightLung, Part::LeftLung],
        Side::Left => [Part::LeftLung, Part::RightLung],
        Side::Both => return None,
    };
    let [small_from, large_under] = EFFUSION_AIR;
    match air(wet) / air(other) {
        share if !share.is_finite() => None,
        share if share < large_under => Some(Extent::Large),
        share if share > small_from && film.opacity.of(wet)[Zone::Middle as usize] < CLEAR => Some(Extent::Small),
        _ => None,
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
