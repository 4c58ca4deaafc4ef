//! What a reader should look at again before signing.

use std::sync::LazyLock;

use dataset::{Finding, Side};
use regex::Regex;
use scoring::Statement;

use crate::inference::progression;
use crate::timeline::Timeline;
use crate::{Check, CheckKind, Draft, Error, Report, ReportContent, ReportText, Reports, Result, StudyId, Verdict};

static PROMPT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[^\[\]]*\]").expect("a valid pattern"));

impl Reports {
    /// Checks the saved text. `prior` is the study that hangs beside it; by default the latest. Runs no model.
    pub async fn check_report(&self, study: StudyId, prior: Option<StudyId>) -> Result<Vec<Check>> {
        self.checks(&self.report(study).await?, prior).await
    }

    pub(super) async fn checks(&self, report: &Report, prior: Option<StudyId>) -> Result<Vec<Check>> {
        let text = &report.content.text;
        let mut checks = Vec::from_iter(emptiness(text));
        if let Some(draft) = self.inference.latest_draft(report.study).await? {
            checks.extend(unreviewed(&draft, &report.content));
            if self.inference.rests_on_stale_draft(&report.content, &draft).await? {
                let message =
                    "The report has sentences of a draft made before the patient's history or identity changed.";
                checks.push(check(CheckKind::StaleDraft, message));
            }
        }
        let body = format!("{}\n\n{}", text.findings, text.impression);
        checks.extend(PROMPT.find_iter(&body).map(|prompt| {
            check(CheckKind::UnfilledPrompt, format!("The prompt {} has not been filled in.", prompt.as_str()))
        }));
        checks.extend(side_conflicts(text));

        let timeline = Timeline::of(&self.archive, report.study).await?;
        let current = timeline.entry(report.study)?;
        let prior = match prior {
            Some(prior) => Some(timeline.entry(prior).map_err(|_| Error::DifferentPatients)?),
            None => timeline.latest_prior(current),
        };
        let own_words = PROMPT.replace_all(&body, "");
        match prior {
            Some(prior) => {
                let verdicts = self.inference.standing_verdicts(&timeline, prior, current).await?;
                checks.extend(scoring::statements(&own_words).iter().filter_map(|said| disagreement(said, &verdicts)));
            }
            None if timeline.earlier(current).next().is_none() => {
                let comparing =
                    scoring::sentences(&own_words).into_iter().filter(|sentence| scoring::compares(sentence));
                checks.extend(comparing.map(|sentence| {
                    check(CheckKind::ComparisonWithoutPrior, format!("\"{sentence}\" compares, but there is no prior."))
                }));
            }
            None => {}
        }
        Ok(checks)
    }
}

fn check(kind: CheckKind, message: impl Into<String>) -> Check {
    Check { kind, message: message.into() }
}

/// A sentence that still holds its prompt says nothing.
fn emptiness(text: &ReportText) -> Option<Check> {
    let mut sentences = [&text.findings, &text.impression].into_iter().flat_map(|section| scoring::sentences(section));
    let says_something =
        sentences.any(|sentence| !PROMPT.is_match(sentence) && sentence.contains(char::is_alphanumeric));
    (!says_something).then(|| check(CheckKind::Empty, "The findings and the impression are empty. Write one of them."))
}

fn unreviewed(draft: &Draft, content: &ReportContent) -> Option<Check> {
    let reviews: Vec<_> = content.reviews.iter().filter(|review| review.draft == draft.id).collect();
    let unreviewed = draft.sentences.iter().zip(0..).filter(|(sentence, index)| {
        // One that was accepted from an earlier draft is in the text already.
        let is_in_text =
            [&content.text.findings, &content.text.impression].iter().any(|text| text.contains(&sentence.text));
        !is_in_text && reviews.iter().all(|review| review.sentence != *index)
    });
    let unreviewed: Vec<_> = unreviewed.map(|(sentence, _)| format!("\"{}\"", sentence.text)).collect();
    let message = format!("Not reviewed, and so not in the report: {}", unreviewed.join(" "));
    (!unreviewed.is_empty()).then(|| check(CheckKind::UnreviewedDraft, message))
}

fn side_conflicts(text: &ReportText) -> Vec<Check> {
    let sided = |section: &str| -> Vec<(Finding, Side)> {
        let present = scoring::statements(section).into_iter().filter(|statement| statement.present);
        present.filter_map(|it| Some((it.finding, it.side.filter(|&side| side != Side::Both)?))).collect()
    };
    let (in_findings, in_impression) = (sided(&text.findings), sided(&text.impression));
    let mut conflicts = Vec::new();
    for (finding, side) in in_findings {
        if let Some((_, other)) = in_impression.iter().find(|&&(same, other)| same == finding && other != side) {
            conflicts
                .push(format!("The {finding} is on the {side} in the findings and on the {other} in the impression."));
        }
    }
    // For all that the vocabulary lacks, such as a nodule or a fracture.
    for (side, other) in [(Side::Left, Side::Right), (Side::Right, Side::Left)] {
        let one_sided = names(&text.findings, side) && !names(&text.findings, other);
        if conflicts.is_empty() && one_sided && names(&text.impression, other) {
            conflicts.push(format!("The impression names the {other} side, and the findings only the {side}."));
        }
    }
    conflicts.into_iter().map(|message| check(CheckKind::SideConflict, message)).collect()
}

fn names(text: &str, side: Side) -> bool {
    text.split(|letter: char| !letter.is_alphabetic()).any(|word| word.eq_ignore_ascii_case(side.name()))
}

fn disagreement(said: &Statement, verdicts: &[(Finding, Verdict)]) -> Option<Check> {
    let &(finding, verdict) = verdicts.iter().find(|(finding, _)| *finding == said.finding)?;
    let reported = match (said.change.map(|change| change.progression()), said.present, verdict) {
        (_, true, Verdict::Absent) => "present",
        (_, false, Verdict::Stable | Verdict::Worsened) => "absent",
        (Some(reported), ..) if progression(verdict).is_some_and(|judged| judged != reported) => reported.name(),
        _ => return None,
    };
    let message = format!("The report has the {finding} as {reported}, and the change verdict is \"{verdict}\".");
    Some(check(CheckKind::DisagreesWithVerdict, message))
}
