//! Our losses on labels. The paper fine-tunes on text prototypes too, but gives no equation, and does not balance them.

use candle_core::{Device, Tensor};
use dataset::Progression;
use nn::Result;
use nn::losses::cross_entropy;
use nn::patch_maps::log_sum_exp;

use super::FindingLabel;
use crate::Protrans;
use crate::model::{CLASSES, Prototypes};

impl Protrans {
    /// A pair should be nearest to "[finding] [progression]" of its label. `transitions`: (pairs, patches, aligned).
    pub(super) fn prototype_loss(
        &self,
        transitions: &Tensor,
        prototypes: &Prototypes,
        labels: &[&FindingLabel],
    ) -> Result<Tensor> {
        let truth: Vec<_> = labels.iter().map(|label| label.progression.map(class_of)).collect();
        balanced_loss(&self.progression_logits(transitions, prototypes)?, &truth)
    }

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

    /// A map should be hot somewhere exactly when its transition holds and, where a box is known, hot in the box.
    pub(super) fn map_loss(
        &self,
        transitions: &Tensor,
        prototypes: &Prototypes,
        labels: &[&FindingLabel],
    ) -> Result<Tensor> {
        /// A map counts as hot once about this many patches pass one half.
        const HOT_PATCHES: f64 = 8.0;
        let logits = self.map_logits(transitions, prototypes)?; // (pairs, findings, classes, patches)
        let (device, patches) = (logits.device(), logits.dim(3)?);
        let (mut holds, mut regions) = (Vec::new(), vec![0.0; logits.elem_count()]);
        for (label, maps) in labels.iter().zip(regions.chunks_mut(CLASSES * patches)) {
            let (truth, in_neither) = (label.progression.map(class_of), label.present == [Some(false); 2]);
            holds.extend(
                (0..CLASSES).map(|class| (truth.is_some() || in_neither).then_some(usize::from(truth == Some(class)))),
            );
            if let (Some(class), Some(region)) = (truth, &label.region) {
                maps[class * patches..][..patches].copy_from_slice(region);
            }
        }
        let place = cross_entropy(&logits, &Tensor::from_vec(regions, logits.shape(), device)?)?;
        let log_sum = log_sum_exp(&logits)?; // (pairs, findings, classes, 1)
        let cold_or_hot = Tensor::cat(&[log_sum.zeros_like()?, (log_sum - HOT_PATCHES.ln())?], 3)?;
        Ok((place + balanced_loss(&cold_or_hot, &holds)?)?)
    }
}

fn class_of(progression: Progression) -> usize {
    progression as usize
}

/// Cross-entropy of `logits`: (.., classes), with a class or nothing for each row. Each class in the batch counts the
/// same, however rare.
fn balanced_loss(logits: &Tensor, truth: &[Option<usize>]) -> Result<Tensor> {
    cross_entropy(
        logits,
        &balanced_weights(truth, logits.elem_count() / truth.len(), logits.device())?.reshape(logits.shape())?,
    )
}

fn balanced_weights(truth: &[Option<usize>], classes: usize, device: &Device) -> Result<Tensor> {
    let counts: Vec<usize> =
        (0..classes).map(|class| truth.iter().filter(|truth| **truth == Some(class)).count()).collect();
    let weight =
        |truth: Option<usize>, class: usize| if truth == Some(class) { 1.0 / counts[class] as f32 } else { 0.0 };
    Ok(Tensor::from_iter(truth.iter().flat_map(|&truth| (0..classes).map(move |class| weight(truth, class))), device)?)
}
