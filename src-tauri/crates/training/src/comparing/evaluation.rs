//! Compares held-out pairs the way the viewer does, and scores the verdicts and maps.

use dataset::{Finding, Pair, Progression, Region};
use protrans::{Comparer, Config, Evidence, Verdict};
use scoring::{PairCase, Score};
use serde_json::{Value, json};

use super::examples::fuller_image;
use crate::Result;
use crate::corpus::{CasePair, Corpus};
use crate::feature_cache::{View, paired};
use crate::method::{BOOTSTRAP_SEED, Context, Parts, Subset};
use crate::pointing::{blind_peak, covers, peak};

/// What the model made of one row of `pairs.csv`.
pub struct Outcome<'a> {
    pair: &'a CasePair,
    pub row: &'a Pair,
    pub evidence: Evidence,
    verdict: Verdict,
    probabilities: [f32; 3],
    /// Where the map of the true class peaks, on the image that shows the finding at its fullest.
    peak: [f32; 2],
}

impl<'a> Outcome<'a> {
    /// The boxes of a finding that changed; empty for a stable one.
    fn changed_region(&self, corpus: &'a Corpus) -> Vec<&'a Region> {
        let fuller = [self.pair.prior, self.pair.current][fuller_image(self.row.progression)];
        if self.row.progression == Progression::Stable {
            Vec::new()
        } else {
            corpus.cases[fuller].boxes_of(self.row.finding)
        }
    }

    fn points_inside(&self, point: [f32; 2], corpus: &'a Corpus) -> Option<bool> {
        let region = self.changed_region(corpus);
        (!region.is_empty()).then(|| covers(&region, point))
    }

    pub fn as_case(&self, corpus: &'a Corpus) -> PairCase {
        PairCase {
            patient: corpus.cases[self.pair.current].study.patient_id.clone(),
            finding: self.row.finding,
            truth: self.row.progression,
            probabilities: self.probabilities,
            peak_in_region: self.points_inside(self.peak, corpus),
            blind_peak_in_region: None,
        }
    }
}

pub fn comparer(model: &Parts<Config>, context: Context) -> Result<Comparer> {
    Ok(Comparer::new(&model.config, &model.vocabulary, model.tensors.clone(), context.place.device)?)
}

/// One outcome for each whole-chest row or, in a set that has none, for every row.
pub fn judge<'a>(model: &Parts<Config>, subset: &'a Subset, context: Context<'a>) -> Result<Vec<Outcome<'a>>> {
    let comparer = comparer(model, context)?;
    let pairs: Vec<&CasePair> = context.corpus.pairs_among(&subset.cases).map(|(_, pair)| pair).collect();
    let only_parts = pairs.iter().flat_map(|pair| &pair.rows).all(|row| row.position.is_some());
    context.in_batches("Comparing", &pairs, |batch| {
        let views: Vec<View> = batch.iter().flat_map(|pair| [pair.prior, pair.current]).map(View::plain).collect();
        let loaded = context.features.load(&views)?;
        let images = paired(&loaded);
        let mut outcomes = Vec::new();
        for ((&pair, images), findings) in batch.iter().zip(&images).zip(comparer.weigh(&images)?) {
            for evidence in findings {
                for row in pair
                    .rows
                    .iter()
                    .filter(|row| row.finding == evidence.finding && (only_parts || row.position.is_none()))
                {
                    let change = comparer.judge(&evidence, images.map(nn::Features::framing));
                    let peak = peak(
                        &[&change.prior_maps, &change.maps][fuller_image(row.progression)][row.progression as usize],
                    );
                    let (verdict, probabilities) = (change.verdict, change.probabilities);
                    outcomes.push(Outcome { pair, row, evidence: evidence.clone(), verdict, probabilities, peak });
                }
            }
        }
        Ok(outcomes)
    })
}

pub fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<(Vec<Score>, Vec<Value>)> {
    let (corpus, outcomes) = (context.corpus, judge(model, subset, context)?);
    let blind_peaks = Finding::ALL.map(|finding| blind_peak(corpus, subset, finding));
    let with_baseline = |outcome: &Outcome| PairCase {
        blind_peak_in_region: outcome.points_inside(blind_peaks[outcome.row.finding as usize], corpus),
        ..outcome.as_case(corpus)
    };
    let cases: Vec<_> = outcomes.iter().map(with_baseline).collect();
    let mut scores = scoring::score_pairs(&cases, BOOTSTRAP_SEED);
    for finding in Finding::TRACKED {
        let rows = outcomes.iter().zip(&cases).filter(|(outcome, _)| outcome.row.finding == finding);
        let detected: Vec<_> =
            rows.map(|(outcome, case)| (case.patient.clone(), outcome.verdict != Verdict::Absent)).collect();
        // Blind, one would always say that it is there.
        scores.extend(scoring::proportion(&format!("sensitivity_{finding}"), &detected, 1.0, BOOTSTRAP_SEED));
    }
    let prediction = |Outcome { row, verdict, probabilities: [improved, stable, worsened], .. }: &Outcome| {
        let probabilities = json!({"improved": improved, "stable": stable, "worsened": worsened});
        json!({"prior": row.prior, "current": row.current, "finding": row.finding, "reference": row.progression, "verdict": verdict, "probabilities": probabilities})
    };
    Ok((scores, outcomes.iter().map(prediction).collect()))
}
