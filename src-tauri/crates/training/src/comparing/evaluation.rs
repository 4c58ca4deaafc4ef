//! Compares held-out pairs the way the viewer does, and scores the verdicts and maps.

use std::collections::BTreeMap;

use clinical::{Finding, Progression};
use dataset::Region;
use protrans::Pair;
use protrans::{Comparer, Config, Evidence, Judgement, Transition};
use scoring::{PairCase, Told, ToldPair};
use serde_json::json;

use super::examples::{course, fuller_image, labelled_transitions};
use super::{persons, subtraction};
use crate::corpus::{CasePair, Corpus, Subset};
use crate::method::{Context, Parts, Scored};
use crate::pairing::Pairing;
use crate::pointing::{blind_peak, covers, peak};
use crate::predictions::Sample;
use crate::{Assessment, Predictions, Result};

/// What the model made of one pair.
pub struct Outcome<'a> {
    pub cases: [usize; 2],
    labels: Option<&'a CasePair>,
    /// These two follow [`Config::findings`].
    pub evidence: Vec<Evidence>,
    changes: Vec<Judgement>,
    pub rows: Vec<Row<'a>>,
    assessment: Assessment<'a>,
}

/// A labelled change: of the whole chest or, in a set that has none such, of any part.
pub struct Row<'a> {
    pub finding: Finding,
    /// Its place in [`Config::findings`].
    pub number: usize,
    pub truth: Progression,
    /// The boxes of a finding that changed, on the image that shows it at its fullest.
    pub boxes: Vec<&'a Region>,
    /// Where the map of the true class peaks on that image, if there are boxes.
    peak: Option<[f32; 2]>,
}

impl Outcome<'_> {
    fn patient(&self, corpus: &Corpus) -> String {
        corpus.cases[self.cases[1]].study.patient_id.clone()
    }

    fn case(&self, row: &Row, corpus: &Corpus) -> PairCase {
        PairCase {
            patient: self.patient(corpus),
            finding: row.finding,
            truth: row.truth,
            probabilities: self.changes[row.number].probabilities,
            peak_in_region: row.peak.map(|peak| covers(&row.boxes, peak)),
            blind_peak_in_region: None,
        }
    }

    /// Each finding whose course is known, by its place in [`Config::findings`].
    pub fn known(&self, corpus: &Corpus) -> impl Iterator<Item = (usize, Finding, Option<Progression>)> {
        let cases = self.cases.map(|case| &corpus.cases[case]);
        let findings = self.evidence.iter().map(|evidence| evidence.finding).enumerate();
        let findings = findings.filter(|&(_, finding)| self.assessment.scores(finding));
        findings.filter_map(move |(number, finding)| Some((number, finding, course(cases, self.labels, finding)?)))
    }

    fn told(&self, corpus: &Corpus) -> ToldPair {
        let said = |change: &Judgement| change.stated.filter(|_| !change.is_absent());
        ToldPair {
            patient: self.patient(corpus),
            is_normal: self.cases.iter().all(|&case| corpus.cases[case].is_normal()),
            findings: self
                .known(corpus)
                .map(|(number, _, truth)| Told { truth, said: said(&self.changes[number]) })
                .collect(),
        }
    }
}

pub fn comparer(model: &Parts<Config>, context: Context) -> Result<Comparer> {
    Ok(Comparer::new(&model.config, &model.vocabulary, model.tensors.clone(), context.place.device)?)
}

/// One outcome for each pair that has rows, for each of `further` and, `with_quiet`, for every other two consecutive studies.
pub fn judge<'a>(
    model: &Parts<Config>,
    subset: &'a Subset,
    further: &'a [CasePair],
    with_quiet: bool,
    context: Context<'a>,
) -> Result<(Vec<Outcome<'a>>, Pairing<'a>)> {
    let (corpus, comparer, findings) = (context.corpus, comparer(model, context)?, &model.config.findings);
    let quiet = corpus.follow_ups(&subset.cases).filter(|_| with_quiet).map(|cases| (cases, None));
    let labelled = || corpus.pairs_among(&subset.cases).map(|(_, pair)| pair).chain(further);
    let labels: BTreeMap<_, _> = quiet.chain(labelled().map(|pair| (pair.cases(), Some(pair)))).collect();
    let only_parts = labelled().flat_map(|pair| &pair.rows).all(|row| row.position.is_some());
    // Else a set's rows on pneumonia would count twice.
    let labels_opacity = labelled().flat_map(|pair| &pair.rows).any(|row| row.finding == Finding::Opacity);
    let is_scored =
        |it: &Transition| (only_parts || it.position.is_none()) && (labels_opacity || it.finding != Finding::Opacity);

    let (pairs, assessment): (Vec<_>, _) = (labels.keys().copied().collect(), context.assessment);
    let pairing = Pairing::open(model.config.aligned, &pairs, &[], context)?;
    let outcomes = context.in_batches("Comparing", &pairs, |batch| {
        let loaded = pairing.load_plain(batch.iter().copied())?;
        let outcome = |((&cases, loaded), evidence): ((&[usize; 2], &Pair), Vec<Evidence>)| {
            let row = |Transition { finding, progression: truth, .. }| {
                let (number, fuller) = (findings.iter().position(|&it| it == finding)?, fuller_image(truth));
                let mut boxes = corpus.cases[cases[fuller]].boxes_of(finding);
                boxes.retain(|_| truth != Progression::Stable);
                let change = (!boxes.is_empty()).then(|| comparer.judge(&evidence[number], loaded));
                let peak = change.map(|it| peak(&[&it.prior_maps, &it.maps][fuller][truth as usize]));
                Some(Row { finding, number, truth, boxes, peak })
            };
            let transitions = labels[&cases].map(|pair| labelled_transitions(pair, findings)).unwrap_or_default();
            let rows = transitions
                .into_iter()
                .filter(is_scored)
                .filter(|it| assessment.scores(it.finding))
                .filter_map(row)
                .collect();
            let changes = evidence.iter().map(|evidence| comparer.judge_without_maps(evidence)).collect();
            Outcome { cases, labels: labels[&cases], evidence, changes, rows, assessment }
        };
        Ok(batch.iter().zip(&loaded).zip(comparer.weigh(&loaded)?).map(outcome).collect())
    })?;
    Ok((outcomes, pairing))
}

pub fn rows<'a>(outcomes: &'a [Outcome]) -> impl Iterator<Item = (&'a Outcome<'a>, &'a Row<'a>)> + Clone {
    outcomes.iter().flat_map(|outcome| outcome.rows.iter().map(move |row| (outcome, row)))
}

pub fn macro_accuracy(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<f64> {
    let (outcomes, _) = judge(model, subset, &[], false, context)?;
    Ok(scoring::macro_accuracy(&rows(&outcomes).map(|(it, row)| it.case(row, context.corpus)).collect::<Vec<_>>()))
}

pub fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Scored> {
    let (corpus, (outcomes, pairing)) = (context.corpus, judge(model, subset, &[], true, context)?);
    let blind_peaks = Finding::ALL.map(|finding| blind_peak(corpus, subset, finding));
    let with_baseline = |(outcome, row): (&Outcome, &Row)| PairCase {
        blind_peak_in_region: row.peak.map(|_| covers(&row.boxes, blind_peaks[row.finding as usize])),
        ..outcome.case(row, corpus)
    };
    let (cases, known): (Vec<_>, _) = (rows(&outcomes).map(with_baseline).collect(), corpus.known_rows(subset));
    let told: Vec<_> = outcomes.iter().map(|outcome| outcome.told(corpus)).collect();

    let mut scores = scoring::score_pairs(&cases, &known);
    let is_flagged = |outcome: &Outcome, number: usize| {
        (corpus.cases[outcome.cases[1]].patient(), !outcome.changes[number].is_absent())
    };
    let findings = || model.config.findings.iter().enumerate();
    // Blind, one would always say that it is there.
    for (number, finding) in findings() {
        let found = rows(&outcomes).filter(|(_, row)| row.number == number).map(|(it, _)| is_flagged(it, number));
        scores.extend(scoring::proportion(&format!("sensitivity_{finding}"), found, 1.0));
    }
    for (number, &finding) in findings() {
        let without = outcomes.iter().filter(|it| it.known(corpus).any(|known| known == (number, finding, None)));
        let alarms = without.map(|outcome| is_flagged(outcome, number));
        scores.extend(scoring::proportion(&format!("false_alarms_{finding}"), alarms, 1.0));
    }
    scores.extend(scoring::score_verdicts(&told));

    if let Some(eyes) = &pairing.eyes {
        let (rival_cases, rival_told) = subtraction::answers(&outcomes, (&cases, &told), eyes, context)?;
        let rival = scoring::score_pairs(&rival_cases, &known);
        for rival in rival.into_iter().chain(scoring::score_verdicts(&rival_told)) {
            scores.iter_mut().filter(|own| own.name == rival.name).for_each(|own| own.subtraction = Some(rival.value));
        }
        scores.extend(scoring::gains_over("subtraction", &cases, &rival_cases));

        let alone = rows(&outcomes).zip(&cases).map(|((outcome, row), case)| {
            let probabilities = model.config.calibration.progression(outcome.evidence[row.number].progression, 0.0);
            PairCase { probabilities, ..case.clone() }
        });
        let alone = scoring::score_pairs(&alone.collect::<Vec<_>>(), &known).into_iter();
        let overall = alone.filter(|score| ["macro_accuracy", "direction"].contains(&score.name.as_str()));
        scores.extend(overall.map(|score| score.clone().renamed(format!("{}_without_sight", score.name))));
    }
    scores.extend(persons::score(model, subset, context)?);
    let prediction = |(outcome, row): (&Outcome, &Row)| {
        let [prior, current] = outcome.cases.map(|case| &corpus.cases[case].study.study_id);
        let change @ Judgement { probabilities: [improved, stable, worsened], .. } = &outcome.changes[row.number];
        let verdict = if change.is_absent() { "absent" } else { change.stated.map_or("uncertain", Progression::name) };
        let probabilities = json!({"improved": improved, "stable": stable, "worsened": worsened});
        json!({"prior": prior, "current": current, "finding": row.finding, "reference": row.truth, "verdict": verdict, "probabilities": probabilities, "similarities": outcome.evidence[row.number].progression, "step": outcome.evidence[row.number].step})
    };
    let samples = rows(&outcomes).map(|(outcome, row)| {
        let change = &outcome.changes[row.number];
        let stated = change.stated.filter(|_| !change.is_absent());
        Sample::of_course(outcome.cases, row.finding, (row.truth, stated, change.probabilities), corpus)
    });
    let predictions = Predictions::of_courses(&model.config.findings, samples.collect());
    Ok((scores, Predictions { lines: rows(&outcomes).map(prediction).collect(), ..predictions }))
}
