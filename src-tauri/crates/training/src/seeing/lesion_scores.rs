//! Scores what the draft of a first study would say by a sight model: what it states, what it denies, and where it points.

use clinical::{Finding, Side};
use plan::{Account, Plan, Planned, extent};
use scoring::{Score, proportion, quotient};
use sight::{Lesions, Level, Observation, Part, SeenFinding, dice, filled};

use super::evaluation::Film;
use crate::Predictions;
use crate::corpus::{Case, Corpus, Subset};
use crate::pointing::{coverage, polygons};
use crate::predictions::{Answer, Said, Sample};

/// Regions are compared at this many points a side.
const GRID: usize = 64;
/// A radiologist's outlines are on a side that holds this share of them.
const ON_A_SIDE: f32 = 0.15;

pub fn plan_of(case: &Case, seen: &Observation) -> Plan {
    Plan::new(&Account::new(seen, case.geometry(), &[], |_| 0.0), None)
}

/// A further finding that no plan speaks of is answered by sight's own call.
pub fn predictions(films: &[Film], subset: &Subset, corpus: &Corpus) -> Predictions {
    let plans: Vec<_> = films.iter().map(|(case, seen)| plan_of(case, seen)).collect();
    let Some(((_, first), Plan { findings: planned, .. })) = films.first().zip(plans.first()) else {
        return Predictions::default();
    };
    let planned: Vec<_> = planned.iter().copied().filter(|&finding| first.finding(finding).is_some()).collect();
    let is_planned = |name: &str| name.parse().is_ok_and(|it: Finding| planned.contains(&it.on_film()));
    let further: Vec<_> = (0..first.findings.len()).filter(|&at| !is_planned(&first.findings[at].finding)).collect();
    let samples = subset.cases.iter().zip(films).zip(&plans).map(|((&case, (_, seen)), plan)| {
        let probability = |finding| seen.finding(finding).map(|it| it.probability);
        let own = planned.iter().map(|&finding| Answer::planned(finding, plan, probability(finding), &seen.outlines));
        let called = further.iter().map(|&at| {
            let SeenFinding { probability, level, lesions, added, .. } = &seen.findings[at];
            let is_stated = *level == Level::Present || *added && *level == Level::Possible;
            let said = Said::of(is_stated, *level == Level::RuledOut);
            let outlines = if said == Said::Stated { lesions.region.clone() } else { Vec::new() };
            Answer { truth: None, probability: Some(*probability), said, outlines }
        });
        Sample::of_study(case, own.chain(called).collect(), plan.is_normal, corpus)
    });
    let names =
        planned.iter().map(ToString::to_string).chain(further.iter().map(|&at| first.findings[at].finding.clone()));
    Predictions::of_studies(names.collect(), samples.collect(), corpus)
}

pub fn plan_scores(films: &[Film], predictions: &Predictions, subset: &Subset, corpus: &Corpus) -> Vec<Score> {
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
    scores.extend(predictions.statement_scores("plan_"));
    scores.extend(predictions.denial_scores());

    if corpus.sets[subset.set].outlined {
        let stated = plans.iter().flat_map(|(case, seen, plan)| plan.entries.iter().map(move |it| (*case, *seen, it)));
        let matches: Vec<_> = stated.filter_map(|(case, seen, planned)| Match::of(case, seen, planned)).collect();
        scores.extend(place_scores(&matches, subset, corpus));
    }
    scores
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
