//! Random sequences of what a reader does, against a model of the archive that is too simple to be wrong.

use std::collections::{BTreeMap, BTreeSet};

use dicom_dictionary_std::tags;
use rand::prelude::*;
use reading::*;
use tempfile::TempDir;

use crate::desk::*;

const SEQUENCES: u64 = 12;
const STEPS: usize = 90;
const PEOPLE: u8 = 5;

/// A person and the number of their study.
type StudyName = (u8, u8);

#[derive(Clone, Debug)]
enum Operation {
    Import(StudyName, u8),
    Merge(u8, u8),
    Separate(u8),
    Edit(StudyName, String),
    Sign(StudyName, Stage),
    Addendum(StudyName),
    Delete(u8),
    BackUp,
    Restore,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Record {
    images: BTreeSet<u8>,
    text: Option<String>,
    signed: Vec<(Stage, String)>,
    addenda: usize,
}

#[derive(Clone, Debug, Default)]
struct Model {
    /// Everyone in the archive, with whom they are merged into.
    people: BTreeMap<u8, Option<u8>>,
    studies: BTreeMap<StudyName, Record>,
}

impl Record {
    fn status(&self) -> Status {
        match (self.signed.last(), &self.text) {
            _ if self.addenda > 0 => Status::Addended,
            (Some((Stage::Final, _)), _) => Status::Final,
            (Some(_), _) => Status::Preliminary,
            (None, Some(_)) => Status::Draft,
            (None, None) => Status::Unread,
        }
    }
}

impl Model {
    fn owner(&self, person: u8) -> u8 {
        self.people[&person].map_or(person, |into| self.owner(into))
    }

    /// `None` where the archive must refuse, and change nothing.
    fn apply(&mut self, operation: &Operation) -> Option<()> {
        let stands_alone = |person| self.people.get(person) == Some(&None);
        match operation {
            Operation::Import(study, image) => {
                self.people.entry(study.0).or_default();
                self.studies.entry(*study).or_default().images.insert(*image);
            }
            Operation::Merge(from, into) => {
                (from != into && stands_alone(from) && stands_alone(into)).then_some(())?;
                self.people.insert(*from, Some(*into));
            }
            Operation::Separate(person) => drop(self.people.get_mut(person)?.take()?),
            Operation::Edit(study, text) => {
                self.studies.get_mut(study).filter(|record| !record.status().is_final())?.text = Some(text.clone());
            }
            Operation::Sign(study, stage) => {
                let record = self.studies.get_mut(study).filter(|record| !record.status().is_final())?;
                record.signed.push((*stage, record.text.clone()?));
            }
            Operation::Addendum(study) => self.studies.get_mut(study).filter(|it| it.status().is_final())?.addenda += 1,
            Operation::Delete(person) => {
                stands_alone(person).then_some(())?;
                let gone: Vec<_> = self.people.keys().copied().filter(|other| self.owner(*other) == *person).collect();
                self.people.retain(|other, _| !gone.contains(other));
                self.studies.retain(|(other, _), _| !gone.contains(other));
            }
            Operation::BackUp | Operation::Restore => {}
        }
        Some(())
    }
}

fn uid((person, study): StudyName) -> String {
    format!("2.25.{}{study}", person + 1)
}

fn draw(random: &mut StdRng, model: &Model, step: usize) -> Operation {
    let [person, other] = [(); 2].map(|()| random.random_range(0..PEOPLE));
    let any = (person, random.random_range(0..3));
    let study = model.studies.keys().copied().choose(random).filter(|_| random.random_bool(0.9)).unwrap_or(any);
    match random.random_range(0..24) {
        0..6 => Operation::Import(any, random.random_range(0..2)),
        6..9 => Operation::Merge(person, other),
        9..12 => Operation::Separate(person),
        12..16 => Operation::Edit(study, format!("Written at step {step}.")),
        16..19 => Operation::Sign(study, *[Stage::Preliminary, Stage::Final, Stage::Final].choose(random).unwrap()),
        19..21 => Operation::Addendum(study),
        21 => Operation::Delete(person),
        22 => Operation::BackUp,
        _ => Operation::Restore,
    }
}

/// The real archive, and the key that it last gave each person.
struct Real {
    desk: Desk,
    keys: BTreeMap<u8, PatientId>,
}

impl Real {
    async fn apply(&mut self, operation: &Operation) -> Result<()> {
        let Real { desk, keys } = self;
        let key = |person| keys.get(person).copied().unwrap_or(PatientId(0));
        match operation {
            Operation::Import(study, image) => {
                let film = Film::new(&uid(*study), &format!("2024010{}", study.1 + 1))
                    .with(tags::SOP_INSTANCE_UID, &format!("{}.{image}", uid(*study)))
                    .with(tags::PATIENT_ID, &format!("person{}", study.0));
                assert_eq!(desk.import_film(&film.showing(&speck(*image))).await.failed, []);
                for row in desk.patients.studies(Some(&format!("person{}", study.0))).await? {
                    keys.insert(study.0, row.patient.id);
                }
                Ok(())
            }
            Operation::Merge(from, into) => desk.patients.merge_patients(key(from), key(into)).await,
            Operation::Separate(person) => desk.patients.unmerge_patient(key(person)).await.map(drop),
            Operation::Delete(person) => desk.patients.delete_patient(key(person)).await,
            Operation::Edit(study, text) => {
                let report = desk.reports.report(desk.patients.find_study(&uid(*study)).await?).await?;
                let text = ReportText { findings: text.clone(), ..ReportText::default() };
                let content = ReportContent { text, ..ReportContent::default() };
                desk.reports.save_report(report.study, report.revision, &content).await.map(drop)
            }
            Operation::Sign(study, stage) => {
                let study = desk.patients.find_study(&uid(*study)).await?;
                // With nothing written, the template would be signed.
                let revision = desk.reports.report(study).await?.revision.max(1);
                let request = SignRequest { study, revision, stage: *stage, seen: Seen::default(), acknowledged: true };
                desk.reports.sign(request).await.map(drop)
            }
            Operation::Addendum(study) => desk
                .reports
                .add_addendum(desk.patients.find_study(&uid(*study)).await?, "More.", None, false)
                .await
                .map(drop),
            Operation::BackUp | Operation::Restore => Ok(()),
        }
    }

    async fn assert_like(&self, model: &Model, history: &str) {
        let desk = &self.desk;
        let owner = |(person, _): &StudyName| format!("person{}", model.owner(*person));
        let expected = model.studies.iter().map(|(name, it)| (uid(*name), (owner(name), it.status(), it.clone())));
        let mut found = BTreeMap::new();
        for WorklistRow { study, patient } in desk.patients.studies(None).await.unwrap() {
            let (report, images) = (desk.reports.report(study.id).await.unwrap(), desk.viewer.images(study.id).await);
            let number = |image: Image| image.instance_uid.unwrap().rsplit('.').next().unwrap().parse::<u8>().unwrap();
            let record = Record {
                images: images.unwrap().into_iter().map(number).collect(),
                text: (report.revision > 0).then_some(report.content.text.findings),
                signed: report.signed.into_iter().map(|it| (it.stage, it.content.text.findings)).collect(),
                addenda: report.addenda.len(),
            };
            found.insert(study.details.uid, (patient.identity.identifier.unwrap(), study.status, record));
        }
        assert_eq!(found, BTreeMap::from_iter(expected), "{history}");

        for person in (0..PEOPLE).map(|person| format!("person{person}")) {
            let search = WorklistQuery { search: person.clone(), ..WorklistQuery::default() };
            let rows = desk.patients.worklist(&search).await.unwrap().rows;
            let owned = model.studies.keys().filter(|name| owner(name) == person).map(|name| uid(*name));
            assert_eq!(
                BTreeSet::from_iter(rows.into_iter().map(|it| it.study.details.uid)),
                BTreeSet::from_iter(owned),
                "{history}"
            );
        }
        let unread = model.studies.values().filter(|record| record.status() == Status::Unread).count();
        assert_eq!(desk.archive().count_studies().await.unwrap(), (found.len() as u32, unread as u32), "{history}");
        let checkup = desk.archive().check(|_, _| ()).await.unwrap();
        let files: usize = model.studies.values().map(|record| record.images.len()).sum();
        assert!(checkup.is_sound() && checkup.unused.is_empty() && checkup.files == files, "{checkup:?} {history}");
    }
}

#[tokio::test]
async fn any_sequence_of_operations_leaves_what_the_model_says() {
    let mut done = BTreeSet::new();
    for seed in 0..SEQUENCES {
        let (mut random, mut history) = (StdRng::seed_from_u64(seed), format!("seed {seed}:"));
        let (mut model, mut real) = (Model::default(), Real { desk: Desk::new().await, keys: BTreeMap::new() });
        let mut backup = None;
        for step in 0..STEPS {
            let operation = draw(&mut random, &model, step);
            history += &format!(" {operation:?}");
            let outcome = real.apply(&operation).await;
            assert_eq!(outcome.is_ok(), model.apply(&operation).is_some(), "{outcome:?} {history}");
            match (&operation, &backup) {
                (Operation::BackUp, _) => {
                    let folder = TempDir::new().unwrap();
                    real.desk.archive().back_up(folder.path(), READER, |_, _| ()).await.unwrap();
                    backup = Some((folder, model.clone(), real.keys.clone()));
                }
                (Operation::Restore, Some((folder, then, keys))) => {
                    let root = TempDir::new().unwrap();
                    archive::restore(folder.path(), &root.path().join("data"), |_, _| ()).await.unwrap();
                    (model, real) = (then.clone(), Real { desk: Desk::at(root).await, keys: keys.clone() });
                }
                _ => {}
            }
            real.assert_like(&model, &history).await;
            done.insert((format!("{operation:?}").split('(').next().unwrap().to_owned(), outcome.is_ok()));
        }
    }
    // All nine were done, and the six that can be were refused too.
    assert_eq!(done.len(), 15, "{done:?}");
}
