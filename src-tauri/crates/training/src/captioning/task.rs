//! A captioner's training batches.

use nn::Pass;
use nn::losses::Term;
use protrans::Captioner;
use protrans::Pair;
use rand_chacha::ChaCha8Rng;

use super::captions::{Captioned, captioned};
use super::{CaptionerTrainer, StageObjective, pairing};
use crate::Result;
use crate::method::{Context, nothing};
use crate::pairing::Pairing;
use crate::recipe::{DataRecipe, Stage};
use crate::sampling::Sampler;
use crate::trainer::Task;

pub struct CaptioningTask<'a> {
    model: Captioner,
    pairs: Vec<Captioned>,
    sampler: Sampler,
    pairing: Pairing<'a>,
    context: Context<'a>,
}

pub struct Batch {
    pairs: Vec<usize>,
    loaded: Vec<Pair>,
}

impl<'a> CaptioningTask<'a> {
    pub fn new(model: Captioner, recipe: &DataRecipe, context: Context<'a>) -> Result<Self> {
        let corpus = context.corpus;
        let pairs = captioned(corpus, &corpus.training_cases());
        let items = pairs.iter().enumerate();
        let items =
            items.map(|(index, pair)| (index, corpus.cases[pair.cases[1]].study.synthetic, pair.changes.clone()));
        let sampler = Sampler::new(items, recipe).ok_or_else(|| nothing::<CaptionerTrainer>(corpus, None))?;
        Ok(Self { pairing: pairing(&model, &pairs, context)?, model, pairs, sampler, context })
    }
}

impl Task<StageObjective> for CaptioningTask<'_> {
    type Batch = Batch;

    fn batch(&self, stage: &Stage<StageObjective>, generator: &mut ChaCha8Rng) -> Result<Batch> {
        let cache = self.context.features;
        let pairs: Vec<_> = (0..stage.batch).map(|_| self.sampler.draw(generator)).collect();
        let views = pairs.iter().map(|&pair| self.pairs[pair].cases.map(|case| cache.any_view(case, generator)));
        Ok(Batch { loaded: self.pairing.load(&views.collect::<Vec<_>>())?, pairs })
    }

    fn loss(&self, batch: &Batch, _: &StageObjective, _: &Pass) -> Result<Vec<Term>> {
        let captions: Vec<_> = batch.pairs.iter().map(|&pair| self.pairs[pair].caption.as_str()).collect();
        Ok(vec![Term { name: "caption", weight: 1.0, value: self.model.loss(&batch.loaded, &captions)? }])
    }
}
