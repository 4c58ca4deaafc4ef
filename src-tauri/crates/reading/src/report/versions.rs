//! A report against its preliminary version, and against what colleagues have signed for the same study.

use language::Sections;

use super::checks::{check, own_words};
use crate::{
    Check, CheckKind, Duty, LoopKind, Report, ReportText, Reports, Result, Revised, RivalReport, Stage, StudyId,
};

/// How far back a reader's own preliminary reports are listed.
const REVISED_SHOWN: u32 = 200;

impl Reports {
    /// Where the report as it reads now reverses its last preliminary version.
    pub async fn discrepancies(&self, study: StudyId) -> Result<Vec<String>> {
        Ok(discrepancies(&self.report(study).await?))
    }

    /// The reader's latest preliminary reports whose final text differs.
    pub async fn revised(&self) -> Result<Vec<Revised>> {
        let (reader, mut revised) = (self.reader.name().await?, Vec::new());
        for about in self.archive.preliminaries(Some(&reader), true, REVISED_SHOWN).await? {
            let signed = self.archive.report(about.study).await?.signed;
            let own = signed.iter().rfind(|it| it.stage == Stage::Preliminary && it.author == reader);
            let Some((own, last)) = own.zip(signed.last()) else { continue };
            if last.author != reader && !own.content.text.says(&last.content.text) {
                let by = last.signed_by().to_owned();
                let discrepancies = reversals(&own.content.text, &last.content.text);
                revised.push(Revised { about, by, discrepancies });
            }
        }
        Ok(revised)
    }

    pub(super) async fn version_checks(&self, report: &Report) -> Result<Vec<Check>> {
        let rivals = self.archive.rival_reports(report.study).await?.into_iter();
        let mut checks = Vec::from_iter(rivals.map(|RivalReport { stage, source, summary }| {
            let by = source.strip_prefix(archive::SR_BY).unwrap_or("Someone else");
            let message = match stage {
                Stage::Preliminary => format!("{by} signed a preliminary report while you were writing: \"{summary}\""),
                Stage::Final => format!(
                    "{by} has already signed a final report of this study, so yours would be a second one: \"{summary}\""
                ),
            };
            check(CheckKind::ReportedElsewhere, message)
        }));
        // The call that the preliminary report records told of that report, and not of this change.
        let earlier_call = report.signed.last().and_then(|signed| signed.content.critical.as_ref());
        if !report.content.critical.as_ref().is_some_and(|call| call.is_news_after(earlier_call)) {
            checks.extend(discrepancies(report).into_iter().map(|words| {
                let message = format!("{words} The ward may have acted on it, and there is no record of who was told.");
                let opens = Some(Duty { kind: LoopKind::Discrepancy, words, due: None });
                Check { opens, ..check(CheckKind::Discrepancy, message) }
            }));
        }
        Ok(checks)
    }
}

fn discrepancies(report: &Report) -> Vec<String> {
    let preliminary = report.signed.iter().rfind(|signed| signed.stage == Stage::Preliminary);
    preliminary.map(|signed| reversals(&signed.content.text, &report.content.text)).unwrap_or_default()
}

fn reversals(preliminary: &ReportText, now: &ReportText) -> Vec<String> {
    let [preliminary, now] =
        [preliminary, now].map(|text| Sections::read([&own_words(&text.findings), &own_words(&text.impression)]));
    language::reversals(&preliminary, &now)
}
