//! Drafts held-out studies the way the viewer does, and scores them.

use hergen::{Config, Draft, FreeDrafter, Hergen, Request, Timelines, Visit};
use language::{COMPARISON_WORDS, Report};
use nn::{Features, Pass, Weights};
use scoring::{ReportCase, Score};
use serde_json::{Value, json};

use super::planned::Series;
use crate::assessment::BOOTSTRAP_SEED;
use crate::corpus::{Case, Subset};
use crate::feature_cache::View;
use crate::method::{Context, Parts};
use crate::probe::{self, LinearProbe};
use crate::{Assessment, Error, Result};

/// What the model is shown of a study's past.
#[derive(Clone, Copy, PartialEq)]
pub enum History {
    Own,
    Withheld,
    /// The same dates, but other patients' images. A model without priors rarely compares at all, so this is the harder
    /// control: it shows whether comparisons come from reading the prior.
    Strangers,
}

fn reported(subset: &Subset, assessment: Assessment, context: Context) -> Vec<usize> {
    subset
        .cases
        .iter()
        .copied()
        .filter(|&case| !assessment.text_of(&context.corpus.cases[case].report).is_empty())
        .collect()
}

pub fn draft_cases(
    model: &Parts<Config>,
    subset: &Subset,
    history: History,
    context: Context,
) -> Result<Vec<ReportCase>> {
    draft_sections(model, subset, history, Assessment::default(), context)
}

fn draft_sections(
    model: &Parts<Config>,
    subset: &Subset,
    history: History,
    assessment: Assessment,
    context: Context,
) -> Result<Vec<ReportCase>> {
    if model.config.follows_plan() {
        let drafts = Series::new(model, subset, context)?.draft(history, &reported(subset, assessment, context))?;
        return Ok(drafts
            .iter()
            .map(|it| report_case(&context.corpus.cases[it.case], it.report(), assessment))
            .collect());
    }
    let Context { corpus, features, place } = context;
    let drafter = FreeDrafter::for_scoring(&model.config, &model.vocabulary, model.tensors.clone(), place.device)?;
    let window = |last: usize| {
        let priors = if history == History::Withheld { 0 } else { corpus.cases[last].priors.min(drafter.max_priors()) };
        last - priors..=last
    };
    let drafts = context.in_batches("Drafting", &reported(subset, assessment, context), |batch| {
        let image = |case: usize, last: usize| {
            if history == History::Strangers && case != last { stranger(subset, case) } else { case }
        };
        let views: Vec<View> =
            batch.iter().flat_map(|&last| window(last).map(move |case| View::plain(image(case, last)))).collect();
        let loaded = features.load(&views)?;
        let mut loaded = loaded.iter();
        let timelines = batch.iter().map(|&last| {
            window(last)
                .zip(&mut loaded)
                .map(|(case, features)| Visit { features, day: corpus.cases[case].day() })
                .collect()
        });
        let timelines: Vec<Vec<Visit>> = timelines.collect();
        // The guard is for studies that have no prior. Where it was only withheld, the model may still guess.
        let guarded = model.config.benchmark.is_none();
        let banned = |last: usize| if guarded && corpus.cases[last].priors == 0 { COMPARISON_WORDS } else { &[] };
        let requests: Vec<_> = batch
            .iter()
            .zip(&timelines)
            .map(|(&last, visits)| Request { visits, banned_words: banned(last) })
            .collect();
        Ok(batch.iter().copied().zip(drafter.draft_batch(&requests)?).collect())
    })?;
    Ok(drafts.into_iter().map(|(case, draft)| report_case(&corpus.cases[case], report_of(draft), assessment)).collect())
}

/// Half the subset away, which is another patient in all but the smallest.
pub fn stranger(subset: &Subset, case: usize) -> usize {
    subset.cases[(subset.cases.partition_point(|&other| other < case) + subset.cases.len() / 2) % subset.cases.len()]
}

fn report_of(draft: Draft) -> Report {
    let [findings, impression] = [draft.findings, draft.impression]
        .map(|section| section.into_iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" "));
    Report { findings, impression }
}

fn report_case(case: &Case, drafted: Report, assessment: Assessment) -> ReportCase {
    ReportCase {
        patient: case.study.patient_id.clone(),
        reference: assessment.text_of(&case.report),
        predicted: assessment.text_of(&drafted),
        truth: case.findings.clone().filter(|_| !case.study.labels.is_empty()),
    }
}

pub fn score(
    model: &Parts<Config>,
    subset: &Subset,
    assessment: Assessment,
    context: Context,
) -> Result<(Vec<Score>, Vec<Value>)> {
    let corpus = context.corpus;
    let wanted = reported(subset, assessment, context);
    if wanted.is_empty() {
        let (data, split) = (corpus.sets[subset.set].name.clone(), "the chosen split".into());
        return Err(Error::Nothing { data, what: "report with that section", split });
    }
    let known = subset.known_cases(corpus);
    let reports: Vec<String> = known.into_iter().map(|case| assessment.text_of(&corpus.cases[case].report)).collect();
    let (cases, mut scores) = if model.config.follows_plan() {
        let series = Series::new(model, subset, context)?;
        let drafts = series.draft(History::Own, &wanted)?;
        let cases = drafts.iter().map(|it| report_case(&corpus.cases[it.case], it.report(), assessment));
        (cases.collect(), series.score(&drafts)?)
    } else {
        (draft_sections(model, subset, History::Own, assessment, context)?, Vec::new())
    };
    scores.splice(..0, assessment.score_texts(&cases, &model.config.findings, &reports)?);

    if subset.cases.iter().any(|&case| corpus.cases[case].priors > 0) {
        for (name, history) in [
            ("comparison_accuracy_history_withheld", History::Withheld),
            ("comparison_accuracy_wrong_history", History::Strangers),
        ] {
            scores.extend(scoring::comparison_accuracy(
                name,
                &draft_sections(model, subset, history, assessment, context)?,
                BOOTSTRAP_SEED,
            ));
        }
    }
    let predictions = wanted.into_iter().zip(cases).map(|(case, drafted)| {
        json!({"study": corpus.cases[case].study.study_id, "reference": drafted.reference, "prediction": drafted.predicted})
    });
    Ok((scores, predictions.collect()))
}

/// A pair is represented by the mean of its prior's tokens beside the mean of its current image's.
pub fn probe(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<(Vec<Score>, Vec<Value>)> {
    let (cases, device) = (&context.corpus.cases, context.place.device);
    let hergen =
        Weights::load(model.tensors.clone(), device, |weights| Hergen::new(weights, &model.config, &model.vocabulary))?;
    probe::score::<LinearProbe>(subset, false, context, |pairs, images| {
        let features = Features::upload(&Features::stack(images.iter().flat_map(|pair| &pair.films))?, device)?;
        let days = pairs.iter().map(|pair| vec![cases[pair.prior].day(), cases[pair.current].day()]).collect();
        let tokens = hergen.represent(&Timelines { features, days, seen: Vec::new() }, true, &Pass::inference())?; // (2 * pairs, tokens, width)
        Ok(tokens.mean(1)?.reshape((pairs.len(), ()))?.to_vec2()?)
    })
}
