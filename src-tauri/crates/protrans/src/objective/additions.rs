//! Our losses on labels. The paper fine-tunes on text prototypes too, but gives no equation, and does not balance them.

use candle_core::Tensor;
use clinical::Progression;
use nn::Result;
use nn::losses::{binary_cross_entropy, cross_entropy};
use nn::patch_maps::log_sum_exp;

use super::FindingLabel;
use crate::Protrans;
use crate::model::{CLASSES, Prototypes};

impl Protrans {
    /// An image should be nearer to "[finding]" than to "no [finding]" if it shows it. `states`: (2 * pairs, patches, aligned).
    pub(super) fn presence_loss(
        &self,
        states: &Tensor,
        prototypes: &Prototypes,
        labels: &[&FindingLabel],
    ) -> Result<Tensor> {
        let truth = (0..2).flat_map(|time| labels.iter().map(move |label| label.present[time].map(usize::from)));
        balanced_loss(&self.presence_logits(states, prototypes)?, &truth.collect::<Vec<_>>())
    }
}

/// A pair should be nearest to "[finding] [progression]" of its label. `logits`: (pairs, findings, classes).
pub(super) fn prototype_loss(logits: &Tensor, labels: &[&FindingLabel]) -> Result<Tensor> {
    balanced_loss(logits, &labels.iter().map(|label| label.progression.map(|it| it as usize)).collect::<Vec<_>>())
}

/// The first of [`crate::TwoQuestions`], on the same `logits`.
pub(super) fn change_loss(logits: &Tensor, labels: &[&FindingLabel]) -> Result<Tensor> {
    let [improved, stable, worsened] = [0, 1, 2].map(|class| logits.narrow(2, class, 1));
    let truth = labels.iter().map(|label| label.progression.map(|it| usize::from(it != Progression::Stable)));
    balanced_loss(&Tensor::cat(&[stable?, ((improved? + worsened?)? * 0.5)?], 2)?, &truth.collect::<Vec<_>>())
}

/// The second, which only a finding that changed can teach.
pub(super) fn direction_loss(logits: &Tensor, labels: &[&FindingLabel]) -> Result<Tensor> {
    let changed = labels.iter().map(|label| label.progression.filter(|&it| it != Progression::Stable));
    let truth = changed.map(|way| way.map(|way| f32::from(way == Progression::Worsened)));
    binary_cross_entropy(&(logits.narrow(2, 2, 1)? - logits.narrow(2, 0, 1)?)?, truth)
}

/// A map should be hot somewhere exactly when its transition holds and, where a box is known, hot in the box.
/// `logits`: (pairs, findings, classes, patches).
pub(super) fn map_loss(logits: &Tensor, labels: &[&FindingLabel]) -> Result<Tensor> {
    /// A map counts as hot once about this many patches pass one half.
    const HOT_PATCHES: f64 = 8.0;
    let (device, patches) = (logits.device(), logits.dim(3)?);
    let (mut holds, mut regions) = (Vec::new(), vec![0.0; logits.elem_count()]);
    for (label, maps) in labels.iter().zip(regions.chunks_mut(CLASSES * patches)) {
        let (truth, in_neither) = (label.progression.map(|it| it as usize), label.present == [Some(false); 2]);
        holds.extend(label.drawn.iter().enumerate().map(|(class, drawn)| {
            (drawn.is_none() && (truth.is_some() || in_neither)).then_some(usize::from(truth == Some(class)))
        }));
        if let (Some(class), Some(region)) = (truth, &label.region) {
            maps[class * patches..][..patches].copy_from_slice(region);
        }
    }
    let place = cross_entropy(logits, &Tensor::from_vec(regions, logits.shape(), device)?)?;
    let log_sum = log_sum_exp(logits)?; // (pairs, findings, classes, 1)
    let cold_or_hot = Tensor::cat(&[log_sum.zeros_like()?, (log_sum - HOT_PATCHES.ln())?], 3)?;
    Ok((place + balanced_loss(&cold_or_hot, &holds)?)?)
}

/// Each patch of the same `logits` against what is known of it.
pub(super) fn drawn_loss(logits: &Tensor, labels: &[&FindingLabel]) -> Result<Tensor> {
    let drawn = labels.iter().flat_map(|label| &label.drawn).zip(0_u32..);
    let (targets, rows): (Vec<_>, Vec<_>) = drawn.filter_map(|(map, row)| Some((map.as_ref()?, row))).unzip();
    if rows.is_empty() {
        return Ok((logits.sum_all()? * 0.0)?);
    }
    let known = logits.contiguous()?.flatten_to(2)?.index_select(&Tensor::new(rows, logits.device())?, 0)?;
    binary_cross_entropy(&known, targets.into_iter().flatten().copied().map(Some))
}

/// Cross-entropy of `logits`: (.., classes), with a class or nothing for each row. Each class in the batch counts the
/// same, however rare.
fn balanced_loss(logits: &Tensor, truth: &[Option<usize>]) -> Result<Tensor> {
    let classes = logits.elem_count() / truth.len();
    let counts: Vec<usize> =
        (0..classes).map(|class| truth.iter().filter(|truth| **truth == Some(class)).count()).collect();
    let weight =
        |truth: Option<usize>, class: usize| if truth == Some(class) { 1.0 / counts[class] as f32 } else { 0.0 };
    let weights = truth.iter().flat_map(|&truth| (0..classes).map(move |class| weight(truth, class)));
    cross_entropy(logits, &Tensor::from_vec(weights.collect(), logits.shape(), logits.device())?)
}
