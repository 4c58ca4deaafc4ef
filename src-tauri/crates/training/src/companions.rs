//! The finished models that a run leans on. Each has its own features, which cost nothing where the encoders are the same.

use nn::{Backbone, ModelFolder};
use rayon::prelude::*;
use sight::{Observation, Observer, Opinion};

use crate::corpus::Corpus;
use crate::feature_cache::{FeatureCache, picture};
use crate::method::Context;
use crate::{Result, Workplace};

/// `None` is the starter.
#[derive(Clone, Default)]
pub struct Companions {
    /// What a HERGen model refines, and what outlines the films that have no mask for a new sight model.
    pub sight: Option<ModelFolder>,
    /// What judges change for a plan.
    pub change: Option<ModelFolder>,
}

impl Companions {
    pub(crate) fn sight(&self) -> Result<ModelFolder> {
        Ok(self.sight.clone().map_or_else(sight::starter, Ok)?)
    }
}

/// The companion sight model, ready for some cases.
pub struct Eyes {
    pub observer: Observer,
    pub features: FeatureCache,
    /// The model's.
    pub hash: String,
}

impl Eyes {
    pub fn open(corpus: &Corpus, cases: &[usize], place: Workplace) -> Result<Self> {
        Self::of(&place.companions.sight()?, corpus, cases, place)
    }

    /// Another sight model than the companion.
    pub fn of(folder: &ModelFolder, corpus: &Corpus, cases: &[usize], place: Workplace) -> Result<Self> {
        let observer = Observer::load(folder, place.device)?;
        let backbone = folder.tensors_of(|part| part == Backbone::PART)?;
        Ok(Self {
            features: FeatureCache::plain(corpus, cases, (&observer.config().encoder, &backbone), place)?,
            observer,
            hash: folder.hash().to_owned(),
        })
    }

    /// An observation without its maps, which is small enough to keep.
    pub fn glance(&self, case: usize) -> Result<Observation> {
        self.features.remembered(&format!("glance at lesions by {}", self.hash), &[case], || {
            let mut seen = self.observer.observe(&self.features.load_plain(&[case])?[0])?;
            for finding in &mut seen.findings {
                (finding.map, finding.lesions.region) = Default::default();
            }
            Ok(seen)
        })
    }

    pub fn glances(&self, [prior, current]: [usize; 2]) -> Result<[Observation; 2]> {
        Ok([self.glance(prior)?, self.glance(current)?])
    }

    pub fn observe(&self, cases: &[usize], context: Context) -> Result<Vec<Observation>> {
        observe(&self.observer, cases, Context { features: &self.features, ..context })
    }
}

pub fn observe(observer: &Observer, cases: &[usize], context: Context) -> Result<Vec<Observation>> {
    context.in_batches("Observing", cases, |batch| {
        let observe = |(&case, film)| Ok(observer.observe_with(&film, opinion(observer, case, context)?.as_ref())?);
        batch.par_iter().zip(context.features.load_plain(batch)?).map(observe).collect()
    })
}

/// For each case, the score of each of [`sight::Config::judged`]. Several times quicker than [`observe`].
pub fn scores(observer: &Observer, cases: &[usize], context: Context) -> Result<Vec<Vec<f32>>> {
    context.in_batches("Observing", cases, |batch| {
        let opinions = batch.par_iter().map(|&case| opinion(observer, case, context));
        match opinions.collect::<Result<Option<Vec<_>>>>()? {
            Some(opinions) => Ok(opinions.iter().map(Opinion::scores).collect()),
            None => Ok(observer.scores(&context.features.load_plain(batch)?)?),
        }
    })
}

fn opinion(observer: &Observer, case: usize, context: Context) -> Result<Option<Opinion>> {
    let Some(classifier) = &observer.config().classifier else { return Ok(None) };
    context.features.remembered(&format!("opinion of {}", classifier.sha256), &[case], || {
        Ok(observer.opinion(&picture(&context.corpus.cases[case].study.image)?)?)
    })
}
