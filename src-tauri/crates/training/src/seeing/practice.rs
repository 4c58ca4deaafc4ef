//! Altered copies of training films, on which outlines, opacity and the view are known.

use image::GrayImage;
use nn::{EncoderConfig, Features, Framing};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use sight::{CELLS_PER_PATCH, Drawn, View};

use crate::altering::{Degree, Film, Plane, donors, exposure, pose, taught_masks};
use crate::companions::Eyes;
use crate::corpus::{Case, distinct};
use crate::feature_cache::picture;
use crate::method::Context;
use crate::recipe::Practice;
use crate::{Error, Result};

/// The grey of each of [`sight::Part::ALL`] in a mask.
const MASK_LEVELS: [u8; 3] = [80, 160, 240];
const CLEAR_SHARE: f64 = 0.3;
/// Of the opacities in films without masks, the share that is another patient's diseased lung.
const DONATED_SHARE: f64 = 0.35;
/// The share of films that are made as soft as one of this many pixels, so that sharpness says nothing.
const SOFTENED: (f64, usize) = (0.35, 128);
const MADE_AT_ONCE: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Outlined,
    Taught,
    Strange,
}

/// One film to make. All else about it follows from the generator.
struct Order {
    kind: Kind,
    case: usize,
    donor: Option<usize>,
    generator: ChaCha8Rng,
}

impl Practice {
    /// The same films whatever the run's seed, so that runs share their features.
    pub fn make(self, encoder: &EncoderConfig, context: Context) -> Result<Vec<(Features, Drawn)>> {
        let (Context { corpus, place, .. }, orders) = (context, self.orders(context));
        let taught = orders.iter().filter(|order| order.kind == Kind::Taught);
        let taught = distinct(taught.flat_map(|order| order.donor.into_iter().chain([order.case])));
        let teacher = (!taught.is_empty()).then(|| Eyes::open(corpus, &taught, place)).transpose()?;
        let (mut loaded, mut films) = (None, Vec::new());
        for orders in orders.chunks(MADE_AT_ONCE) {
            place.stop_if_interrupted()?;
            let made = orders.par_iter().map(|order| order.make(&corpus.cases, teacher.as_ref(), encoder));
            let (pictures, drawn): (Vec<_>, Vec<_>) = made.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            let features = context.features.of_pictures(&Vec::from_iter(&pictures), &mut loaded)?;
            films.extend(features.into_iter().zip(drawn));
            place.monitor.progress(
                "Making practice films",
                films.len() as u64,
                (self.outlined + self.taught + self.strange) as u64,
                "",
            );
        }
        Ok(films)
    }

    fn orders(self, Context { corpus, .. }: Context) -> Vec<Order> {
        /// A few films bear only so many copies.
        const MOST_COPIES: usize = 8;
        let training = corpus.training_cases();
        let those = |wanted: &dyn Fn(&Case) -> bool| {
            training.iter().copied().filter(|&case| wanted(&corpus.cases[case])).collect::<Vec<_>>()
        };
        let donors = donors(corpus);
        let kinds = [
            (Kind::Outlined, self.outlined, those(&|case| case.study.mask.is_some())),
            (Kind::Taught, self.taught, those(&|case| case.study.mask.is_none() && case.is_normal())),
            (Kind::Strange, self.strange, training.clone()),
        ];
        let mut orders = Vec::new();
        for (kind, count, cases) in kinds {
            for number in 0..count.min(MOST_COPIES * cases.len()) {
                let mut generator = ChaCha8Rng::seed_from_u64(kind as u64);
                generator.set_stream(number as u64);
                let case = if kind == Kind::Outlined {
                    cases[number % cases.len()]
                } else {
                    cases[generator.random_range(0..cases.len())]
                };
                let donor = (kind == Kind::Taught && generator.random_bool(DONATED_SHARE))
                    .then(|| donors.choose(&mut generator));
                orders.push(Order { kind, case, donor: donor.flatten().copied(), generator });
            }
        }
        orders
    }
}

impl Order {
    fn make(&self, cases: &[Case], teacher: Option<&Eyes>, encoder: &EncoderConfig) -> Result<(GrayImage, Drawn)> {
        let (generator, side) = (&mut self.generator.clone(), encoder.image_size);
        let open = |case: usize| -> Result<Film> {
            let picture = picture(&cases[case].study.image)?;
            let framing = Framing::collimated(&picture);
            let parts = match teacher.filter(|_| self.kind == Kind::Taught && cases[case].study.mask.is_none()) {
                Some(teacher) => taught_masks(teacher, case)?,
                None => read_mask(&cases[case])?.map(|part| part.map(|part| mask_plane(&part, framing, side))),
            };
            Ok(Film { picture: Plane::of(&picture, framing, side), parts })
        };
        let mut film = open(self.case)?;
        let (view, opacity) = if self.kind == Kind::Strange {
            let view = if generator.random() { View::Lateral } else { View::Other };
            let picture = if view == View::Lateral {
                folded(&film.picture, generator)
            } else {
                no_chest(&film.picture, generator)
            };
            film = Film { picture, parts: [const { None }; 3] };
            (view, None)
        } else {
            let donor = self.donor.map(open).transpose()?;
            let is_left_clear = donor.is_none() && generator.random_bool(CLEAR_SHARE);
            let opacity = if is_left_clear {
                Plane(vec![0.0])
            } else {
                film.insert(donor.as_ref(), [Degree::FULL; 2], generator)
            };
            // Of a film that was not clear before, only what was inserted is known.
            (View::Frontal, (cases[self.case].findings.is_none() || cases[self.case].is_normal()).then_some(opacity))
        };

        let (origin, expose) = (pose(generator), exposure(generator));
        let source = if generator.random_bool(SOFTENED.0) { softened(&film.picture) } else { film.picture };
        let posed =
            |plane: &Plane, side: usize| Plane::from_fn(2 * side, |point| plane.at(origin(point))).shrunk(side).0;
        let drawn = Drawn {
            view,
            masks: film.parts.map(|part| part.map(|part| posed(&part, encoder.grid() * CELLS_PER_PATCH))),
            opacity: opacity.map(|opacity| posed(&opacity, encoder.grid())),
        };
        Ok((Plane::from_fn(side, |point| expose(source.at(origin(point)))).to_picture(), drawn))
    }
}

/// A picture in black and white of each of [`sight::Part::ALL`] that the case's mask has.
pub fn read_mask(case: &Case) -> Result<[Option<GrayImage>; 3]> {
    let Some(path) = &case.study.mask else { return Ok(Default::default()) };
    let mask = image::open(path)
        .map_err(|cause| Error::Mask { path: path.to_owned(), cause: cause.to_string() })?
        .into_luma8();
    let mask = case.turn.picture(mask);
    let parts = MASK_LEVELS.map(|level| {
        let part = GrayImage::from_fn(mask.width(), mask.height(), |x, y| {
            [if mask[(x, y)][0] == level { u8::MAX } else { 0 }].into()
        });
        part.contains(&u8::MAX).then_some(part)
    });
    if parts.iter().all(Option::is_none) {
        return Err(Error::Mask { path: path.to_owned(), cause: "it has no pixel of a lung or the heart".into() });
    }
    Ok(parts)
}

fn softened(picture: &Plane) -> Plane {
    let (side, picture) = (picture.side(), picture.to_picture());
    Plane::of(&picture, Framing::of(&picture), SOFTENED.1.min(side))
}

/// A mask may have another size than the picture of which `framing` is.
fn mask_plane(mask: &GrayImage, framing: Framing, side: usize) -> Plane {
    let scales = [mask.width() as f32 / framing.width as f32, mask.height() as f32 / framing.height as f32];
    let field = std::array::from_fn(|at| ((framing.field[at] as f32 * scales[at % 2]) as u32).max(at as u32 / 2));
    Plane::of(mask, Framing { field, ..Framing::of(mask) }, side)
}

/// A stand-in for a lateral view: both halves of the chest laid over each other, with the spine at one edge.
fn folded(picture: &Plane, generator: &mut impl Rng) -> Plane {
    let (mirrored, share): (bool, f32) = (generator.random(), generator.random_range(0.0..1.0));
    let (margin, past_spine): (f32, f32) = (generator.random_range(0.03..0.16), generator.random_range(0.54..0.64));
    let (shoulders, tissue): (f32, _) = (generator.random_range(0.15..0.5), picture.at([0.5, 0.7]));
    Plane::from_fn(picture.side(), |[x, y]| {
        let depth = ((if mirrored { 1.0 - x } else { x }) - margin) / (1.0 - 2.0 * margin);
        let level =
            share * picture.at([depth * past_spine, y]) + (1.0 - share) * picture.at([1.0 - depth * past_spine, y]);
        let level = level + (tissue - level).max(0.0) * (1.0 - y / shoulders).clamp(0.0, 0.8);
        level * (20.0 * depth.min(1.0 - depth) + 0.5).clamp(0.0, 1.0)
    })
}

/// A film that is turned or in inverted greys, or a shoulder or an abdomen cut from it.
fn no_chest(picture: &Plane, generator: &mut impl Rng) -> Plane {
    let (kind, size): (u8, f32) = (generator.random_range(0..8), generator.random_range(0.25..0.42));
    let corner = [generator.random_range(0.0..1.0 - size), if generator.random() { 0.0 } else { 1.0 - size }];
    Plane::from_fn(picture.side(), |[x, y]| match kind {
        0 => picture.at([y, 1.0 - x]),
        1 => picture.at([1.0 - y, x]),
        2 => picture.at([1.0 - x, 1.0 - y]),
        3 => 1.0 - picture.at([x, y]),
        _ => picture.at([corner[0] + x * size, corner[1] + y * size]),
    })
}
