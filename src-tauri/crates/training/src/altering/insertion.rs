//! Puts opacities of known place and density into the lungs of a clear film.

use rand::Rng;
use sight::{Part, Point};

use super::plane::Plane;

/// The side of the planes that hold shapes and densities.
const COARSE: usize = 56;
/// Of a whitened lung's ribs and vessels, this share fades with it.
const FADING_DETAIL: f32 = 0.6;
/// A lung that is hardly darker than tissue has no air to measure a loss of.
const LEAST_CONTRAST: f32 = 0.08;

/// How far a lesion has come, as shares of the size and the density that were drawn for it.
#[derive(Clone, Copy)]
pub struct Degree {
    pub extent: f32,
    pub density: f32,
}

impl Degree {
    pub const FULL: Self = Self { extent: 1.0, density: 1.0 };
}

/// A picture with a mask in 0..1 for each of [`Part::ALL`] that is outlined.
#[derive(Clone)]
pub struct Film {
    pub picture: Plane,
    pub parts: [Option<Plane>; 3],
}

impl Film {
    fn lungs(&self) -> Plane {
        Plane::from_fn(COARSE, |point| {
            self.parts[..2].iter().flatten().map(|lung| lung.at(point)).sum::<f32>().min(1.0)
        })
    }

    /// The brightness of the heart, which is what a lung without air has.
    fn tissue(&self) -> f32 {
        let heart = self.parts[Part::Heart as usize].as_ref().filter(|heart| heart.bounds().is_some());
        heart.map_or_else(|| self.picture.at([0.5, 0.6]), |heart| self.picture.mean_under(&heart.shrunk(COARSE)))
    }

    /// Whitens some of the lungs, or lays over them the diseased lungs of `donor`. Returns how much of its air each place lost.
    /// `degrees` are the right and the left lung's. Equal generators put the same lesions into two films of a patient.
    pub fn insert(&mut self, donor: Option<&Film>, degrees: [Degree; 2], generator: &mut impl Rng) -> Plane {
        let (lungs, smooth) = (self.lungs(), self.picture.shrunk(COARSE / 2));
        let white = self.whiteness(&lungs, generator);
        let cover = self.cover(&lungs, donor.is_none(), degrees, generator);
        let donated = donor.and_then(|donor| self.donated(donor));
        let picture = Plane::from_fn(self.picture.side(), |point| {
            let (own, cover) = (self.picture.at(point), cover.at(point));
            let covered = match &donated {
                _ if cover == 0.0 => own,
                Some(donated) => donated(point),
                None => white.at(point).max(smooth.at(point)) + (1.0 - FADING_DETAIL) * (own - smooth.at(point)),
            };
            own + cover * (covered - own)
        });
        let whitened = picture.shrunk(COARSE / 2);
        drop(donated);
        self.picture = picture;
        Plane::from_fn(COARSE, |point| {
            let air = (white.at(point) - smooth.at(point)).max(LEAST_CONTRAST);
            ((whitened.at(point) - smooth.at(point)) / air).clamp(0.0, 1.0)
        })
    }

    /// The brightness of each place once it has no air: between the heart's and that of the tissue nearby, so that no
    /// edge is left to see.
    fn whiteness(&self, lungs: &Plane, generator: &mut impl Rng) -> Plane {
        const NEIGHBOURHOODS: usize = 7;
        let outside = |point: Point| 1.001 - lungs.at(point);
        let weights = Plane::from_fn(COARSE, outside).shrunk(NEIGHBOURHOODS);
        let around = Plane::from_fn(COARSE, |point| outside(point) * self.picture.at(point)).shrunk(NEIGHBOURHOODS);
        let (tissue, share) = (self.tissue(), generator.random_range(0.4..1.0));
        Plane::from_fn(COARSE, |point| share * tissue + (1.0 - share) * around.at(point) / weights.at(point))
    }

    /// How far each place is covered, from 0 to 1. It reaches a little past the outlines, which would otherwise show as a rim.
    fn cover(&self, lungs: &Plane, mottled: bool, degrees: [Degree; 2], generator: &mut impl Rng) -> Plane {
        let spared = generator.random_range(0..4);
        let lesions: Vec<_> = (0..2)
            .filter(|&lung| lung != spared)
            .filter_map(|lung| Some(Lesion::new(self.parts[lung].as_ref()?.bounds()?, degrees[lung], generator)))
            .collect();
        let (lumps, patches, grain) = (
            Plane::noise(9, generator),
            Plane::noise(generator.random_range(14..32), generator),
            Plane::noise(generator.random_range(48..100), generator),
        );
        let mottle = if mottled { generator.random_range(0.0..1.0) } else { 0.0 };
        let reach = lungs.shrunk(COARSE / 2);
        Plane::from_fn(2 * COARSE, |point| {
            let depth = lesions.iter().map(|lesion| lesion.depth(point, lumps.at(point), mottled)).fold(0.0, f32::max);
            let texture = mottle * (0.7 * patches.at(point) + 0.5 * grain.at(point));
            (depth * (1.0 + texture * (1.2 - depth))).clamp(0.0, 1.0) * (2.0 * reach.at(point)).min(1.0)
        })
    }

    /// The donor's picture, with its lungs stretched over this film's and its tissue as bright.
    fn donated<'a>(&self, donor: &'a Film) -> Option<impl Fn(Point) -> f32 + use<'a>> {
        let ([low, high], [from, to]) = (self.lungs().bounds()?, donor.lungs().bounds()?);
        let gain = self.tissue() / donor.tissue().max(LEAST_CONTRAST);
        let stretch = [0, 1].map(|axis| (to[axis] - from[axis]) / (high[axis] - low[axis]).max(f32::EPSILON));
        Some(move |point: Point| {
            (gain * donor.picture.at([0, 1].map(|axis| from[axis] + (point[axis] - low[axis]) * stretch[axis])))
                .min(1.0)
        })
    }
}

/// A soft ellipse within a lung's bounds. A wide one at the base is an effusion, and a huge one a white lung.
struct Lesion {
    bounds: [Point; 2],
    centre: Point,
    radii: [f32; 2],
    density: f32,
    /// Times the density, and a donor's too.
    strength: f32,
    /// The share of the radius over which it fades.
    softness: f32,
}

impl Lesion {
    fn new(bounds @ [low, high]: [Point; 2], degree: Degree, generator: &mut impl Rng) -> Self {
        let (height, radii): (f32, [f32; 2]) = match generator.random_range(0..4) {
            0 => (generator.random_range(0.3..0.8), [2.0, generator.random_range(0.6..1.6)]),
            1 => (1.0, [2.0, generator.random_range(0.25..0.8)]),
            _ => (
                generator.random_range(0.1..0.9),
                [generator.random_range(0.35..1.0), generator.random_range(0.14..0.4)],
            ),
        };
        let (size, across) =
            ([0, 1].map(|axis| (high[axis] - low[axis]).max(f32::EPSILON)), generator.random_range(0.2..0.8));
        Self {
            bounds,
            centre: [low[0] + across * size[0], low[1] + height * size[1]],
            radii: [0, 1].map(|axis| radii[axis] * size[axis] * degree.extent),
            strength: degree.density,
            density: generator.random_range(0.15_f32..1.15).min(1.0),
            softness: generator.random_range(0.15..0.9),
        }
    }

    /// `lump` bends its edge. A donor's lung brings its own density, so it is not `graded`.
    fn depth(&self, [x, y]: Point, lump: f32, graded: bool) -> f32 {
        const MARGIN: f32 = 0.03;
        if x < self.bounds[0][0] - MARGIN || x > self.bounds[1][0] + MARGIN {
            return 0.0;
        }
        let distance =
            ((x - self.centre[0]) / self.radii[0]).hypot((y - self.centre[1]) / self.radii[1]) * (1.0 + 0.25 * lump);
        (0.5 + (1.0 - distance) / self.softness).clamp(0.0, 1.0)
            * self.strength
            * if graded { self.density } else { 1.0 }
    }
}
