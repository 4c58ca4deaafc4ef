//! Our addition for fine-tuning: how far a model has moved from its start. All findings share one set of weights, so one that a
//! site does not teach would otherwise be forgotten.

use candle_core::Tensor;
use nn::kernels::softmax;
use nn::losses::{binary_cross_entropy, cross_entropy};
use nn::{Pass, Result};

use crate::Protrans;
use crate::progression::Direction;

/// Most of a map is cold, so its mean loss is small beside that of a verdict.
const MAP_HOLD: f64 = 8.0;

/// Logits of some findings.
pub struct Answers {
    /// (pairs, findings, classes, patches)
    maps: Tensor,
    /// (pairs, findings, classes)
    progression: Tensor,
    /// (2 * pairs, findings, 2)
    presence: Tensor,
}

impl Protrans {
    /// Without dropout. `images` are as for [`Self::loss`], and `findings` are places in [`crate::Config::findings`].
    pub fn answers(&self, [prior, current]: &[Tensor; 2], findings: &[u32]) -> Result<Answers> {
        let pass = Pass::inference();
        let [prior, current] = self.embed([&self.features(prior)?, &self.features(current)?], &pass)?;
        let frames = self.progression.forward([(&prior, Direction::Forward, &current)], &pass)?.remove(0);
        let (transitions, prototypes) = (self.align_transitions(&frames.progression)?, self.prototypes(&pass)?);
        let states = self.align_states(&Tensor::cat(&[frames.first, frames.second], 0)?)?;
        let (maps, findings) = (self.map_logits(&transitions, &prototypes)?, Tensor::new(findings, prior.device())?);
        let chosen = |logits: &Tensor| logits.contiguous()?.index_select(&findings, 1);
        Ok(Answers {
            progression: chosen(&self.progression_logits(&transitions, &maps, &prototypes)?)?,
            presence: chosen(&self.presence_logits(&states, &prototypes)?)?,
            maps: chosen(&maps)?,
        })
    }
}

impl Answers {
    /// As cross-entropies, which are least where the two agree.
    pub fn departure(&self, before: &Answers) -> Result<Tensor> {
        let former_maps = before.maps.flatten_all()?.to_vec1()?.into_iter().map(|logit| Some(sight::sigmoid(logit)));
        let maps = (binary_cross_entropy(&self.maps, former_maps)? * MAP_HOLD)?;
        let progression = cross_entropy(&self.progression, &softmax(&before.progression)?)?;
        Ok(((maps + progression)? + cross_entropy(&self.presence, &softmax(&before.presence)?)?)?)
    }
}
