//! Projects one patient, in one pose and with given findings, onto a chest film.

mod anatomy;
mod beam;
mod disease;
mod field;
mod film;
mod lung;
mod plane;
mod skeleton;
mod thorax;
mod tree;

use std::collections::BTreeMap;

use clinical::Finding;
use glam::{Vec2, Vec3Swizzles, vec2};

pub use self::anatomy::{Anatomy, Pose, Sex, View};
use self::beam::{Beam, Tube};
pub use self::disease::{Lesion, Site};
use self::field::{ellipsoid, ramp, rounded};
pub use self::film::BITS_STORED;
use self::lung::Lung;
use self::thorax::Thorax;

/// Attenuation of aerated lung, relative to water.
const LUNG_DENSITY: f32 = 0.17;
/// A pixel is in a finding's mask when the finding changes its ray by this many centimetres of water.
const VISIBLE: f32 = 1.0;

pub struct Film {
    pub width: usize,
    pub height: usize,
    pub pixel_spacing_mm: f32,
    /// Row by row; dense is bright.
    pub pixels: Vec<u16>,
    /// One for the heart when it is large, and one for each other finding in each lung that has it.
    pub boxes: Vec<(Finding, Bounds)>,
}

/// Corners as fractions of the image.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: Vec2,
    pub high: Vec2,
}

/// One lung and what ails it.
struct Hemithorax<'a> {
    lung: Lung,
    consolidation: Option<&'a Lesion>,
    edema: Option<&'a Lesion>,
    effusion: Option<&'a Lesion>,
    pneumonia: Option<(&'a Lesion, Vec<Vec2>)>,
    pneumothorax: Option<&'a Lesion>,
}

/// What one ray meets inside a pleural cavity, in centimetres.
struct Passage {
    cavity: f32,
    vessels: f32,
    airways: f32,
}

/// Renders a film `size` pixels wide.
pub fn expose(anatomy: &Anatomy, pose: &Pose, lesions: &[Lesion], size: u32) -> Film {
    let beam = Beam::new(anatomy, pose, size);
    let cardiomegaly = lesions.iter().find(|lesion| lesion.finding == Finding::Cardiomegaly);
    let thorax = Thorax::new(anatomy, pose, cardiomegaly.map_or(1.0, Lesion::heart_scale));
    let sides = Lung::BOTH.map(|lung| Hemithorax::new(lung, lesions));

    let trees = || sides.iter().zip(&anatomy.trees);
    let vessels = beam.project(trees().flat_map(|(side, trees)| side.placed(&trees.vessels, pose)));
    let vessels = vessels.blurred(0.04 * beam.pixels_per_cm);
    // Airways show only where the lung around them is solid.
    let consolidated = trees().filter(|(side, _)| side.consolidation.is_some());
    let airways = beam.project(consolidated.flat_map(|(side, trees)| side.placed(&trees.airways, pose)));
    let airways = airways.blurred(0.06 * beam.pixels_per_cm);
    let windpipe = beam.project(skeleton::windpipe());
    let mut thickness = beam.project(skeleton::bones(anatomy, pose));

    let half_pixel = 0.5 / vec2(thickness.width as f32, thickness.height as f32);
    let mut boxes = BTreeMap::<(Finding, Option<Lung>), Bounds>::new();
    for (index, (centre, ray)) in beam.rays().enumerate() {
        let mut mark = |finding, lung| {
            let (low, high) = (centre - half_pixel, centre + half_pixel);
            let bounds = boxes.entry((finding, lung)).or_insert(Bounds { low, high });
            *bounds = Bounds { low: bounds.low.min(low), high: bounds.high.max(high) };
        };
        let heart = thorax.heart(ray);
        if cardiomegaly.is_some() && heart > 5.0 {
            mark(Finding::Cardiomegaly, None);
        }
        let mut total = thorax.body(ray) + windpipe.values[index] - thorax.gas(ray);
        let cavity = thorax.cavity(ray, heart);
        if cavity > 0.0 {
            let point = ray.at(0.0);
            let side = &sides[Lung::at(point) as usize];
            let passage = Passage { cavity, vessels: vessels.values[index], airways: airways.values[index] };
            let point = thorax.exhaled(vec2(point.x.abs(), point.y));
            total += side.contents(&thorax, point, &passage, |finding| mark(finding, Some(side.lung))) - cavity;
        }
        // Thick tissue hardens the beam, which bone then stops less well.
        let bone = anatomy.bone_density * thickness.values[index] * (1.0 - 0.45 * ramp(7.0, 21.0, total));
        thickness.values[index] = (total + bone).max(0.0);
    }

    Film {
        width: thickness.width,
        height: thickness.height,
        pixel_spacing_mm: 10.0 / beam.pixels_per_cm,
        pixels: film::develop(thickness, pose, beam.pixels_per_cm),
        boxes: boxes.into_iter().map(|((finding, _), bounds)| (finding, bounds)).collect(),
    }
}

impl<'a> Hemithorax<'a> {
    fn new(lung: Lung, lesions: &'a [Lesion]) -> Self {
        let find = |finding| lesions.iter().find(|lesion| lesion.finding == finding && lesion.site.touches(lung));
        Hemithorax {
            lung,
            consolidation: find(Finding::Consolidation),
            edema: find(Finding::Edema),
            effusion: find(Finding::Effusion),
            pneumonia: find(Finding::Pneumonia).map(|lesion| (lesion, lesion.patches(lung))),
            pneumothorax: find(Finding::Pneumothorax),
        }
    }

    /// A tree of this lung in body space, moved by breath and collapse.
    fn placed(&self, tree: &[Tube], pose: &Pose) -> impl Iterator<Item = Tube> {
        let widening =
            self.edema.map_or(1.0, Lesion::congestion) * if self.pneumothorax.is_some() { 0.85 } else { 1.0 };
        tree.iter().cloned().map(move |mut tube| {
            for section in &mut tube.sections {
                let point = section.centre.xy();
                let point = self.pneumothorax.map_or(point, |lesion| lesion.collapsed(point));
                section.centre = (point * vec2(1.0, pose.inspiration)).extend(section.centre.z) * self.lung.mirror();
                section.radii *= widening;
            }
            tube
        })
    }

    /// The thickness of all that fills the cavity along one ray. Calls `mark` with each finding that shows there.
    fn contents(&self, thorax: &Thorax, point: Vec2, passage: &Passage, mut mark: impl FnMut(Finding)) -> f32 {
        let mut shown = |finding, change: f32| {
            if change.abs() > VISIBLE {
                mark(finding);
            }
            change
        };
        // Anything in the lung shows only against the air around it.
        let aerated = (passage.cavity / 13.5).min(1.0);
        let grain = thorax.anatomy.texture.blotches(point + 50.0 * self.lung.mirror().xy(), 0.26);
        let markings = (1.9 * passage.vessels + 0.22 * grain) * aerated;
        let hilum = ellipsoid(point - self.lung.hilum() - vec2(-0.3, 0.6), vec2(3.0, 4.6)).powi(4);
        let mut tissue = LUNG_DENSITY * passage.cavity + markings + 1.7 * hilum * aerated;

        let collapse = self.pneumothorax.map(|lesion| (lesion, lesion.inset_in_collapsed(point)));
        let in_lung = collapse.map_or(1.0, |(_, inset)| ramp(-0.08, 0.08, inset));
        if let Some(lesion) = self.edema {
            tissue += shown(Finding::Edema, 7.0 * aerated * in_lung * lesion.haze(self.lung, point));
        }
        if let Some((lesion, patches)) = &self.pneumonia {
            tissue += shown(Finding::Pneumonia, 7.4 * aerated.sqrt() * lesion.patchiness(patches, point));
        }
        if let Some(lesion) = self.consolidation {
            // The vessels vanish in airless lung, and the bronchi appear.
            let solid = (0.58 * passage.cavity).min(9.5) - 4.2 * passage.airways.min(0.7) * aerated - 0.8 * markings;
            tissue += shown(Finding::Consolidation, solid * lesion.solid(point));
        }
        if let Some(lesion) = self.effusion {
            let fluid = lesion.fluid(point, thorax.dome_y(self.lung, 6.0));
            tissue += shown(Finding::Effusion, fluid * (0.9 * passage.cavity - tissue));
        }
        if let Some((lesion, inset)) = collapse {
            let pleura = 2.0 * ramp(0.17, 0.02, inset.abs());
            tissue += aerated * (pleura + lesion.compaction() * rounded(inset, 1.5));
            // Darker than the lost lung alone would make it, to be plain in a small picture.
            tissue += shown(Finding::Pneumothorax, (in_lung - 1.0) * (tissue + 1.1 * aerated));
        }
        tissue
    }
}
