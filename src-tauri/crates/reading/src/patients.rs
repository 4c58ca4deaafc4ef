//! Finding studies, and looking after who they belong to.

use std::sync::Arc;

use archive::{Archive, FileHash, Waiting};
use inference::Worker;

use crate::activity::Announcer;
use crate::blocking::blocking;
use crate::learning::Trainer;
use crate::reader::Reader;
use crate::timeline::oldest_first;
use crate::{
    Correction, Error, FoundReports, Identity, Patient, PatientId, ReportQuery, Result, StudyId, WorklistEntry,
    WorklistOrder, WorklistPage, WorklistQuery, WorklistRow, worklist,
};

/// Marks the archive's own key, as in `@12`, which tells studies of the same name apart.
const KEY_PREFIX: char = '@';
const LONGEST_SEARCH: usize = 300;

/// The worklist, and the merging and deleting of patients.
#[derive(Clone)]
pub struct Patients {
    archive: Archive,
    reader: Reader,
    announcer: Announcer,
    worker: Arc<Worker>,
    trainer: Arc<Trainer>,
}

impl Patients {
    pub(crate) fn new(
        archive: &Archive,
        reader: &Reader,
        announcer: &Announcer,
        worker: &Arc<Worker>,
        trainer: &Arc<Trainer>,
    ) -> Patients {
        Patients {
            archive: archive.clone(),
            reader: reader.clone(),
            announcer: announcer.clone(),
            worker: worker.clone(),
            trainer: trainer.clone(),
        }
    }

    /// In the order that the reader has chosen.
    pub async fn worklist(&self, query: &WorklistQuery) -> Result<WorklistPage> {
        self.worklist_in(worklist::order_of(&self.archive, &self.reader.name().await?).await?, query).await
    }

    pub async fn worklist_in(&self, order: WorklistOrder, query: &WorklistQuery) -> Result<WorklistPage> {
        worklist::page(&self.archive, &self.reader.name().await?, order, query).await
    }

    /// Adds to each row what the worklist says of it, but no suspicion.
    pub async fn entries(&self, rows: Vec<WorklistRow>) -> Result<Vec<WorklistEntry>> {
        worklist::entries(&self.archive, rows).await
    }

    pub async fn search_reports(&self, query: &ReportQuery) -> Result<FoundReports> {
        if query.words.chars().count() > LONGEST_SEARCH {
            return Err(Error::Invalid(format!("A search may have {LONGEST_SEARCH} characters. Use fewer words.")));
        }
        Ok(self.archive.search_reports(query, &self.reader.name().await?).await?)
    }

    pub async fn next_unread(&self, after: Option<StudyId>) -> Result<Option<StudyId>> {
        worklist::next_unread(&self.archive, &self.reader.name().await?, after).await
    }

    pub async fn set_urgent(&self, study: StudyId, urgent: bool) -> Result<()> {
        self.archive.set_urgent(study, urgent).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }

    /// Patient by patient, each one's oldest first; only those with the Patient ID `identifier`, if given.
    pub async fn studies(&self, identifier: Option<&str>) -> Result<Vec<WorklistRow>> {
        let rows = self.archive.all_studies(identifier).await?;
        let patients = rows.chunk_by(|one, other| one.patient.id == other.patient.id);
        Ok(patients.flat_map(|rows| oldest_first(rows.to_vec(), |row| &row.study)).collect())
    }

    /// `name` is a Study Instance UID, a data set's `study_id`, or `@` and the archive's own key.
    pub async fn find_study(&self, name: &str) -> Result<StudyId> {
        let name = name.trim();
        match &self.archive.studies_with_uid(name).await?[..] {
            [only] => Ok(only.study.id),
            [] => match name.strip_prefix(KEY_PREFIX).and_then(|key| key.parse().ok()) {
                Some(key) => Ok(self.archive.study(StudyId(key)).await?.id),
                None => Err(Error::UnknownStudy(name.to_owned())),
            },
            several => {
                Err(Error::AmbiguousStudy { name: name.to_owned(), choices: several.iter().map(choice).collect() })
            }
        }
    }

    /// What studies were sent again with: all of them, or one.
    pub async fn corrections(&self, study: Option<StudyId>) -> Result<Vec<Correction>> {
        Ok(self.archive.corrections(Waiting { study, ..Waiting::default() }).await?)
    }

    /// Takes or dismisses the study's corrections, and returns them.
    pub async fn settle_corrections(&self, study: StudyId, take: bool) -> Result<Vec<Correction>> {
        let (which, reader) = (Waiting { study: Some(study), ..Waiting::default() }, self.reader.name().await?);
        let settled = match take {
            true => self.archive.take_corrections(which, &reader).await?,
            false => self.archive.dismiss_corrections(which, &reader).await?,
        };
        self.announcer.announce_changes().await;
        Ok(settled)
    }

    /// Drafts made before turn stale if this changes their history or their patient.
    pub async fn merge_patients(&self, from: PatientId, into: PatientId) -> Result<()> {
        self.archive.merge_patients(from, into, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }

    /// Returns the studies whose reports may rest on the other patient's films.
    pub async fn unmerge_patient(&self, patient: PatientId) -> Result<Vec<StudyId>> {
        let questioned = self.archive.unmerge_patient(patient, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(questioned)
    }

    /// Cannot be undone, so the caller asks first.
    pub async fn delete_patient(&self, patient: PatientId) -> Result<()> {
        let (studies, _) = self.archive.studies_of(patient).await?;
        self.worker.cancel(|job| studies.iter().any(|study| study.id == job.study));
        self.trainer.cancel();
        let strays = self.strays_of(patient, studies.into_iter().map(|study| study.details.uid).collect()).await?;
        let deleted = self.archive.delete_patient(patient, &strays, &self.reader.name().await?).await;
        self.announcer.announce_changes().await;
        Ok(deleted?)
    }

    /// The files that a killed import has left in the store, and that name the patient's ID or one of their `studies`.
    async fn strays_of(&self, patient: PatientId, studies: Vec<String>) -> Result<Vec<FileHash>> {
        let identities = identities(&self.archive, self.archive.patient(patient).await?).await?;
        let (mut unused, store) = (self.archive.unused_files().await?, self.archive.store().clone());
        blocking(move || {
            unused.retain(|file| {
                let context = std::fs::read(store.path(file)).ok().and_then(|bytes| imaging::context(&bytes).ok()?);
                context.is_some_and(|imaging::Context { patient, study, .. }| {
                    patient.id.is_some() && identities.iter().any(|known| known.identifier == patient.id)
                        || study.uid.is_some_and(|uid| studies.contains(&uid))
                })
            });
            Ok(unused)
        })
        .await
    }
}

/// The patient's own, and those of everyone merged into them.
pub(crate) async fn identities(archive: &Archive, patient: Patient) -> Result<Vec<Identity>> {
    let (mut identities, mut waiting) = (Vec::new(), vec![patient]);
    while let Some(patient) = waiting.pop() {
        waiting.extend(archive.patients_merged_into(patient.id).await?);
        identities.push(patient.identity);
    }
    Ok(identities)
}

pub(crate) fn named_in_header(file: &[u8]) -> Option<Identity> {
    let imaging::Patient { id, name, birth_date, sex, .. } = imaging::context(file).ok()??.patient;
    Some(Identity { identifier: id, name, birth_date, sex, ..Identity::default() })
}

fn choice(row: &WorklistRow) -> String {
    let identity = &row.patient.identity;
    let identifier = identity.identifier.as_deref().unwrap_or("with no ID");
    let issuer = if identity.issuer.is_empty() { String::new() } else { format!(" of {}", identity.issuer) };
    format!("{KEY_PREFIX}{} (patient {identifier}{issuer})", row.study.id)
}
