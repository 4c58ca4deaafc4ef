//! Scores sight against whatever a data set has: labels, outlines, boxes and masks.

use clinical::{Finding, Side};
use dataset::Region;
use nn::patch_maps::cell_centres;
use scoring::{Ranked, Rankings, Score, proportion, quotient};
use serde_json::json;
use sight::{ABNORMAL, Level, Observation, Observer, Part, View, dice};

use super::lesion_scores::{mean, plan_of, plan_scores, predictions};
use super::practice::read_mask;
use crate::companions::{observe, scores};
use crate::corpus::{Case, Corpus, Subset};
use crate::method::{Context, Metrics, Scored};
use crate::pointing::{blind_peak, covers, peak};
use crate::{Predictions, Result};

/// Outlines are compared at this many points a side.
const DICE_GRID: usize = 128;

pub type Film<'a> = (&'a Case, &'a Observation);

pub fn validate(observer: &Observer, subset: &Subset, context: Context) -> Result<Metrics> {
    let cases = || subset.cases.iter().map(|&case| &context.corpus.cases[case]);
    let scores = scores(observer, &subset.cases, context)?;
    let config = observer.config();
    let new = super::added::new_findings(config);
    let deciding = if new.is_empty() { [&config.findings[..], &config.added_findings].concat() } else { new };
    let judged = config.judged().into_iter().enumerate().filter(|(_, name)| deciding.iter().any(|it| it == name));
    let ranked = judged.map(|(index, name)| {
        Ranked::new(scores.iter().zip(cases()).map(|(scores, case)| (scores[index], case.shows_label(name))))
    });
    let auc = Ranked::macro_auc(&ranked.collect::<Vec<_>>());

    let outlined: Vec<_> =
        subset.cases.iter().copied().filter(|&case| context.corpus.cases[case].study.mask.is_some()).collect();
    let mut dices = Vec::new();
    for (&case, seen) in outlined.iter().zip(observe(observer, &outlined, context)?) {
        let masks = masks_of(&context.corpus.cases[case])?;
        dices.extend(
            Part::ALL.into_iter().zip(masks).filter_map(|(part, mask)| Some(dice(&mask?, &filled(&seen, part)))),
        );
    }
    let dice = (!dices.is_empty()).then(|| dices.iter().sum::<f64>() / dices.len() as f64);
    Ok([("AUC of what it learns", auc), ("Dice", dice)]
        .into_iter()
        .filter_map(|(name, score)| Some((name, score?)))
        .collect())
}

pub fn score(observer: &Observer, subset: &Subset, context: Context) -> Result<Scored> {
    let (corpus, seen) = (context.corpus, observe(observer, &subset.cases, context)?);
    let films: Vec<Film> = subset.cases.iter().map(|&case| &corpus.cases[case]).zip(&seen).collect();
    let mut scores = finding_scores(&films, subset, corpus);
    scores.extend(place_scores(&films, subset, corpus));
    scores.extend(anatomy_scores(&films, subset, corpus)?);
    let refused = films.iter().map(|(case, seen)| (case.patient(), seen.view != View::Frontal));
    scores.extend(proportion("not_frontal", refused, 0.0));
    let predictions = predictions(&films, subset, corpus);
    scores.extend(plan_scores(&films, &predictions, subset, corpus));
    let prediction = |(case, seen): &Film| {
        let findings = seen.findings.iter().map(|it| {
            let reference = case.shows_label(&it.finding);
            json!({"finding": it.finding, "reference": reference, "probability": it.probability, "level": it.level, "call": it.call, "side": it.side, "zone": it.zone})
        });
        json!({
            "study": case.study.study_id, "view": seen.view, "frontal": seen.frontal, "likeness": seen.likeness,
            "findings": findings.collect::<Vec<_>>(), "opacity": seen.opacity, "cardiothoracic_ratio": seen.cardiothoracic_ratio,
            "abnormal": seen.abnormal, "stated": Vec::from_iter(plan_of(case, seen).entries.iter().map(|it| it.entry.finding)),
        })
    };
    Ok((scores, Predictions { lines: films.iter().map(prediction).collect(), ..predictions }))
}

/// The mean AUC is over the seven findings that every model has, so that models can be compared by it.
fn finding_scores(films: &[Film], subset: &Subset, corpus: &Corpus) -> Vec<Score> {
    let rankings = Rankings::new(films.iter().map(|(case, _)| case.patient()));
    let (known, mut each, mut common) = (subset.known_cases(corpus), Vec::new(), Vec::new());
    let (mut counts, mut blind_count) = (Vec::new(), 0.0);
    for (index, name) in films.iter().take(1).flat_map(|(_, seen)| &seen.findings).map(|it| &it.finding).enumerate() {
        let outcomes = || films.iter().map(|(case, seen)| (seen.findings[index].probability, case.shows_label(name)));
        let ranked = Ranked::new(outcomes());
        each.extend(rankings.auc(&format!("auc_{name}"), &ranked));
        if name.parse().is_ok_and(|finding| Finding::row(finding).is_headline) {
            common.push(ranked);
            let prevalence = known.iter().filter(|&&case| corpus.cases[case].shows_label(name) == Some(true)).count()
                as f64
                / known.len() as f64;
            for ((case, _), (probability, present)) in films.iter().zip(outcomes()) {
                counts.extend(present.map(|present| (case.patient(), [probability.into(), present.into()])));
                blind_count += present.map_or(0.0, |_| prevalence);
            }
        }
    }
    let observed: f64 = counts.iter().map(|(_, [_, present]): &(_, [f64; 2])| present).sum();
    let is_alarm = |seen: &Observation| seen.findings.iter().any(|it| it.level == Level::Present);
    let alarms = films.iter().filter(|(case, _)| case.is_normal()).map(|(case, seen)| (case.patient(), is_alarm(seen)));
    // Blind, one would raise an alarm on normal films as often as on any.
    let alarm_rate = films.iter().filter(|(_, seen)| is_alarm(seen)).count() as f64 / films.len() as f64;
    let abnormal =
        films.iter().filter_map(|(case, seen)| Some((seen.abnormal?.probability, case.shows_label(ABNORMAL))));
    each.extend(rankings.auc("auc_abnormal", &Ranked::new(abnormal)));
    let overall = [
        rankings.macro_auc("macro_auc", &common),
        quotient("expected_over_observed", &counts, blind_count / observed),
        proportion("alarms_on_normal", alarms, alarm_rate),
    ];
    overall.into_iter().flatten().chain(each).collect()
}

/// The heart is left out, since anyone can point at it.
fn place_scores(films: &[Film], subset: &Subset, corpus: &Corpus) -> Vec<Score> {
    let (mut pointed, mut blind_hits, mut sided, mut on_the_right) = (Vec::new(), 0, Vec::new(), 0);
    for finding in Finding::headline().filter(|&finding| finding != Finding::Cardiomegaly) {
        let blind = blind_peak(corpus, subset, finding);
        for (case, seen) in films {
            let (boxes, patient) = (case.boxes_of(finding), case.patient());
            let Some((side, said)) =
                boxes.iter().copied().map(Region::side).reduce(Side::joined).zip(seen.finding(finding))
            else {
                continue;
            };
            pointed.push((patient, covers(&boxes, peak(&said.map))));
            blind_hits += usize::from(covers(&boxes, blind));
            if side != Side::Both && said.side != Some(Side::Both) {
                sided.push((patient, said.side == Some(side)));
                on_the_right += usize::from(side == Side::Right);
            }
        }
    }
    let commoner_side = on_the_right.max(sided.len() - on_the_right) as f64 / sided.len() as f64;
    let blind = blind_hits as f64 / pointed.len() as f64;
    proportion("pointing", pointed, blind).into_iter().chain(proportion("side_right", sided, commoner_side)).collect()
}

/// Whether each point of the grid is inside, for each of [`Part::ALL`] that is outlined.
type Masks = [Option<Vec<bool>>; 3];

fn masks_of(case: &Case) -> Result<Masks> {
    let parts = read_mask(case)?;
    let on_grid = |part: image::GrayImage| {
        let pixel =
            |[x, y]: [f32; 2]| part[((x * part.width() as f32) as u32, (y * part.height() as f32) as u32)][0] > 0;
        cell_centres([DICE_GRID; 2]).map(pixel).collect()
    };
    Ok(parts.map(|part| part.map(on_grid)))
}

fn filled(seen: &Observation, part: Part) -> Vec<bool> {
    sight::filled(&[seen.outlines.of(part).into()], [DICE_GRID; 2])
}

/// From the mask's own pixels, since the grid is too coarse for it, or else as a reader signed it.
fn ratio_of(case: &Case) -> Result<Option<f64>> {
    let parts = read_mask(case)?;
    let width = |parts: &[Option<image::GrayImage>]| {
        let columns = || {
            parts
                .iter()
                .flatten()
                .flat_map(|part| part.enumerate_pixels())
                .filter(|pixel| pixel.2[0] > 0)
                .map(|pixel| pixel.0)
        };
        Some(f64::from(columns().max()? - columns().min()? + 1))
    };
    let outlined = width(&parts[2..]).zip(width(&parts[..2])).map(|(heart, chest)| heart / chest);
    Ok(outlined.or(case.study.signed_ratio.map(f64::from)))
}

/// The baselines always give the known films' mean mask and mean ratio. A ratio that was not found counts as zero.
fn anatomy_scores(films: &[Film], subset: &Subset, corpus: &Corpus) -> Result<Vec<Score>> {
    let known: Vec<_> = subset.known_cases(corpus).into_iter().map(|case| &corpus.cases[case]).collect();
    let known_masks = known.iter().map(|case| masks_of(case)).collect::<Result<Vec<_>>>()?;
    let known_ratios = known.iter().filter_map(|case| ratio_of(case).transpose()).collect::<Result<Vec<_>>>()?;
    let usual = Part::ALL.map(|part| {
        let masks: Vec<_> = known_masks.iter().filter_map(|masks| masks[part as usize].as_ref()).collect();
        (0..DICE_GRID.pow(2))
            .map(|point| 2 * masks.iter().filter(|mask| mask[point]).count() > masks.len())
            .collect::<Vec<_>>()
    });
    let usual_ratio = known_ratios.iter().sum::<f64>() / known_ratios.len().max(1) as f64;
    let (mut lungs, mut hearts, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for &(case, seen) in films {
        let patient = case.patient();
        for (part, mask) in Part::ALL.into_iter().zip(masks_of(case)?) {
            let row =
                |mask: Vec<bool>| (patient, [dice(&mask, &filled(seen, part)), dice(&mask, &usual[part as usize])]);
            if part == Part::Heart { &mut hearts } else { &mut lungs }.extend(mask.map(row));
        }
        let said = f64::from(seen.cardiothoracic_ratio.unwrap_or(0.0));
        errors.extend(ratio_of(case)?.map(|ratio| (patient, [said, usual_ratio].map(|it| (ratio - it).abs()))));
    }
    let scores = [("lung_dice", lungs), ("heart_dice", hearts), ("ratio_error", errors)];
    Ok(scores.into_iter().filter_map(|(name, rows)| mean(name, rows.into_iter())).collect())
}
