//! The tone curve between two aligned pictures.
//!
//! The gap between two greys is fitted as a parabola of their mean. Fitting one picture against the other would
//! flatten the curve wherever the two disagree, and both lungs would then seem to have cleared.

use std::array;

use image::GrayImage;

use super::grid::Grid;

const WHITE: f32 = 255.0;
/// Greys this near to black or white are clipped, and say nothing of the curve.
const CLIPPED: f32 = 1.5;
const ROUNDS: usize = 8;
/// For the parabola's three terms. The last keeps the curve straight where few greys speak for a bend.
const RESTRAINT: [f64; 3] = [1e-6, 1e-5, 5e-4];
/// Holds the curve rising: neither picture is given more than seven times the other's contrast.
const STEEPEST_GAP: f32 = 1.5;

/// For each grey of the prior, the grey that the same tissue has on the current picture.
#[derive(Clone, Debug, PartialEq)]
pub struct ToneCurve(pub [f32; 256]);

struct Sample {
    terms: [f64; 3],
    gap: f64,
    weight: f64,
}

impl ToneCurve {
    /// Pixels that lie far from the curve, such as a tube, an arm or a letter, count for less in each round.
    pub(super) fn fit(prior: &Grid, current: &Grid, weights: &Grid) -> Self {
        let is_clear = |grey: f32| (CLIPPED..WHITE - CLIPPED).contains(&grey);
        let samples: Vec<_> = (prior.values.iter().zip(&current.values).zip(&weights.values))
            .filter(|&((&before, &now), &weight)| weight > 0.0 && is_clear(before) && is_clear(now))
            .map(|((&before, &now), &weight)| Sample {
                terms: terms(before.midpoint(now)),
                gap: (now - before).into(),
                weight: weight.into(),
            })
            .collect();
        let mut parabola = least_squares(&samples, |_| 1.0);
        for _ in 0..ROUNDS {
            let miss = |sample: &Sample| (sample.gap - dot(parabola, sample.terms)).abs();
            let mut misses: Vec<_> = samples.iter().map(miss).collect();
            misses.sort_unstable_by(f64::total_cmp);
            let usual = 1.0 + 2.0 * misses.get(misses.len() / 2).unwrap_or(&0.0);
            parabola = least_squares(&samples, |sample| 1.0 / (1.0 + (miss(sample) / usual).powi(2)));
        }
        Self::of_gaps(|mean| dot(parabola, terms(mean)) as f32)
    }

    /// Walks up the mean grey, and notes the current picture's grey as the prior's passes each level.
    fn of_gaps(gap_at: impl Fn(f32) -> f32) -> Self {
        let (mut mean, step) = (-WHITE / 2.0, 0.25);
        let mut gap = gap_at(mean).clamp(-WHITE, WHITE);
        Self(array::from_fn(|grey| {
            while mean - gap / 2.0 < grey as f32 {
                mean += step;
                gap = gap_at(mean).clamp(gap - step * STEEPEST_GAP, gap + step * STEEPEST_GAP);
            }
            (grey as f32 + gap).clamp(0.0, WHITE)
        }))
    }

    pub(super) fn at(&self, grey: f32) -> f32 {
        self.0[usize::from(grey as u8)]
    }

    /// Gives the prior the current picture's exposure.
    pub fn apply(&self, prior: &mut GrayImage) {
        prior.iter_mut().for_each(|grey| *grey = self.at((*grey).into()).round() as u8);
    }
}

fn terms(grey: f32) -> [f64; 3] {
    let centred = f64::from(grey / WHITE) - 0.5;
    [1.0, centred, centred * centred]
}

fn dot(one: [f64; 3], other: [f64; 3]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// By Cramer's rule. With no samples there is no gap.
fn least_squares(samples: &[Sample], trust: impl Fn(&Sample) -> f64) -> [f64; 3] {
    let (mut normal, mut right) = ([[0.0; 3]; 3], [0.0; 3]);
    for sample in samples {
        let weighted = sample.terms.map(|term| term * sample.weight * trust(sample));
        normal = array::from_fn(|row| array::from_fn(|at| normal[row][at] + weighted[row] * sample.terms[at]));
        right = array::from_fn(|row| right[row] + weighted[row] * sample.gap);
    }
    let total = normal[0][0] + 1.0;
    for (term, restraint) in RESTRAINT.into_iter().enumerate() {
        normal[term][term] += total * restraint;
    }
    let determinant =
        |[first, [a, b, c], [d, e, f]]: [[f64; 3]; 3]| dot(first, [b * f - c * e, c * d - a * f, a * e - b * d]);
    let with_right = |term| array::from_fn(|row| if row == term { right } else { normal[row] });
    array::from_fn(|term| determinant(with_right(term)) / determinant(normal))
}
