//! The films from which a sight model's landmarks are measured.

use sight::Landmarks;

use super::Model;
use crate::Result;
use crate::corpus::{Corpus, Subset};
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
        let spread = |cases: &[usize]| {
            cases.iter().copied().step_by(cases.len().div_ceil(MOST_IMAGES).max(1)).collect::<Vec<_>>()
        };
        let (synthetic, real): (Vec<_>, Vec<_>) =
            corpus.training_cases().into_iter().partition(|&case| corpus.cases[case].study.synthetic);
        let kinds = [[&real, &synthetic], [&synthetic, &real]]
            .map(|[own, other]| spread(if own.is_empty() { other } else { own }));
        Self { kinds, held_out: spread(&held_out.cases) }
    }

    pub fn all(&self) -> Vec<usize> {
        let all: std::collections::BTreeSet<_> = self.kinds.iter().flatten().chain(&self.held_out).copied().collect();
        all.into_iter().collect()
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
