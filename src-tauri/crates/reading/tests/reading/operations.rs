//! Random sequences of what a reader does, against a model of the archive that is too simple to be wrong.

use std::collections::{BTreeMap, BTreeSet};

use dicom_dictionary_std::{tags, uids};
use rand::prelude::*;
use reading::*;
use tempfile::TempDir;

use crate::desk::*;
use crate::server::{SERVER, Server};

const SEQUENCES: u64 = 10;
const STEPS: usize = 120;
/// Strangers who are easy to join: the Patient ID, the name, and the issuer that only the import is told.
const PEOPLE: [[&str; 3]; 6] = [
    ["twin", "Sample^Alma", "North"],
    ["twin", "Sample^Alma", "South"],
    ["twin", "Sample^Bruno", "North"],
    ["other", "Sample^Alma", "North"],
    [PLACEHOLDER, "Anonymous", ""],
    [PLACEHOLDER, "Anonymous", ""],
];
const PLACEHOLDER: &str = "ANON";
/// Every text has this once.
const MARK: &str = "Step ";

/// A person and the number of their study.
type StudyName = (u8, u8);

#[derive(Clone, Debug)]
enum Operation {
    Import(StudyName, u8),
    Merge(u8, u8),
    Separate(u8),
    Edit(StudyName, String),
    Sign(StudyName, Stage),
    Addendum(StudyName, String),
    /// A report that was written elsewhere, or its correction.
    Receive(StudyName, String),
    /// One of its images comes again with this date.
    Redate(StudyName, u8, String),
    Send(StudyName),
    EmptyOutbox,
    Delete(u8),
    BackUp,
    Restore,
    Rebuild,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Record {
    images: BTreeSet<u8>,
    text: Option<String>,
    signed: Vec<(Stage, String)>,
    is_imported: bool,
    addenda: Vec<String>,
    date: String,
}

#[derive(Clone, Debug, Default)]
struct Model {
    /// Everyone in the archive, with whom they are merged into.
    people: BTreeMap<u8, Option<u8>>,
    studies: BTreeMap<StudyName, Record>,
    sent: BTreeSet<StudyName>,
    /// One for each report file that has come.
    received: Vec<StudyName>,
}

impl Record {
    fn status(&self) -> Status {
        match (self.signed.last(), &self.text) {
            _ if !self.addenda.is_empty() => Status::Addended,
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
                let new = Record { date: first_date(*study), ..Record::default() };
                self.studies.entry(*study).or_insert(new).images.insert(*image);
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
            Operation::Addendum(study, text) => {
                self.studies.get_mut(study).filter(|it| it.status().is_final())?.addenda.push(text.clone());
            }
            Operation::Receive(study, text) => {
                let record = self.studies.get_mut(study)?;
                // The file is kept, even where a reader's own report prevails.
                self.received.push(*study);
                if !record.status().is_final() && record.text.as_ref() == record.signed.last().map(|(_, text)| text) {
                    (record.text, record.is_imported) = (Some(text.clone()), true);
                    record.signed.push((Stage::Final, text.clone()));
                } else {
                    record.is_imported.then_some(())?;
                    record.addenda.push(format!("{}{text}", archive::CORRECTED_REPORT));
                }
            }
            Operation::Redate(study, _, date) => self.studies.get_mut(study)?.date = date.clone(),
            Operation::Send(study) => {
                self.studies.get(study)?.signed.last()?;
                self.sent.insert(*study);
            }
            Operation::Delete(person) => {
                stands_alone(person).then_some(())?;
                let gone: Vec<_> = self.people.keys().copied().filter(|other| self.owner(*other) == *person).collect();
                self.people.retain(|other, _| !gone.contains(other));
                self.studies.retain(|(other, _), _| !gone.contains(other));
                self.sent.retain(|(other, _)| !gone.contains(other));
                self.received.retain(|(other, _)| !gone.contains(other));
            }
            Operation::EmptyOutbox | Operation::BackUp | Operation::Restore | Operation::Rebuild => {}
        }
        Some(())
    }
}

fn uid((person, study): StudyName) -> String {
    format!("2.25.{}{study}", person + 1)
}

fn first_date((_, study): StudyName) -> String {
    format!("2024010{}", study + 1)
}

fn about(study: StudyName, object: Film) -> Film {
    let [id, name, _] = PEOPLE[study.0 as usize];
    object.with(tags::STUDY_INSTANCE_UID, &uid(study)).with(tags::PATIENT_ID, id).with(tags::PATIENT_NAME, name)
}

fn film(study: StudyName, image: u8, date: &str) -> Film {
    let film = Film::new(&uid(study), date).with(tags::SOP_INSTANCE_UID, &format!("{}.{image}", uid(study)));
    about(study, film.showing(&speck(image)))
}

fn report(study: StudyName, text: &str) -> Film {
    let report = Film::empty()
        .with(tags::SOP_CLASS_UID, uids::BASIC_TEXT_SR_STORAGE)
        .with(tags::SOP_INSTANCE_UID, &exchange::dicom::derived_uid(text))
        .with(tags::VALUE_TYPE, "CONTAINER")
        .with_item(tags::CONTENT_SEQUENCE, Film::empty().with(tags::TEXT_VALUE, text));
    about(study, report)
}

fn draw(random: &mut StdRng, model: &Model, step: usize) -> Operation {
    let [person, other] = [(); 2].map(|()| random.random_range(0..PEOPLE.len() as u8));
    // A second study under a placeholder would be a further person.
    let any = (person, if PEOPLE[person as usize][0] == PLACEHOLDER { 0 } else { random.random_range(0..3) });
    let study = model.studies.keys().copied().choose(random).filter(|_| random.random_bool(0.9)).unwrap_or(any);
    let text = format!("{MARK}{step}.");
    match (random.random_range(0..36), model.studies.get(&study).and_then(|record| record.images.first())) {
        (0..3, _) => Operation::Merge(person, other),
        (3..6, _) => Operation::Separate(person),
        (6..10, _) => Operation::Edit(study, text),
        (10..13, _) => {
            Operation::Sign(study, *[Stage::Preliminary, Stage::Final, Stage::Final].choose(random).unwrap())
        }
        (13..16, _) => Operation::Addendum(study, text),
        (16..19, _) => Operation::Receive(study, text),
        (19..21, Some(&image)) => Operation::Redate(study, image, format!("{}0101", 1900 + step)),
        (21..24, _) => Operation::Send(study),
        (24..26, _) => Operation::EmptyOutbox,
        (26, _) => Operation::Delete(person),
        (27, _) => Operation::BackUp,
        (28, _) => Operation::Restore,
        (29, _) => Operation::Rebuild,
        _ => Operation::Import(any, random.random_range(0..2)),
    }
}

/// The real archive, and the key that it last gave each person.
struct Real {
    desk: Desk,
    keys: BTreeMap<u8, PatientId>,
}

impl Real {
    async fn apply(&mut self, operation: &Operation, model: &Model, server: &Server) -> Result<()> {
        let Real { desk, keys } = self;
        keys.retain(|person, _| model.people.contains_key(person));
        let key = |person| keys.get(person).copied().unwrap_or(PatientId(0));
        let import = async |(person, _): &StudyName, file: Film, take_corrections| {
            let (paths, issuer) =
                (vec![desk.write("file.dcm", file.bytes())], Some(PEOPLE[*person as usize][2].into()));
            let summary =
                desk.importer.import(ImportRequest { paths, issuer, take_corrections, picture: None }).await?;
            assert_eq!(summary.failed, []);
            summary.skipped.first().map_or(Ok(()), |skipped| Err(Error::Invalid(skipped.reason.clone())))
        };
        match operation {
            Operation::Import(study, image) => {
                import(study, film(*study, *image, &first_date(*study)), false).await?;
                if !model.people.contains_key(&study.0) {
                    let added = desk.archive().study(desk.patients.find_study(&uid(*study)).await?).await?;
                    keys.insert(study.0, added.patient);
                }
                Ok(())
            }
            Operation::Receive(study, text) => import(study, report(*study, text), true).await,
            Operation::Redate(study, image, date) => import(study, film(*study, *image, date), true).await,
            Operation::Send(study) => {
                let study = desk.patients.find_study(&uid(*study)).await?;
                desk.pacs.send_report(SERVER, study, Attachments::default()).await.map(|sent| assert!(sent[0].sent))
            }
            Operation::EmptyOutbox => {
                // This server only stores, so a restored archive cannot ask it, and the reader does as the message says.
                for entry in desk.pacs.send_outbox().await?.into_iter().filter(|entry| !entry.sent) {
                    assert!(entry.problem.as_ref().is_some_and(|it| it.contains("was restored")), "{entry:?}");
                    match server.reports(&entry.study_uid).is_empty() {
                        true => desk.pacs.withdraw_report(SERVER, entry.study).await?,
                        false => {
                            assert!(desk.pacs.send_report(SERVER, entry.study, Attachments::default()).await?[0].sent)
                        }
                    }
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
            Operation::Addendum(study, text) => desk
                .reports
                .add_addendum(desk.patients.find_study(&uid(*study)).await?, text, None, false)
                .await
                .map(drop),
            Operation::BackUp | Operation::Restore | Operation::Rebuild => Ok(()),
        }
    }

    async fn assert_like(&self, model: &Model, history: &str) {
        let Real { desk, keys } = self;
        let patients = BTreeSet::from_iter(model.people.keys().map(|person| keys[person]));
        assert_eq!(patients.len(), model.people.len(), "two people are joined: {history}");
        let owner = |(person, _): &StudyName| model.owner(*person);
        let expected =
            model.studies.iter().map(|(name, it)| (uid(*name), (keys[&owner(name)], it.status(), it.clone())));
        let mut found = BTreeMap::new();
        for WorklistRow { study, patient } in desk.patients.studies(None).await.unwrap() {
            let (report, images) = (desk.reports.report(study.id).await.unwrap(), desk.viewer.images(study.id).await);
            let number = |image: Image| image.instance_uid.unwrap().rsplit('.').next().unwrap().parse::<u8>().unwrap();
            let record = Record {
                images: images.unwrap().into_iter().map(number).collect(),
                text: (report.revision > 0).then_some(report.content.text.findings),
                is_imported: report.signed.iter().any(|it| it.imported),
                signed: report.signed.into_iter().map(|it| (it.stage, it.content.text.findings)).collect(),
                addenda: report.addenda.into_iter().map(|it| it.text).collect(),
                date: study.details.date.unwrap().format("%Y%m%d").to_string(),
            };
            found.insert(study.details.uid, (patient.id, study.status, record));
        }
        assert_eq!(found, BTreeMap::from_iter(expected), "{history}");

        for id in BTreeSet::from(PEOPLE.map(|[id, ..]| id)) {
            let search = WorklistQuery { search: id.into(), ..WorklistQuery::default() };
            let rows = desk.patients.worklist(&search).await.unwrap().rows;
            let owned =
                model.studies.keys().filter(|name| PEOPLE[owner(name) as usize][0] == id).map(|name| uid(*name));
            assert_eq!(
                BTreeSet::from_iter(rows.into_iter().map(|it| it.study.details.uid)),
                BTreeSet::from_iter(owned),
                "{history}"
            );
        }
        let unread = model.studies.values().filter(|record| record.status() == Status::Unread).count();
        assert_eq!(desk.archive().count_studies().await.unwrap(), (found.len() as u32, unread as u32), "{history}");
        let checkup = desk.archive().check(|_, _| ()).await.unwrap();
        let files = model.studies.values().map(|record| record.images.len()).sum::<usize>() + model.received.len();
        assert!(checkup.is_sound() && checkup.unused.is_empty() && checkup.files == files, "{checkup:?} {history}");
    }

    /// Whatever does not wait in the outbox, the server has as it reads now.
    async fn assert_sent(&self, model: &Model, server: &Server, history: &str) {
        let waiting = self.desk.archive().outbox(0).await.unwrap();
        for study in model.sent.iter().filter(|study| !waiting.iter().any(|entry| entry.study_uid == uid(**study))) {
            let Record { signed, addenda, date, .. } = &model.studies[study];
            let texts = Vec::from_iter(signed.last().map(|(_, text)| text).into_iter().chain(addenda));
            let is_latest = |report: &String| {
                report.matches(MARK).count() == texts.len()
                    && texts.iter().chain([&date]).all(|it| report.contains(*it))
            };
            assert!(server.reports(&uid(*study)).iter().any(is_latest), "{study:?} {history}");
        }
    }
}

#[tokio::test]
async fn any_sequence_of_operations_leaves_what_the_model_says() {
    let mut done = BTreeSet::new();
    for seed in 0..SEQUENCES {
        let (mut random, mut history) = (StdRng::seed_from_u64(seed), format!("seed {seed}:"));
        let (mut model, mut real) = (Model::default(), Real { desk: Desk::new().await, keys: BTreeMap::new() });
        let (server, mut backup) = (Server::added_to(&real.desk).await, None);
        for step in 0..STEPS {
            let operation = draw(&mut random, &model, step);
            history += &format!(" {operation:?}");
            let outcome = real.apply(&operation, &model, &server).await;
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
                (Operation::Rebuild, _) => real.desk = real.desk.rebuilt().await,
                _ => {}
            }
            real.assert_like(&model, &history).await;
            real.assert_sent(&model, &server, &history).await;
            done.insert((format!("{operation:?}").split('(').next().unwrap().to_owned(), outcome.is_ok()));
        }
    }
    // All fourteen were done, and the eight that can be were refused too.
    assert_eq!(done.len(), 22, "{done:?}");
}
