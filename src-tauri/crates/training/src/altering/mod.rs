//! Altered copies of real films, on which what was put there is known.

mod insertion;
mod plane;

use clinical::Finding;
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use sight::{Point, sigmoid};

use crate::Result;
use crate::companions::Eyes;
use crate::corpus::{Case, Corpus};
pub use insertion::{Degree, Film};
pub use plane::Plane;

/// The training films whose diseased lungs can be laid over clear ones.
pub fn donors(corpus: &Corpus) -> Vec<usize> {
    let is_white =
        |case: &Case| [Finding::Consolidation, Finding::Edema].iter().any(|&it| case.shows(it) == Some(true));
    let gives = |&case: &usize| is_white(&corpus.cases[case]) && !corpus.cases[case].study.synthetic;
    corpus.training_cases().into_iter().filter(gives).collect()
}

/// A mask for each of [`sight::Part::ALL`], as `teacher` outlines it.
pub fn taught_masks(teacher: &Eyes, case: usize) -> Result<[Option<Plane>; 3]> {
    /// A pupil of soft masks would learn to be unsure where its teacher was.
    const SHARPENING: f32 = 2.0;
    let masks = teacher.observer.masks(&teacher.features.load_plain(&[case])?[0])?;
    Ok(std::array::from_fn(|part| Some(Plane(masks[part].iter().map(|logit| sigmoid(SHARPENING * logit)).collect()))))
}

/// Where each point of the altered film lies in the plain one. Wider than a retake differs, since few films have masks.
pub fn pose(generator: &mut ChaCha8Rng) -> impl Fn(Point) -> Point + use<> {
    let mut within = |limit: f32| generator.random_range(-limit..limit);
    let ((sine, cosine), zoom, stretch) =
        (within(9.0).to_radians().sin_cos(), (within(0.2) - 0.02).exp(), within(0.09).exp());
    let shift = [within(0.06), within(0.07)];
    move |[x, y]| {
        let [x, y] = [(x - 0.5) / zoom / stretch, (y - 0.5) / zoom * stretch];
        [0.5 + cosine * x - sine * y + shift[0], 0.5 + sine * x + cosine * y + shift[1]]
    }
}

pub fn exposure(generator: &mut ChaCha8Rng) -> impl Fn(f32) -> f32 + use<> {
    let (gamma, white) = (generator.random_range(-0.35_f32..0.55).exp(), generator.random_range(0.72_f32..1.1));
    let black = generator.random_range(-0.1_f32..0.12).max(0.0);
    move |level| (black + (white - black) * level.max(0.0).powf(gamma)).min(1.0)
}
