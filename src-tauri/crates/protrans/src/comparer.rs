//! ProTrans in use: two images' features in, verdicts and maps out.

use candle_core::Tensor;
use clinical::{Finding, Progression, Side};
use nn::kernels::computing_on;
use nn::patch_maps::{cell_centres, over_picture, sample};
use nn::{Architecture, Device, Features, Frozen, ModelFolder, Pass, Precision, Result, Tensors, Vocabulary, Weights};
use serde::{Deserialize, Serialize};
use sight::sigmoid;

use crate::divergence::worsening_side;
use crate::model::{CLASSES, Prototypes};
use crate::progression::Direction;
use crate::{Config, Pair, PersonHead, Protrans};

/// Cells of an aligned pair's map along the picture's long side, for each patch: enough to follow the chest wall.
const CELLS_PER_PATCH: usize = 4;

/// What the model makes of one finding of a pair. The plan makes the verdict of it. Arrays of three are in the order
/// improved, stable, worsened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub finding: Finding,
    /// What it is sure enough to say, if the finding is there.
    pub stated: Option<Progression>,
    /// The side that worsened while the other improved.
    pub worsening_side: Option<Side>,
    pub probabilities: [f32; CLASSES],
    /// The probability that the image shows the finding, were presence and absence equally common.
    pub in_prior: f32,
    pub in_current: f32,
    /// Rows that cover the whole current picture, in 0..1 on the model's fixed scale.
    pub maps: [Vec<Vec<f32>>; CLASSES],
    /// The same maps, covering the whole prior picture.
    pub prior_maps: [Vec<Vec<f32>>; CLASSES],
}

impl Judgement {
    /// Whether neither image shows the finding.
    pub fn is_absent(&self) -> bool {
        self.in_prior.max(self.in_current) < 0.5
    }
}

/// The logits for one finding of one pair, before calibration.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub finding: Finding,
    pub progression: [f32; CLASSES],
    /// See [`sight::Observation::step_from`]. Zero without sight.
    pub step: f32,
    worsening_side: Option<Side>,
    /// In the prior and in the current image.
    pub presence: [f32; 2],
    /// For each patch of the prior's square, and of the current image's.
    maps: [[Vec<f32>; CLASSES]; 2],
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
        let mut model = Weights::load(tensors, device, |weights| Protrans::new(weights, config, vocabulary))?;
        if device.is_cpu() {
            model.progression.freeze(Frozen::at(Precision::current(), config.progression.width))?;
        }
        Ok(Self { prototypes: model.prototypes(&Pass::inference())?, model, device: device.clone() })
    }

    pub fn config(&self) -> &Config {
        &self.model.config
    }

    /// One entry for each of [`Config::findings`], in that order.
    pub fn compare(&self, pair: &Pair) -> Result<Vec<Judgement>> {
        Ok(self
            .weigh(std::slice::from_ref(pair))?
            .remove(0)
            .iter()
            .map(|evidence| self.judge(evidence, pair))
            .collect())
    }

    /// For each pair of prior and current, the evidence on each finding. It is the mean of the pair as given and of the
    /// pair swapped, the latter with improved and worsened exchanged, so swapping the images swaps the two exactly.
    pub fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Vec<Evidence>>> {
        let model = &self.model;
        let read = |[first, second]: [&Tensor; 2]| -> Result<[Vec<f32>; 4]> {
            let forward = || model.progression.forward([(first, Direction::Forward, second)], &Pass::inference());
            let frames = computing_on(&self.device, forward)?.remove(0);
            let transitions = model.align_transitions(&frames.progression)?;
            let presence = |frame: &Tensor| model.presence_logits(&model.align_states(frame)?, &self.prototypes);
            let flat = |logits: Tensor| logits.flatten_all()?.to_vec1::<f32>();
            let maps = model.map_logits(&transitions, &self.prototypes)?;
            Ok([
                flat(model.progression_logits(&transitions, &maps, &self.prototypes)?)?,
                flat(maps)?,
                flat(presence(&frames.first)?)?,
                flat(presence(&frames.second)?)?,
            ])
        };
        let [laid_prior, current] = self.embed(pairs, 1)?;
        let [laid_current, prior] = match pairs.iter().any(|pair| pair.overlay.is_some()) {
            true => self.embed(pairs, 0)?,
            false => [current.clone(), laid_prior.clone()],
        };
        let [classes, maps, in_prior, in_current] = read([&laid_prior, &current])?;
        let [swapped_classes, swapped_maps, swapped_in_current, swapped_in_prior] = read([&laid_current, &prior])?;

        let (findings, patches) = (&model.config.findings, self.config().encoder.patches());
        let evidence = |row: usize| {
            let (given, opposite) =
                (|class: usize| row * CLASSES + class, |class: usize| (row + 1) * CLASSES - 1 - class);
            let odds = |logits: &[f32]| logits[2 * row + 1] - logits[2 * row];
            // Each pass maps the film that came second in it.
            let map = |film: usize, class: usize| {
                let passes = [&swapped_maps[opposite(class) * patches..], &maps[given(class) * patches..]];
                let (own, other) = (&passes[film][..patches], &passes[1 - film][..patches]);
                let other =
                    pairs[row / findings.len()].overlay.as_ref().map_or(other.to_vec(), |it| it.carry(film, other));
                own.iter().zip(other).map(|(own, other)| own.midpoint(other)).collect()
            };
            let (finding, Pair { films, seen, .. }) = (findings[row % findings.len()], &pairs[row / findings.len()]);
            let maps = [0, 1].map(|film| std::array::from_fn(|class| map(film, class)));
            Evidence {
                finding,
                step: seen.as_ref().map_or(0.0, |[prior, current]| current.step_from(prior, finding.on_film())),
                progression: std::array::from_fn(|class| {
                    classes[given(class)].midpoint(swapped_classes[opposite(class)])
                }),
                presence: [
                    odds(&in_prior).midpoint(odds(&swapped_in_prior)),
                    odds(&in_current).midpoint(odds(&swapped_in_current)),
                ],
                worsening_side: seen
                    .as_ref()
                    .and_then(|seen| worsening_side(finding, &maps[1], films[1].framing(), seen)),
                maps,
            }
        };
        Ok((0..pairs.len())
            .map(|pair| (pair * findings.len()..).take(findings.len()).map(evidence).collect())
            .collect())
    }

    /// Whether the two seem to be of different people. A model that cannot tell never says so.
    pub fn seem_strangers(&self, films: &[Features; 2]) -> Result<bool> {
        let Some((head, most)) = self.model.person.as_ref().zip(self.config().person_distance) else {
            return Ok(false);
        };
        let [prior, current] = films.each_ref().map(|film| PersonHead::summary(film, &self.device));
        Ok(head.distances(&[prior?, current?])?[0] > most)
    }

    /// The progression tokens of each pair of prior and current: (pairs, patches, width).
    pub fn progression(&self, pairs: &[Pair]) -> Result<Tensor> {
        let [prior, current] = self.embed(pairs, 1)?;
        let sequence = (&prior, Direction::Forward, &current);
        Ok(self.model.progression.forward([sequence], &Pass::inference())?.remove(0).progression)
    }

    /// The two films of [`Pair::laid_on`], each (pairs, patches, width).
    fn embed(&self, pairs: &[Pair], film: usize) -> Result<[Tensor; 2]> {
        let laid =
            pairs.iter().map(|pair| pair.laid_on(film, self.config().encoder.grid())).collect::<Result<Vec<_>>>()?;
        let batch = |place: usize| Features::batch(laid.iter().map(|pair| &pair[place]), &self.device);
        self.model.embed([&batch(0)?, &batch(1)?], &Pass::inference())
    }

    /// `evidence` is on `pair`.
    pub fn judge(&self, evidence: &Evidence, pair: &Pair) -> Judgement {
        let [prior_maps, maps] =
            [0, 1].map(|film| evidence.maps[film].each_ref().map(|logits| heat(logits, pair, film)));
        Judgement { maps, prior_maps, ..self.judge_without_maps(evidence) }
    }

    pub fn judge_without_maps(&self, evidence: &Evidence) -> Judgement {
        let calibration = &self.model.config.calibration;
        let probabilities = calibration.progression(evidence.progression, evidence.step);
        let [in_prior, in_current] = evidence.presence.map(|logit| calibration.presence(logit));
        let stated = calibration.stated(probabilities);
        let (finding, maps, prior_maps) = (evidence.finding, Default::default(), Default::default());
        Judgement {
            finding,
            stated,
            worsening_side: evidence.worsening_side,
            probabilities,
            in_prior,
            in_current,
            maps,
            prior_maps,
        }
    }
}

/// `logits`: (patches), as rows that cover `film`'s picture, in 0..1.
fn heat(logits: &[f32], pair: &Pair, film: usize) -> Vec<Vec<f32>> {
    let framing = pair.films[film].framing();
    let Some(overlay) = &pair.overlay else {
        return over_picture(logits, framing).into_iter().map(|row| row.into_iter().map(sigmoid).collect()).collect();
    };
    let size @ [columns, _] = framing.scaled_to(logits.len().isqrt() * CELLS_PER_PATCH);
    let cells = cell_centres(size).map(|point| framing.to_square(point));
    // Maps are stored and sent as text.
    let rounded = |value: f32| (value * 1e4).round() / 1e4;
    let cells: Vec<_> = cells.map(|at| rounded(sigmoid(sample(logits, at)) * overlay.in_chest(film, at))).collect();
    cells.chunks(columns).map(<[f32]>::to_vec).collect()
}
