//! The finished models that a run leans on. Each has its own features, which cost nothing where the encoders are the same.

use dataset::Finding;
use nn::{Architecture, Backbone, ModelFolder, Tensors};
use protrans::Comparer;
use rayon::prelude::*;
use sight::{Observation, Observer};

use crate::corpus::Corpus;
use crate::feature_cache::FeatureCache;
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
}

impl Eyes {
    pub fn open(corpus: &Corpus, cases: &[usize], place: Workplace) -> Result<Self> {
        let observer = Observer::load(&place.companions.sight()?, place.device)?;
        Ok(Self {
            features: FeatureCache::plain(corpus, cases, (observer.encoder(), &Tensors::new()), place)?,
            observer,
        })
    }

    pub fn observe(&self, cases: &[usize], context: Context) -> Result<Vec<Observation>> {
        observe(&self.observer, cases, Context { features: &self.features, ..context })
    }
}

pub fn observe(observer: &Observer, cases: &[usize], context: Context) -> Result<Vec<Observation>> {
    context.in_batches("Observing", cases, |batch| {
        context.features.load_plain(batch)?.par_iter().map(|film| Ok(observer.observe(film)?)).collect()
    })
}

/// For each case, the score of each finding that `observer` learned. Several times quicker than [`observe`].
pub fn scores(observer: &Observer, cases: &[usize], context: Context) -> Result<Vec<Vec<f32>>> {
    context.in_batches("Observing", cases, |batch| Ok(observer.scores(&context.features.load_plain(batch)?)?))
}

/// The companion ProTrans model's probabilities of each finding's change.
pub type Judged = Vec<(Finding, [f32; 3])>;

/// `pairs` are a prior and a current case each.
pub fn judge(pairs: &[[usize; 2]], context: Context) -> Result<Vec<Judged>> {
    let Context { corpus, place, .. } = context;
    let folder = place.companions.change.clone().map_or_else(protrans::starter, Ok)?;
    let (comparer, config) =
        (Comparer::load(&folder, place.device)?, folder.config::<protrans::Config>(Architecture::Protrans)?);
    let mut cases = pairs.concat();
    cases.sort_unstable();
    cases.dedup();
    let features = FeatureCache::plain(
        corpus,
        &cases,
        (&config.encoder, &folder.tensors_of(|part| part == Backbone::PART)?),
        place,
    )?;
    context.in_batches("Comparing", pairs, |batch| {
        let evidence = comparer.weigh(&crate::feature_cache::paired(&features.load_plain(batch.as_flattened())?))?;
        let judged = |it: protrans::Evidence| (it.finding, config.calibration.progression(it.progression));
        Ok(evidence.into_iter().map(|findings| findings.into_iter().map(judged).collect()).collect())
    })
}
