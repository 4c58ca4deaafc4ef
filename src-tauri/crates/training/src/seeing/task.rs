//! Sight's training batches.

use candle_core::Tensor;
use dataset::{Finding, Split};
use nn::losses::Term;
use nn::{Features, Pass, Weights};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use sight::{Config, Drawn, Labelled, Sight, View, logit};

use super::{Lesson, Model, Seeing};
use crate::Result;
use crate::corpus::{Case, Corpus};
use crate::method::Context;
use crate::recipe::{DataRecipe, Stage};
use crate::run::nothing;
use crate::sampling::Sampler;
use crate::shown::Shown;
use crate::trainer::Task;

/// Of a batch of practice films, the share that are training films as they are, so that the sick count as frontal too.
const UNALTERED_SHARE: f64 = 0.15;

pub struct SeeingTask<'a> {
    model: Sight,
    config: Config,
    labelled: Option<Sampler>,
    practice: Vec<(Features, Drawn)>,
    /// By data set.
    prevalences: Vec<Prevalence>,
    context: Context<'a>,
}

pub struct Batch {
    labelled: Option<(Tensor, Vec<Labelled>)>,
    drawn: Option<(Tensor, Vec<Drawn>)>,
}

/// How much commoner each finding is in a data set than in the first that has it, in log-odds; see [`Labelled::excess`].
struct Prevalence {
    /// `None` where the set never has a finding, and so may not label it at all.
    findings: Vec<Option<f32>>,
    opaque: f32,
}

impl<'a> SeeingTask<'a> {
    pub fn new(model: &Model, recipe: &DataRecipe, context: Context<'a>) -> Result<Self> {
        let (config, corpus) = (&model.config, context.corpus);
        let labelled = corpus.training_cases().into_iter().filter_map(|index| {
            let case = &corpus.cases[index];
            Some((index, case.study.synthetic, case.findings.clone()?))
        });
        let (labelled, practice) = (Sampler::new(labelled, recipe), recipe.practice.make(&config.encoder, context)?);
        if labelled.is_none() && practice.is_empty() {
            return Err(nothing::<Seeing>(corpus, Some(Split::Train)));
        }
        let findings: Vec<_> = config.learned().map(|name| excess(corpus, |case| case.shows_label(name))).collect();
        let prevalences = excess(corpus, is_opaque).into_iter().enumerate().map(|(set, opaque)| Prevalence {
            findings: findings.iter().map(|by_set| by_set[set]).collect(),
            opaque: opaque.unwrap_or(0.0),
        });
        Ok(Self {
            model: Weights::load(model.tensors.clone(), context.place.device, |weights| Sight::new(weights, config))?,
            config: config.clone(),
            labelled,
            practice,
            prevalences: prevalences.collect(),
            context,
        })
    }

    fn labels(&self, shown: &Shown) -> Labelled {
        let (case, learned) = (shown.case, self.config.learned());
        let Prevalence { findings, opaque } = &self.prevalences[case.set];
        // Reports and phantoms speak of every finding that the labeller knows, even one that they never have.
        let present = |(name, excess): (&str, &Option<f32>)| {
            case.shows_label(name).filter(|_| excess.is_some() || name.parse::<Finding>().is_ok())
        };
        Labelled {
            present: learned.clone().zip(findings).map(present).collect(),
            excess: findings.iter().map(|excess| excess.unwrap_or(0.0)).collect(),
            regions: learned.map(|name| shown.patch_weights(name, self.config.encoder.grid())).collect(),
            opaque: is_opaque(case),
            opaque_excess: *opaque,
        }
    }
}

/// An effusion or a mass whitens a lung too, but a label does not say how much.
fn is_opaque(case: &Case) -> Option<bool> {
    let is_opaque = [Finding::Opacity, Finding::Edema].iter().any(|&finding| case.shows(finding) == Some(true));
    (is_opaque || case.is_normal()).then_some(is_opaque)
}

/// For each data set; see [`Prevalence`]. Phantoms are in no danger of passing for real films, so they have no excess.
fn excess(corpus: &Corpus, shows: impl Fn(&Case) -> Option<bool>) -> Vec<Option<f32>> {
    let odds = |set: usize| {
        let known: Vec<_> = corpus
            .select(set, Some(Split::Train), usize::MAX)
            .into_iter()
            .filter_map(|case| shows(&corpus.cases[case]))
            .collect();
        let positives = known.iter().filter(|present| **present).count();
        (positives > 0).then(|| logit(positives as f32 / (known.len() + 1) as f32))
    };
    let odds: Vec<_> = corpus.sets.iter().enumerate().map(|(index, set)| (set.synthetic, odds(index))).collect();
    let natural = odds.iter().find_map(|&(synthetic, odds)| odds.filter(|_| !synthetic));
    odds.iter().map(|&(synthetic, odds)| Some(odds? - natural.filter(|_| !synthetic).or(odds)?)).collect()
}

impl Task for SeeingTask<'_> {
    type Objective = Lesson;
    type Batch = Batch;

    fn batch(&self, stage: &Stage<Lesson>, generator: &mut ChaCha8Rng) -> Result<Batch> {
        let (Context { corpus, features, .. }, losses) = (self.context, stage.objective.losses);
        let mut batch = Batch { labelled: None, drawn: None };
        if let Some(sampler) =
            self.labelled.as_ref().filter(|_| losses.findings + losses.boxes + losses.opaque_films > 0.0)
        {
            let views: Vec<_> =
                (0..stage.batch).map(|_| features.any_view(sampler.draw(generator), generator)).collect();
            let films = features.load(&views)?;
            let labels = views.iter().zip(&films).map(|(&view, film)| {
                self.labels(&Shown {
                    case: &corpus.cases[view.case],
                    framing: film.framing(),
                    jitter: features.jitter(view),
                })
            });
            batch.labelled = Some((Features::stack(&films)?, labels.collect()));
        }
        let mut drawn = Vec::new();
        for _ in 0..stage.objective.practice_batch {
            match self.labelled.as_ref().filter(|_| generator.random_bool(UNALTERED_SHARE)) {
                Some(sampler) => {
                    let film = features.load_plain(&[sampler.draw(generator)])?.remove(0);
                    drawn.push((film, Drawn { view: View::Frontal, masks: [const { None }; 3], opacity: None }));
                }
                None => drawn.extend(self.practice.choose(generator).cloned()),
            }
        }
        let (films, drawn): (Vec<_>, Vec<_>) = drawn.into_iter().unzip();
        batch.drawn = (!films.is_empty()).then(|| Features::stack(&films)).transpose()?.map(|films| (films, drawn));
        Ok(batch)
    }

    fn loss(&self, batch: &Batch, Lesson { losses, .. }: &Lesson, pass: &Pass) -> Result<Vec<Term>> {
        let (device, mut terms) = (self.context.place.device, Vec::new());
        if let Some((films, labels)) = &batch.labelled {
            terms.extend(self.model.labelled_loss(&Features::upload(films, device)?, labels, losses, pass)?);
        }
        if let Some((films, drawn)) = &batch.drawn {
            terms.extend(self.model.drawn_loss(&Features::upload(films, device)?, drawn, losses, pass)?);
        }
        if terms.is_empty() { Err(nothing::<Seeing>(self.context.corpus, Some(Split::Train))) } else { Ok(terms) }
    }
}
