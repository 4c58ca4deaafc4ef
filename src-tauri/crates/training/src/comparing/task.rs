//! ProTrans's training batches and its momentum model.

use candle_core::Tensor;
use nn::losses::Term;
use nn::{Features, Pass, Tensors, Weights};
use protrans::{Config, Example, Protrans, Transition};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::examples::{example, implied_transitions};
use super::{Comparing, Lesson};
use crate::Result;
use crate::method::{Context, Parts};
use crate::recipe::{DataRecipe, Stage};
use crate::run::nothing;
use crate::sampling::Sampler;
use crate::shown::Shown;
use crate::trainer::Task;

pub struct ComparingTask<'a> {
    model: Protrans,
    variables: Tensors,
    /// The moving average of the model, and its tensors.
    momentum: (Protrans, Tensors),
    pairs: Sampler,
    /// Real, labelled studies, to pair across patients.
    strangers: Option<Sampler>,
    config: Config,
    context: Context<'a>,
}

pub struct Batch {
    features: [Tensor; 2],
    examples: Vec<Example>,
    reconstructed_patches: Vec<u32>,
}

impl<'a> ComparingTask<'a> {
    pub fn new(model: &Parts<Config>, recipe: &DataRecipe, context: Context<'a>) -> Result<Self> {
        let (Parts { config, vocabulary, tensors }, corpus, device) = (model, context.corpus, context.place.device);
        let build =
            |tensors: Tensors| Weights::load(tensors, device, |weights| Protrans::new(weights, config, vocabulary));
        let averages = Weights::trainable(tensors, device)?;
        let cases = corpus.training_cases();
        let pairs = corpus.pairs_among(&cases).map(|(index, pair)| {
            let classes = pair.rows.iter().map(|row| (row.finding, row.progression)).collect();
            (index, corpus.cases[pair.current].study.synthetic, classes)
        });
        let strangers = cases.iter().filter_map(|&index| {
            let case = Some(&corpus.cases[index]).filter(|case| !case.study.synthetic)?;
            // Boxes are few, so a boxed finding is a class of its own.
            let classes = case.findings.as_ref()?.iter().filter(|finding| config.findings.contains(finding));
            Some((index, false, classes.map(|&finding| (finding, case.boxes_of(finding).is_empty())).collect()))
        });
        Ok(Self {
            model: build(tensors.clone())?,
            variables: Weights::detached(tensors),
            momentum: (build(Weights::detached(&averages))?, averages),
            pairs: Sampler::new(pairs, recipe).ok_or_else(|| nothing::<Comparing>(corpus, None))?,
            strangers: Sampler::new(strangers, recipe),
            config: config.clone(),
            context,
        })
    }

    /// A prior, a current case, and at least one transition between them.
    fn draw(&self, lesson: &Lesson, generator: &mut impl Rng) -> ([usize; 2], Vec<Transition>) {
        /// Two strangers may have no tracked finding between them.
        const TRIES: usize = 8;
        let corpus = self.context.corpus;
        let pair = &corpus.pairs[self.pairs.draw(generator)];
        let implied = |[prior, current]: [usize; 2]| {
            Some((
                [prior, current],
                implied_transitions(&corpus.cases[prior], &corpus.cases[current], &self.config.findings),
            ))
            .filter(|it| !it.1.is_empty())
        };
        let (twins, across) =
            (generator.random::<f64>() < lesson.twin_share, generator.random::<f64>() < lesson.cross_patient_share);
        let made_up = match &self.strangers {
            _ if twins => implied([pair.current; 2]),
            Some(strangers) if across && !corpus.cases[pair.current].study.synthetic => {
                (0..TRIES).find_map(|_| implied([strangers.draw(generator), strangers.draw(generator)]))
            }
            _ => None,
        };
        let (mut cases, mut transitions) = made_up.unwrap_or_else(|| {
            let rows = pair.rows.iter().map(|row| Transition {
                finding: row.finding,
                position: row.position.clone(),
                progression: row.progression,
            });
            ([pair.prior, pair.current], rows.collect())
        });
        // In use the forward map reads a pair both ways round, so it must learn both.
        if !lesson.keep_order && generator.random() {
            cases.reverse();
            transitions.iter_mut().for_each(|transition| transition.progression = transition.progression.reversed());
        }
        (cases, transitions)
    }
}

impl Task for ComparingTask<'_> {
    type Objective = Lesson;
    type Batch = Batch;

    fn batch(&self, stage: &Stage<Lesson>, generator: &mut ChaCha8Rng) -> Result<Batch> {
        let Context { corpus, features: cache, .. } = self.context;
        let drawn: Vec<_> = (0..stage.batch).map(|_| self.draw(&stage.objective, generator)).collect();
        let views = [0, 1]
            .map(|time| drawn.iter().map(|(cases, _)| cache.any_view(cases[time], generator)).collect::<Vec<_>>());
        let features = [cache.inputs(&views[0])?, cache.inputs(&views[1])?];
        let examples = drawn.iter().enumerate().map(|(index, (cases, transitions))| {
            let images = [0, 1].map(|time| Shown {
                case: &corpus.cases[cases[time]],
                framing: features[time][index].framing(),
                jitter: cache.jitter(views[time][index]),
            });
            example(images, transitions, generator.random_range(0..transitions.len()), &self.config)
        });
        let examples = examples.collect();
        let patches = self.config.encoder.patches();
        let chosen = rand::seq::index::sample(
            generator,
            patches,
            stage.objective.losses.reconstruction_patches.clamp(1, patches),
        );
        Ok(Batch {
            features: [Features::stack(&features[0])?, Features::stack(&features[1])?],
            examples,
            reconstructed_patches: chosen.into_iter().map(|patch| patch as u32).collect(),
        })
    }

    fn loss(&self, batch: &Batch, lesson: &Lesson, pass: &Pass) -> Result<Vec<Term>> {
        let [prior, current] =
            batch.features.each_ref().map(|stack| Features::upload(stack, self.context.place.device));
        let inputs = (&[prior?, current?], &batch.examples[..], &batch.reconstructed_patches[..]);
        Ok(self.model.loss(&self.momentum.0, inputs, &lesson.losses, pass)?)
    }

    fn followers(&self) -> Tensors {
        self.momentum.1.clone()
    }

    fn after_step(&self, lesson: &Lesson) -> Result<()> {
        for (average, variable) in self.momentum.1.values().zip(self.variables.values()) {
            nn::kernels::follow(average, variable, lesson.momentum)?;
        }
        Ok(())
    }
}
