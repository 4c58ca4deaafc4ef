use clinical::{Change, Entry, Finding, Gravity, Side};
use serde::{Deserialize, Serialize};
use sight::{Level, Part, Place, Polygon};

use crate::account::{NORMAL_RATIO, places_of};
use crate::{Account, Heart, Past, Piece, RATIO, Sighting, Unlisted, pruned};

/// The Impression names the gravest finding and two more.
const SUMMARISED: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    pub entry: Entry,
    /// That it is on the current film.
    pub probability: f32,
    pub places: Vec<Place>,
    /// Its outlines on the current film. Empty where that does not show it, and for the heart, which has its own.
    pub region: Vec<Polygon>,
}

impl Planned {
    pub fn seen(entry: Entry, now: &Sighting) -> Planned {
        let region = if entry.finding == Finding::Cardiomegaly { Vec::new() } else { now.lesions.region.clone() };
        Planned { entry, probability: now.probability, places: now.places(), region }
    }
}

/// What a study's report should say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// What was looked for, the gravest first.
    pub findings: Vec<Finding>,
    /// What is present, the gravest first, and then what has resolved. A finding has one entry, or one for each side
    /// where those part ways.
    pub entries: Vec<Planned>,
    #[serde(default)]
    pub unlisted: Vec<Unlisted>,
    /// What a report may deny. Any other finding without an entry is left unsaid.
    pub absent: Vec<Finding>,
    /// Only then may the Impression reassure.
    pub is_normal: bool,
    /// Of a PA film.
    pub cardiothoracic_ratio: Option<f32>,
    pub suggests_pneumonia: bool,
}

impl Plan {
    pub fn new(current: &Account, past: Option<Past>) -> Plan {
        let (mut entries, mut absent, mut is_normal) = (Vec::new(), Vec::new(), current.is_normal);
        for now in &current.sightings {
            let finding = now.entry.finding;
            let change = past.and_then(|past| past.change(now, current));
            let before = past.and_then(|past| past.shown(finding));
            // To deny what the reader signed would state a change that the models could not tell.
            let was_signed = before.is_some() && past.is_some_and(|past| past.report.is_some());
            is_normal &= !was_signed;
            match (now.level, change.and(before)) {
                _ if now.is_stated() => match past.and_then(|past| past.changes_by_side(finding)) {
                    Some(sides) => entries.extend(sides.map(|(side, change)| {
                        let own = current.one_sided(now, side);
                        Planned::seen(Entry { change: Some(change), ..own.entry }, &own)
                    })),
                    None => entries.push(Planned::seen(Entry { change, ..now.entry }, now)),
                },
                (_, Some(before)) => {
                    let extent = before.extent.filter(|_| finding == Finding::Nodule);
                    let (entry, places) = (pruned(Entry { change, extent, ..before }), places_of(before));
                    entries.push(Planned { entry, probability: now.probability, places, region: Vec::new() });
                }
                (Level::RuledOut, None) if !was_signed => absent.push(finding),
                _ => {}
            }
        }
        // A doubt must not push a finding out of the Impression, unless it is of a critical one.
        let is_minor_doubt = |entry: Entry| entry.hedged && entry.finding.row().gravity < Gravity::Critical;
        entries.sort_by_key(|planned| (!planned.entry.is_present(), is_minor_doubt(planned.entry)));
        let ratio = current.cardiothoracic_ratio;
        Plan {
            findings: current.findings.clone(),
            is_normal: is_normal && entries.is_empty(),
            entries,
            unlisted: current.unlisted.clone(),
            // A heart whose outline was not found may be hidden, and so is not called normal.
            absent: absent
                .into_iter()
                .filter(|&it| !current.unlisted.iter().any(|unlisted| unlisted.forbids_denying(it)))
                .filter(|&it| it != Finding::Cardiomegaly || ratio.is_some_and(|ratio| ratio < NORMAL_RATIO))
                .collect(),
            cardiothoracic_ratio: ratio.filter(|_| current.geometry.is_pa),
            suggests_pneumonia: current.suggests_pneumonia && current.level(Finding::Edema) != Level::Present,
        }
    }

    pub fn entry(&self, finding: Finding) -> Option<&Planned> {
        self.entries.iter().find(|planned| planned.entry.finding == finding)
    }

    /// The same, on the side of `said` where each side has an entry.
    pub fn like(&self, said: Entry) -> Option<&Planned> {
        let own = self.entries.iter().filter(|planned| planned.entry.finding == said.finding);
        own.min_by_key(|planned| Side::opposed(planned.entry.side, said.side))
    }

    /// The pieces of the Findings, in the order in which they stand.
    pub fn findings(&self) -> Vec<Piece> {
        let heart = match self.entry(Finding::Cardiomegaly) {
            Some(planned) => Heart::Enlarged(planned.entry.change),
            None if self.absent.contains(&Finding::Cardiomegaly) => Heart::Normal,
            None => Heart::Unjudged,
        };
        let measured = self.cardiothoracic_ratio.is_some();
        let others =
            self.entries.iter().map(|planned| planned.entry).filter(|entry| entry.finding != Finding::Cardiomegaly);
        let heart = (measured || heart != Heart::Unjudged).then_some(Piece::Heart { heart, measured });
        others.map(Piece::Finding).chain(heart).chain([Piece::rest(&self.findings, &self.absent)]).collect()
    }

    /// The pieces of the Impression: the gravest finding, and then what has changed before what has not. With nothing to
    /// state and no grounds to reassure, it is left to the reader.
    pub fn impression(&self) -> Vec<Piece> {
        let mut entries: Vec<Entry> = self.entries.iter().map(|planned| planned.entry).collect();
        if let [_, others @ ..] = &mut entries[..] {
            others.sort_by_key(|entry| entry.change.is_none_or(|change| change == Change::Unchanged));
        }
        let summary = |entry: Entry| {
            let pneumonia =
                self.suggests_pneumonia && entry.finding == Finding::Opacity && entry.is_present() && !entry.hedged;
            Piece::Summary { entry, pneumonia }
        };
        entries.into_iter().take(SUMMARISED).map(summary).chain(self.is_normal.then_some(Piece::Conclusion)).collect()
    }

    /// The entry that `piece` states.
    pub fn behind(&self, piece: &Piece) -> Option<&Planned> {
        self.like(piece.entry()?)
    }

    /// Where to look for what `piece` says.
    pub fn places(&self, piece: &Piece) -> Vec<Place> {
        match (self.behind(piece), piece) {
            (Some(planned), _) => planned.places.clone(),
            (None, Piece::Heart { .. }) => vec![Place::whole(Part::Heart)],
            (None, _) => Part::LUNGS.map(Place::whole).into(),
        }
    }

    /// A sentence with the ratio, which no decoder may write. A nodule gets no size, because that of its outline is no
    /// nearer to a radiologist's than a constant is.
    pub fn measured(&self, text: &str) -> String {
        text.replace(RATIO, &self.cardiothoracic_ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default())
    }
}
