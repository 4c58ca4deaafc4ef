use clinical::{Change, Entry, Finding};
use serde::{Deserialize, Serialize};
use sight::{Call, Part, Place};

use crate::account::{NORMAL_RATIO, places_of};
use crate::entry::in_brief;
use crate::{Account, Heart, Past, Piece, pruned};

/// The Impression names the gravest finding and one more.
const SUMMARISED: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    pub entry: Entry,
    /// That it is on the current film.
    pub probability: f32,
    pub places: Vec<Place>,
}

/// What a study's report should say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// What was looked for, the gravest first.
    pub findings: Vec<Finding>,
    /// What is present, the gravest first, and then what has resolved.
    pub entries: Vec<Planned>,
    /// What a report may deny. Any other finding without an entry is left unsaid.
    pub absent: Vec<Finding>,
    pub cardiothoracic_ratio: Option<f32>,
    pub suggests_pneumonia: bool,
}

impl Plan {
    pub fn new(current: &Account, past: Option<Past>) -> Plan {
        let (mut entries, mut absent) = (Vec::new(), Vec::new());
        for now in &current.sightings {
            let (finding, probability) = (now.entry.finding, now.probability);
            let change = past.and_then(|past| past.change(now, current));
            let before = past.and_then(|past| past.shown(finding));
            match (now.call, change.and(before)) {
                (Call::Present, _) => {
                    entries.push(Planned {
                        entry: Entry { change, ..now.entry },
                        probability,
                        places: now.places.clone(),
                    });
                }
                (_, Some(before)) => {
                    entries.push(Planned {
                        entry: pruned(Entry { change, ..before }),
                        probability,
                        places: places_of(before),
                    });
                }
                // To deny what the reader signed would state a change that the models could not tell.
                (Call::Absent, None) if before.is_none() || past.is_some_and(|past| past.report.is_none()) => {
                    absent.push(finding)
                }
                _ => {}
            }
        }
        entries.sort_by_key(|planned| !planned.entry.is_present());
        let suggests_pneumonia = current.suggests_pneumonia && current.call(Finding::Edema) != Call::Present;
        Plan {
            findings: current.findings.clone(),
            entries,
            absent,
            cardiothoracic_ratio: current.cardiothoracic_ratio,
            suggests_pneumonia,
        }
    }

    pub fn entry(&self, finding: Finding) -> Option<&Planned> {
        self.entries.iter().find(|planned| planned.entry.finding == finding)
    }

    /// The pieces of the Findings, in the order in which they stand.
    pub fn findings(&self) -> Vec<Piece> {
        let heart = match self.entry(Finding::Cardiomegaly) {
            Some(planned) => Heart::Enlarged(planned.entry.change),
            // A heart whose outline was not found may be hidden, and so is not called normal.
            None if self.absent.contains(&Finding::Cardiomegaly)
                && self.cardiothoracic_ratio.is_some_and(|it| it < NORMAL_RATIO) =>
            {
                Heart::Normal
            }
            None => Heart::Unjudged,
        };
        let measured = self.cardiothoracic_ratio.is_some();
        let others =
            self.entries.iter().map(|planned| planned.entry).filter(|entry| entry.finding != Finding::Cardiomegaly);
        let heart = (measured || heart != Heart::Unjudged).then_some(Piece::Heart { heart, measured });
        others.map(Piece::Finding).chain(heart).chain([Piece::rest(&self.findings, &self.absent)]).collect()
    }

    /// The pieces of the Impression: the gravest finding, and then what has changed before what has not.
    pub fn impression(&self) -> Vec<Piece> {
        let mut entries: Vec<Entry> = self.entries.iter().map(|planned| in_brief(planned.entry)).collect();
        if let [_, others @ ..] = &mut entries[..] {
            others.sort_by_key(|entry| entry.change.is_none_or(|change| change == Change::Unchanged));
        }
        let summary = |entry: Entry| {
            let pneumonia =
                self.suggests_pneumonia && entry.finding == Finding::Opacity && entry.is_present() && !entry.hedged;
            Piece::Summary { entry, pneumonia }
        };
        match entries.is_empty() {
            true => vec![Piece::Conclusion { settled: self.absent == self.findings }],
            false => entries.into_iter().take(SUMMARISED).map(summary).collect(),
        }
    }

    /// Where to look for what `piece` says.
    pub fn places(&self, piece: &Piece) -> Vec<Place> {
        match (piece.entry().and_then(|entry| self.entry(entry.finding)), piece) {
            (Some(planned), _) => planned.places.clone(),
            (None, Piece::Heart { .. }) => vec![Place::whole(Part::Heart)],
            (None, _) => Part::LUNGS.map(Place::whole).into(),
        }
    }
}
