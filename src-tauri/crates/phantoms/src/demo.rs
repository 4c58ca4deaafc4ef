//! The demo patients: scripted courses, each ending in a study that waits to be read.

use chrono::{Days, NaiveDate};
use clinical::Extent::{self, Large, Moderate, Small};
use clinical::Finding::{self, Cardiomegaly, Consolidation, Edema, Effusion, Pneumonia, Pneumothorax};
use clinical::Side;
use dataset::Split;

use crate::patient::{Cohort, ID_PREFIX, Patient, Visit, birth_date};
use crate::render::View::{Ap, Pa};
use crate::render::{Anatomy, Lesion, Sex, Site, View};

/// The day of every patient's latest study.
const READING_DAY: NaiveDate = NaiveDate::from_ymd_opt(2025, 11, 18).expect("a real date");

struct Story {
    sex: Sex,
    age: u64,
    /// Of each finding, the side and whether it is in the upper zone.
    sites: &'static [(Finding, Option<Side>, bool)],
    /// Whether the latest study is.
    urgent: bool,
    scenes: &'static [Scene],
}

/// Days before the latest study, view, reason for the study, and findings.
struct Scene(u64, View, &'static str, &'static [(Finding, Extent)]);

const STORIES: [Story; 6] = [
    Story {
        sex: Sex::Male,
        age: 67,
        sites: &[(Effusion, Some(Side::Right), false)],
        urgent: false,
        scenes: &[
            Scene(412, Pa, "Preoperative assessment", &[]),
            Scene(45, Pa, "Right-sided chest discomfort", &[(Effusion, Small)]),
            Scene(9, Pa, "Increasing shortness of breath", &[(Effusion, Large)]),
            Scene(0, Pa, "Follow-up after thoracentesis", &[(Effusion, Small)]),
        ],
    },
    Story {
        sex: Sex::Female,
        age: 54,
        sites: &[(Pneumonia, Some(Side::Right), false)],
        urgent: false,
        scenes: &[
            Scene(52, Pa, "Fever and productive cough", &[(Pneumonia, Moderate)]),
            Scene(49, Ap, "Rising oxygen requirement", &[(Pneumonia, Large)]),
            Scene(41, Pa, "Before discharge", &[(Pneumonia, Small)]),
            Scene(0, Pa, "Six weeks after antibiotics", &[]),
        ],
    },
    Story {
        sex: Sex::Male,
        age: 78,
        sites: &[(Cardiomegaly, None, false), (Edema, Some(Side::Both), false), (Effusion, Some(Side::Both), false)],
        urgent: false,
        scenes: &[
            Scene(640, Pa, "Hypertension", &[(Cardiomegaly, Small)]),
            Scene(180, Pa, "Breathless on exertion", &[(Cardiomegaly, Moderate)]),
            Scene(3, Ap, "Orthopnea and ankle swelling", &[(Cardiomegaly, Moderate), (Edema, Small)]),
            Scene(
                0,
                Ap,
                "Heart failure, more breathless",
                &[(Cardiomegaly, Moderate), (Edema, Moderate), (Effusion, Small)],
            ),
        ],
    },
    Story {
        sex: Sex::Male,
        age: 24,
        sites: &[(Pneumothorax, Some(Side::Left), true)],
        urgent: true,
        scenes: &[
            Scene(300, Pa, "Cough", &[]),
            Scene(1, Pa, "Sudden left chest pain", &[(Pneumothorax, Small)]),
            Scene(0, Pa, "Acutely short of breath under observation", &[(Pneumothorax, Large)]),
        ],
    },
    Story {
        sex: Sex::Female,
        age: 71,
        sites: &[(Consolidation, Some(Side::Right), true), (Effusion, Some(Side::Left), false)],
        urgent: false,
        scenes: &[
            Scene(520, Pa, "Fatigue", &[]),
            Scene(96, Pa, "Left pleuritic pain", &[(Effusion, Small)]),
            Scene(30, Pa, "Follow-up of effusion", &[(Effusion, Small)]),
            Scene(4, Pa, "Fever and cough", &[(Effusion, Small), (Consolidation, Small)]),
            Scene(0, Pa, "Fever despite antibiotics", &[(Effusion, Small), (Consolidation, Large)]),
        ],
    },
    Story {
        sex: Sex::Female,
        age: 42,
        sites: &[],
        urgent: false,
        scenes: &[
            Scene(728, Pa, "Occupational screening", &[]),
            Scene(371, Pa, "Occupational screening", &[]),
            Scene(0, Pa, "Occupational screening", &[]),
        ],
    },
];

pub fn patients() -> Vec<Patient> {
    STORIES.iter().zip(1..).map(|(story, number)| story.patient(number)).collect()
}

impl Story {
    fn patient(&self, number: usize) -> Patient {
        let rng = &mut Cohort::Demo.rng(number);
        let sites: Vec<_> = self
            .sites
            .iter()
            .map(|&(finding, side, upper_zone)| (finding, Site { upper_zone, ..Site::draw(side, rng) }))
            .collect();
        let visits = self.scenes.iter().map(|&Scene(days_before, view, reason, findings)| {
            let lesions = sites.iter().filter_map(|&(finding, site)| {
                let &(_, severity) = findings.iter().find(|(shown, _)| *shown == finding)?;
                Some(Lesion::draw(finding, severity, site, rng))
            });
            let latest = days_before == 0;
            let visit = Visit::draw(Some(READING_DAY - Days::new(days_before)), view, reason, lesions.collect(), rng);
            Visit { urgent: self.urgent && latest, reported: !latest, ..visit }
        });
        Patient {
            id: format!("{ID_PREFIX}DEMO-{number}"),
            name: format!("Synthetic^Demo {number}"),
            sex: self.sex,
            split: Split::Test,
            visits: visits.collect(),
            birth_date: birth_date(READING_DAY, self.age, rng),
            anatomy: Anatomy::draw(self.sex, rng),
        }
    }
}
