//! What training minimises. Labels teach findings, and radiologists' outlines their masks. Films on which everything is known, because it was drawn
//! or inserted, teach outlines, opacity and the view.

use candle_core::Tensor;
use clinical::Side;
use nn::kernels::softmax;
use nn::losses::{Term, binary_cross_entropy, cross_entropy};
use nn::patch_maps::log_likelihood;
use nn::{Pass, Result};
use serde::{Deserialize, Serialize};

use crate::model::{Disease, UNMARKED};
use crate::{CELLS_PER_PATCH, Part, Sight, View};

/// A film whose opaque patches make up this share of the square is as likely as not to be labelled opaque.
const EVEN_ODDS_SHARE: f64 = 0.06;
/// What a clear film is taken to have of that, since some such films are labelled all the same.
const LABEL_NOISE: f64 = 0.05;
/// Keeps the logarithm finite where a whole map lies on the wrong side.
const LEAST_SHARE: f64 = 1e-4;
/// Most maps are of a finding that is not there, so they are held more loosely than the scores.
const MAP_HOLD: f64 = 0.1;
/// Outlines and the guard read the encoder's features too, and a site's labels teach neither.
const FEATURE_HOLD: f64 = 10.0;
/// In cells. It keeps a finding that a batch lacks from counting as missed.
const DICE_SMOOTHING: f64 = 4.0;

/// The weight of each loss; zero leaves it out. `models/sight-starter.toml` explains them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Objective {
    pub findings: f64,
    pub boxes: f64,
    pub opaque_films: f64,
    pub opacity: f64,
    pub outlines: f64,
    pub view: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub masks: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub overlap: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub sides: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub start: f64,
}

/// What a film's labels say. Lists follow [`crate::Config::learned`].
#[derive(Clone, Debug)]
pub struct Labelled {
    pub present: Vec<Option<bool>>,
    /// How much commoner each finding is in this film's data set than in nature, in log-odds. It is added to the scores,
    /// so that they need not tell the sets apart, as by their sharpness, to explain that.
    pub excess: Vec<f32>,
    /// For each finding that has a box: how much of it each cell of its mask holds, summing to one.
    pub regions: Vec<Option<Vec<f32>>>,
    /// For each finding that radiologists looked for and would have outlined: how much of each cell they did.
    pub masks: Vec<Option<Vec<f32>>>,
    /// For each finding that a report puts on one side: that side.
    pub sides: Vec<Option<Side>>,
    /// Whether some lung is opaque. `None` where the labels leave that open.
    pub opaque: Option<bool>,
    /// As `excess`, for that.
    pub opaque_excess: f32,
}

/// What is known of a film's every cell, in 0..1 over the model's square.
#[derive(Clone, Debug)]
pub struct Drawn {
    pub view: View,
    /// (cells, cells) for each of [`Part::ALL`] that is outlined.
    pub masks: [Option<Vec<f32>>; Part::ALL.len()],
    /// (patches)
    pub opacity: Option<Vec<f32>>,
}

/// A model as it was before a run, which holds the one in training near.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub model: &'a Sight,
    /// What its own encoder makes of the batch.
    pub features: &'a Tensor,
    /// How many of [`crate::Config::learned`] it knew.
    pub findings: usize,
}

impl Sight {
    /// `features`: (images, patches, feature_width), one image for each of `labels`.
    pub fn labelled_loss(
        &self,
        features: &Tensor,
        labels: &[Labelled],
        (objective, start): (&Objective, Option<Start>),
        pass: &Pass,
    ) -> Result<Vec<Term>> {
        let standardised = self.standardiser.forward(features)?;
        let (seen, device) = (self.disease(&standardised, pass)?, features.device());
        let excess = Tensor::from_iter(labels.iter().flat_map(|film| film.excess.iter().copied()), device)?;
        let present = labels.iter().flat_map(|film| &film.present).map(|present| present.map(f32::from));
        let findings = binary_cross_entropy(&(seen.scores.flatten_all()? + excess)?, present)?;

        let in_boxes = log_likelihood(&seen.maps, labels.iter().flat_map(|film| &film.regions))?;
        let boxes = (in_boxes.neg()? / seen.scores.elem_count() as f64)?;

        let opaque = (squashed(&seen.opacity)? * squashed(&seen.lung.detach())?)?.mean(1)?; // (images)
        let odds = ((opaque / EVEN_ODDS_SHARE)? + LABEL_NOISE)?.log()?;
        let odds = (odds + Tensor::from_iter(labels.iter().map(|film| film.opaque_excess), device)?)?;
        let opaque_films = binary_cross_entropy(&odds, labels.iter().map(|film| film.opaque.map(f32::from)))?;
        let mut terms = used([
            ("findings", objective.findings, findings),
            ("boxes", objective.boxes, boxes),
            ("opaque_films", objective.opaque_films, opaque_films),
        ]);
        if objective.masks + objective.overlap > 0.0 {
            terms.extend(mask_losses(&seen.maps, labels, objective)?);
        }
        if objective.sides > 0.0 {
            terms.push(Term { name: "sides", weight: objective.sides, value: self.side_loss(&seen.maps, labels)? });
        }
        if let Some(start) = start.filter(|_| objective.start > 0.0) {
            let former = start.model.standardiser.forward(start.features)?;
            let before = start.model.disease(&former, &Pass::inference())?;
            let mut value = seen.of_first(start.findings)?.departure(&before.of_first(start.findings)?)?;
            if self.config.encoder.trained {
                value = (value + ((standardised - former)?.sqr()?.mean_all()? * FEATURE_HOLD)?)?;
            }
            terms.push(Term { name: "start", weight: objective.start, value });
        }
        Ok(terms)
    }

    /// A finding's map should lie in the half of the picture that its report names. `maps`: (images, findings, cells).
    fn side_loss(&self, maps: &Tensor, labels: &[Labelled]) -> Result<Tensor> {
        let grid = self.config.mask_side();
        let allowed = labels.iter().flat_map(|film| &film.sides).flat_map(|side| {
            // The patient's right is on the picture's left.
            (0..grid * grid).map(move |cell| match side {
                Some(Side::Right) => f32::from(2 * (cell % grid) < grid),
                Some(Side::Left) => f32::from(2 * (cell % grid) + 1 >= grid),
                Some(Side::Both) | None => 1.0,
            })
        });
        let allowed = Tensor::from_vec(allowed.collect(), maps.shape(), maps.device())?;
        let inside = ((softmax(maps)? * allowed)?.sum(2)? + LEAST_SHARE)?; // (images, findings)
        Ok(inside.log()?.mean_all()?.neg()?)
    }

    /// `features`: (images, patches, feature_width), one image for each of `films`.
    pub fn drawn_loss(
        &self,
        features: &Tensor,
        films: &[Drawn],
        objective: &Objective,
        pass: &Pass,
    ) -> Result<Vec<Term>> {
        let standardised = self.standardiser.forward(features)?;
        let (mut terms, grid) = (Vec::new(), self.config.encoder.grid());
        if objective.outlines + objective.view > 0.0 {
            let anatomy = self.anatomy(&standardised, pass)?;
            let cells = (grid * CELLS_PER_PATCH).pow(2);
            let masks = films.iter().flat_map(|film| &film.masks).flat_map(|mask| each_of(mask.as_deref(), cells));
            let views = films.iter().flat_map(|film| View::ALL.map(|view| f32::from(view == film.view)));
            let views = Tensor::from_vec(views.collect(), anatomy.views.shape(), features.device())?;
            terms = used([
                ("outlines", objective.outlines, binary_cross_entropy(&anatomy.masks, masks)?),
                ("view", objective.view, cross_entropy(&anatomy.views, &views)?),
            ]);
        }
        if objective.opacity > 0.0 {
            let disease = self.disease(&standardised, pass)?;
            let lungs: Vec<_> = films.iter().map(|film| film.lung_patches(grid)).collect();
            let opacity = films.iter().flat_map(|film| each_of(film.opacity.as_deref(), grid * grid));
            let lung = lungs.iter().flat_map(|lungs| each_of(lungs.as_deref(), grid * grid));
            let value =
                (binary_cross_entropy(&disease.opacity, opacity)? + binary_cross_entropy(&disease.lung, lung)?)?;
            terms.push(Term { name: "opacity", weight: objective.opacity, value });
        }
        Ok(terms)
    }
}

/// Each cell's cross-entropy, and each finding's Dice loss over the batch, in which a nodule counts as much as an effusion.
/// `maps`: (images, findings, cells).
fn mask_losses(maps: &Tensor, labels: &[Labelled], objective: &Objective) -> Result<Vec<Term>> {
    let ((_, findings, cells), device) = (maps.dims3()?, maps.device());
    let outlined = labels.iter().flat_map(|film| &film.masks).zip(0_u32..);
    let (masks, rows): (Vec<_>, Vec<_>) = outlined.filter_map(|(mask, row)| Some((mask.as_deref()?, row))).unzip();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let logits = (maps.reshape(((), cells))?.index_select(&Tensor::new(&rows[..], device)?, 0)? + f64::from(UNMARKED))?; // (rows, cells)
    let targets = masks.concat();
    let each_cell = binary_cross_entropy(&logits, targets.iter().copied().map(Some))?;

    let (said, targets) = (squashed(&logits)?, Tensor::from_vec(targets, logits.shape(), device)?);
    let owners = (0..findings).flat_map(|at| rows.iter().map(move |&row| f32::from(row as usize % findings == at)));
    let owners = Tensor::from_vec(owners.collect(), (findings, rows.len()), device)?;
    let sums = |values: &Tensor| -> Result<Tensor> { Ok(owners.matmul(&values.sum_keepdim(1)?)?) }; // (findings, 1)
    let both = sums(&(&said * &targets)?)?.affine(2.0, DICE_SMOOTHING)?;
    let dice = (both / ((sums(&said)? + sums(&targets)?)? + DICE_SMOOTHING)?)?;
    Ok(used([
        ("masks", objective.masks, each_cell),
        ("overlap", objective.overlap, dice.mean_all()?.affine(-1.0, 1.0)?),
    ]))
}

impl Disease {
    fn of_first(&self, findings: usize) -> Result<Disease> {
        let first = |logits: &Tensor| logits.narrow(1, 0, findings)?.contiguous();
        let (opacity, lung) = (self.opacity.clone(), self.lung.clone());
        Ok(Disease { scores: first(&self.scores)?, maps: first(&self.maps)?, opacity, lung })
    }

    /// How far it is from what a model said `before`, as cross-entropies. A site's reports say nothing of a patch's opacity,
    /// and little of a rare finding, so those would otherwise be forgotten.
    fn departure(&self, before: &Disease) -> Result<Tensor> {
        let mut sum = (cross_entropy(&self.maps, &softmax(&before.maps)?)? * MAP_HOLD)?;
        let [mask, former_mask] = [self, before].map(|it| &it.maps + f64::from(UNMARKED));
        for (now, before) in [
            (&self.scores, &before.scores),
            (&mask?, &former_mask?),
            (&self.opacity, &before.opacity),
            (&self.lung, &before.lung),
        ] {
            let targets = squashed(before)?.flatten_all()?.to_vec1::<f32>()?;
            sum = (sum + binary_cross_entropy(now, targets.into_iter().map(Some))?)?;
        }
        Ok(sum)
    }
}

impl Drawn {
    /// The share of each patch that is lung.
    fn lung_patches(&self, grid: usize) -> Option<Vec<f32>> {
        let [Some(right), Some(left), _] = &self.masks else { return None };
        let (side, mut shares) = (grid * CELLS_PER_PATCH, vec![0.0; grid * grid]);
        for (cell, (right, left)) in right.iter().zip(left).enumerate() {
            let [column, row] = [cell % side, cell / side].map(|at| at / CELLS_PER_PATCH);
            shares[row * grid + column] += (right + left) / CELLS_PER_PATCH.pow(2) as f32;
        }
        Some(shares)
    }
}

fn each_of(values: Option<&[f32]>, count: usize) -> impl Iterator<Item = Option<f32>> {
    (0..count).map(move |at| values.map(|values| values[at]))
}

/// The sigmoid, in a form that cannot overflow.
fn squashed(logits: &Tensor) -> Result<Tensor> {
    Ok((logits * 0.5)?.tanh()?.affine(0.5, 0.5)?)
}

fn used<const N: usize>(terms: [(&'static str, f64, Tensor); N]) -> Vec<Term> {
    let used = terms.into_iter().filter(|(_, weight, _)| *weight > 0.0);
    used.map(|(name, weight, value)| Term { name, weight, value }).collect()
}
