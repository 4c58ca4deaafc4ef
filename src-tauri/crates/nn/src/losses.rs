//! The pieces from which both papers' objectives are made.

use candle_core::{Device, Tensor};

use crate::Result;
use crate::kernels::{self, log_softmax, plain::row_sums};

/// One named, weighted part of an objective.
pub struct Term {
    pub name: &'static str,
    pub weight: f64,
    /// A scalar.
    pub value: Tensor,
}

/// The weighted sum of `terms`.
pub fn total(terms: &[Term]) -> Result<Tensor> {
    let weighted = terms.iter().map(|term| &term.value * term.weight).collect::<candle_core::Result<Vec<_>>>()?;
    Ok(Tensor::stack(&weighted, 0)?.sum_all()?)
}

/// Scales the last axis to unit length.
pub fn unit(vectors: &Tensor) -> Result<Tensor> {
    Ok(vectors.broadcast_div(&(row_sums(&vectors.sqr()?)? + 1e-12)?.sqrt()?)?)
}

/// Cross-entropy over the last axis, where `weights` has the shape of `logits` and holds how much each class of each row
/// counts. The mean is over the total weight, so a row of zeros is ignored.
pub fn cross_entropy(logits: &Tensor, weights: &Tensor) -> Result<Tensor> {
    let total = weights.sum_all()?.maximum(1e-6)?;
    Ok(((log_softmax(logits)? * weights)?.sum_all()?.neg()? / total)?)
}

/// The mean cross-entropy of `logits` of any shape with their `targets` in 0..1, over the places that have one.
pub fn binary_cross_entropy(logits: &Tensor, targets: impl Iterator<Item = Option<f32>>) -> Result<Tensor> {
    let (counted, targets): (Vec<f32>, Vec<f32>) =
        targets.map(|it| (f32::from(it.is_some()), it.unwrap_or(0.0))).unzip();
    let total = f64::from(counted.iter().sum::<f32>().max(1.0));
    let [counted, targets] = [counted, targets].map(|values| Tensor::from_vec(values, logits.shape(), logits.device()));
    let softplus = (logits.relu()? + (logits.abs()?.neg()?.exp()? + 1.0)?.log()?)?;
    Ok((((softplus * counted?)? - (logits * targets?)?)?.sum_all()? / total)?)
}

/// The mean negative log-probability of `targets`: (..), under `logits`: (.., classes), over the places where
/// `counted`: (..) is one.
pub fn negative_log_likelihood(logits: &Tensor, targets: &Tensor, counted: &Tensor) -> Result<Tensor> {
    Ok(((kernels::cross_entropy(logits, targets)? * counted)?.sum_all()? / counted.sum_all()?)?)
}

/// (count, count) targets for matching item i with text j. Equal texts are all positives, and each row sums to one.
pub fn matching_targets(texts: &[impl PartialEq], device: &Device) -> Result<Tensor> {
    let rows = texts.iter().flat_map(|text| {
        let share = 1.0 / texts.iter().filter(|other| *other == text).count() as f32;
        texts.iter().map(move |other| if other == text { share } else { 0.0 })
    });
    Ok(Tensor::from_vec(rows.collect(), (texts.len(), texts.len()), device)?)
}

/// InfoNCE in both directions, averaged. `logits`: (images, texts). `by_image` has that shape, and `by_text` its transpose's.
pub fn contrastive(logits: &Tensor, by_image: &Tensor, by_text: &Tensor) -> Result<Tensor> {
    Ok(((cross_entropy(logits, by_image)? + cross_entropy(&logits.t()?, by_text)?)? * 0.5)?)
}
