//! The pose: the affine map that best lays one film on another.

use std::array;
use std::cmp::Ordering;

use super::field::{Field, Point};
use super::plane::{Plane, Pyramid, SIDES, Sample};

const SEARCH_SCALES: [f32; 5] = [0.76, 0.87, 1.0, 1.15, 1.32];
const SEARCH_DEGREES: [f32; 5] = [-14.0, -7.0, 0.0, 7.0, 14.0];
/// In steps of one coarse pixel, each way.
const SEARCH_SHIFTS: i8 = 6;
const CONTENDERS: usize = 5;
/// A start that leads to this correlation needs no search.
pub(super) const CONVINCING: f32 = 0.6;

const MIN_OVERLAP: f32 = 0.5;
/// How much more one direction may be stretched than another.
const MAX_DISTORTION: f32 = 1.35;

const MAX_STEPS: usize = 30;
/// A step that gains less than this is the last.
const CONVERGED: f32 = 1e-4;

/// The two ways in which a warp distorts, as weights on its six terms: stretch along one axis, and shear.
const DISTORTIONS: [[f32; 6]; 2] = [[1.0, 0.0, 0.0, 0.0, -1.0, 0.0], [0.0, 1.5, 0.0, 1.5, 0.0, 0.0]];
/// The correlation that a squared distortion costs. Without it the warp would stretch the whole chest to follow a
/// diaphragm or an effusion, and so hide the very change that is looked for.
const STIFFNESS: f32 = 3.0;

/// An affine map from positions in one plane to positions in another.
pub(super) type Warp = [[f32; 3]; 2];

const UNMOVED: Warp = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// The best plausible pose, in fractions of the two pictures, and how well they agree after it.
pub(super) fn find(from: &Pyramid, to: &Pyramid, start: Option<&Field>) -> Option<(Warp, f32)> {
    let [coarse, middle] = [0, 1].map(|level| Pair { from: &from.planes[level], to: &to.planes[level] });
    let best_of = |starts: Vec<Warp>| {
        let fits = starts.into_iter().map(|start| middle.refine(coarse.refine(start).warp));
        fits.filter(Fit::is_sound).max_by(Fit::by_merit)
    };
    let (from, to) = (middle.from, middle.to);
    let given = start.map(|start| affine(|position| to.position(start.at(from.in_fractions(position)))));
    let mut best = best_of(given.into_iter().chain([UNMOVED]).collect());
    if best.is_none_or(|best| best.correlation < CONVINCING) {
        best = best_of(best.map(|best| best.warp).into_iter().chain(starting_points(&coarse)).collect());
    }
    best.map(|best| (affine(|point| to.in_fractions(warped(best.warp, from.position(point)))), best.correlation))
}

/// How well the films agree after the pose that is nearest to none at all.
pub(super) fn agreement(from: &Pyramid, to: &Pyramid) -> f32 {
    let [coarse, middle] = [0, 1].map(|level| Pair { from: &from.planes[level], to: &to.planes[level] });
    let fit = middle.refine(coarse.refine(UNMOVED).warp);
    if fit.is_sound() { fit.correlation } else { 0.0 }
}

/// The affine map from each pair's second point to its first, by least squares. Its stiffness settles what two points,
/// or points in a line, leave open.
pub(super) fn through(pairs: &[[Point; 2]]) -> Option<Warp> {
    /// Fractions of two pictures of different shapes distort more than the chest does.
    const MAX_DISTORTION_IN_FRACTIONS: f32 = 2.0;
    let mut system = Equations::default();
    for &[[to_x, to_y], [x, y]] in pairs {
        system.observe([x, y, 1.0, 0.0, 0.0, 0.0, to_x], 1.0);
        system.observe([0.0, 0.0, 0.0, x, y, 1.0, to_y], 1.0);
    }
    DISTORTIONS.iter().for_each(|weights| system.observe(array::from_fn(|at| *weights.get(at).unwrap_or(&0.0)), 2e-3));
    let [a, b, x, c, d, y] = system.solve()?;
    Some([[a, b, x], [c, d, y]]).filter(|&warp| is_plausible(warp, MAX_DISTORTION_IN_FRACTIONS) && is_upright(warp))
}

/// More than an eighth of a turn means that points were mixed up, or that a film lies on its side.
fn is_upright([[a, b, _], [c, d, _]]: Warp) -> bool {
    a + d > (c - b).abs()
}

/// The affine map that agrees with `place` around the origin.
fn affine(place: impl Fn([f32; 2]) -> [f32; 2]) -> Warp {
    const REACH: f32 = 0.25;
    let [left, right, top, bottom] = [[-REACH, 0.0], [REACH, 0.0], [0.0, -REACH], [0.0, REACH]].map(place);
    let slope = |from: f32, to: f32| (to - from) / (2.0 * REACH);
    [0, 1].map(|at| [slope(left[at], right[at]), slope(top[at], bottom[at]), left[at].midpoint(right[at])])
}

/// The best shift at each scale and rotation, and of those the best few.
fn starting_points(pair: &Pair) -> impl Iterator<Item = Warp> {
    let shifts = || (-SEARCH_SHIFTS..=SEARCH_SHIFTS).map(|step| f32::from(step) / SIDES[0]);
    let best_shift = |scale: f32, degrees: f32| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let warps = shifts()
            .flat_map(|x| shifts().map(move |y| [[scale * cos, -scale * sin, x], [scale * sin, scale * cos, y]]));
        warps.map(|warp| pair.measure(warp)).max_by(Fit::by_merit)
    };
    let poses = SEARCH_SCALES.into_iter().flat_map(|scale| SEARCH_DEGREES.map(|degrees| (scale, degrees)));
    let mut fits: Vec<Fit> = poses.filter_map(|(scale, degrees)| best_shift(scale, degrees)).collect();
    fits.sort_by(|first, second| second.by_merit(first));
    fits.into_iter().take(CONTENDERS).map(|fit| fit.warp)
}

fn is_plausible([[a, b, _], [c, d, _]]: Warp, max_distortion: f32) -> bool {
    // Twice the sizes of the part that rotates and scales, and of the part that distorts.
    let (similar, distorting) = ((a + d).hypot(c - b), (a - d).hypot(c + b));
    (0.6..=1.6).contains(&(similar / 2.0)) && similar + distorting <= max_distortion * (similar - distorting)
}

#[derive(Clone, Copy)]
struct Fit {
    warp: Warp,
    /// Over the part of the first plane that lands on the second.
    correlation: f32,
    /// That part's share of the first plane, by weight.
    overlap: f32,
}

impl Fit {
    fn is_sound(&self) -> bool {
        self.overlap >= MIN_OVERLAP && is_plausible(self.warp, MAX_DISTORTION) && is_upright(self.warp)
    }

    /// A small overlap correlates well by chance, so it counts for less.
    fn by_merit(&self, other: &Self) -> Ordering {
        let merit = |fit: &Self| fit.score() * fit.overlap.sqrt();
        merit(self).total_cmp(&merit(other))
    }

    fn score(&self) -> f32 {
        self.correlation - STIFFNESS * self.distortions().iter().map(|amount| amount * amount).sum::<f32>()
    }

    fn distortions(&self) -> [f32; 2] {
        DISTORTIONS
            .map(|weights| weights.iter().zip(self.warp.as_flattened()).map(|(weight, term)| weight * term).sum())
    }
}

struct Pair<'a> {
    from: &'a Plane,
    to: &'a Plane,
}

impl Pair<'_> {
    fn measure(&self, warp: Warp) -> Fit {
        let [mut product, mut from_energy, mut to_energy, mut covered, mut total] = [0.0; 5];
        self.from.pixels().for_each(|(position, target, weight)| {
            total += weight;
            if let Some(Sample { value, .. }) = self.to.sample(warped(warp, position)) {
                product += weight * target * value;
                from_energy += weight * target * target;
                to_energy += weight * value * value;
                covered += weight;
            }
        });
        let correlation = product / (f32::sqrt(from_energy * to_energy) + 1e-3);
        Fit { warp, correlation, overlap: covered / total }
    }

    /// Climbs to the nearest peak of the score.
    fn refine(&self, start: Warp) -> Fit {
        let mut fit = self.measure(start);
        for _ in 0..MAX_STEPS {
            let Some(step) = self.step(&fit) else { break };
            let moved = |length: f32| {
                self.measure(array::from_fn(|row| array::from_fn(|at| fit.warp[row][at] + length * step[3 * row + at])))
            };
            let Some(better) = [1.0, 0.3].into_iter().map(moved).find(|next| next.score() > fit.score()) else {
                break;
            };
            let gain = better.score() - fit.score();
            fit = better;
            if gain < CONVERGED {
                break;
            }
        }
        fit
    }

    /// A Gauss-Newton step. The weaker the correlation, the flatter its peak and the longer the step must be,
    /// which dividing the target by it achieves.
    fn step(&self, fit: &Fit) -> Option<[f32; 6]> {
        let gain = fit.correlation.max(0.2).recip();
        let mut system = Equations::default();
        let mut energy = 0.0;
        self.from.pixels().for_each(|([x, y], target, weight)| {
            if let Some(Sample { value, slope: [across, down] }) = self.to.sample(warped(fit.warp, [x, y])) {
                system
                    .observe([across * x, across * y, across, down * x, down * y, down, gain * target - value], weight);
                energy += weight * value * value;
            }
        });
        for (weights, amount) in DISTORTIONS.iter().zip(fit.distortions()) {
            system.observe(array::from_fn(|at| *weights.get(at).unwrap_or(&-amount)), 2.0 * STIFFNESS * energy * gain);
        }
        system.solve()
    }
}

#[inline]
pub(super) fn warped(warp: Warp, [x, y]: [f32; 2]) -> [f32; 2] {
    warp.map(|row| row[0] * x + row[1] * y + row[2])
}

/// The normal equations of a warp's six terms, each followed by its right-hand side.
#[derive(Default)]
struct Equations([[f32; 7]; 6]);

impl Equations {
    #[inline]
    fn observe(&mut self, terms: [f32; 7], weight: f32) {
        for (equation, factor) in self.0.iter_mut().zip(terms) {
            *equation = array::from_fn(|at| equation[at] + weight * factor * terms[at]);
        }
    }

    /// Gauss-Jordan elimination. Normal equations need no pivoting; `None` when they do not determine the warp.
    fn solve(self) -> Option<[f32; 6]> {
        let mut system = self.0;
        for column in 0..6 {
            let pivot = Some(system[column][column]).filter(|&pivot| pivot > 1e-6)?;
            let unit = system[column].map(|term| term / pivot);
            system = system.map(|equation| array::from_fn(|at| equation[at] - equation[column] * unit[at]));
            system[column] = unit;
        }
        Some(system.map(|equation| equation[6]))
    }
}
