//! Where a finding lies, and how much of the chest it takes, by its mask or by a radiologist's outlines.

use clinical::{Side, Zone, Zones};
use nn::patch_maps::cell_centres;
use serde::{Deserialize, Serialize};

use crate::contour::{Point, Polygon, rings, rounded};
use crate::{ByLung, Outlines, Part};

/// A lesion reaches as far as its mask has this probability, or this share of the highest in its lung if that is less.
const EDGE: [f32; 2] = [0.4, 0.5];
/// The other lung has the finding too if its mask reaches this probability, or this share of the first lung's highest.
const OTHER_LUNG: [f32; 2] = [0.3, 0.5];
/// A lesion that crosses the midline with less than this share of what it has on its own side is still one-sided.
const SPILL: f32 = 0.25;
/// A lung's lesions lie in the zones that hold this share of them.
const IN_ZONE_FROM: f32 = 0.25;
/// Outlines are measured at this many points a side.
const PROBES: usize = 64;

/// All that one film shows of one finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lesions {
    /// The largest first.
    pub region: Vec<Polygon>,
    /// What they cover of each lung's upper, middle and lower zone, as shares of [`Outlines::hemithorax`].
    pub shares: ByLung<[f32; 3]>,
}

impl Lesions {
    /// `mask` has rows of probabilities that cover the picture. Each lung is judged by itself, so that the weaker side of
    /// bilateral disease is not lost.
    pub fn of_mask(mask: &[Vec<f32>], chest: &Outlines) -> Lesions {
        let (size, locate) = ([mask.first().map_or(0, Vec::len), mask.len()], chest.locate());
        let cells = || cell_centres(size).zip(mask.iter().flatten().copied());
        let mut peaks = ByLung::<f32>::default();
        for (point, value) in cells() {
            let peak = peaks.of_mut(locate(point).0);
            *peak = peak.max(value);
        }
        let least_peak = OTHER_LUNG[0].min(OTHER_LUNG[1] * peaks.right.max(peaks.left));
        let above_edge = |(point, value): (Point, f32)| match *peaks.of(locate(point).0) {
            peak if peak >= least_peak && peak > 0.0 => value / EDGE[0].min(EDGE[1] * peak) - 1.0,
            _ => -1.0,
        };
        let field: Vec<_> = cells().map(above_edge).collect();
        let inside = cell_centres(size).zip(&field).filter(|(_, value)| **value > 0.0).map(|(point, _)| point);
        let mut region = rings(&field, size);
        region.iter_mut().flatten().for_each(|point| *point = point.map(|at| rounded(at.clamp(0.0, 1.0))));
        let mut lesions = Lesions { region, shares: shares(inside, field.len(), chest) };
        for (lung, other) in [(Part::RightLung, Part::LeftLung), (Part::LeftLung, Part::RightLung)] {
            if lesions.within(lung, chest).region.is_empty() && lesions.share(lung) < SPILL * lesions.share(other) {
                *lesions.shares.of_mut(lung) = [0.0; 3];
            }
        }
        lesions
    }

    pub fn of_region(mut region: Vec<Polygon>, chest: &Outlines) -> Lesions {
        region.sort_by(|one, other| crate::contour::area(other).total_cmp(&crate::contour::area(one)));
        let filled = crate::filled(&region, [PROBES; 2]);
        let inside = cell_centres([PROBES; 2]).zip(filled).filter(|(_, inside)| *inside).map(|(point, _)| point);
        Lesions { shares: shares(inside, PROBES.pow(2), chest), region }
    }

    /// Those of one lung.
    pub fn within(&self, lung: Part, chest: &Outlines) -> Lesions {
        let (mut shares, locate) = (ByLung::default(), chest.locate());
        *shares.of_mut(lung) = *self.shares.of(lung);
        let is_there =
            |outline: &&Polygon| 2 * outline.iter().filter(|&&it| locate(it).0 == lung).count() > outline.len();
        Lesions { region: self.region.iter().filter(is_there).cloned().collect(), shares }
    }

    pub fn share(&self, lung: Part) -> f32 {
        self.shares.of(lung).iter().sum()
    }

    /// Each lung that has some, with the highest and the lowest of their zones.
    pub fn spans(&self) -> impl Iterator<Item = (Part, Zone, Zone)> {
        Part::LUNGS.into_iter().filter(|&lung| self.share(lung) > 0.0).filter_map(|lung| {
            let holds = |zone: &Zone| self.shares.of(lung)[*zone as usize] >= IN_ZONE_FROM * self.share(lung);
            let mut zones = Zone::ALL.into_iter().filter(holds);
            let first = zones.next()?;
            Some((lung, first, zones.next_back().unwrap_or(first)))
        })
    }

    pub fn side(&self) -> Option<Side> {
        let side_of = |lung: Part| if lung == Part::RightLung { Side::Right } else { Side::Left };
        self.spans().map(|(lung, ..)| side_of(lung)).reduce(Side::joined)
    }

    /// `None` where they reach into all three.
    pub fn zones(&self) -> Option<Zones> {
        Zones::new(self.spans().map(|(_, first, _)| first).min()?, self.spans().map(|(.., last)| last).max()?)
    }

    /// The longest way across the largest, on a picture of this width and height.
    pub fn diameter(&self, [width, height]: [f32; 2]) -> Option<f32> {
        let points = self.region.first()?;
        let length = |[ax, ay]: Point, [bx, by]: Point| ((ax - bx) * width).hypot((ay - by) * height);
        points.iter().flat_map(|&one| points.iter().map(move |&other| length(one, other))).reduce(f32::max)
    }

    /// The Dice coefficient of the two regions.
    pub fn overlap(&self, other: &Lesions) -> f32 {
        let [one, other] = [self, other].map(|it| crate::filled(&it.region, [PROBES; 2]));
        crate::dice(&one, &other) as f32
    }
}

/// `inside` are some of the centres of `cells` that tile the picture.
fn shares(inside: impl Iterator<Item = Point>, cells: usize, chest: &Outlines) -> ByLung<[f32; 3]> {
    let (mut shares, locate, whole) = (ByLung::<[f32; 3]>::default(), chest.locate(), chest.hemithorax());
    for (lung, zone) in inside.map(locate) {
        shares.of_mut(lung)[zone as usize] += 1.0 / (cells as f32 * whole);
    }
    ByLung { right: shares.right.map(rounded), left: shares.left.map(rounded) }
}
