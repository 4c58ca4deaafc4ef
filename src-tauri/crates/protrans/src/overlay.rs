//! Two films, and where the same anatomy lies on each. `film` is 0 for the prior and 1 for the current one.

use std::array;
use std::f32::consts::TAU;

use nn::patch_maps::{cell_centres, sample};
use nn::{Features, Framing, Jitter, Result};
use sight::{Observation, Outlines, Part, Point};

/// Shifts are held at this many cells a side.
const SIDE: usize = 32;
/// The chest is the polygon of this many sides around the outlines.
const CHEST_SIDES: usize = 16;
/// A map fades out over this share of the square, past the outlines.
const CHEST_MARGIN: f32 = 0.02;

#[derive(Clone, Debug)]
pub struct Overlay {
    /// For each film: across and down, from each cell of its square to the same anatomy in the other's.
    shifts: [[Vec<f32>; 2]; 2],
    /// For each film: how far the chest reaches in each direction of its square. `None` where nothing was outlined.
    chests: [Option<[f32; CHEST_SIDES]>; 2],
}

/// What a model compares.
pub struct Pair {
    pub films: [Features; 2],
    /// For a model that is [`crate::Config::aligned`]. Without it, patch is compared with patch.
    pub overlay: Option<Overlay>,
    /// What sight saw on each film, for a model whose calibration weighs that too.
    pub seen: Option<[Observation; 2]>,
}

impl From<[Features; 2]> for Pair {
    fn from(films: [Features; 2]) -> Self {
        Self { films, overlay: None, seen: None }
    }
}

impl Overlay {
    /// `across` takes a point of one film's picture to the other's, or to `None` if the films could not be aligned.
    pub fn new(
        framings: [Framing; 2],
        outlines: [&Outlines; 2],
        across: impl Fn(usize, Point) -> Option<Point>,
    ) -> Self {
        let mut overlay = Self::from_fn(|film, point| {
            across(film, framings[film].to_picture(point)).map_or(point, |it| framings[1 - film].to_square(it))
        });
        let outlined = |film: usize| {
            let points = Part::ALL.into_iter().flat_map(move |part| outlines[film].of(part));
            points.map(move |&point| framings[film].to_square(point))
        };
        // A lung that has turned white has a smaller outline, so each film's chest takes in the other's.
        overlay.chests = [0, 1].map(|film| {
            let points: Vec<_> =
                outlined(film).chain(outlined(1 - film).map(|it| overlay.across(1 - film, it))).collect();
            let has_lung = |&lung: &Part| outlines.iter().any(|outlines| !outlines.of(lung).is_empty());
            let farthest = |side| points.iter().map(|&point| reach(side, point)).fold(f32::MIN, f32::max);
            Part::LUNGS.iter().all(has_lung).then(|| array::from_fn(farthest))
        });
        overlay
    }

    fn from_fn(across: impl Fn(usize, Point) -> Point) -> Self {
        let shifts = |film: usize| {
            let shift = |point: Point| (across(film, point), point);
            let shifts = cell_centres([SIDE; 2]).map(shift).map(|(to, from)| (to[0] - from[0], to[1] - from[1]));
            <(Vec<f32>, Vec<f32>)>::from_iter(shifts).into()
        };
        Self { shifts: [shifts(0), shifts(1)], chests: [None; 2] }
    }

    /// Of the same films with changes of pose. It serves training, which draws no map, and so has no chests.
    pub fn jittered(&self, jitters: [Jitter; 2]) -> Self {
        Self::from_fn(|film, point| jitters[1 - film].destination(self.across(film, jitters[film].origin(point))))
    }

    /// From a point of `film`'s square to the other's.
    pub fn across(&self, film: usize, point: Point) -> Point {
        array::from_fn(|axis| point[axis] + sample(&self.shifts[film][axis], point))
    }

    /// The other film's `values`: (grid, grid), as they lie on `film`.
    pub fn carry(&self, film: usize, values: &[f32]) -> Vec<f32> {
        cell_centres([values.len().isqrt(); 2]).map(|point| sample(values, self.across(film, point))).collect()
    }

    /// 1 for a point of `film`'s square that is in the chest, and 0 for one that is well outside.
    pub(crate) fn in_chest(&self, film: usize, point: Point) -> f32 {
        let outside = self.chests[film].iter().flatten().enumerate().map(|(side, edge)| reach(side, point) - edge);
        (1.0 - outside.fold(0.0, f32::max) / CHEST_MARGIN).max(0.0)
    }
}

fn reach(side: usize, [x, y]: Point) -> f32 {
    let (sine, cosine) = (TAU * side as f32 / CHEST_SIDES as f32).sin_cos();
    x * cosine + y * sine
}

impl Pair {
    /// The other film's features as they lie on `film`, and then that film's own. No encoder runs.
    pub fn laid_on(&self, film: usize, grid: usize) -> Result<[Features; 2]> {
        let (own, other) = (&self.films[film], &self.films[1 - film]);
        let warp = |overlay: &Overlay| {
            other.warped(cell_centres([grid; 2]).map(|point| overlay.across(film, point)), own.framing())
        };
        Ok([self.overlay.as_ref().map_or_else(|| Ok(other.clone()), warp)?, own.clone()])
    }
}
