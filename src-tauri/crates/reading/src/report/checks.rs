//! What a reader should look at again before signing.

use std::collections::HashSet;
use std::sync::LazyLock;

use clinical::Finding;
use clinical::Gravity;
use language::{MistakeKind, Sections, Statement};
use regex::Regex;

use crate::measuring::measurements_of;
use crate::timeline::Timeline;
use crate::wire::progression;
use crate::{
    Check, CheckKind, CriticalResult, Duty, Error, ImageId, LoopKind, Misspelling, Report, ReportContent, ReportText,
    Reports, Result, Seen, StudyId, TimelineEntry, Verdict, patterns,
};

static PROMPT: LazyLock<Regex> = LazyLock::new(|| Regex::new(patterns::PROMPT).expect("a valid pattern"));

impl Reports {
    /// Checks the saved text. Runs no model.
    pub async fn check_report(&self, study: StudyId, seen: &Seen) -> Result<Vec<Check>> {
        self.checks(&self.report(study).await?, seen).await
    }

    /// Every slip in `text`, also those in ordinary words, which the checks before signing let pass.
    pub fn misspellings(&self, text: &str) -> Result<Vec<Misspelling>> {
        super::check_length([text])?;
        let slips = language::misspellings(&own_words(text)).into_iter();
        let mut listed = HashSet::new();
        let slips = slips.filter(|slip| listed.insert(slip.word.clone()));
        Ok(slips.map(|slip| Misspelling { word: slip.word, correction: slip.correction }).collect())
    }

    pub async fn check_addendum(
        &self,
        study: StudyId,
        text: &str,
        critical: Option<&CriticalResult>,
    ) -> Result<Vec<Check>> {
        super::check_length([text])?;
        let addendum = Sections::read([text, ""]);
        let mut checks = misspelt(&addendum);
        if !critical.is_some_and(CriticalResult::is_told) {
            let signed = self.report(study).await?.content.text;
            checks.extend(untold(&addendum, &Sections::read([&signed.findings, &signed.impression])));
        }
        checks.extend(self.follow_up_checks(study, text, &[]).await?);
        Ok(checks)
    }

    pub(super) async fn checks(&self, report: &Report, seen: &Seen) -> Result<Vec<Check>> {
        let text = &report.content.text;
        let empty = emptiness(text);
        let mut checks = Vec::from_iter(empty.clone());
        if let Some(draft) = self.inference.latest_draft(report.study).await?
            && self.inference.rests_on_stale_draft(&report.content, &draft).await?
        {
            let message = "The report has sentences of a draft made before the patient's history or identity changed.";
            checks.push(check(CheckKind::StaleDraft, message));
        }
        checks.extend(PROMPT.find_iter(&body(text)).map(|prompt| {
            check(CheckKind::UnfilledPrompt, format!("The prompt {} has not been filled in.", prompt.as_str()))
        }));

        let timeline = Timeline::of(&self.archive, report.study).await?;
        let current = timeline.entry(report.study)?;
        checks.extend(self.film_checks(&timeline, current, text).await?);
        let prior = match seen.prior {
            Some(prior) => Some(timeline.entry(prior).map_err(|_| Error::DifferentPatients)?),
            None => timeline.latest_prior(current),
        };
        let sections = [&text.findings, &text.impression].map(|section| own_words(section));
        let today = Sections::read([&sections[0], &sections[1]]);
        checks.extend(misspelt(&today));
        match prior {
            Some(prior) => {
                // A model is too often wrong to question a report on its word.
                let verdicts = self.inference.own_verdicts(prior, current).await?;
                checks.extend(today.summary().iter().filter_map(|said| disagreement(said, &verdicts)));
            }
            None if timeline.earlier(current).next().is_none() => {
                let comparing = sections
                    .iter()
                    .flat_map(|it| language::sentences(it))
                    .filter(|sentence| language::compares(sentence));
                checks.extend(comparing.map(|sentence| {
                    check(CheckKind::ComparisonWithoutPrior, format!("\"{sentence}\" compares, but there is no prior."))
                }));
            }
            None => {}
        }

        let before = match prior {
            Some(prior) => self.prior_report(prior.study.id).await?,
            None => Sections::default(),
        };
        checks.extend(mistakes(&today, &before));
        checks.extend(self.version_checks(report).await?);
        if !report.content.critical.as_ref().is_some_and(CriticalResult::is_told) {
            checks.extend(untold(&today, &before));
        }
        if empty.is_none() && !says_something(&text.impression) {
            checks.push(check(CheckKind::EmptyImpression, "The impression is empty."));
        }
        checks.extend(self.stale_measurements(&report.content).await?);
        checks.extend(seen.images.iter().flat_map(|shown| not_shown(current, shown)));
        checks.extend(self.follow_up_checks(report.study, &sections.join("\n\n"), &report.content.follow_ups).await?);
        Ok(checks)
    }

    /// The window keeps a measurement's sentence in step. It cannot where the reader has reworded it beyond finding.
    async fn stale_measurements(&self, content: &ReportContent) -> Result<Vec<Check>> {
        let (mut checks, body) = (Vec::new(), body(&content.text));
        for quoted in &content.quoted {
            let number = quoted.reading.split(' ').next().unwrap_or_default();
            let drawn = measurements_of(&self.archive, quoted.image).await?;
            let now = match drawn.iter().find(|it| it.annotation.uid == quoted.uid) {
                Some(measurement) if measurement.reading == quoted.reading => continue,
                Some(measurement) => format!("now reads {}", measurement.reading),
                None => "has been deleted".to_owned(),
            };
            if !number.is_empty() && body.contains(number) {
                let message = format!("The report says {}, but that measurement {now}.", quoted.reading);
                checks.push(check(CheckKind::StaleMeasurement, message));
            }
        }
        Ok(checks)
    }
}

fn body(text: &ReportText) -> String {
    format!("{}\n\n{}", text.findings, text.impression)
}

/// A prompt asks and does not state, and so does a heading that has only its prompt.
pub(super) fn own_words(text: &str) -> String {
    PROMPT.replace_all(text, "").into_owned()
}

fn mistakes(today: &Sections, prior: &Sections) -> impl Iterator<Item = Check> + use<> {
    language::mistakes(today, prior).into_iter().map(|mistake| {
        let kind = match mistake.kind {
            MistakeKind::SideConflict => CheckKind::SideConflict,
            MistakeKind::Contradiction => CheckKind::Contradiction,
            MistakeKind::Dropped => CheckKind::DroppedFromPrior,
            MistakeKind::ChangedSides => CheckKind::ChangedSides,
        };
        check(kind, mistake.message)
    })
}

fn misspelt(report: &Sections) -> Vec<Check> {
    let mut asked = HashSet::new();
    let slips = report.misspelt_terms().filter(|slip| asked.insert(slip.word.to_lowercase()));
    let question = |slip: &language::Misspelling| {
        check(CheckKind::Misspelling, format!("\"{}\" looks like a slip for \"{}\".", slip.word, slip.correction))
    };
    slips.map(question).collect()
}

fn untold(today: &Sections, prior: &Sections) -> Vec<Check> {
    let question = |language::Untold { sentence, urgency }| {
        let what = match urgency {
            Gravity::Critical => "is a critical finding",
            _ => "must be communicated within the day",
        };
        let message = format!("\"{sentence}\" {what}, and there is no record of who was told.");
        let opens = Some(Duty { kind: LoopKind::Critical, words: sentence, due: None });
        Check { opens, ..check(CheckKind::CriticalUntold, message) }
    };
    language::untold(today, prior).into_iter().map(question).collect()
}

/// A dose page, a raw twin or a withdrawn image need not be read.
fn not_shown<'a>(study: &'a TimelineEntry, shown: &'a [ImageId]) -> impl Iterator<Item = Check> + 'a {
    let unseen = study.images.iter().filter(|image| image.details.drawback.is_none() && !shown.contains(&image.id));
    unseen.map(|image| {
        let view = if image.details.lateral { Some("lateral") } else { image.details.view.as_deref() };
        let name = view.map_or("An image".to_owned(), |view| format!("The {view} image"));
        check(CheckKind::ImageNotShown, format!("{name} of this study has not been on screen."))
    })
}

pub(super) fn check(kind: CheckKind, message: impl Into<String>) -> Check {
    Check { kind, message: message.into(), overridable: kind != CheckKind::Empty, opens: None }
}

/// A sentence that still holds its prompt says nothing.
fn says_something(section: &str) -> bool {
    language::sentences(section).iter().any(|sentence| !PROMPT.is_match(sentence))
}

fn emptiness(text: &ReportText) -> Option<Check> {
    let is_empty = !says_something(&text.findings) && !says_something(&text.impression);
    is_empty.then(|| check(CheckKind::Empty, "The findings and the impression are empty. Write one of them."))
}

fn disagreement(said: &Statement, verdicts: &[(Finding, Verdict)]) -> Option<Check> {
    let &(finding, verdict) = verdicts.iter().find(|(finding, _)| *finding == said.finding)?;
    let reported = match (said.change.map(|change| change.progression()), said.affirms(), verdict) {
        (_, true, Verdict::Absent) => "present",
        (_, false, Verdict::Stable | Verdict::Worsened) => "absent",
        (Some(reported), ..) if progression(verdict).is_some_and(|judged| judged != reported) => reported.name(),
        _ => return None,
    };
    let message = format!("The report has the {finding} as {reported}, and the change verdict is \"{verdict}\".");
    Some(check(CheckKind::DisagreesWithVerdict, message))
}
