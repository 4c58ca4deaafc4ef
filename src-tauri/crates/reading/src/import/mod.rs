//! Brings files into the archive. One bad file never stops the rest, and the source is only read.

mod demo;
mod documents;
mod issuers;
mod prepare;
mod rebuild;
mod reports;
mod resent;
mod sources;
mod unzip;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use archive::{Archive, Filed, NewImage, Origin, Resent, Scratch, Waiting};

use self::prepare::{Prepared, prepare};
use self::reports::ReportFile;
use self::sources::{Source, Sources};
use crate::activity::Announcer;
use crate::blocking::blocking;
use crate::reader::Reader;
use crate::{Error, Event, ImportRequest, ImportSummary, Result, StudyId};

/// Files being read and checked while an earlier one is filed. With the limit on file size, this bounds memory.
const FILES_AHEAD: usize = 2;
/// The ledger is written after so many files, and at the end.
const FILES_UNRECORDED: u32 = 256;

const UNIDENTIFIED: &str = "A PNG or JPEG does not say whose it is. Import it again with its patient ID and date.";
const KEPT_APART: &str = "Another patient has this ID with another name, birth date, sex or age, or nothing shows which of \
                          several is meant, so they were kept apart. Merge them if they are one person.";
const PLACEHOLDER: &str = "This Patient ID is a placeholder, so each study under it was given a patient of its own. \
                           Merge those who are one person.";
const OTHER_STUDY: &str = "The archive has this SOP Instance UID in another study, and keeps it there. \
                           Export this image again with a UID of its own.";
const OTHER_PATIENT: &str = "The archive has this SOP Instance UID under another patient, and keeps it there. \
                             If that patient is the wrong one, merge or delete them.";
const OTHER_PIXELS: &str = "The archive has this SOP Instance UID with other pixels, and keeps those. \
                            Export this image again with a UID of its own.";
const OTHER_IMAGE: &str = "The archive has this study with another image, and keeps that. \
                           Give this one its own study_id, or import the data set under another --issuer.";
const OTHER_OWNER: &str = "An earlier table gave this study to another patient, and the archive keeps it there. \
                           If that was wrong, delete that patient and import the table again.";

/// Imports files, folders, zips and data sets.
#[derive(Clone)]
pub struct Importer {
    archive: Archive,
    announcer: Announcer,
    reader: Reader,
    /// An import stops when this is no longer what it was at its start.
    cancellations: Arc<AtomicU64>,
    /// Set while it imports files that came unattended.
    arrivals: Option<Came>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Came {
    /// In a retrieval of ours.
    Fetched,
    Unasked,
}

impl Importer {
    pub(crate) fn new(archive: &Archive, announcer: &Announcer, reader: &Reader) -> Importer {
        Importer {
            archive: archive.clone(),
            announcer: announcer.clone(),
            reader: reader.clone(),
            cancellations: Arc::default(),
            arrivals: None,
        }
    }

    /// Importing a file again changes nothing, except that it mends a damaged stored copy.
    pub async fn import(&self, request: ImportRequest) -> Result<ImportSummary> {
        if request.picture.as_ref().is_some_and(|picture| picture.patient_id.trim().is_empty()) {
            return Err(Error::Invalid("The patient ID is empty. Enter the ID that the pictures belong to.".into()));
        }
        let started = self.cancellations.load(Ordering::Relaxed);
        let (request, archive) = (Arc::new(request), self.archive.clone());
        let paths = request.paths.clone();
        let mut sources = blocking(move || Ok(Sources::find(&paths, &archive))).await?;
        if request.issuer.is_none() {
            sources = issuers::tell_apart(sources, &self.archive).await?;
        }
        Ok(self.import_sources(sources, request, started).await)
    }

    /// Imports files that came unattended, and notes their studies to be drafted.
    pub(crate) async fn import_arrivals(&self, paths: Vec<PathBuf>, came: Came) -> Result<ImportSummary> {
        let importer = Importer { arrivals: Some(came), ..self.clone() };
        importer.import(ImportRequest { paths, ..ImportRequest::default() }).await
    }

    /// Where files can wait to be imported.
    pub(crate) fn scratch_folder(&self) -> Result<Scratch> {
        Ok(self.archive.store().scratch_folder()?)
    }

    /// Stops every running import after the file it is on. What went in stays.
    pub fn cancel_import(&self) {
        self.cancellations.fetch_add(1, Ordering::Relaxed);
    }

    async fn import_sources(&self, sources: Sources, request: Arc<ImportRequest>, started: u64) -> ImportSummary {
        let Sources { files, mut summary, unpacked: _unpacked } = sources;
        let total = files.len() as u32;
        let mut waiting = files.into_iter().map(Arc::new);
        let (mut ahead, mut reports) = (VecDeque::new(), Vec::new());
        for done in 0..total {
            self.announcer.emit(Event::ImportProgress { done, total });
            if self.cancellations.load(Ordering::Relaxed) != started {
                summary.cancelled = true;
                break;
            }
            for source in waiting.by_ref().take(FILES_AHEAD + 1 - ahead.len()) {
                let (file, request, store) = (source.clone(), request.clone(), self.archive.store().clone());
                ahead.push_back((source, tokio::task::spawn_blocking(move || prepare(&file, &request, &store))));
            }
            let Some((source, preparing)) = ahead.pop_front() else { break };
            let prepared = preparing.await.unwrap_or_else(|_| {
                Ok(Prepared::Failed("The file is damaged: it broke the decoder. Copy or export it again.".into()))
            });
            if let Err(error) = self.take(&source, prepared, &request, &mut reports, &mut summary).await {
                // The archive itself failed, most likely for a full disk, and so would every further file.
                let left = total - done - 1;
                summary.archive_failed = true;
                summary
                    .failed
                    .push(source.note(format!("{error} Then import again: {left} more files were not tried.")));
                break;
            }
            if (done + 1).is_multiple_of(FILES_UNRECORDED) {
                let _ = self.archive.record().await;
            }
        }
        for (_, preparing) in ahead {
            // Lets each staged file remove itself before the process can end.
            drop(preparing.await);
        }
        // Last, since a report may come before its images.
        self.file_reports(reports, &request, &mut summary).await;
        // What it cannot write stays due, and the files are in either way.
        let _ = self.archive.record().await;
        self.announcer.emit(Event::ImportProgress { done: total, total });
        self.announcer.announce_changes().await;
        summary
    }

    async fn take(
        &self,
        source: &Arc<Source>,
        prepared: Result<Prepared>,
        request: &ImportRequest,
        reports: &mut Vec<ReportFile>,
        summary: &mut ImportSummary,
    ) -> Result<()> {
        match prepared? {
            Prepared::Image(image) => self.file(source, *image, request, summary).await?,
            Prepared::Report(report, file) => {
                reports.push(ReportFile { source: source.clone(), report: *report, file })
            }
            Prepared::Instruction(it) => {
                summary.skipped.push(source.note(self.follow(*it).await?));
                summary.instructions += 1;
            }
            Prepared::Skipped(reason) => summary.skipped.push(source.note(reason)),
            Prepared::Failed(reason) => summary.failed.push(source.note(reason)),
            Prepared::Unidentified => {
                if summary.unidentified.last() != Some(&source.importable_as) {
                    summary.unidentified.push(source.importable_as.clone());
                }
                let list = if source.named { &mut summary.failed } else { &mut summary.skipped };
                list.push(source.note(UNIDENTIFIED));
            }
        }
        Ok(())
    }

    async fn file(
        &self,
        source: &Arc<Source>,
        image: NewImage,
        request: &ImportRequest,
        summary: &mut ImportSummary,
    ) -> Result<()> {
        let report = if let Origin::Described { report, .. } = &image.origin { report.clone() } else { None };
        let (file, details) = (image.file.hash().clone(), image.study.clone());
        let view = source.row.as_ref().map_or(&image.image.view, |row| &row.study.view).clone();
        let resent = Resent { file, details, report, source: image.identity.issuer.clone() };
        let is_placeholder = image.identity.identifier.as_deref().is_some_and(archive::is_placeholder);
        let filed = self.archive.file_image(image).await?;
        // A duplicate counts, since it is sent again if we were killed just here.
        if let (Some(came), Filed::Added { .. } | Filed::Duplicate) = (self.arrivals, &filed) {
            self.archive.note_arrival(&resent.file, came == Came::Unasked).await?;
        }
        if let (Some(Came::Fetched), Filed::Added { study, .. }) = (self.arrivals, &filed) {
            self.archive.lapse_urgency(*study).await?;
        }
        let study = match filed {
            Filed::Added { study, conflict, is_first } => {
                summary.imported += 1;
                summary.last_study = Some(study);
                summary
                    .conflicts
                    .extend(conflict.then(|| source.note(if is_placeholder { PLACEHOLDER } else { KEPT_APART })));
                if !is_first {
                    self.offer(source, (Some(study), &resent), request, summary).await?;
                }
                return Ok(());
            }
            Filed::Duplicate => Ok(None),
            Filed::Redescribed(study) => {
                if let Some(view) = view {
                    self.archive.offer_view(study, &view).await?;
                }
                Ok(Some(study))
            }
            Filed::InstanceTaken { same_patient: false, .. } => Err(OTHER_PATIENT),
            Filed::InstanceTaken { same_study: false, .. } => Err(OTHER_STUDY),
            Filed::InstanceTaken { by, .. } => {
                self.take_resent(source, by, &resent.details).await?.map(Some).ok_or(OTHER_PIXELS)
            }
            Filed::StudyTaken => Err(OTHER_IMAGE),
            Filed::StudyElsewhere => Err(OTHER_OWNER),
        };
        match study {
            Ok(study) => {
                summary.duplicates += 1;
                self.note_unused_report(source, (study, &resent), summary).await?;
                self.offer(source, (study, &resent), request, summary).await?;
            }
            Err(refusal) => summary.failed.push(source.note(refusal)),
        }
        Ok(())
    }

    /// Shows or takes whatever a file corrects, and says whether anything was taken. With no `study`, the very file is
    /// in the archive, and only what it has offered before still counts.
    async fn offer(
        &self,
        source: &Source,
        (study, resent): (Option<StudyId>, &Resent),
        request: &ImportRequest,
        summary: &mut ImportSummary,
    ) -> Result<bool> {
        if let Some(study) = study {
            self.archive.offer_corrections(study, resent).await?;
        }
        let its_own = Waiting { study, file: Some(&resent.file), patient: None };
        let corrections = self.archive.corrections(its_own).await?;
        if corrections.is_empty() {
            return Ok(false);
        }
        if request.take_corrections {
            self.archive.take_corrections(its_own, &self.reader.name().await?).await?;
            summary.corrected += 1;
        } else {
            summary
                .corrections
                .push(source.note(Vec::from_iter(corrections.iter().map(ToString::to_string)).join(" ")));
        }
        Ok(request.take_corrections)
    }
}
