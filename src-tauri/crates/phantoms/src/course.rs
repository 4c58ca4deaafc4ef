//! How findings come, stay, grow, shrink and go from one study to the next.

use clinical::{Extent, Finding, Side};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::render::{Lesion, Site};

const MOST_AT_ONCE: usize = 3;
/// With `RESOLVES` and `STAYS`, these put each finding in about a quarter of studies, and make improved, stable and
/// worsened about equally common. A finding that needs a free lung tries more often, because it is refused more often.
const AT_FIRST_STUDY: Chance = Chance { anywhere: 0.26, in_free_lung: 0.3 };
const APPEARS: Chance = Chance { anywhere: 0.095, in_free_lung: 0.115 };
const RESOLVES: f64 = 0.25;
/// Of the findings that do not resolve.
const STAYS: f64 = 0.56;
const BILATERAL_EFFUSION: f64 = 0.25;

#[derive(Clone, Copy)]
struct Chance {
    anywhere: f64,
    in_free_lung: f64,
}

/// The findings of each of `studies` successive studies.
pub fn random(studies: usize, rng: &mut impl Rng) -> Vec<Vec<Lesion>> {
    let mut course: Vec<Vec<Lesion>> = Vec::new();
    for _ in 0..studies {
        let (prior, onset) = course.last().map_or((&[][..], AT_FIRST_STUDY), |prior| (prior, APPEARS));
        let mut lesions: Vec<Lesion> = prior.iter().filter_map(|lesion| evolve(lesion, rng)).collect();
        let mut findings = Finding::benchmarked().chain([Finding::Cardiomegaly]).collect::<Vec<_>>();
        findings.retain(|&finding| prior.iter().all(|lesion| lesion.finding != finding));
        findings.shuffle(rng);
        for finding in findings {
            if lesions.len() < MOST_AT_ONCE {
                lesions.extend(appear(finding, onset, &lesions, rng));
            }
        }
        course.push(lesions);
    }
    course
}

fn evolve(lesion: &Lesion, rng: &mut impl Rng) -> Option<Lesion> {
    if rng.random_bool(RESOLVES) {
        return None;
    }
    let stays = rng.random_bool(STAYS);
    let choices: Vec<_> = Extent::ALL.into_iter().filter(|&severity| (severity == lesion.severity) == stays).collect();
    Some(Lesion::draw(lesion.finding, *choices.choose(rng)?, lesion.site, rng))
}

fn appear(finding: Finding, chance: Chance, present: &[Lesion], rng: &mut impl Rng) -> Option<Lesion> {
    let (side, chance) = match finding {
        Finding::Cardiomegaly => (None, chance.anywhere),
        Finding::Edema => (Some(Side::Both), chance.anywhere),
        _ => (Some(free_side(finding, present, rng)?), chance.in_free_lung),
    };
    let (severity, site) = (*Extent::ALL.choose(rng)?, Site::draw(side, rng));
    rng.random_bool(chance).then(|| Lesion::draw(finding, severity, site, rng))
}

/// Apart from edema, a lung has one finding at a time: a second could hide the first, whose label would then be unfair.
fn free_side(finding: Finding, present: &[Lesion], rng: &mut impl Rng) -> Option<Side> {
    let taken = present.iter().filter(|lesion| lesion.finding != Finding::Edema).filter_map(|lesion| lesion.site.side);
    match taken.reduce(Side::joined) {
        Some(Side::Both) => None,
        Some(Side::Left) => Some(Side::Right),
        Some(Side::Right) => Some(Side::Left),
        None if finding == Finding::Effusion && rng.random_bool(BILATERAL_EFFUSION) => Some(Side::Both),
        None => [Side::Left, Side::Right].choose(rng).copied(),
    }
}
