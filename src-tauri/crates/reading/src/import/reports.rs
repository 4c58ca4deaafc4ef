//! Gives each DICOM SR's report to the study that it names.

use std::cmp::Reverse;
use std::sync::Arc;

use archive::Receipt;
use exchange::report::{Body, Received};
use imaging::Context;

use super::sources::Source;
use crate::export::placement_of;
use crate::report::check_length;
use crate::{
    Addendum, CriticalResult, Identity, ImportSummary, Importer, ReportContent, ReportText, Result, StudyId,
    WorklistRow,
};

/// How the source of an imported report begins when its author is known.
pub(crate) const SR_BY: &str = "a DICOM SR by ";

const NO_STUDY: &str = "The archive has no study with this report's Study Instance UID and Patient ID. \
                        Import the images first, or with it.";
const OTHER_REPORT: &str = "The study has another report, which stays. Copy what differs into an addendum.";
const OTHER_PERSON: &str = "The report has this study's UID and Patient ID, but another name, birth date or sex than its \
                            images. Have whichever is wrong corrected at its source.";

enum Outcome {
    Received(Receipt),
    NoStudy,
    OtherPerson,
}

fn identity(patient: &imaging::Patient) -> Identity {
    let imaging::Patient { name, birth_date, sex, .. } = patient.clone();
    Identity { name, birth_date, sex, ..Identity::default() }
}

impl Importer {
    /// Of several reports on one study, the newest is taken.
    pub(super) async fn file_reports(&self, mut reports: Vec<(Arc<Source>, Received)>, summary: &mut ImportSummary) {
        reports.sort_by_key(|(_, report)| Reverse((report.written, report.body.addenda.len())));
        for (source, report) in reports {
            match self.file_report(report).await {
                Ok(Outcome::Received(Receipt::Filed)) => summary.reports += 1,
                Ok(Outcome::Received(Receipt::Known)) => summary.duplicates += 1,
                Ok(Outcome::Received(Receipt::OtherReport)) => summary.skipped.push(source.note(OTHER_REPORT)),
                Ok(Outcome::OtherPerson) => summary.skipped.push(source.note(OTHER_PERSON)),
                Ok(Outcome::NoStudy) => {
                    summary.skipped.push(source.note(NO_STUDY));
                    summary.report_awaits_images = true;
                }
                Err(error) => summary.failed.push(source.note(error)),
            }
        }
    }

    async fn file_report(&self, Received { context, author, body, .. }: Received) -> Result<Outcome> {
        let Body { indication, comparison, findings, impression, critical, addenda } = body;
        let told = critical.iter().map(|act| &act.person);
        check_length([&indication, &comparison, &findings, &impression].into_iter().chain(told))?;
        addenda.iter().try_for_each(|(_, text)| check_length([text]))?;
        let Some((study, patient)) = self.study_of(&context).await? else { return Ok(Outcome::NoStudy) };
        if !archive::could_be_same(&identity(&patient), &identity(&context.patient)) {
            return Ok(Outcome::OtherPerson);
        }

        let content = ReportContent {
            text: ReportText { indication, comparison, findings, impression },
            critical: critical.map(|act| CriticalResult { told: act.person, at: act.at }),
            ..ReportContent::default()
        };
        let addenda: Vec<_> =
            addenda.into_iter().map(|(act, text)| Addendum { text, author: act.person, at: act.at }).collect();
        let source = author.map_or("a DICOM SR".to_owned(), |author| format!("{SR_BY}{author}"));
        Ok(Outcome::Received(self.archive.receive_report(study, &content, &addenda, &source).await?))
    }

    /// The one study that our own export would file in the same place, with its patient as that export would name them.
    async fn study_of(&self, report: &Context) -> Result<Option<(StudyId, imaging::Patient)>> {
        let mut candidates = self.archive.studies_with_uid(report.study.uid.as_deref().unwrap_or_default()).await?;
        // A data set's studies go by other names than their UIDs.
        if let Some(patient) = report.patient.id.as_deref().filter(|_| candidates.is_empty()) {
            candidates = self.archive.all_studies(Some(patient)).await?;
        }
        let mut found = Vec::new();
        for WorklistRow { study, patient } in candidates {
            let placement = placement_of(&self.archive, &study, &patient.identity).await?;
            found.extend(placement.holds(report).then(|| (study.id, placement.patient().clone())));
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }
}
