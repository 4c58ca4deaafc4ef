mod accounts;
mod changes;
mod objections;
mod pieces;

use clinical::{Finding, Progression, Side, Zone};
use plan::{Account, Geometry, Judged, Past, Plan, Reported};
use sight::{Abnormality, ByLung, Lesions, Observation, Outlines, Part, SeenFinding, Thresholds, View};

const THRESHOLDS: Thresholds = Thresholds { present: 0.3, possible: 0.18, ruled_out: 0.05 };
const PA: Geometry = Geometry { is_pa: true, millimetres: None };

/// A film in the making, which starts out normal.
#[derive(Clone)]
struct Film(Observation, Geometry);

fn block([left, top, right, bottom]: [f32; 4]) -> Vec<[f32; 2]> {
    vec![[left, top], [right, top], [right, bottom], [left, bottom]]
}

impl Film {
    fn normal() -> Film {
        let seen = |finding: Finding| SeenFinding::new(finding.name(), 0.02, THRESHOLDS, Lesions::default());
        let observation = Observation {
            view: View::Frontal,
            findings: Finding::ALL.map(seen).into(),
            abnormal: Some(Abnormality { probability: 0.05, ruled_out: true }),
            opacity: ByLung::default(),
            outlines: Outlines {
                right_lung: block([0.1, 0.1, 0.45, 0.7]),
                left_lung: block([0.6, 0.1, 0.9, 0.7]),
                heart: block([0.4, 0.5, 0.776, 0.7]),
            },
            cardiothoracic_ratio: Some(0.47),
            likeness: 1.0,
            frontal: 1.0,
        };
        Film(observation, PA)
    }

    /// With a small lesion in that zone, or else at the base.
    fn with(self, finding: Finding, probability: f32, side: Side, zone: Option<Zone>) -> Film {
        let top = 0.15 + 0.2 * zone.unwrap_or(Zone::Lower) as usize as f32;
        let lesion =
            |&lung| if lung == Part::RightLung { [0.2, top, 0.3, top + 0.1] } else { [0.7, top, 0.8, top + 0.1] };
        self.outlined(finding, probability, &Vec::from_iter(Part::lungs_on(Some(side)).iter().map(lesion)))
    }

    fn outlined(mut self, finding: Finding, probability: f32, blocks: &[[f32; 4]]) -> Film {
        let lesions = Lesions::of_region(blocks.iter().copied().map(block).collect(), &self.0.outlines);
        self.0.findings[finding as usize] = SeenFinding::new(finding.name(), probability, THRESHOLDS, lesions);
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
        Account::new(&self.0, self.1, &[], |_| 0.0)
    }

    fn alone(&self) -> Plan {
        Plan::new(&self.account(), None)
    }

    /// ProTrans says the same of each finding.
    fn after(&self, prior: &Film, report: Option<&str>, way: Option<Progression>) -> Plan {
        let (account, report, judged) = (
            prior.account(),
            report.map(Reported::read),
            Vec::from_iter(Finding::benchmarked().map(|finding| Judged { finding, way, worsening_side: None })),
        );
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
            pieces.iter().map(|piece| plan.measured(&piece.plain_wording())).filter(|text| !text.is_empty()).collect();
        sentences.join(" ")
    })
}

fn first_sentence(film: Film) -> String {
    language::sentences(&worded(&film.alone())[0])[0].to_owned()
}

fn all_but(finding: Finding) -> Vec<Finding> {
    plan::findings(&[]).into_iter().filter(|&other| other != finding).collect()
}
