//! Gives each DICOM SR's report to the study that it names.

use std::cmp::Reverse;
use std::sync::Arc;

use archive::Receipt;
use exchange::report::{Body, Received};
use imaging::Context;

use super::sources::Source;
use crate::export::{document, placement};
use crate::report::check_length;
use crate::{
    Addendum, CriticalResult, ImportSummary, Importer, ReportContent, ReportText, Result, StudyId, WorklistRow,
};

/// How the source of an imported report begins when its author is known.
pub(crate) const SR_BY: &str = "a DICOM SR by ";

const NO_STUDY: &str = "The archive has no study with this report's Study Instance UID and Patient ID. \
                        Import the images first, or with it.";
const OTHER_REPORT: &str = "The study has another report, which stays. Copy what differs into an addendum.";

impl Importer {
    /// Of several reports on one study, the newest is taken.
    pub(super) async fn file_reports(&self, mut reports: Vec<(Arc<Source>, Received)>, summary: &mut ImportSummary) {
        reports.sort_by_key(|(_, report)| Reverse((report.written, report.body.addenda.len())));
        for (source, report) in reports {
            match self.file_report(report).await {
                Ok(Some(Receipt::Filed)) => summary.reports += 1,
                Ok(Some(Receipt::Known)) => summary.duplicates += 1,
                Ok(Some(Receipt::OtherReport)) => summary.skipped.push(source.note(OTHER_REPORT)),
                Ok(None) => {
                    summary.skipped.push(source.note(NO_STUDY));
                    summary.report_awaits_images = true;
                }
                Err(error) => summary.failed.push(source.note(error)),
            }
        }
    }

    async fn file_report(&self, Received { context, author, body, .. }: Received) -> Result<Option<Receipt>> {
        let Body { indication, comparison, findings, impression, critical, addenda } = body;
        let told = critical.iter().map(|act| &act.person);
        check_length([&indication, &comparison, &findings, &impression].into_iter().chain(told))?;
        addenda.iter().try_for_each(|(_, text)| check_length([text]))?;
        let Some(study) = self.study_of(&context).await? else { return Ok(None) };

        let content = ReportContent {
            text: ReportText { indication, comparison, findings, impression },
            critical: critical.map(|act| CriticalResult { told: act.person, at: act.at }),
            ..ReportContent::default()
        };
        let addenda: Vec<_> =
            addenda.into_iter().map(|(act, text)| Addendum { text, author: act.person, at: act.at }).collect();
        let source = author.map_or("a DICOM SR".to_owned(), |author| format!("{SR_BY}{author}"));
        Ok(Some(self.archive.receive_report(study, &content, &addenda, &source).await?))
    }

    /// The one study that our own export would file in the same place.
    async fn study_of(&self, report: &Context) -> Result<Option<StudyId>> {
        let mut candidates = self.archive.studies_with_uid(report.study.uid.as_deref().unwrap_or_default()).await?;
        // A data set's studies go by other names than their UIDs.
        if let Some(patient) = report.patient.id.as_deref().filter(|_| candidates.is_empty()) {
            candidates = self.archive.all_studies(Some(patient)).await?;
        }
        let mut found = Vec::new();
        for WorklistRow { study, .. } in candidates {
            if placement(&self.archive, study.id, &document(&self.archive, study.id).await?).await?.holds(report) {
                found.push(study.id);
            }
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }
}
