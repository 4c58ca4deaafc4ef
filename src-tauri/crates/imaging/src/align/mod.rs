//! Deformable alignment of two chest films by their local contrast.
//!
//! First comes the pose: one affine map, from a given start or from a search. Then an elastic mesh follows ribs and
//! vessels from coarse to fine. The result is kept only if the films then agree.

mod field;
mod mesh;
mod plane;
mod pose;

use image::{GrayImage, imageops};
use serde::{Deserialize, Serialize};

pub use field::{Field, Point};
use mesh::{Mesh, Pull, Stiffness};
use plane::{Plane, Pyramid, Sample};

/// The nodes a side of the mesh on each plane after the coarsest, and how stiff it is there. A coarse plane shows no
/// ribs, so a softer mesh would stretch a lung there to follow an effusion.
const STAGES: [(usize, Stiffness); 3] = [
    (9, Stiffness { bending: 0.05, stretching: 8.0 }),
    (17, Stiffness { bending: 0.004, stretching: 2.0 }),
    (33, Stiffness { bending: 0.004, stretching: 0.5 }),
];
const STEPS: usize = 8;
/// Slopes that the other film does not share make every Gauss-Newton step too short.
const STEP_LENGTH: f32 = 1.8;
/// On the third plane, which shows ribs, or on the second of a picture too small to have a third.
/// `docs/images.md` gives how many pairs these bounds accept.
const MIN_CORRELATIONS: [(usize, f32); 2] = [(2, 0.42), (1, 0.68)];
/// A soft mesh finds some likeness of detail even in a film that is turned or inverted, but not in its greys.
const MIN_GREY_CORRELATION: f32 = 0.62;
/// Whether a film would agree better if it lay another way is judged at this many pixels.
const MISPLACED_SIDE: u32 = 96;

/// The sheet through a few clicked points.
const THROUGH_POINTS: (usize, Stiffness) = (9, Stiffness { bending: 1e-4, stretching: 1e-2 });
const STEPS_THROUGH_POINTS: usize = 20;

/// Where the same anatomy lies in two pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alignment {
    /// Laid over the current picture.
    pub to_prior: Field,
    /// Laid over the prior.
    pub to_current: Field,
}

impl Alignment {
    /// The smooth warp that comes nearest to joining each point of the prior with its point of the current picture.
    /// `None` for fewer than two pairs, and for pairs that no change of pose could explain. Swapping each pair
    /// swaps the result exactly.
    pub fn through(pairs: &[[Point; 2]]) -> Option<Self> {
        if pairs.iter().map(|[prior, _]| prior).gt(pairs.iter().map(|[_, current]| current)) {
            let swapped: Vec<_> = pairs.iter().map(|&[prior, current]| [current, prior]).collect();
            return Self::through(&swapped).map(Self::swapped);
        }
        let (side, stiffness) = THROUGH_POINTS;
        let mut mesh = Mesh::flat(pose::through(pairs)?).with_side(side);
        for _ in 0..STEPS_THROUGH_POINTS {
            let pulls = pairs.iter().flat_map(|&[prior, point]| {
                let reached = mesh.at(point);
                [(0, [1.0, 0.0]), (1, [0.0, 1.0])].map(|(axis, slope)| Pull {
                    point,
                    slope,
                    residual: prior[axis] - reached[axis],
                    weight: 1.0,
                })
            });
            mesh.advance(&mesh.step(pulls, stiffness), 1.0);
        }
        mesh.ease().then(|| Self::of(&mesh))
    }

    /// The field over the prior (0) or the current picture (1).
    pub fn over(&self, picture: usize) -> &Field {
        [&self.to_current, &self.to_prior][picture]
    }

    /// With the prior as the current picture.
    pub fn swapped(self) -> Self {
        Self { to_prior: self.to_current, to_current: self.to_prior }
    }

    /// `mesh` lies over the current picture.
    fn of(mesh: &Mesh) -> Self {
        let to_prior = Field::from_fn(|point| mesh.at(point));
        Self { to_current: to_prior.inverse(), to_prior }
    }
}

/// Aligns two `Radiograph::picture`s, best from a rough `start`. `None` means that no trustworthy alignment was found.
/// Swapping the pictures swaps the result exactly.
pub fn align(prior: &GrayImage, current: &GrayImage, start: Option<&Alignment>) -> Option<Alignment> {
    if (prior.as_raw(), prior.width()) > (current.as_raw(), current.width()) {
        return align(current, prior, start.cloned().map(Alignment::swapped).as_ref()).map(Alignment::swapped);
    }
    let (from, to) = rayon::join(|| Pyramid::new(current), || Pyramid::new(prior));
    let (from, to) = (from?, to?);
    let (pose, agreement) = pose::find(&from, &to, start.map(|start| &start.to_prior))?;
    // An unconvincing pose must beat the mirrored film's best, which only a search finds.
    let mirrored = || pose::find(&Pyramid::new(&imageops::flip_horizontal(current))?, &to, None);
    let is_mirrored = agreement < pose::CONVINCING && mirrored().is_some_and(|(_, rival)| rival > agreement);
    if is_mirrored || agreement_if_misplaced(current, &to) > agreement {
        return None;
    }
    let mut mesh = Mesh::flat(pose);
    let planes: Vec<_> = from.planes.iter().zip(&to.planes).collect();
    for (&(from, to), (side, stiffness)) in planes[1..].iter().zip(STAGES) {
        mesh = mesh.with_side(side);
        for _ in 0..STEPS {
            mesh.advance(&mesh.step(pulls(&mesh, from, to), stiffness), STEP_LENGTH);
        }
        mesh.ease().then_some(())?;
    }
    let (detail, least) = MIN_CORRELATIONS.into_iter().find_map(|(at, least)| Some((planes.get(at)?, least)))?;
    let agree = correlation(&mesh, detail.0, detail.1) >= least
        && correlation(&mesh, &from.greys, &to.greys) >= MIN_GREY_CORRELATION;
    agree.then(|| Alignment::of(&mesh))
}

/// How well `picture` would at best agree with `other` if it were mirrored, turned or inverted first.
fn agreement_if_misplaced(picture: &GrayImage, other: &Pyramid) -> f32 {
    let shrinking = (f64::from(MISPLACED_SIDE) / f64::from(picture.width().max(picture.height()))).min(1.0);
    let [width, height] = [picture.width(), picture.height()].map(|side| (f64::from(side) * shrinking).ceil() as u32);
    let small = imageops::thumbnail(picture, width, height);
    let mut inverted = small.clone();
    imageops::invert(&mut inverted);
    let turns = [
        imageops::flip_horizontal,
        imageops::flip_vertical,
        imageops::rotate90,
        imageops::rotate180,
        imageops::rotate270,
    ];
    let rivals = turns.map(|turn| turn(&small)).into_iter().chain([inverted]);
    rivals.filter_map(|rival| Some(pose::agreement(&Pyramid::new(&rival)?, other))).fold(0.0, f32::max)
}

/// Each pixel of `from` that lands on `to`: its point, its value, its weight and what it lands on.
fn matches<'a>(mesh: &'a Mesh, from: &'a Plane, to: &'a Plane) -> impl Iterator<Item = (Point, f32, f32, Sample)> {
    from.pixels().filter_map(|(position, value, weight)| {
        let point = from.in_fractions(position);
        Some((point, value, weight, to.sample(to.position(mesh.at(point)))?))
    })
}

/// What one film has and the other lacks, such as a tube or the edge of an opacity, leaves a large residual, and so
/// counts for little.
fn pulls<'a>(mesh: &'a Mesh, from: &'a Plane, to: &'a Plane) -> impl Iterator<Item = Pull> {
    let (area, [width, height]) = (from.pixel_area(), to.extent());
    matches(mesh, from, to).map(move |(point, target, weight, Sample { value, slope: [across, down] })| {
        let residual = target - value;
        let weight = area * weight / (1.0 + residual * residual);
        Pull { point, slope: [across * width, down * height], residual, weight }
    })
}

fn correlation(mesh: &Mesh, from: &Plane, to: &Plane) -> f32 {
    let mut sums = [0.0_f64; 6];
    matches(mesh, from, to).for_each(|(_, own, weight, Sample { value: other, .. })| {
        let terms = [1.0, own, other, own * own, other * other, own * other];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += f64::from(weight * term));
    });
    let [_, own, other, own_square, other_square, product] = sums.map(|sum| sum / sums[0]);
    ((product - own * other) / ((own_square - own * own) * (other_square - other * other) + 1e-6).sqrt()) as f32
}
