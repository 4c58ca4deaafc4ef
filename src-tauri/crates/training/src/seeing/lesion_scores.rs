//! Scores what the draft of a first study would say by a sight model: what it states, what it denies, and where it points.

use clinical::{Finding, Side};
use plan::{Account, Plan, Planned, extent};
use scoring::{Score, proportion, quotient};
use sight::{Lesions, Observation, Part, dice, filled};

use super::evaluation::Film;
use crate::corpus::{Case, Corpus, Subset};
use crate::pointing::{coverage, polygons};

/// Regions are compared at this many points a side.
const GRID: usize = 64;
/// A radiologist's outlines are on a side that holds this share of them.
const ON_A_SIDE: f32 = 0.15;

pub fn plan_of(case: &Case, seen: &Observation) -> Plan {
    Plan::new(&Account::new(seen, case.geometry(), &[], |_| 0.0), None)
}

pub fn plan_scores(films: &[Film], subset: &Subset, corpus: &Corpus) -> Vec<Score> {
    let labelled = films.iter().filter(|(case, _)| case.findings.is_some());
    let plans: Vec<_> = labelled.map(|&(case, seen)| (case, seen, plan_of(case, seen))).collect();
    // A finding that the data set never names is not labelled there.
    let is_labelled = |finding: &Finding| plans.iter().any(|(case, ..)| case.shows(*finding) == Some(true));
    let findings: Vec<_> = plan::findings(&[]).into_iter().filter(is_labelled).collect();
    let calls = plans.iter().map(|(case, _, plan)| {
        let outcomes = findings.iter().map(|&it| (case.shows(it) == Some(true), plan.entry(it).is_some()));
        (case.patient(), outcomes.collect())
    });
    let mut scores = scoring::score_calls("plan", &findings, &calls.collect::<Vec<_>>());

    let denials = |findings: &[Finding]| -> Vec<_> {
        let each = plans.iter().flat_map(|(case, _, plan)| findings.iter().map(move |&it| (*case, plan, it)));
        each.filter_map(|(case, plan, it)| Some((case.patient(), case.shows(it)?, plan.absent.contains(&it)))).collect()
    };
    scores.extend(by_truth(["denied_when_present", "denied_when_absent"], &denials(&findings)));
    for finding in &findings {
        let names = ["present", "absent"].map(|truth| format!("denied_when_{truth}_{finding}"));
        scores.extend(by_truth(names.each_ref().map(String::as_str), &denials(&[*finding])));
    }
    let conclusions: Vec<_> =
        plans.iter().map(|(case, _, plan)| (case.patient(), !case.is_normal(), plan.is_normal)).collect();
    scores.extend(by_truth(["reassured_when_ill", "reassured_when_well"], &conclusions));

    if corpus.sets[subset.set].outlined {
        let stated = plans.iter().flat_map(|(case, seen, plan)| plan.entries.iter().map(move |it| (*case, *seen, it)));
        let matches: Vec<_> = stated.filter_map(|(case, seen, planned)| Match::of(case, seen, planned)).collect();
        scores.extend(place_scores(&matches, subset, corpus));
    }
    scores
}

/// How often something is said where the truth holds, and where it does not. Blind, it would be said of both as often as of any.
fn by_truth(names: [&str; 2], rows: &[(&str, bool, bool)]) -> impl Iterator<Item = Score> + use<> {
    let blind = rows.iter().filter(|(.., said)| *said).count() as f64 / rows.len() as f64;
    let share = |(name, truth): (&str, bool)| {
        proportion(name, rows.iter().filter(|row| row.1 == truth).map(|&(patient, _, said)| (patient, said)), blind)
    };
    [(names[0], true), (names[1], false)].map(share).into_iter().flatten()
}

/// A finding that both the plan and the radiologists have. The heart is left out, since anyone can point at it.
struct Match<'a> {
    case: &'a Case,
    seen: &'a Observation,
    said: &'a Planned,
    drawn: Lesions,
}

impl<'a> Match<'a> {
    fn of(case: &'a Case, seen: &'a Observation, said: &'a Planned) -> Option<Self> {
        let region = polygons(&case.boxes_of(said.entry.finding));
        let is_placed = !region.is_empty() && said.entry.finding.has_side();
        is_placed.then(|| Match { case, seen, said, drawn: Lesions::of_region(region, &seen.outlines) })
    }
}

fn place_scores(matches: &[Match], subset: &Subset, corpus: &Corpus) -> Vec<Score> {
    let of = |finding: Finding| matches.iter().filter(move |it| it.said.entry.finding == finding);
    let side = |it: &Match| {
        let [right, left] = Part::LUNGS.map(|lung| it.drawn.share(lung));
        let sides = [(Side::Right, right), (Side::Left, left)].into_iter();
        sides.filter(|(_, share)| *share >= ON_A_SIDE * (right + left)).map(|(side, _)| side).reduce(Side::joined)
    };
    let extent = |it: &Match| extent::of(it.said.entry.finding, &it.drawn, &it.seen.outlines, it.case.geometry());
    let graded = of(Finding::Effusion).filter(|it| it.said.entry.extent.is_some());
    let zoned = matches.iter().filter(|it| it.said.entry.zone.is_some());
    let mut scores = Vec::from_iter(agreement("sides_right", matches.iter(), side, |it| it.said.entry.side));
    scores.extend(agreement("zones_right", zoned, |it| it.drawn.zones(), |it| it.said.entry.zone));
    scores.extend(agreement("extent_right_effusion", graded, extent, |it| it.said.entry.extent));
    scores.extend(agreement("mass_or_nodule_right", of(Finding::Nodule), extent, |it| it.said.entry.extent));

    // In hundredths of the chest's width, each of which is about 3 mm.
    let diameter = |it: &Match, lesions: &Lesions| lesions.diameter([100.0 / it.seen.outlines.chest_width(); 2]);
    let sizes = of(Finding::Nodule).filter_map(|it| {
        Some((it.case.patient(), diameter(it, &it.drawn)?, diameter(it, &it.seen.finding(Finding::Nodule)?.lesions)?))
    });
    let sizes: Vec<_> = sizes.collect();
    let usual = sizes.iter().map(|(_, drawn, _)| drawn).sum::<f32>() / sizes.len() as f32;
    let errors =
        sizes.iter().map(|&(patient, drawn, said)| (patient, [said, usual].map(|it| f64::from((it - drawn).abs()))));
    scores.extend(mean("nodule_size_error", errors));

    let known = subset.known_cases(corpus);
    for finding in plan::findings(&[]) {
        let films = known.iter().map(|&case| corpus.cases[case].boxes_of(finding)).filter(|it| !it.is_empty());
        let counts = coverage(&films.collect::<Vec<_>>(), GRID);
        let most = counts.iter().copied().max().unwrap_or(0);
        let usual: Vec<_> = counts.iter().map(|&count| 2 * count > most).collect();
        let dices = of(finding).map(|it| {
            let drawn = filled(&it.drawn.region, [GRID; 2]);
            (it.case.patient(), [dice(&drawn, &filled(&it.said.region, [GRID; 2])), dice(&drawn, &usual)])
        });
        scores.extend(mean(&format!("region_dice_{finding}"), dices));
    }
    scores
}

/// The baseline always gives the commonest truth.
fn agreement<'a, T: PartialEq>(
    name: &str,
    matches: impl Iterator<Item = &'a Match<'a>>,
    truth: impl Fn(&Match) -> T,
    said: impl Fn(&Match) -> T,
) -> Option<Score> {
    let (rows, mut tally): (Vec<_>, _) = (matches.collect(), Vec::<(T, usize)>::new());
    for truth in rows.iter().map(|it| truth(it)) {
        match tally.iter_mut().find(|(known, _)| *known == truth) {
            Some((_, count)) => *count += 1,
            None => tally.push((truth, 1)),
        }
    }
    let blind = tally.iter().map(|(_, count)| *count).max()? as f64 / rows.len() as f64;
    proportion(name, rows.iter().map(|it| (it.case.patient(), truth(it) == said(it))), blind)
}

/// Each row has its patient, its value and the baseline's.
pub fn mean<'a>(name: &str, rows: impl Iterator<Item = (&'a str, [f64; 2])>) -> Option<Score> {
    let (own, blind): (Vec<_>, Vec<_>) = rows.map(|(patient, [own, blind])| ((patient, [own, 1.0]), blind)).unzip();
    quotient(name, &own, blind.iter().sum::<f64>() / blind.len() as f64)
}
