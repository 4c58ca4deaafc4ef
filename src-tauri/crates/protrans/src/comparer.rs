//! ProTrans in use: two images' features in, verdicts and maps out.

use candle_core::Tensor;
use dataset::Finding;
use nn::patch_maps::over_picture;
use nn::{
    Architecture, Device, EncoderConfig, Features, Framing, ModelFolder, Pass, Result, Tensors, Vocabulary, Weights,
};
use serde::{Deserialize, Serialize};

use crate::config::sigmoid;
use crate::model::{CLASSES, Prototypes};
use crate::progression::Direction;
use crate::{Config, Protrans};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Improved,
    Stable,
    Worsened,
    /// Neither image shows the finding.
    Absent,
    /// No class is likelier than the other two together.
    Uncertain,
}

/// Arrays of three are in the order improved, stable, worsened.
#[derive(Clone, Debug, PartialEq)]
pub struct FindingChange {
    pub finding: Finding,
    pub verdict: Verdict,
    pub probabilities: [f32; CLASSES],
    /// The probability that the image shows the finding, were presence and absence equally common.
    pub in_prior: f32,
    pub in_current: f32,
    /// Rows that cover the whole current picture, in 0..1 on the model's fixed scale.
    pub maps: [Vec<Vec<f32>>; CLASSES],
    /// The same maps, covering the whole prior picture.
    pub prior_maps: [Vec<Vec<f32>>; CLASSES],
}

/// The logits for one finding of one pair, before calibration.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub finding: Finding,
    pub progression: [f32; CLASSES],
    /// In the prior and in the current image.
    pub presence: [f32; 2],
    /// For each patch of the model's square.
    maps: [Vec<f32>; CLASSES],
}

pub struct Comparer {
    model: Protrans,
    prototypes: Prototypes,
    device: Device,
}

impl Comparer {
    pub fn load(folder: &ModelFolder, device: &Device) -> Result<Self> {
        Self::new(&folder.config(Architecture::Protrans)?, &folder.vocabulary()?, folder.tensors()?, device)
    }

    pub fn new(config: &Config, vocabulary: &Vocabulary, tensors: Tensors, device: &Device) -> Result<Self> {
        let model = Weights::load(tensors, device, |weights| Protrans::new(weights, config, vocabulary))?;
        Ok(Self { prototypes: model.prototypes(&Pass::inference())?, model, device: device.clone() })
    }

    pub fn encoder(&self) -> &EncoderConfig {
        &self.model.config.encoder
    }

    /// One entry for each of [`Config::findings`], in that order.
    pub fn compare(&self, prior: &Features, current: &Features) -> Result<Vec<FindingChange>> {
        let evidence = self.weigh(&[[prior, current]])?.remove(0);
        Ok(evidence.iter().map(|evidence| self.judge(evidence, [prior.framing(), current.framing()])).collect())
    }

    /// For each pair of prior and current, the evidence on each finding. It is the mean of the pair as given and of the
    /// pair swapped, the latter with improved and worsened exchanged, so swapping the images swaps the two exactly.
    pub fn weigh(&self, pairs: &[[&Features; 2]]) -> Result<Vec<Vec<Evidence>>> {
        let (model, pass) = (&self.model, Pass::inference());
        let read = |first: &Tensor, second: &Tensor| -> Result<[Vec<f32>; 4]> {
            let frames = model.progression.forward([(first, Direction::Forward, second)], &pass)?.remove(0);
            let transitions = model.align_transitions(&frames.progression)?;
            let presence = |frame: &Tensor| model.presence_logits(&model.align_states(frame)?, &self.prototypes);
            let flat = |logits: Tensor| logits.flatten_all()?.to_vec1::<f32>();
            Ok([
                flat(model.progression_logits(&transitions, &self.prototypes)?)?,
                flat(model.map_logits(&transitions, &self.prototypes)?)?,
                flat(presence(&frames.first)?)?,
                flat(presence(&frames.second)?)?,
            ])
        };
        let [prior, current] = self.embed(pairs)?;
        let [classes, maps, in_prior, in_current] = read(&prior, &current)?;
        let [swapped_classes, swapped_maps, swapped_in_current, swapped_in_prior] = read(&current, &prior)?;

        let (findings, patches) = (&model.config.findings, self.encoder().patches());
        let evidence = |row: usize| {
            let (given, opposite) =
                (|class: usize| row * CLASSES + class, |class: usize| (row + 1) * CLASSES - 1 - class);
            let odds = |logits: &[f32]| logits[2 * row + 1] - logits[2 * row];
            let map = |class: usize| {
                let both = maps[given(class) * patches..].iter().zip(&swapped_maps[opposite(class) * patches..]);
                both.take(patches).map(|(a, b)| a.midpoint(*b)).collect()
            };
            Evidence {
                finding: findings[row % findings.len()],
                progression: std::array::from_fn(|class| {
                    classes[given(class)].midpoint(swapped_classes[opposite(class)])
                }),
                presence: [
                    odds(&in_prior).midpoint(odds(&swapped_in_prior)),
                    odds(&in_current).midpoint(odds(&swapped_in_current)),
                ],
                maps: std::array::from_fn(map),
            }
        };
        Ok((0..pairs.len())
            .map(|pair| (pair * findings.len()..).take(findings.len()).map(evidence).collect())
            .collect())
    }

    /// The progression tokens of each pair of prior and current: (pairs, patches, width).
    pub fn progression(&self, pairs: &[[&Features; 2]]) -> Result<Tensor> {
        let [prior, current] = self.embed(pairs)?;
        let sequence = (&prior, Direction::Forward, &current);
        Ok(self.model.progression.forward([sequence], &Pass::inference())?.remove(0).progression)
    }

    /// The priors and the current images, each (pairs, patches, width).
    fn embed(&self, pairs: &[[&Features; 2]]) -> Result<[Tensor; 2]> {
        let embed = |time: usize| {
            let features = Features::upload(&Features::stack(pairs.iter().map(|pair| pair[time]))?, &self.device)?;
            self.model.embed(&features, &Pass::inference())
        };
        Ok([embed(0)?, embed(1)?])
    }

    /// `framings` are the prior's and the current picture's.
    pub fn judge(&self, evidence: &Evidence, framings: [Framing; 2]) -> FindingChange {
        let calibration = &self.model.config.calibration;
        let probabilities = calibration.progression(evidence.progression);
        let [in_prior, in_current] = evidence.presence.map(|logit| calibration.presence(logit));
        let verdict = match probabilities.iter().position(|&probability| probability > 0.5) {
            _ if in_prior.max(in_current) < 0.5 => Verdict::Absent,
            Some(class) => [Verdict::Improved, Verdict::Stable, Verdict::Worsened][class],
            None => Verdict::Uncertain,
        };
        let [prior_maps, maps] = framings.map(|framing| evidence.maps.each_ref().map(|map| heat(map, framing)));
        FindingChange { finding: evidence.finding, verdict, probabilities, in_prior, in_current, maps, prior_maps }
    }
}

/// `logits`: (patches), as rows that cover the picture, in 0..1.
fn heat(logits: &[f32], framing: Framing) -> Vec<Vec<f32>> {
    over_picture(logits, framing).into_iter().map(|row| row.into_iter().map(sigmoid).collect()).collect()
}
