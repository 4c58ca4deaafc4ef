//! ProTrans's training batches and its momentum model.

use candle_core::{DType, Device, Tensor};
use nn::losses::Term;
use nn::{Features, Pass, Tensors, Weights};
use protrans::{Config, Example, Pair, Transition};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::examples::{example, implied_transitions, labelled_transitions, merged, transition_of};
use super::graded::grade;
use super::made::Made;
use super::network::Network;
use super::outlined::{further_pairs, outline};
use super::{ProtransTrainer, StageObjective};
use crate::Result;
use crate::corpus::{CasePair, Corpus};
use crate::method::{Context, Parts, nothing};
use crate::pairing::Pairing;
use crate::recipe::{DataRecipe, Stage};
use crate::sampling::Sampler;
use crate::shown::Shown;
use crate::trainer::Task;

pub struct ComparingTask<'a> {
    network: Network,
    /// A finished model as it was before this run, and the findings on which it holds this one near.
    start: Option<(Network, Vec<u32>)>,
    variables: Tensors,
    /// The moving average of the model, and its tensors.
    momentum: (Network, Tensors),
    /// A pool numbers these after the corpus's own.
    further: Vec<CasePair>,
    all: Pool,
    /// Of the data sets with radiologists' outlines, and their further share of a batch.
    outlined: (Option<Pool>, f64),
    /// Consecutive labelled studies that have no row, since neither shows any of the findings.
    quiet: Vec<[usize; 2]>,
    made: Made,
    every_transition: bool,
    pairing: Pairing<'a>,
    config: Config,
    context: Context<'a>,
}

struct Pool {
    pairs: Sampler,
    /// Real, labelled studies, to pair across patients.
    strangers: Option<Sampler>,
}

/// Two films as the model takes them, and what is known of them.
struct Drawn {
    films: [Features; 2],
    warp: Option<Features>,
    example: Example,
}

pub struct Batch {
    features: [Tensor; 2],
    /// See [`Network::inputs`].
    warps: Option<Tensor>,
    examples: Vec<Example>,
    reconstructed_patches: Vec<u32>,
}

impl<'a> ComparingTask<'a> {
    pub fn new(model: &Parts<Config>, recipe: &DataRecipe, context: Context<'a>) -> Result<Self> {
        let (Parts { config, tensors, .. }, corpus, device) = (model, context.corpus, context.place.device);
        let build = |tensors: Tensors| Network::new(model, tensors, device);
        let averages = Weights::trainable(tensors, device)?;
        let cases = corpus.training_cases();
        let further = further_pairs(corpus, &cases, &config.findings);
        let labelled = || corpus.pairs_among(&cases).chain((corpus.pairs.len()..).zip(&further));
        let pairs = labelled().filter_map(|(index, pair)| {
            let transitions = transitions_of(pair, config, recipe.every_transition);
            let classes: Vec<_> = transitions.iter().map(|it| (it.finding, it.progression)).collect();
            (!classes.is_empty()).then(|| (index, corpus.cases[pair.current].study.synthetic, classes))
        });
        let is_clear = |&case: &usize| corpus.cases[case].is_clear_of(config.findings.iter().copied());
        let quiet: Vec<_> = corpus.follow_ups(&cases).filter(|pair| pair.iter().all(is_clear)).collect();
        let all: Vec<_> = labelled().map(|(_, pair)| pair.cases()).chain(quiet.clone()).collect();
        let pairing = Pairing::open(config.aligned, &all, &cases, context)?;
        let strangers = cases.iter().filter_map(|&index| {
            let case = Some(&corpus.cases[index]).filter(|case| !case.study.synthetic)?;
            // Boxes are few, so a boxed finding is a class of its own.
            case.findings.as_ref()?;
            let classes = config.findings.iter().filter(|&&finding| case.shows(finding) == Some(true));
            Some((index, false, classes.map(|&finding| (finding, case.boxes_of(finding).is_empty())).collect()))
        });
        let (pairs, strangers): (Vec<_>, Vec<_>) = (pairs.collect(), strangers.collect());
        let pool = |takes: &dyn Fn(usize) -> bool| {
            let pairs = pairs.iter().filter(|(pair, ..)| takes(numbered(corpus, &further, *pair).current)).cloned();
            let strangers = Sampler::new(strangers.iter().filter(|(case, ..)| takes(*case)).cloned(), recipe);
            Some(Pool { pairs: Sampler::new(pairs, recipe)?, strangers })
        };
        // Those that the data has no row on or, while the model learns a new one, all that it knew.
        let known = recipe.inherited_findings.unwrap_or(0);
        let is_taught = |finding| pairs.iter().flat_map(|(.., classes)| classes).any(|it| it.0 == finding);
        let held = (0..known).filter(|&at| known < config.findings.len() || !is_taught(config.findings[at]));
        let held: Vec<_> = held.map(|at| at as u32).collect();
        let start = (!held.is_empty()).then(|| build(Weights::copies(tensors)?)).transpose()?;
        // Made pairs are features, which go out of date as an encoder learns.
        let made = (!config.encoder.trained).then(|| recipe.made_pairs.make(config, &pairing, context)).transpose()?;
        Ok(Self {
            network: build(tensors.clone())?,
            start: start.map(|start| (start, held)),
            variables: Weights::detached(tensors),
            momentum: (build(Weights::detached(&averages))?, averages),
            all: pool(&|_| true).ok_or_else(|| nothing::<ProtransTrainer>(corpus, None))?,
            outlined: (pool(&|case| corpus.is_outlined(case)), recipe.outlined_share),
            further,
            quiet,
            made: made.unwrap_or_default(),
            every_transition: recipe.every_transition,
            pairing,
            config: config.clone(),
            context,
        })
    }

    /// A prior, a current case, and the transitions between them.
    fn draw(&self, objective: &StageObjective, generator: &mut impl Rng) -> ([usize; 2], Vec<Transition>) {
        /// Two strangers may have no tracked finding between them.
        const TRIES: usize = 8;
        let corpus = self.context.corpus;
        let pool = self.outlined.0.as_ref().filter(|_| is_drawn(self.outlined.1, generator)).unwrap_or(&self.all);
        let pair = numbered(corpus, &self.further, pool.pairs.draw(generator));
        let implied = |[prior, current]: [usize; 2]| {
            Some((
                [prior, current],
                implied_transitions(&corpus.cases[prior], &corpus.cases[current], &self.config.findings),
            ))
            .filter(|it| !it.1.is_empty())
        };
        let (twins, across) =
            (is_drawn(objective.twin_share, generator), is_drawn(objective.cross_patient_share, generator));
        let made_up = match &pool.strangers {
            _ if twins => implied([pair.current; 2]),
            _ if is_drawn(objective.quiet_share, generator) => {
                self.quiet.choose(generator).map(|&cases| (cases, Vec::new()))
            }
            Some(strangers) if across && !corpus.cases[pair.current].study.synthetic => {
                (0..TRIES).find_map(|_| implied([strangers.draw(generator), strangers.draw(generator)]))
            }
            _ => None,
        };
        let (mut cases, mut transitions) =
            made_up.unwrap_or_else(|| (pair.cases(), transitions_of(pair, &self.config, self.every_transition)));
        // In use the forward map reads a pair both ways round, so it must learn both.
        if !objective.keep_order && generator.random() {
            cases.reverse();
            transitions.iter_mut().for_each(|transition| transition.progression = transition.progression.reversed());
        }
        (cases, transitions)
    }

    fn example(&self, objective: &StageObjective, generator: &mut impl Rng) -> Result<Drawn> {
        let Context { corpus, features: cache, .. } = self.context;
        if is_drawn(objective.made_share, generator)
            && let Some((films, example)) = self.made.draw(&self.config, self.context, generator)?
        {
            return Ok(Drawn { films, warp: None, example });
        }
        let (cases, transitions) = self.draw(objective, generator);
        let views = cases.map(|case| cache.any_view(case, generator));
        let films = cache.inputs(&views)?;
        let loaded = self.pairing.overlaid(views, [films[0].clone(), films[1].clone()])?;
        let images = [0, 1].map(|time| Shown {
            case: &corpus.cases[cases[time]],
            framing: films[time].framing(),
            jitter: cache.jitter(views[time]),
        });
        let one = transitions.get(generator.random_range(0..transitions.len().max(1)));
        let described = if self.every_transition { merged(&transitions) } else { Vec::from_iter(one.cloned()) };
        let mut example = example((&images, loaded.overlay.as_ref()), &transitions, described, &self.config);
        let (grid, labels) = (self.config.encoder.grid(), example.findings.iter_mut().zip(&self.config.findings));
        let (films, warp) = match Network::warps(&self.config) {
            true => (loaded.films.clone(), Some(warp_of(&loaded, grid)?)),
            false => (loaded.laid_on(1, grid)?, None),
        };
        // Only a sight model that lent its trunk is known to read these features.
        let is_graded = objective.graded_by_sight
            && self.config.sight.is_some()
            && !self.config.encoder.trained
            && !corpus.any_synthetic(&cases);
        let is_boxed = objective.losses.drawn > 0.0 && corpus.any_synthetic(&cases);
        if is_boxed || cases.iter().all(|&case| corpus.is_outlined(case)) {
            labels.for_each(|(label, &it)| outline(label, it, (&images, loaded.overlay.as_ref()), grid));
        } else if let Some(eyes) = self.pairing.eyes.as_ref().filter(|_| is_graded) {
            let degrees = [eyes.observer.degrees(&films[0])?, eyes.observer.degrees(&films[1])?];
            labels.for_each(|(label, &it)| grade(label, it, &degrees));
        }
        Ok(Drawn { films, warp, example })
    }
}

/// A warp is linear, so its matrix is what it makes of the identity.
fn warp_of(pair: &Pair, grid: usize) -> Result<Features> {
    let identity = Features::new(&Tensor::eye(grid * grid, DType::F32, &Device::Cpu)?, pair.films[1].framing())?;
    let [warp, _] =
        Pair { films: [identity.clone(), identity], overlay: pair.overlay.clone(), seen: None }.laid_on(1, grid)?;
    Ok(warp)
}

fn numbered<'a>(corpus: &'a Corpus, further: &'a [CasePair], number: usize) -> &'a CasePair {
    corpus.pairs.get(number).unwrap_or_else(|| &further[number - corpus.pairs.len()])
}

fn transitions_of(pair: &CasePair, config: &Config, every: bool) -> Vec<Transition> {
    if every { pair.rows.iter().map(transition_of).collect() } else { labelled_transitions(pair, &config.findings) }
}

fn is_drawn(share: f64, generator: &mut impl Rng) -> bool {
    generator.random::<f64>() < share
}

impl Task<StageObjective> for ComparingTask<'_> {
    type Batch = Batch;

    fn batch(&self, stage: &Stage<StageObjective>, generator: &mut ChaCha8Rng) -> Result<Batch> {
        let seeds: Vec<u64> = (0..stage.batch).map(|_| generator.random()).collect();
        let drawn =
            seeds.into_par_iter().map(|seed| self.example(&stage.objective, &mut ChaCha8Rng::seed_from_u64(seed)));
        let drawn = drawn.collect::<Result<Vec<_>>>()?;
        let stack = |time: usize| Features::stack(drawn.iter().map(|pair| &pair.films[time]));
        let warps: Option<Vec<_>> = drawn.iter().map(|pair| pair.warp.as_ref()).collect();
        let patches = self.config.encoder.patches();
        let chosen = rand::seq::index::sample(
            generator,
            patches,
            stage.objective.losses.reconstruction_patches.clamp(1, patches),
        );
        Ok(Batch {
            features: [stack(0)?, stack(1)?],
            warps: warps.map(Features::stack).transpose()?,
            examples: drawn.into_iter().map(|pair| pair.example).collect(),
            reconstructed_patches: chosen.into_iter().map(|patch| patch as u32).collect(),
        })
    }

    fn loss(&self, batch: &Batch, objective: &StageObjective, pass: &Pass) -> Result<Vec<Term>> {
        let upload = |stack| Features::upload(stack, self.context.place.device);
        let (films, warps) =
            ([upload(&batch.features[0])?, upload(&batch.features[1])?], batch.warps.as_ref().map(upload).transpose()?);
        let (model, own) = (&self.network.model, self.network.inputs(&films, warps.as_ref())?);
        let inputs = (&own, &batch.examples[..], &batch.reconstructed_patches[..]);
        let mut terms = model.loss(&self.momentum.0.model, inputs, &objective.losses, pass)?;
        if let Some((start, held)) = self.start.as_ref().filter(|_| objective.hold > 0.0) {
            let before = start.model.answers(&start.inputs(&films, warps.as_ref())?, held)?;
            let value = model.answers(&own, held)?.departure(&before)?;
            terms.push(Term { name: "hold", weight: objective.hold, value });
        }
        Ok(terms)
    }

    fn followers(&self) -> Tensors {
        self.momentum.1.clone()
    }

    fn after_step(&self, objective: &StageObjective) -> Result<()> {
        for (average, variable) in self.momentum.1.values().zip(self.variables.values()) {
            nn::kernels::follow(average, variable, objective.momentum)?;
        }
        Ok(())
    }
}
