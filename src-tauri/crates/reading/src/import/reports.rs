//! Gives each DICOM SR's report to the study that it names.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use archive::{FileHash, Receipt, ReceivedReport, Resent};
use exchange::report::{Body, Placement, Received};
use imaging::Context;

use super::sources::Source;
use crate::export::{SR, SR_BY, placement_of};
use crate::report::check_length;
use crate::{
    Addendum, CriticalResult, Identity, ImportRequest, ImportSummary, Importer, ReportContent, ReportText, Result,
    StudyId, WorklistRow,
};

const NO_STUDY: &str = "The archive has no study with this report's Study Instance UID and Patient ID. \
                        Import the images first, or with it.";
const OTHER_REPORT: &str = "The study has another report, which stays. Copy what differs into an addendum.";
const OUTDATED: &str = "The study has another report, which was written later and stays.";
const NO_REPORT: &str = "This is only an addendum, and its study has no final report. Import that first, or with it.";
const OTHER_PERSON: &str = "The report has this study's UID and Patient ID, but another name, birth date or sex than its \
                            images. Have whichever is wrong corrected at its source.";

fn identity(patient: &imaging::Patient) -> Identity {
    let imaging::Patient { name, birth_date, sex, .. } = patient.clone();
    Identity { name, birth_date, sex, ..Identity::default() }
}

pub(super) struct ReportFile {
    pub source: Arc<Source>,
    pub report: Received,
    pub file: FileHash,
}

/// What one import has learned, so that a thousand reports do not each read a patient's thousand files.
#[derive(Default)]
struct Batch {
    /// By Patient ID and then by the Study Instance UID that our own export would give.
    placements: HashMap<String, HashMap<String, Vec<(StudyId, Placement)>>>,
    /// The studies whose newest report has had its turn.
    reported: HashSet<StudyId>,
}

impl Importer {
    /// Of several reports on one study, the newest is taken. Preliminary versions go before it, and files that hold only
    /// addenda follow it, both oldest first.
    pub(super) async fn file_reports(
        &self,
        mut reports: Vec<ReportFile>,
        request: &ImportRequest,
        summary: &mut ImportSummary,
    ) {
        reports.sort_by_cached_key(|ReportFile { report, file, .. }| {
            let newest = Reverse((report.written, report.body.addenda.len(), file.to_string()));
            (report.preliminary.is_none(), report.preliminary, report.is_addendum().then_some(report.written), newest)
        });
        let mut batch = Batch::default();
        for file in reports {
            let source = file.source.clone();
            if let Err(error) = self.file_report(file, &mut batch, request, summary).await {
                summary.failed.push(source.note(error));
            }
        }
    }

    async fn file_report(
        &self,
        ReportFile { source, report: Received { context, author, body, is_ours, written, preliminary }, file }: ReportFile,
        batch: &mut Batch,
        request: &ImportRequest,
        summary: &mut ImportSummary,
    ) -> Result<()> {
        let Body { indication, technique, comparison, findings, impression, critical, addenda } = body;
        let told = critical.iter().map(|act| &act.person);
        check_length([&indication, &technique, &comparison, &findings, &impression].into_iter().chain(told))?;
        addenda.iter().try_for_each(|(_, text)| check_length([text]))?;
        let Some((study, placement)) = self.study_of(&context, batch).await? else {
            summary.skipped.push(source.note(NO_STUDY));
            summary.report_awaits_images = true;
            return Ok(());
        };
        if !archive::could_be_same(&identity(placement.patient()), &identity(&placement.patient_of(&context))) {
            summary.skipped.push(source.note(OTHER_PERSON));
            return Ok(());
        }

        self.keep_report_file(&source, study).await?;
        let content = ReportContent {
            text: ReportText { indication, comparison, findings, impression, technique },
            critical: critical.map(|act| CriticalResult::of_words(&act.person, act.at)),
            ..ReportContent::default()
        };
        let addenda: Vec<_> = addenda
            .into_iter()
            .map(|(act, text)| Addendum { text, author: act.person, account: None, at: act.at })
            .collect();
        let from = author.map_or(SR.to_owned(), |author| format!("{SR_BY}{author}"));
        let is_newest = preliminary.is_none() && batch.reported.insert(study);
        // Ours are dated by when this archive came to have them.
        let written = written.filter(|_| !is_ours);
        let received = ReceivedReport { content, addenda, source: from, file, is_ours, written };
        let receipt = match preliminary {
            Some(at) => self.archive.receive_preliminary(study, &received, at).await?,
            None => self.archive.receive_report(study, &received).await?,
        };
        match receipt {
            Receipt::Filed => summary.reports += 1,
            Receipt::Known => summary.duplicates += 1,
            Receipt::NothingToAddTo => {
                summary.skipped.push(source.note(NO_REPORT));
                summary.report_awaits_images = true;
            }
            Receipt::Outdated => summary.skipped.push(source.note(OUTDATED)),
            Receipt::OtherReport => {
                let ReceivedReport { content, source: from, file, .. } = received;
                let resent = Resent { file, details: Default::default(), report: Some(content.text), source: from };
                let is_taken = is_newest && self.offer(&source, (Some(study), &resent), request, summary).await?;
                summary.skipped.extend((!is_taken).then(|| source.note(OTHER_REPORT)));
            }
        }
        Ok(())
    }

    /// Says so where a table gives a report to a study that a reader has written another for.
    pub(super) async fn note_unused_report(
        &self,
        source: &Source,
        (study, resent): (Option<StudyId>, &Resent),
        summary: &mut ImportSummary,
    ) -> Result<()> {
        let Some((study, text)) = study.zip(resent.report.as_ref()) else { return Ok(()) };
        let stored = self.archive.report(study).await?;
        let is_own = !stored.signed.last().is_some_and(|signed| signed.imported && signed.stage == crate::Stage::Final);
        if is_own && stored.content.is_some_and(|content| !content.text.says(text)) {
            summary.skipped.push(source.note(OTHER_REPORT));
        }
        Ok(())
    }

    /// The one study that our own export would file in the same place.
    async fn study_of(&self, report: &Context, batch: &mut Batch) -> Result<Option<(StudyId, Placement)>> {
        let uid = report.study.uid.as_deref().unwrap_or_default();
        let named = self.placements(self.archive.studies_with_uid(uid).await?).await?;
        let candidates = match report.patient.id.as_ref().filter(|_| named.is_empty()) {
            None => &named,
            // A data set's studies go by other names than their UIDs.
            Some(patient) => match batch.placements.entry(patient.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(self.placements(self.archive.all_studies(Some(patient)).await?).await?)
                }
            },
        };
        let mut found = candidates.get(uid).into_iter().flatten().filter(|(_, placement)| placement.holds(report));
        let only = found.next().filter(|_| found.next().is_none());
        Ok(only.cloned())
    }

    async fn placements(&self, studies: Vec<WorklistRow>) -> Result<HashMap<String, Vec<(StudyId, Placement)>>> {
        let mut placements = HashMap::<_, Vec<_>>::new();
        for WorklistRow { study, patient } in studies {
            let placement = placement_of(&self.archive, &study, &patient.identity).await?;
            placements.entry(placement.study_uid().to_owned()).or_default().push((study.id, placement));
        }
        Ok(placements)
    }
}
