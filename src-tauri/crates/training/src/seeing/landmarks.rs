//! The films from which a sight model's landmarks are measured.

use sight::Landmarks;

use super::Model;
use crate::Result;
use crate::corpus::{Corpus, Subset, distinct, spread};
use crate::feature_cache::FeatureCache;

/// Landmarks are a mean and a covariance, which more images would hardly change.
const MOST_IMAGES: usize = 500;

pub struct LandmarkCases {
    /// Real training films, then synthetic ones. Either kind stands in where there is none of the other.
    kinds: [Vec<usize>; 2],
    held_out: Vec<usize>,
}

impl LandmarkCases {
    pub fn new(corpus: &Corpus, held_out: &Subset) -> Self {
        let (synthetic, real): (Vec<_>, Vec<_>) =
            corpus.training_cases().into_iter().partition(|&case| corpus.cases[case].study.synthetic);
        let kinds = [[&real, &synthetic], [&synthetic, &real]]
            .map(|[own, other]| spread(if own.is_empty() { other } else { own }, MOST_IMAGES));
        Self { kinds, held_out: spread(&held_out.cases, MOST_IMAGES) }
    }

    pub fn all(&self) -> Vec<usize> {
        distinct(self.kinds.iter().flatten().chain(&self.held_out).copied())
    }

    pub fn fit(&self, model: &mut Model, features: &FeatureCache) -> Result<()> {
        let [real, synthetic] = self.kinds.each_ref().map(|cases| features.load_plain(cases));
        let landmarks = Landmarks::fit(&model.config.encoder, [&real?, &synthetic?])?;
        let view = &mut model.config.view;
        view.least_likeness = landmarks.least_likeness(&features.load_plain(&self.held_out)?, view.deviations)?;
        model.tensors.extend(landmarks.tensors());
        Ok(())
    }
}
