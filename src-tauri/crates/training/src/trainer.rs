//! The training loop: stages, steps, validation, early stopping and checkpoints.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::mpsc::sync_channel;

use candle_core::{Device, Tensor};
use nn::kernels::computing_on;
use nn::losses::{Term, total};
use nn::{AdamW, Gradients, Pass, Tensors, Weights};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

use crate::checkpoint::{Checkpoint, Position};
use crate::forecast::Stepping;
use crate::log::Log;
use crate::recipe::{Recipe, Stage};
use crate::{Error, Result, Workplace};

const LOG_EVERY: usize = 10;
/// How many threads make batches ahead of the running step, for every so many cores. Each holds two batches at most.
const FEEDERS: RangeInclusive<usize> = 2..=4;
const CORES_PER_FEEDER: usize = 4;

/// A model in training, with its data.
pub trait Task<Objective>: Sync {
    /// Held on the CPU.
    type Batch: Send;

    fn batch(&self, stage: &Stage<Objective>, generator: &mut ChaCha8Rng) -> Result<Self::Batch>;
    fn loss(&self, batch: &Self::Batch, objective: &Objective, pass: &Pass) -> Result<Vec<Term>>;

    /// Tensors that follow the model's without gradients, such as a moving average.
    fn followers(&self) -> Tensors {
        Tensors::new()
    }

    fn after_step(&self, _objective: &Objective) -> Result<()> {
        Ok(())
    }
}

/// Named scores on the validation patients. Their mean decides, and higher is better.
pub type Validate<'a, Objective> = &'a dyn Fn(&Objective) -> Result<Vec<(String, f64)>>;

pub struct Trainer<'a, T, Model, Objective> {
    pub task: &'a T,
    pub recipe: &'a Recipe<Model, Objective>,
    pub variables: &'a Tensors,
    pub validate: Validate<'a, Objective>,
    pub out: &'a Path,
    pub place: Workplace<'a>,
}

/// What changes as a run goes on.
struct Run {
    position: Position,
    optimizer: AdamW,
    best: Tensors,
    /// Only the leading rank has one.
    log: Option<Log>,
}

impl<T: Task<Objective>, Model, Objective: Sync> Trainer<'_, T, Model, Objective> {
    /// Runs the stages from `checkpoint` on, and leaves the variables at the last stage's best validation.
    pub fn run(&self, checkpoint: Checkpoint) -> Result<()> {
        let (Checkpoint { mut position, state, best, optimizer }, ranks) = (checkpoint, self.place.ranks);
        // No rank goes on before all have read the checkpoint, which the leader will replace.
        let own = json!(position).to_string();
        if ranks.all(&own)?.iter().any(|other| *other != own) {
            return Err(Error::RanksDiffer);
        }
        let log = ranks.leads().then(|| Log::open(self.out, &mut position)).transpose()?;
        let mut run = Run { optimizer: self.optimizer(position.stage)?, position, best, log };
        self.assign(&state)?;
        if ranks.count() > 1 {
            // What was measured on different devices may differ by rounding.
            self.state().values().try_for_each(|tensor| Weights::assign(tensor, &ranks.broadcast(tensor)?))?;
        }
        if !optimizer.is_empty() {
            run.optimizer.restore(&optimizer)?;
        }
        drop((state, optimizer));
        while let Some(stage) = self.recipe.stages.get(run.position.stage) {
            let skipped = stage.steps == 0;
            self.run_stage(stage, &mut run)?;
            self.assign(&std::mem::take(&mut run.best))?;
            if let Some(kept) = run.position.best_step {
                self.place.monitor.note(&format!("{}: keeps the weights of step {kept}", stage.name));
            }
            let (stage, best_score, best_step) = (run.position.stage + 1, None, None);
            run.position =
                Position { stage, step: 0, best_score, best_step, validations_since_best: 0, ..run.position };
            run.optimizer = self.optimizer(run.position.stage)?;
            if !skipped {
                self.save(&run)?;
            }
        }
        Ok(())
    }

    fn run_stage(&self, stage: &Stage<Objective>, run: &mut Run) -> Result<()> {
        let (task, seed, accumulation) = (self.task, self.recipe.seed, self.recipe.optimizer.accumulation);
        let (stage_number, first_step) = (run.position.stage, run.position.step + 1);
        let feeders = (rayon::current_num_threads() / CORES_PER_FEEDER).clamp(*FEEDERS.start(), *FEEDERS.end());
        let (rank, ranks) = (self.place.ranks.rank(), self.place.ranks.count());
        if run.position.step == 0 && stage.steps > 0 {
            self.validate(stage, run)?;
        }
        let mut forecast = Stepping::new(stage, &self.recipe.stages[stage_number + 1..]);
        std::thread::scope(|scope| {
            // Ranks, and each one's feeders, take the batches in turn, so the batches do not depend on their number or speed.
            let feed = |feeder: usize| {
                let (sender, batches) = sync_channel(1);
                let numbers = first_step * accumulation + feeder * ranks + rank..(stage.steps + 1) * accumulation;
                scope.spawn(move || {
                    numbers.step_by(feeders * ranks).try_for_each(|number| {
                        let mut generator = ChaCha8Rng::seed_from_u64(seed);
                        generator.set_stream((stage_number as u64) << 48 | number as u64);
                        let dropout_seed = generator.random();
                        sender.send(task.batch(stage, &mut generator).map(|batch| (batch, dropout_seed))).ok()
                    })
                });
                batches
            };
            let channels: Vec<_> = (0..feeders).map(feed).collect();
            let mut batches = channels.iter().cycle().map_while(|channel| channel.recv().ok());
            for step in first_step..=stage.steps {
                if stage.patience > 0 && run.position.validations_since_best >= stage.patience {
                    self.place
                        .monitor
                        .note(&format!("{}: no better in {} validations, so it ends", stage.name, stage.patience));
                    break;
                }
                nn::autoreleasing(|| self.step(stage, step, &mut batches, run))?;
                forecast.advance(step, self.place.monitor);
                run.position.step = step;
                if step.is_multiple_of(stage.validate_every) || step == stage.steps {
                    self.validate(stage, run)?;
                }
                let interrupted = self.place.ranks.all(&self.place.monitor.interrupted())?.contains(&true);
                if interrupted || step.is_multiple_of(self.recipe.checkpoint_every) {
                    self.save(run)?;
                }
                if interrupted {
                    return Err(Error::Interrupted);
                }
            }
            Ok(())
        })
    }

    fn step(
        &self,
        stage: &Stage<Objective>,
        step: usize,
        batches: &mut impl Iterator<Item = Result<(T::Batch, u64)>>,
        run: &mut Run,
    ) -> Result<()> {
        let (settings, ranks) = (&self.recipe.optimizer, self.place.ranks);
        let (mut gradients, mut terms_here) = (None::<Gradients>, Vec::new());
        for batch in batches.take(settings.accumulation / ranks.count()) {
            let (batch, dropout_seed) = batch?;
            let (task, objective) = (self.task, &stage.objective);
            let terms =
                computing_on(self.place.device, move || task.loss(&batch, objective, &Pass::training(dropout_seed)))?;
            let loss = total(&terms)?;
            let own = run.optimizer.gradients(&loss)?;
            gradients = Some(if let Some(sum) = gradients { sum.plus(&own)? } else { own });
            for (name, value) in terms.iter().map(|term| (term.name, &term.value)).chain([("loss", &loss)]) {
                // As bits, since JSON has no infinity and no NaN.
                terms_here.push((name.to_owned(), value.to_scalar::<f32>()?.to_bits()));
            }
        }
        let mut losses = BTreeMap::<String, f64>::new();
        for (name, bits) in ranks.all(&terms_here)?.into_iter().flatten() {
            *losses.entry(name).or_default() += f64::from(f32::from_bits(bits)) / settings.accumulation as f64;
        }
        let diverged = || Error::Diverged { stage: stage.name.clone(), step };
        let loss = losses.get("loss").copied().filter(|loss| loss.is_finite());
        let (gradients, loss) = gradients.zip(loss).ok_or_else(diverged)?;
        let gradients = gradients.map(|group| ranks.summed(group))?;
        let norm = gradients.norm()? / settings.accumulation as f64;
        if !norm.is_finite() {
            return Err(diverged());
        }
        let scale = (settings.clip_norm / norm).min(1.0) / settings.accumulation as f64;
        let learning_rate = stage.learning_rate_at(step, settings.warmup_steps);
        run.optimizer.step(step, &gradients, scale, learning_rate)?;
        self.task.after_step(&stage.objective)?;

        self.place.monitor.progress(&stage.name, step as u64, stage.steps as u64, &format!("loss {loss:.3}"));
        if step == 1 || step.is_multiple_of(LOG_EVERY) {
            let line = json!({"stage": stage.name, "step": step, "learning_rate": learning_rate, "gradient_norm": norm, "losses": losses});
            self.log(run, &line)?;
        }
        Ok(())
    }

    /// Step 0 shows where the stage began, and is never the one that is kept.
    fn validate(&self, stage: &Stage<Objective>, run: &mut Run) -> Result<()> {
        let (ranks, step) = (self.place.ranks, run.position.step);
        let scores = if ranks.leads() { nn::autoreleasing(|| (self.validate)(&stage.objective))? } else { Vec::new() };
        let mean = scores.iter().map(|(_, score)| score).sum::<f64>() / scores.len().max(1) as f64;
        let mean = f64::from_bits(ranks.all(&mean.to_bits())?[0]);
        if step > 0 {
            let (best, position) = (run.position.best_score.unwrap_or(f64::MIN), &mut run.position);
            position.validations_since_best = if mean > best { 0 } else { position.validations_since_best + 1 };
            // A tie goes to the later weights, which have trained longer.
            if mean >= best {
                (position.best_score, position.best_step, run.best) = (Some(mean), Some(step), self.snapshot()?);
            }
        }
        let listed: Vec<String> = scores.iter().map(|(name, score)| format!("{name} {score:.3}")).collect();
        self.place.monitor.note(&format!("{} step {step}: {}", stage.name, listed.join(", ")));
        let scores: Map<_, _> = scores.into_iter().map(|(name, score)| (name, json!(score))).collect();
        self.log(
            run,
            &json!({"stage": stage.name, "step": step, "validation": scores, "kept_step": run.position.best_step}),
        )
    }

    /// After the last stage, nothing learns.
    fn optimizer(&self, stage: usize) -> Result<AdamW> {
        let stage = self.recipe.stages.get(stage);
        let factor = |tensor: &str| stage.map_or(0.0, |stage| stage.rate_factor(tensor));
        Ok(AdamW::with_rate_factors(self.variables, self.recipe.optimizer.weight_decay, factor)?)
    }

    fn state(&self) -> Tensors {
        let followers = self.task.followers().into_iter().map(|(name, tensor)| (format!("follower.{name}"), tensor));
        self.variables.clone().into_iter().chain(followers).collect()
    }

    /// A copy of the state on the CPU, which later steps do not change.
    fn snapshot(&self) -> Result<Tensors> {
        let copy = |tensor: Tensor| tensor.detach().copy()?.to_device(&Device::Cpu);
        self.state().into_iter().map(|(name, tensor)| Ok((name, copy(tensor)?))).collect()
    }

    fn assign(&self, values: &Tensors) -> Result<()> {
        let state = self.state();
        values.iter().try_for_each(|(name, value)| {
            Ok(Weights::assign(state.get(name).ok_or_else(|| nn::Error::ExtraTensor(name.clone()))?, value)?)
        })
    }

    fn save(&self, run: &Run) -> Result<()> {
        if !self.place.ranks.leads() {
            return Ok(());
        }
        let (position, best) = (run.position.clone(), run.best.clone());
        Checkpoint { position, state: self.state(), best, optimizer: run.optimizer.state() }.save(self.out)
    }

    fn log(&self, run: &mut Run, line: &Value) -> Result<()> {
        self.place.monitor.logged(line);
        run.log.as_mut().map_or(Ok(()), |log| log.write(line, &mut run.position))
    }
}
