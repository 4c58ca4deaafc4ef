mod accounts;
mod changes;
mod objections;
mod pieces;

use clinical::{Finding, Progression, Side, Zone};
use plan::{Account, Past, Plan, Reported};
use sight::{ByLung, Call, Observation, Outlines, SeenFinding, View};

const THRESHOLD: f32 = 0.3;

/// A film in the making, which starts out normal.
#[derive(Clone)]
struct Film(Observation);

fn block([left, top, right, bottom]: [f32; 4]) -> Vec<[f32; 2]> {
    vec![[left, top], [right, top], [right, bottom], [left, bottom]]
}

impl Film {
    fn normal() -> Film {
        let seen = |finding: Finding| SeenFinding {
            finding: finding.to_string(),
            probability: 0.02,
            call: Call::Absent,
            side: Some(Side::Right),
            zone: None,
            map: Vec::new(),
            threshold: THRESHOLD,
        };
        Film(Observation {
            view: View::Frontal,
            findings: Finding::ALL.map(seen).into(),
            opacity: ByLung::default(),
            outlines: Outlines {
                right_lung: block([0.1, 0.1, 0.45, 0.7]),
                left_lung: block([0.6, 0.1, 0.9, 0.7]),
                heart: block([0.4, 0.5, 0.776, 0.7]),
            },
            cardiothoracic_ratio: Some(0.47),
            likeness: 1.0,
            frontal: 1.0,
        })
    }

    fn with(mut self, finding: Finding, probability: f32, side: Side, zone: Option<Zone>) -> Film {
        let seen = &mut self.0.findings[finding as usize];
        (seen.probability, seen.call, seen.side, seen.zone) =
            (probability, Call::of(probability, THRESHOLD), Some(side), zone);
        self
    }

    fn zones(mut self, right: [f32; 3], left: [f32; 3]) -> Film {
        self.0.opacity = ByLung { right, left };
        self
    }

    fn ratio(mut self, ratio: Option<f32>) -> Film {
        self.0.cardiothoracic_ratio = ratio;
        self
    }

    fn account(&self) -> Account {
        Account::new(&self.0, &[], |_| 0.0)
    }

    fn alone(&self) -> Plan {
        Plan::new(&self.account(), None)
    }

    /// ProTrans says the same of each finding.
    fn after(&self, prior: &Film, report: Option<&str>, way: Option<Progression>) -> Plan {
        let (account, report, judged) =
            (prior.account(), report.map(Reported::read), Vec::from_iter(Finding::benchmarked().map(|it| (it, way))));
        Plan::new(
            &self.account(),
            Some(Past { account: &account, report: report.as_ref(), judged: &judged, views_differ: false }),
        )
    }
}

/// The Findings and the Impression in their plain wording.
fn worded(plan: &Plan) -> [String; 2] {
    [plan.findings(), plan.impression()].map(|pieces| {
        let sentences: Vec<_> =
            pieces.iter().map(|piece| piece.plain_wording()).filter(|text| !text.is_empty()).collect();
        sentences.join(" ")
    })
}

fn all_but(finding: Finding) -> Vec<Finding> {
    plan::findings(&[]).into_iter().filter(|&other| other != finding).collect()
}
