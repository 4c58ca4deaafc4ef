//! A finding that a site taught sight under a name of its own. The table does not know it, so no decoder can word it and no
//! model judges its change. A draft states it in plain words.

use clinical::{Finding, Side, Zone};
use serde::{Deserialize, Serialize};
use sight::{Level, Place, Polygon, SeenFinding};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unlisted {
    pub name: String,
    pub hedged: bool,
    pub probability: f32,
    pub side: Option<Side>,
    pub zone: Option<Zone>,
    pub places: Vec<Place>,
    pub region: Vec<Polygon>,
}

impl Unlisted {
    /// `None` unless a draft has a sentence on it.
    pub(crate) fn of(seen: &SeenFinding) -> Option<Unlisted> {
        (seen.added && crate::listed(&seen.finding).is_none() && seen.level >= Level::Possible).then(|| Unlisted {
            name: seen.finding.clone(),
            hedged: seen.level == Level::Possible,
            probability: seen.probability,
            side: seen.side,
            zone: seen.zone,
            places: seen.lesions.spans().map(|(lung, first, last)| Place::zones(lung, first, last)).collect(),
            region: seen.lesions.region.clone(),
        })
    }

    /// Nobody has said which organ it lies in, so it is placed on the picture.
    pub fn plain_wording(&self) -> String {
        let place = match (self.side, self.zone) {
            (None, _) => String::new(),
            (Some(Side::Both), Some(zone)) => format!(" projected over both {zone} zones"),
            (Some(Side::Both), None) => " projected over both lungs".to_owned(),
            (Some(side), Some(zone)) => format!(" projected over the {side} {zone} zone"),
            (Some(side), None) => format!(" projected over the {side} lung"),
        };
        let name = self.name.parse().map_or(self.name.as_str(), |device: Finding| device.row().prose);
        language::sentence(&format!("{}{name}{place}", if self.hedged { "possible " } else { "" }))
    }

    /// Whether a draft that states it must not deny `finding`. It may be a kind of that, as a "loculated effusion" is, and
    /// the lungs are called clear only where a nodule is denied.
    pub(crate) fn forbids_denying(&self, finding: Finding) -> bool {
        finding == Finding::Nodule || language::affirmed(&self.name).iter().any(|it| it.on_film() == finding)
    }
}
