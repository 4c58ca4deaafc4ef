//! HERGen's training batches.

use candle_core::Tensor;
use hergen::{Config, Hergen, Labels, Objective, Seen, Target, Timelines};
use nn::losses::Term;
use nn::{Features, Pass, Weights};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::examples::Examples;
use super::{Curriculum, HergenTrainer};
use crate::Result;
use crate::corpus::Case;
use crate::method::{Context, Parts, nothing};
use crate::recipe::{DataRecipe, Stage};
use crate::sampling::Sampler;
use crate::shown::Shown;
use crate::trainer::Task;

/// The share of timelines that lose their dates, and the share that lose some of their earliest studies.
const UNDATED_SHARE: f64 = 0.2;
const SHORTENED_SHARE: f64 = 0.15;
/// The share of timelines whose earlier reports a model that follows a plan is told of.
const REPORTED_SHARE: f64 = 0.4;
/// Made-up intervals are spread evenly over the logarithm, from one day to this many.
const LONGEST_INTERVAL: f64 = 1000.0;

pub struct DraftingTask<'a> {
    model: Hergen,
    config: Config,
    examples: Option<Examples>,
    /// Reports in a language that Interval cannot read would teach that every finding is always absent.
    knows_findings: bool,
    sampler: Sampler,
    context: Context<'a>,
}

pub struct Batch {
    features: Tensor,
    days: Vec<Vec<Option<i64>>>,
    seen: Vec<Seen>,
    targets: Vec<Target>,
}

impl<'a> DraftingTask<'a> {
    pub fn new(model: &Parts<Config>, recipe: &DataRecipe, context: Context<'a>) -> Result<Self> {
        let Parts { config, vocabulary, tensors } = model;
        let corpus = context.corpus;
        let cases = corpus.training_cases().into_iter().map(|index| (index, &corpus.cases[index]));
        let items = cases.filter(|(_, case)| case.has_report());
        let items = items.map(|(index, case)| (index, case.study.synthetic, case.findings.clone().unwrap_or_default()));
        Ok(Self {
            knows_findings: items.clone().any(|(_, _, findings)| !findings.is_empty()),
            model: Weights::load(tensors.clone(), context.place.device, |weights| {
                Hergen::new(weights, config, vocabulary)
            })?,
            config: config.clone(),
            examples: config.follows_plan().then(|| Examples::new(&config.findings, recipe, context)).transpose()?,
            sampler: Sampler::new(items, recipe).ok_or_else(|| nothing::<HergenTrainer>(corpus, None))?,
            context,
        })
    }

    /// A study and, with history, the reported ones just before it.
    fn window(&self, stage: &Curriculum, generator: &mut impl Rng) -> std::ops::Range<usize> {
        let (cases, last) = (&self.context.corpus.cases, self.sampler.draw(generator));
        let most = if stage.history { cases[last].priors.min(self.config.max_studies - 1) } else { 0 };
        let mut priors = (1..=most).take_while(|back| cases[last - back].has_report()).count();
        if !stage.whole_timelines && generator.random_bool(SHORTENED_SHARE) {
            priors = generator.random_range(0..=priors);
        }
        last - priors..last + 1
    }
}

impl Task<Curriculum> for DraftingTask<'_> {
    type Batch = Batch;

    fn batch(&self, stage: &Stage<Curriculum>, generator: &mut ChaCha8Rng) -> Result<Batch> {
        let Context { corpus, features, .. } = self.context;
        let windows: Vec<_> = (0..stage.batch).map(|_| self.window(&stage.objective, generator)).collect();
        let days =
            windows.iter().map(|window| days_of(&corpus.cases[window.clone()], &stage.objective, generator)).collect();
        let views: Vec<_> = windows.iter().cloned().flatten().map(|case| features.any_view(case, generator)).collect();
        let inputs = features.inputs(&views)?;
        let first_in_window = windows.iter().flat_map(|window| window.clone().map(|case| case == window.start));
        let blind: Vec<_> = first_in_window.map(|first| first && stage.objective.drop_blind_comparisons).collect();
        let targets = (&views, &inputs, blind).into_par_iter().map(|(&view, input, blind)| {
            let shown =
                Shown { case: &corpus.cases[view.case], framing: input.framing(), jitter: features.jitter(view) };
            target_of(&shown, blind, &self.config)
        });
        let (mut targets, mut seen): (Vec<Target>, _) = (targets.collect(), Vec::new());
        for (examples, window) in
            self.examples.iter().flat_map(|examples| windows.iter().map(move |window| (examples, window)))
        {
            let with_reports = generator.random_bool(REPORTED_SHARE);
            seen.extend(window.clone().map(|case| examples.seen(case, &corpus.cases[case], with_reports)));
            // Wording is the costly part, and each study has its turn at the end of a window.
            targets[seen.len() - 1].pieces = examples.pieces(&corpus.cases[window.end - 1], generator);
        }
        Ok(Batch { targets, features: Features::stack(&inputs)?, days, seen })
    }

    fn loss(&self, batch: &Batch, stage: &Curriculum, pass: &Pass) -> Result<Vec<Term>> {
        let timelines = Timelines {
            features: self.model.features(&Features::upload(&batch.features, self.context.place.device)?)?,
            days: batch.days.clone(),
            seen: batch.seen.clone(),
        };
        let Curriculum { history, alignment, labels, temperature, .. } = *stage;
        let label_weight = if self.knows_findings { labels } else { 0.0 };
        let objective = Objective { history, alignment_weight: alignment, label_weight, temperature };
        Ok(self.model.loss(&timelines, &batch.targets, &objective, pass)?)
    }
}

/// Undated series get made-up intervals and some dated ones lose theirs, so that dates do not tell which data set a
/// study is from.
fn days_of(window: &[Case], stage: &Curriculum, generator: &mut impl Rng) -> Vec<Option<i64>> {
    if stage.whole_timelines {
        return window.iter().map(Case::day).collect();
    }
    if generator.random_bool(UNDATED_SHARE) {
        return vec![None; window.len()];
    }
    if window.iter().all(|case| case.day().is_some()) {
        return window.iter().map(Case::day).collect();
    }
    let mut day = 0;
    let mut next_day = || {
        day += LONGEST_INTERVAL.powf(generator.random()) as i64;
        Some(day)
    };
    window.iter().map(|_| next_day()).collect()
}

/// A `blind` study's prior is not shown to the model. Its comparisons would teach the decoder to invent them.
fn target_of(shown: &Shown, blind: bool, config: &Config) -> Target {
    let case = shown.case;
    let section = |text: &str| {
        let kept = language::sentences(text).into_iter().filter(|sentence| !language::compares(sentence));
        if blind { kept.collect::<Vec<_>>().join(" ") } else { text.to_owned() }
    };
    let (findings, impression) = (section(&case.report.findings), section(&case.report.impression));
    let statements = language::summary(&format!("{findings} {impression}"));
    let change = |&finding| Some(statements.iter().find(|statement| statement.finding == finding)?.change? as usize);
    let labels = Labels {
        present: config.findings.iter().map(|&finding| case.shows(finding)).collect(),
        change: config.findings.iter().map(change).collect(),
    };
    let mapped = config.findings.iter().filter(|_| config.projection.finding_width > 0);
    let regions = mapped.map(|finding| shown.patch_weights(finding.name(), config.encoder.grid())).collect();
    Target { findings, impression, labels, regions, pieces: Vec::new() }
}
