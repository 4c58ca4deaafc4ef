//! Sight in use: a film's features in, an observation out.

use candle_core::Tensor;
use clinical::Finding;
use image::GrayImage;
use nn::kernels::softmax;
use nn::patch_maps::{cell_centres, over_picture_at, sample};
use nn::{Architecture, Device, Features, Framing, ModelFolder, Pass, Result, Tensors, Weights};

use crate::contour::{rings, rounded};
use crate::model::UNMARKED;
use crate::{ABNORMAL, Abnormality, ByLung, CELLS_PER_PATCH, Calibration, Config, Lesions, Level, Observation};
use crate::{Opinion, Outlines, Part, SeenFinding, Sight, View, logit, sigmoid};

/// An outline around less of the picture than this is a speck, and no lung or heart.
const LEAST_AREA: f32 = 0.005;
/// A ratio further than this from one half is more likely a faulty outline than a still larger or smaller heart.
const MOST_EXCESS: f32 = 0.12;

pub struct Observer {
    model: Sight,
    device: Device,
}

/// How much of each thing one film shows, for a model that learns from this one.
pub struct Degrees {
    pub findings: Vec<Degree>,
    /// How much of its air each patch has lost, and whether it is lung: (patches) each, from 0 to 1.
    pub opacity: Vec<f32>,
    pub lung: Vec<f32>,
}

pub struct Degree {
    pub finding: String,
    /// Its log-odds, less those from which it is called present or, if it never is, possible.
    pub margin: f32,
    /// How much of each patch it covers: (patches).
    pub mask: Vec<f32>,
}

impl Observer {
    pub fn load(folder: &ModelFolder, device: &Device) -> Result<Self> {
        Self::new(&folder.config(Architecture::Sight)?, folder.tensors()?, device)
    }

    pub fn new(config: &Config, tensors: Tensors, device: &Device) -> Result<Self> {
        Ok(Self {
            model: Weights::load(tensors, device, |weights| Sight::new(weights, config))?,
            device: device.clone(),
        })
    }

    pub fn config(&self) -> &Config {
        &self.model.config
    }

    /// For each film, the score of each of [`Config::learned`], before calibration.
    pub fn scores(&self, films: &[Features]) -> Result<Vec<Vec<f32>>> {
        let features = self.model.standardiser.forward(&Features::batch(films, &self.device)?)?;
        let mut scores = self.model.disease(&features, &Pass::inference())?.scores.to_vec2()?;
        if self.config().ratio_weight != 0.0 {
            let masks = self.model.anatomy(&features, &Pass::inference())?.masks.flatten_from(2)?.to_vec3()?;
            for ((scores, masks), film) in scores.iter_mut().zip(masks).zip(films) {
                self.weigh_ratio(scores, &outlines(&masks, film.framing()));
            }
        }
        Ok(scores)
    }

    /// For each film, the mean patch of the trunk under the findings.
    pub fn embed(&self, films: &[Features]) -> Result<Vec<Vec<f32>>> {
        let features = self.model.standardiser.forward(&Features::batch(films, &self.device)?)?;
        Ok(self.model.disease.trunk.forward(&features, &Pass::inference())?.mean(1)?.to_vec2()?)
    }

    /// Radiologists judge the heart by its ratio, which a mask of it does not measure.
    fn weigh_ratio(&self, scores: &mut [f32], outlines: &Outlines) {
        let excess =
            outlines.cardiothoracic_ratio().map_or(0.0, |ratio| (ratio - 0.5).clamp(-MOST_EXCESS, MOST_EXCESS));
        let heart = self.config().learned().zip(scores).filter(|(name, _)| *name == Finding::Cardiomegaly.name());
        heart.for_each(|(_, score)| *score += self.config().ratio_weight * excess);
    }

    /// Outlines nothing, and so is quick enough for every step of a training run.
    pub fn degrees(&self, film: &Features) -> Result<Degrees> {
        let (config, features) = (self.config(), Features::batch([film], &self.device)?);
        let disease = self.model.disease(&self.model.standardiser.forward(&features)?, &Pass::inference())?;
        let (scores, maps) = (disease.scores.squeeze(0)?.to_vec1()?, disease.maps.squeeze(0)?.to_vec2::<f32>()?);
        let findings = config.learned().zip(scores).zip(maps).filter_map(|((name, score), map)| {
            let (calibration, cells) = (config.own_calibration(name)?, self.mask(&map));
            let thresholds = calibration.thresholds();
            let called = if thresholds.can_state() { thresholds.present } else { thresholds.possible };
            let mask = cell_centres([config.encoder.grid(); 2]).map(|patch| sample(&cells, patch)).collect();
            Some(Degree {
                finding: name.to_owned(),
                margin: logit(calibration.probability(score)) - logit(called),
                mask,
            })
        });
        let shares = |logits: Tensor, shift: f32| -> Result<Vec<f32>> {
            Ok(logits.flatten_all()?.to_vec1::<f32>()?.into_iter().map(|it| sigmoid(it + shift)).collect())
        };
        let (opacity, lung) = (shares(disease.opacity, config.opacity_shift)?, shares(disease.lung, 0.0)?);
        Ok(Degrees { findings: findings.collect(), opacity, lung })
    }

    /// The logits of each of [`Part::ALL`] over the model's square: (cells, cells).
    pub fn masks(&self, film: &Features) -> Result<Vec<Vec<f32>>> {
        let features = self.model.standardiser.forward(&Features::batch([film], &self.device)?)?;
        Ok(self.model.anatomy(&features, &Pass::inference())?.masks.squeeze(0)?.flatten_from(1)?.to_vec2()?)
    }

    /// What the model's classifier makes of a picture. `None` if it has none.
    pub fn opinion(&self, picture: &GrayImage) -> Result<Option<Opinion>> {
        self.model.classifier.as_ref().map(|classifier| classifier.read(picture)).transpose()
    }

    /// By the model's own heads, even if it has a classifier.
    pub fn observe(&self, film: &Features) -> Result<Observation> {
        self.observe_with(film, None)
    }

    /// With the findings of [`Self::opinion`], where there is one.
    pub fn observe_with(&self, film: &Features, opinion: Option<&Opinion>) -> Result<Observation> {
        let (model, pass, framing) = (&self.model, Pass::inference(), film.framing());
        let features = Features::batch([film], &self.device)?; // (1, patches, feature_width)
        let standardised = model.standardiser.forward(&features)?;
        let (disease, anatomy) = (model.disease(&standardised, &pass)?, model.anatomy(&standardised, &pass)?);

        let masks: Vec<Vec<f32>> = anatomy.masks.squeeze(0)?.flatten_from(1)?.to_vec2()?;
        let mut outlines = outlines(&masks, framing);
        let (config, mut scores) = (&model.config, disease.scores.squeeze(0)?.to_vec1::<f32>()?);
        self.weigh_ratio(&mut scores, &outlines);
        widen(&mut outlines.heart, config.heart_widening);
        let own = config.learned().zip(scores).zip(disease.maps.squeeze(0)?.to_vec2::<f32>()?);
        let own = own.filter_map(|((name, score), map)| Some((name, config.own_calibration(name)?, score, map)));
        let (abnormal, own): (Vec<_>, Vec<_>) = own.partition(|(name, ..)| *name == ABNORMAL);
        let abnormal = abnormal.first().map(|&(_, calibration, score, _)| {
            let probability = calibration.probability(score);
            Abnormality { probability, ruled_out: calibration.thresholds().level(probability) == Level::RuledOut }
        });
        let in_rows = |cells: Vec<f32>, columns: usize| cells.chunks(columns).map(<[f32]>::to_vec).collect::<Vec<_>>();
        let findings = match opinion {
            Some(opinion) => {
                let judged = config.judged().into_iter().zip(opinion.scores()).zip(opinion.maps(framing));
                let seen = judged.filter_map(|((name, score), map)| {
                    let mask = in_rows(peaked(&map.concat()), map[0].len());
                    Some(finding(name, config.reported(name)?, score, &mask, &outlines))
                });
                seen.collect()
            }
            None => {
                let seen = own.into_iter().map(|(name, calibration, score, map)| {
                    let map = over_picture_at(&map, framing, config.mask_side().max(2 * config.encoder.grid()));
                    let mask = in_rows(self.mask(&map.concat()), map[0].len());
                    SeenFinding { added: config.is_added(name), ..finding(name, calibration, score, &mask, &outlines) }
                });
                seen.collect()
            }
        };
        let views: Vec<f32> = softmax(&anatomy.views)?.squeeze(0)?.to_vec1()?;
        let likeness = model.landmarks.likeness(&features.squeeze(0)?)?;
        Ok(Observation {
            view: self.view(&views, likeness),
            findings,
            abnormal,
            opacity: self.zone_opacity(&disease.opacity.squeeze(0)?.to_vec1()?, &masks, &outlines, framing),
            cardiothoracic_ratio: outlines.cardiothoracic_ratio(),
            outlines,
            likeness,
            frontal: views[View::Frontal as usize],
        })
    }

    /// The probability that each cell of a finding's `map` is inside its outline.
    fn mask(&self, map: &[f32]) -> Vec<f32> {
        match self.config().mask_cells {
            0 => peaked(map),
            _ => map.iter().map(|logit| sigmoid(logit + UNMARKED)).collect(),
        }
    }

    /// No lateral film was ever seen, so either doubt is enough: the head's, which learned from made-up ones, or a
    /// distance from the frontal films. So is a little of both, which a very sick chest seldom has.
    fn view(&self, probabilities: &[f32], likeness: f32) -> View {
        let (limits, of) = (self.model.config.view, |view: View| probabilities[view as usize]);
        let evidence = logit(of(View::Frontal)) + limits.likeness_weight * (likeness - limits.least_likeness);
        let is_evident = limits.least_evidence.is_none_or(|least| evidence >= least);
        if of(View::Frontal) >= limits.least_frontal && likeness >= limits.least_likeness && is_evident {
            View::Frontal
        } else if of(View::Lateral) > of(View::Other) {
            View::Lateral
        } else {
            View::Other
        }
    }

    /// The mean of `opacity`: (patches), over each zone's share of the lungs' `masks`. All are logits.
    fn zone_opacity(
        &self,
        opacity: &[f32],
        masks: &[Vec<f32>],
        outlines: &Outlines,
        framing: Framing,
    ) -> ByLung<[f32; 3]> {
        let (side, locate) = (self.config().encoder.grid() * CELLS_PER_PATCH, outlines.locate());
        let mut sums = ByLung::<[[f32; 2]; 3]>::default();
        for (cell, point) in cell_centres([side; 2]).enumerate() {
            let (lung, zone) = locate(framing.to_picture(point));
            let ([opaque, all], share) = (&mut sums.of_mut(lung)[zone as usize], sigmoid(masks[lung as usize][cell]));
            *opaque += share * sigmoid(sample(opacity, point) + self.model.config.opacity_shift);
            *all += share;
        }
        let means = |zones: [[f32; 2]; 3]| zones.map(|[opaque, all]| rounded(opaque / all.max(f32::MIN_POSITIVE)));
        ByLung { right: means(sums.right), left: means(sums.left) }
    }
}

fn outlines(masks: &[Vec<f32>], framing: Framing) -> Outlines {
    let [right_lung, left_lung, heart] = Part::ALL.map(|part| {
        let mask = &masks[part as usize];
        let ring = rings(mask, [mask.len().isqrt(); 2]).into_iter().next().unwrap_or_default();
        let in_picture = ring.into_iter().map(|point| framing.to_picture(point).map(|at| rounded(at.clamp(0.0, 1.0))));
        Some(in_picture.collect::<Vec<_>>()).filter(|ring| crate::contour::area(ring) >= LEAST_AREA).unwrap_or_default()
    });
    Outlines { right_lung, left_lung, heart }
}

/// The outline itself is stretched, and not just the ratio, so that the lines which a reader is offered give the same number.
fn widen(outline: &mut [[f32; 2]], share: f32) {
    let [left, right] = [f32::min, f32::max].map(|end| outline.iter().map(|[x, _]| *x).reduce(end).unwrap_or(0.0));
    outline.iter_mut().for_each(|[x, _]| *x = rounded((*x + share * (*x - left.midpoint(right))).clamp(0.0, 1.0)));
}

/// A map that no outline taught has no scale of its own, so its peak counts as certain.
fn peaked(logits: &[f32]) -> Vec<f32> {
    let peak = logits.iter().copied().fold(f32::MIN, f32::max);
    logits.iter().map(|logit| (logit - peak).exp()).collect()
}

/// `mask` has rows of probabilities that cover the picture.
fn finding(name: &str, calibration: Calibration, score: f32, mask: &[Vec<f32>], chest: &Outlines) -> SeenFinding {
    let peak = mask.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
    let map = mask.iter().map(|row| row.iter().map(|value| rounded(value / peak)).collect()).collect();
    let lesions = Lesions::of_mask(mask, chest);
    let covered = mask.iter().flatten().sum::<f32>() / mask.concat().len() as f32;
    let coverage = rounded((covered / (2.0 * chest.hemithorax())).min(1.0));
    SeenFinding {
        map,
        coverage,
        ..SeenFinding::new(name, calibration.probability(score), calibration.thresholds(), lesions)
    }
}
