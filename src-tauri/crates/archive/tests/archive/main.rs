mod deletion;
mod identity;
mod ledger;
mod report_search;
mod reports;
mod results;
mod upgrade;
mod upkeep;
mod views;
mod worklist;

use std::ops::Deref;

use archive::*;
use sqlx::{Connection, SqliteConnection};
use tempfile::TempDir;

const READER: &str = "Reader One";
const OF_ONE: ResultKind<String, 1> = ResultKind::named("of one");
const OF_TWO: ResultKind<String, 2> = ResultKind::named("of two");

/// An archive in a folder of its own.
struct Scratch {
    archive: Archive,
    root: TempDir,
}

impl Deref for Scratch {
    type Target = Archive;

    fn deref(&self) -> &Archive {
        &self.archive
    }
}

impl Scratch {
    async fn new() -> Scratch {
        let root = TempDir::new().unwrap();
        Scratch { archive: Archive::open(&root.path().join("data")).await.unwrap(), root }
    }

    /// The archive never looks inside a file, so any bytes serve as one.
    async fn file(&self, identity: &Identity, study: StudyDetails, bytes: &str) -> Filed {
        let file = self.store().stage(bytes.into()).unwrap();
        let origin = Origin::Described { report: None, split: None };
        let new = NewImage { identity: identity.clone(), study, image: ImageDetails::default(), origin, file };
        self.file_image(new).await.unwrap()
    }

    async fn add_study(&self, identity: &Identity, details: StudyDetails) -> Study {
        let bytes = format!("pixels of {}", details.uid);
        match self.file(identity, details, &bytes).await {
            Filed::Added { study, .. } => self.study(study).await.unwrap(),
            other => panic!("not added: {other:?}"),
        }
    }

    async fn add(&self, identity: &Identity, uid: &str) -> Study {
        self.add_study(identity, study(uid)).await
    }

    async fn sign(&self, study: StudyId, findings: &str, stage: Stage) {
        let revision = self.report(study).await.unwrap().revision;
        let revision = self.save_report(study, revision, &content(findings)).await.unwrap();
        self.sign_report(study, revision, stage, READER).await.unwrap();
    }

    async fn uids_of(&self, patient: PatientId) -> Vec<String> {
        self.studies_of(patient).await.unwrap().0.into_iter().map(|study| study.details.uid).collect()
    }

    async fn search(&self, query: WorklistQuery) -> Vec<String> {
        self.worklist(&query).await.unwrap().rows.into_iter().map(|row| row.study.details.uid).collect()
    }

    /// What any other program with the file could do.
    async fn raw(&self) -> SqliteConnection {
        SqliteConnection::connect(self.folder().join("archive.sqlite3").to_str().unwrap()).await.unwrap()
    }
}

fn person(identifier: &str, name: &str) -> Identity {
    let filled = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    Identity { identifier: filled(identifier), name: filled(name), ..Identity::default() }
}

fn study(uid: &str) -> StudyDetails {
    StudyDetails { uid: uid.into(), ..StudyDetails::default() }
}

fn content(findings: &str) -> ReportContent {
    ReportContent {
        text: ReportText { findings: findings.into(), ..ReportText::default() },
        ..ReportContent::default()
    }
}

fn words(search: &str) -> WorklistQuery {
    WorklistQuery { search: search.into(), ..WorklistQuery::default() }
}

fn files_under(folder: &std::path::Path) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
