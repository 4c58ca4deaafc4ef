//! Pairs whose change was made, and so is known patch by patch. No label of a real pair holds a degree of severity.

use std::array;

use clinical::{Finding, Progression};
use image::GrayImage;
use nn::{Features, Framing};
use protrans::Pair;
use protrans::{Config, Example, FindingLabel, Overlay, Transition};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use sight::Outlines;

use super::examples::unchanged;
use crate::altering::{Degree, Film, Plane, donors, exposure, pose, taught_masks};
use crate::companions::Eyes;
use crate::feature_cache::picture;
use crate::method::Context;
use crate::pairing::Pairing;
use crate::recipe::MadePairs;
use crate::{Error, Result};

/// Of the opacities, the share that is another patient's diseased lung.
const DONATED_SHARE: f64 = 0.35;
const RETAKEN_SHARE: f64 = 0.25;
/// An opacity that is sharper than its film would be learned as that. Nor is any film in use this coarse.
const LEAST_PIXELS: u32 = 128;
/// The air of this many patches must be lost for an opacity to count as there, or as changed.
const TELLING_PATCHES: f32 = 1.0;
/// A map is 1 where a patch has lost or regained this share of its air.
const FULL_HEAT: f32 = 0.3;
const MADE_AT_ONCE: usize = 16;

#[derive(Default)]
pub struct Made {
    /// Each with the air that each patch of the current film has lost, on the prior and now.
    grown: Vec<(Pair, [Vec<f32>; 2])>,
    /// Each with the case that it shows twice.
    retaken: Vec<(Pair, usize)>,
}

/// Two normal films of a patient with the same lesions begun in both, and the later one with them fully grown.
struct Growth {
    pictures: [GrayImage; 3],
    /// On the later film's patches: begun, and grown.
    opacity: [Vec<f32>; 2],
}

impl MadePairs {
    /// The same pairs whatever the run's seed, so that runs share their features.
    pub fn make(self, config: &Config, pairing: &Pairing, context: Context) -> Result<Made> {
        let (Context { corpus, features, place, .. }, mut made, mut encoder) = (context, Made::default(), None);
        let Some(eyes) = &pairing.eyes else { return Ok(made) };
        let mut encode = |pictures: Vec<&GrayImage>, done: usize| {
            place.monitor.progress("Making pairs", done as u64, (self.grown + self.retaken) as u64, "");
            place.stop_if_interrupted()?;
            features.of_pictures(&pictures, &mut encoder)
        };
        let mut real = corpus.training_cases();
        real.retain(|&case| !corpus.cases[case].study.synthetic);
        let is_sharp = |case: usize| is_sharp(case, context);
        let donors: Vec<_> = donors(corpus).into_iter().filter(|&case| is_sharp(case)).collect();

        let mut clear: Vec<_> = corpus.follow_ups(&real).collect();
        clear.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        let is_usable = |pair: &[usize; 2]| {
            pair.iter().all(|&case| corpus.cases[case].is_normal() && is_sharp(case))
                && pairing.found(*pair).is_ok_and(|found| found.is_some())
        };
        let clear: Vec<_> = clear.into_iter().filter(is_usable).take(self.grown).zip(1..).collect();
        for (done, orders) in clear.chunks(MADE_AT_ONCE).enumerate() {
            let grow = |&(cases, number)| {
                Growth::new(cases, &donors, ChaCha8Rng::seed_from_u64(number), (eyes, config, context))
            };
            let growths = orders.par_iter().map(grow).collect::<Result<Vec<_>>>()?;
            let altered = encode(growths.iter().flat_map(|it| &it.pictures).collect(), done * MADE_AT_ONCE)?;
            let plain = pairing.load_plain(orders.iter().map(|order| order.0))?;
            for ((growth, altered), plain) in growths.iter().zip(altered.as_chunks().0).zip(plain) {
                made.grown.extend(growth.pairs(altered, &plain));
            }
        }

        // Disease is what a model is tempted to call changed.
        real.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        let sick = real.into_iter().filter(|&case| !corpus.cases[case].is_normal() && is_sharp(case));
        let sick: Vec<_> = sick.take(self.retaken).zip(1..).collect();
        for (done, orders) in sick.chunks(MADE_AT_ONCE).enumerate() {
            let retake = |&(case, number)| retake(case, ChaCha8Rng::seed_from_u64(number), config, context);
            let retakes = orders.par_iter().map(retake).collect::<Result<Vec<_>>>()?;
            let altered = encode(retakes.iter().map(|it| &it.0).collect(), self.grown + done * MADE_AT_ONCE)?;
            for ((&(case, _), (_, overlay)), film) in orders.iter().zip(retakes).zip(altered) {
                let films = [features.load_plain(&[case])?.remove(0), film];
                made.retaken.push((Pair { films, overlay: Some(overlay), seen: None }, case));
            }
        }
        Ok(made)
    }
}

pub fn is_sharp(case: usize, context: Context) -> bool {
    let film = context.features.load_plain(&[case]);
    film.is_ok_and(|film| film[0].framing().width.max(film[0].framing().height) >= LEAST_PIXELS)
}

fn plane_of(case: usize, config: &Config, context: Context) -> Result<Plane> {
    let picture = picture(&context.corpus.cases[case].study.image)?;
    Ok(Plane::of(&picture, Framing::collimated(&picture), config.encoder.image_size))
}

/// A film in another pose and exposure, aligned as it would be in use.
fn retake(case: usize, mut generator: ChaCha8Rng, config: &Config, context: Context) -> Result<(GrayImage, Overlay)> {
    let (plain, origin, expose) = (plane_of(case, config, context)?, pose(&mut generator), exposure(&mut generator));
    let retaken = Plane::from_fn(plain.side(), |point| expose(plain.at(origin(point)))).to_picture();
    let found = imaging::align(&plain.to_picture(), &retaken, None);
    let across = |film, point| Some(found.as_ref()?.over(film).at(point));
    let overlay = Overlay::new([Framing::of(&retaken); 2], [&Outlines::default(); 2], across);
    Ok((retaken, overlay))
}

impl Growth {
    fn new(
        [prior, current]: [usize; 2],
        donors: &[usize],
        mut generator: ChaCha8Rng,
        (eyes, config, context): (&Eyes, &Config, Context),
    ) -> Result<Self> {
        let open =
            |case| Ok::<_, Error>(Film { picture: plane_of(case, config, context)?, parts: taught_masks(eyes, case)? });
        let (prior, current) = (open(prior)?, open(current)?);
        let donor = donors.choose(&mut generator).filter(|_| generator.random_bool(DONATED_SHARE));
        let donor = donor.map(|&case| open(case)).transpose()?;
        // One lung in four keeps its lesion as it was, so that a map learns to stay cold over it.
        let begun = [(); 2].map(|()| {
            let (extent, density) = (generator.random_range(0.4..0.75), generator.random_range(0.3..0.65));
            let [extent, density] =
                [[1.0, 1.0], [extent, 1.0], [1.0, density], [extent, density]][generator.random_range(0..4)];
            Degree { extent, density }
        });
        let lesions = ChaCha8Rng::from_rng(&mut generator);
        let [(first, _), (second, begun), (third, grown)] =
            [(prior, begun), (current.clone(), begun), (current, [Degree::FULL; 2])].map(|(mut film, degrees)| {
                let opacity = film.insert(donor.as_ref(), degrees, &mut lesions.clone());
                let (expose, grid) = (exposure(&mut generator), config.encoder.grid());
                let picture = Plane(film.picture.0.into_iter().map(expose).collect()).to_picture();
                (picture, Plane::from_fn(4 * grid, |point| opacity.at(point)).shrunk(grid).0)
            });
        Ok(Self { pictures: [first, second, third], opacity: [begun, grown] })
    }

    /// `plain` are the two films as they were.
    fn pairs(&self, [begun_before, begun_now, grown_now]: &[Features; 3], plain: &Pair) -> [(Pair, [Vec<f32>; 2]); 5] {
        let ([clear_before, clear_now], [begun, grown]) = (&plain.films, &self.opacity);
        let none = &vec![0.0; begun.len()];
        [
            ([clear_before, begun_now], [none, begun]),
            ([clear_before, grown_now], [none, grown]),
            ([begun_before, clear_now], [begun, none]),
            ([begun_before, begun_now], [begun, begun]),
            ([begun_before, grown_now], [begun, grown]),
        ]
        .map(|(films, opacity)| {
            (
                Pair { films: films.map(Features::clone), overlay: plain.overlay.clone(), seen: None },
                opacity.map(Vec::clone),
            )
        })
    }
}

impl Made {
    /// Two films as the model takes them, in either order, and what is known of them. `None` if no pair was made.
    pub fn draw(
        &self,
        config: &Config,
        context: Context,
        generator: &mut impl Rng,
    ) -> Result<Option<([Features; 2], Example)>> {
        let (last, grid) = (generator.random_range(0..2), config.encoder.grid());
        let is_retake = self.grown.is_empty() || generator.random_bool(RETAKEN_SHARE);
        let (loaded, findings): (_, Vec<_>) = match (self.retaken.choose(generator), self.grown.choose(generator)) {
            (Some((loaded, case)), _) if is_retake => {
                let label = |&finding| same_label(context.corpus.cases[*case].shows(finding), grid * grid);
                (loaded, config.findings.iter().map(label).collect())
            }
            (_, Some((loaded, opacity))) => {
                let opacity = match &loaded.overlay {
                    Some(overlay) if last == 0 => array::from_fn(|time| overlay.carry(0, &opacity[1 - time])),
                    _ => opacity.clone(),
                };
                (loaded, config.findings.iter().map(|&finding| grown_label(finding, &opacity)).collect())
            }
            _ => return Ok(None),
        };
        let told = config.findings.iter().zip(&findings).rev();
        let mut told = told
            .filter_map(|(&finding, label)| Some(Transition { progression: label.progression?, ..unchanged(finding) }));
        let transitions = vec![told.next().unwrap_or_else(|| unchanged(config.findings[0]))];
        Ok(Some((loaded.laid_on(last, grid)?, Example { reports: Default::default(), transitions, findings })))
    }
}

fn same_label(present: Option<bool>, patches: usize) -> FindingLabel {
    let (progression, cold) = ((present == Some(true)).then_some(Progression::Stable), Some(vec![0.0; patches]));
    FindingLabel { present: [present; 2], progression, region: None, drawn: [cold.clone(), None, cold] }
}

/// An inserted opacity may as well be consolidation or pneumonia. Of any other finding it says nothing.
fn grown_label(finding: Finding, opacity @ [before, now]: &[Vec<f32>; 2]) -> FindingLabel {
    if finding.on_film() != Finding::Opacity {
        return FindingLabel::default();
    }
    let totals = opacity.each_ref().map(|patches| patches.iter().sum::<f32>());
    let progression = match totals[1] - totals[0] {
        step if step >= TELLING_PATCHES => Some(Progression::Worsened),
        step if step <= -TELLING_PATCHES => Some(Progression::Improved),
        _ => (before == now && totals[0] >= TELLING_PATCHES).then_some(Progression::Stable),
    };
    let is_there = |total: f32| (total == 0.0 || total >= TELLING_PATCHES).then_some(total > 0.0);
    FindingLabel {
        present: totals.map(|total| is_there(total).filter(|_| finding == Finding::Opacity)),
        progression,
        region: None,
        drawn: maps_of_air(opacity),
    }
}

/// From the air that each patch has lost on the prior and now.
pub fn maps_of_air([before, now]: &[Vec<f32>; 2]) -> [Option<Vec<f32>>; 3] {
    let map = |heat: fn(f32, f32) -> f32| {
        Some(before.iter().zip(now).map(|(&before, &now)| (heat(before, now) / FULL_HEAT).clamp(0.0, 1.0)).collect())
    };
    [
        map(|before, now| before - now),
        map(|before, now| before.min(now) - (now - before).abs()),
        map(|before, now| now - before),
    ]
}
