//! After any sequence of imports, merges, corrections, signatures, backups, restores and rebuilds, no signed text is lost
//! and no two people are joined.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use dicom_dictionary_std::tags;
use rand::prelude::*;
use reading::*;
use tempfile::TempDir;

use crate::desk::*;

const HISTORIES: u64 = 10;
const STEPS: usize = 60;
/// Each two are as hard to tell apart as files allow: see [`World::import`].
const PEOPLE: usize = 10;

/// What must be true, kept apart from the archive.
#[derive(Clone, Default)]
struct Truth {
    /// By study.
    people: BTreeMap<String, usize>,
    signed: BTreeMap<String, Vec<String>>,
    /// The merges that stand, each with the people whom it has knowingly joined.
    merges: Vec<(PatientId, BTreeSet<usize>)>,
}

struct World {
    desk: Desk,
    truth: Truth,
    backup: Option<(TempDir, Truth)>,
    random: StdRng,
    /// Makes every study, picture and text unique.
    step: usize,
}

impl World {
    async fn import(&mut self) {
        let (person, uid) = (self.random.random_range(0..PEOPLE), format!("2.25.{}", self.step));
        self.truth.people.insert(uid.clone(), person);
        let request = match person {
            // Two data sets that take turns in one folder, each with its patient 1.
            8.. => {
                let studies = self.truth.people.iter().filter(|(_, of)| **of == person);
                let rows = studies.map(|(uid, _)| format!("1,{uid},{uid}.png\n"));
                self.desk.write("set/studies.csv", "patient_id,study_id,image\n".to_owned() + &String::from_iter(rows));
                for uid in self.truth.people.keys() {
                    self.desk.write(&format!("set/{uid}.png"), png(&picture_of(uid)));
                }
                ImportRequest { paths: vec![self.desk.path("set")], ..Default::default() }
            }
            _ => self.film(&uid, person),
        };
        let summary = self.desk.importer.import(request).await.unwrap();
        assert_eq!((summary.imported, &summary.failed), (1, &vec![]));
    }

    fn film(&mut self, uid: &str, person: usize) -> ImportRequest {
        let date = format!("2024{:02}{:02}", self.random.random_range(1..=12), self.random.random_range(1..=28));
        let film = Film::new(uid, &date).showing(&picture_of(uid)).with(tags::PATIENT_NAME, "");
        let film = match person {
            0 | 1 => film.with(tags::PATIENT_ID, "1001"),
            2 | 3 => film.with(tags::PATIENT_ID, "ANONYMOUS").with(tags::PATIENT_NAME, "Anonymous"),
            4 | 5 => film.with(tags::PATIENT_NAME, &format!("Sample^Number{person}")),
            _ => film.issued_by(["", "RIS"].choose(&mut self.random).unwrap(), &format!("2.999.{person}")),
        };
        let issuer = ["North", "South"].get(person).map(|issuer| issuer.to_string());
        ImportRequest { paths: vec![self.desk.write("film.dcm", film.bytes())], issuer, ..Default::default() }
    }

    async fn correct(&mut self, row: &WorklistRow) {
        let (uid, person) = (&row.study.details.uid, self.truth.people[&row.study.details.uid]);
        if person < 8 {
            let request = ImportRequest { take_corrections: self.random.random(), ..self.film(uid, person) };
            assert_eq!(self.desk.importer.import(request).await.unwrap().duplicates, 1);
        }
    }

    async fn sign(&mut self, row: &WorklistRow) {
        let (study, text, archive) = (row.study.id, format!("Text {}: “π” 'é'.", self.step), self.desk.archive());
        if row.study.status.is_final() {
            archive.add_addendum(study, &text, READER).await.unwrap();
        } else {
            let mut content = ReportContent::default();
            content.text.findings = text.clone();
            let revision = archive.save_report(study, archive.report(study).await.unwrap().revision, &content).await;
            let stage = *[Stage::Preliminary, Stage::Final, Stage::Final].choose(&mut self.random).unwrap();
            archive.sign_report(study, revision.unwrap(), stage, READER).await.unwrap();
        }
        self.truth.signed.entry(row.study.details.uid.clone()).or_default().push(text);
    }

    async fn merge(&mut self, rows: &[WorklistRow], from: PatientId, into: PatientId) {
        if from != into {
            let joined = rows.iter().filter(|row| [from, into].contains(&row.patient.id));
            self.truth.merges.push((from, joined.map(|row| self.truth.people[&row.study.details.uid]).collect()));
            self.desk.patients.merge_patients(from, into).await.unwrap();
        }
    }

    async fn unmerge(&mut self) {
        if !self.truth.merges.is_empty() {
            let (patient, _) = self.truth.merges.remove(self.random.random_range(0..self.truth.merges.len()));
            self.desk.patients.unmerge_patient(patient).await.unwrap();
        }
    }

    async fn back_up(&mut self) {
        let folder = TempDir::new().unwrap();
        assert_eq!(self.desk.archive().back_up(folder.path(), READER, |_, _| ()).await.unwrap().damaged, 0);
        self.backup = Some((folder, self.truth.clone()));
    }

    async fn restore(&mut self) {
        let Some((backup, truth)) = &self.backup else { return };
        let root = TempDir::new().unwrap();
        archive::restore(backup.path(), &root.path().join("data"), |_, _| ()).await.unwrap();
        (self.desk, self.truth) = (Desk::at(root).await, truth.clone());
    }

    /// The archive is copied while it is open, as a crash leaves it, and its database is lost, garbled or outdated.
    async fn rebuild(&mut self) {
        let (root, before) = (TempDir::new().unwrap(), self.contents().await);
        let data = root.path().join("data");
        ["images", "ledger"].iter().for_each(|part| copy(&self.desk.path("data").join(part), &data.join(part)));
        match (self.random.random_range(0..3), &self.backup) {
            (0, Some((backup, _))) => drop(fs::copy(backup.path().join(DATABASE), data.join(DATABASE)).unwrap()),
            (1, _) => fs::write(data.join(DATABASE), [7; 9000]).unwrap(),
            _ => {}
        }
        let options = Options { data_folder: Some(data), ..Options::default() };
        let (rebuilt, summary) = Workstation::rebuild(options, |_| ()).await.unwrap();
        assert_eq!((summary.failed, summary.skipped), (vec![], vec![]));
        rebuilt.archive().close().await;
        self.desk = Desk::at(root).await;
        assert_eq!(self.contents().await, before);
    }

    async fn contents(&self) -> Vec<String> {
        let mut contents = Vec::new();
        for row in self.desk.patients.studies(None).await.unwrap() {
            let (hanging, report) = (self.desk.viewer.hanging(row.study.id), self.desk.archive().report(row.study.id));
            contents.push(format!("{:?}", (hanging.await.unwrap(), report.await.unwrap())));
        }
        contents
    }

    async fn check(&self, rows: &[WorklistRow]) {
        let uids = BTreeSet::from_iter(rows.iter().map(|row| &row.study.details.uid));
        assert!(
            uids.len() == rows.len() && uids.into_iter().eq(self.truth.people.keys()),
            "a study is lost or doubled"
        );
        for row in rows {
            let report = self.desk.archive().report(row.study.id).await.unwrap();
            let signed = report.signed.into_iter().map(|signed| signed.content.text.findings);
            let texts: Vec<_> = signed.chain(report.addenda.into_iter().map(|addendum| addendum.text)).collect();
            assert_eq!(texts, self.truth.signed.get(&row.study.details.uid).cloned().unwrap_or_default());
        }
        for studies in rows.chunk_by(|one, other| one.patient.id == other.patient.id) {
            let people: Vec<_> = studies.iter().map(|row| self.truth.people[&row.study.details.uid]).collect();
            let mut allowed = BTreeSet::from([people[0]]);
            for (_, joined) in self.truth.merges.iter().cycle().take(self.truth.merges.len().pow(2)) {
                if !joined.is_disjoint(&allowed) {
                    allowed.extend(joined);
                }
            }
            assert!(people.iter().all(|person| allowed.contains(person)), "{people:?} are one patient");
        }
    }
}

const DATABASE: &str = "archive.sqlite3";

fn picture_of(uid: &str) -> image::GrayImage {
    speck(uid.rsplit('.').next().unwrap().parse().unwrap())
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

#[tokio::test]
async fn no_history_loses_signed_text_or_joins_two_people() {
    for seed in 0..HISTORIES {
        let (desk, random) = (Desk::new().await, StdRng::seed_from_u64(seed));
        let mut world = World { desk, truth: Truth::default(), backup: None, random, step: 0 };
        let mut rows: Vec<WorklistRow> = Vec::new();
        for step in 0..STEPS {
            world.step = step;
            let (action, picked) = (world.random.random_range(0..20), [(); 2].map(|()| rows.choose(&mut world.random)));
            println!("seed {seed}, step {step}: action {action}");
            match (action, picked) {
                (0..=3, [Some(row), _]) => world.sign(row).await,
                (4 | 5, [Some(from), Some(into)]) => world.merge(&rows, from.patient.id, into.patient.id).await,
                (6 | 7, _) => world.unmerge().await,
                (8 | 9, [Some(row), _]) => world.correct(row).await,
                (10, _) => world.back_up().await,
                (11, _) => world.restore().await,
                (12, _) => world.rebuild().await,
                _ => world.import().await,
            }
            rows = world.desk.patients.studies(None).await.unwrap();
            world.check(&rows).await;
        }
        // With every merge undone, nobody may be joined at all.
        world.rebuild().await;
        while !world.truth.merges.is_empty() {
            world.unmerge().await;
        }
        world.check(&world.desk.patients.studies(None).await.unwrap()).await;
        let checkup = world.desk.archive().check(|_, _| ()).await.unwrap();
        assert!(checkup.is_sound() && checkup.unused.is_empty(), "{checkup:?}");
    }
}
