//! Drafts held-out studies the way the viewer does, and scores them.

use clinical::Finding;
use hergen::{Config, Draft, FreeDrafter, Hergen, Request, Timelines, Visit};
use language::{COMPARISON_WORDS, Report};
use nn::{Features, Pass, Weights};
use scoring::ReportCase;
use serde_json::json;

use super::planned::Series;
use crate::corpus::{Corpus, Subset};
use crate::method::{Context, Parts, Scored};
use crate::predictions::Sample;
use crate::probe::{self, LinearProbe};
use crate::{Error, Predictions, Result};

/// What the model is shown of a study's past.
#[derive(Clone, Copy, PartialEq)]
pub enum History {
    Own,
    Withheld,
    /// The same dates, but other patients' images. A model without priors rarely compares at all, so this is the harder
    /// control: it shows whether comparisons come from reading the prior.
    Strangers,
}

impl History {
    /// Each study of the window that ends in `last`, oldest first, with the case whose image is shown for it.
    pub fn window(self, last: usize, max_studies: usize, subset: &Subset, corpus: &Corpus) -> Vec<[usize; 2]> {
        let priors = if self == History::Withheld { 0 } else { corpus.cases[last].priors.min(max_studies - 1) };
        // Half the subset away, which is another patient in all but the smallest.
        let (cases, half) = (&subset.cases, subset.cases.len() / 2);
        let stranger = |case| cases[(cases.partition_point(|&other| other < case) + half) % cases.len()];
        let shown = |case| if self == History::Strangers && case != last { stranger(case) } else { case };
        (last - priors..=last).map(|case| [case, shown(case)]).collect()
    }
}

fn reported(subset: &Subset, context: Context) -> Vec<usize> {
    subset
        .cases
        .iter()
        .copied()
        .filter(|&case| !context.assessment.text_of(&context.corpus.cases[case].report).is_empty())
        .collect()
}

pub fn draft_cases(
    model: &Parts<Config>,
    subset: &Subset,
    history: History,
    context: Context,
) -> Result<Vec<ReportCase>> {
    if model.config.follows_plan() {
        let drafts = Series::new(model, subset, context)?.draft(history, &reported(subset, context))?;
        return Ok(drafts.iter().map(|it| it.report_case(context)).collect());
    }
    let Context { corpus, features, place, .. } = context;
    let drafter = FreeDrafter::for_scoring(&model.config, &model.vocabulary, model.tensors.clone(), place.device)?;
    context.in_batches("Drafting", &reported(subset, context), |batch| {
        let timeline = |&last: &usize| history.window(last, model.config.max_studies, subset, corpus);
        let windows: Vec<_> = batch.iter().map(timeline).collect();
        let loaded = features.load_plain(&windows.iter().flatten().map(|&[_, shown]| shown).collect::<Vec<_>>())?;
        let mut loaded = loaded.iter();
        let visit = |(&[case, _], features): (&[usize; 2], _)| Visit { features, day: corpus.cases[case].day() };
        let timelines: Vec<Vec<_>> = windows.iter().map(|it| it.iter().zip(&mut loaded).map(visit).collect()).collect();
        // The guard is for studies that have no prior. Where it was only withheld, the model may still guess.
        let guarded = model.config.benchmark.is_none();
        let banned = |last: usize| if guarded && corpus.cases[last].priors == 0 { COMPARISON_WORDS } else { &[] };
        let requests: Vec<_> = batch
            .iter()
            .zip(&timelines)
            .map(|(&last, visits)| Request { visits, banned_words: banned(last) })
            .collect();
        let scored = |(&case, Draft { findings, impression })| {
            report_case(case, [findings, impression].map(|it| it.into_iter().map(|it| it.text).collect()), context)
        };
        Ok(batch.iter().zip(drafter.draft_batch(&requests)?).map(scored).collect())
    })
}

/// `sections` are the sentences of a draft of `case`.
pub fn report_case(case: usize, sections: [Vec<String>; 2], Context { corpus, assessment, .. }: Context) -> ReportCase {
    let (case, [findings, impression]) = (&corpus.cases[case], sections.map(|sentences| sentences.join(" ")));
    ReportCase {
        patient: case.study.patient_id.clone(),
        reference: assessment.text_of(&case.report),
        predicted: assessment.text_of(&Report { findings, impression }),
        truth: case.findings.clone().filter(|_| !case.study.labels.is_empty()),
    }
}

pub fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Scored> {
    let Context { corpus, assessment, .. } = context;
    let wanted = reported(subset, context);
    if wanted.is_empty() {
        let (data, split) = (corpus.sets[subset.set].name.clone(), "the chosen split".into());
        return Err(Error::Nothing { data, what: "report with that section", split });
    }
    let known = subset.known_cases(corpus);
    let reports: Vec<String> = known.into_iter().map(|case| assessment.text_of(&corpus.cases[case].report)).collect();
    let (cases, (mut scores, predictions)) = if model.config.follows_plan() {
        let series = Series::new(model, subset, context)?;
        let drafts = series.draft(History::Own, &wanted)?;
        (drafts.iter().map(|it| it.report_case(context)).collect(), series.score(&drafts)?)
    } else {
        let cases = draft_cases(model, subset, History::Own, context)?;
        let harms = score_free_drafts(&model.config, &wanted, &cases, corpus);
        (cases, harms)
    };
    scores.splice(..0, assessment.score_texts(&cases, &model.config.findings, &reports)?);

    if subset.cases.iter().any(|&case| corpus.cases[case].priors > 0) {
        for (name, history) in [
            ("comparison_accuracy_history_withheld", History::Withheld),
            ("comparison_accuracy_wrong_history", History::Strangers),
        ] {
            scores.extend(scoring::comparison_accuracy(name, &draft_cases(model, subset, history, context)?));
        }
    }
    let lines = wanted.into_iter().zip(cases).map(|(case, drafted)| {
        json!({"study": corpus.cases[case].study.study_id, "reference": drafted.reference, "prediction": drafted.predicted})
    });
    Ok((scores, Predictions { lines: lines.collect(), ..predictions }))
}

/// The harms of `drafts` that follow no plan, which are of the cases `wanted`.
fn score_free_drafts(config: &Config, wanted: &[usize], drafts: &[ReportCase], corpus: &Corpus) -> Scored {
    let further = config.findings.iter().copied().filter(|&known| !Finding::headline().any(|it| it.is_a(known)));
    let findings: Vec<_> = Finding::headline().chain(further).collect();
    let samples = wanted.iter().zip(drafts).map(|(&case, draft)| Sample::of_text(case, draft, &findings, corpus));
    let predictions =
        Predictions::of_studies(findings.iter().map(ToString::to_string).collect(), samples.collect(), corpus);
    let mut scores = predictions.statement_scores("");
    // Every draft's sensitivity is scored with its text.
    scores.retain(|score| !score.name.starts_with("sensitivity_"));
    scores.extend(predictions.denial_scores().into_iter().chain(predictions.alarms_on_normal()));
    (scores, predictions)
}

/// A pair is represented by the mean of its prior's tokens beside the mean of its current image's.
pub fn probe(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Scored> {
    let (cases, device) = (&context.corpus.cases, context.place.device);
    let hergen =
        Weights::load(model.tensors.clone(), device, |weights| Hergen::new(weights, &model.config, &model.vocabulary))?;
    probe::score::<LinearProbe>(subset, false, context, |pairs, images| {
        let features = Features::batch(images.iter().flat_map(|pair| &pair.films), device)?;
        let days = pairs.iter().map(|pair| vec![cases[pair.prior].day(), cases[pair.current].day()]).collect();
        let tokens = hergen.represent(&Timelines { features, days, seen: Vec::new() }, true, &Pass::inference())?; // (2 * pairs, tokens, width)
        Ok(tokens.mean(1)?.reshape((pairs.len(), ()))?.to_vec2()?)
    })
}
