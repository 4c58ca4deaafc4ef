//! How well a simple classifier reads progression from a model's frozen representation of a pair.
//!
//! Each finding gets its own classifier, and no patient is ever on both sides of one.

mod linear;
mod svm;

use std::collections::{BTreeSet, HashMap};

use clinical::{Finding, Progression};
use dataset::Pair;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use scoring::PairCase;
use serde_json::json;

pub use linear::LinearProbe;
pub use svm::SvmProbe;

use crate::corpus::{CasePair, Subset};
use crate::method::{Context, Scored};
use crate::pairing::Pairing;
use crate::{Error, Result};

/// Patients are dealt into this many folds.
const FOLDS: usize = 10;
/// Fixed, so that every model is probed on the same folds.
const FOLD_SEED: u64 = 0;
const CLASSES: usize = Progression::ALL.len();

/// One row of `pairs.csv`, with its pair's representation.
#[derive(Clone)]
pub struct Sample<'a> {
    row: &'a Pair,
    patient: &'a str,
    fold: usize,
    vector: Vec<f32>,
}

/// What the patients of a fold serve for, in one round.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Train,
    Validate,
    Test,
}

/// A paper's classifier, and how it divides the patients.
pub trait Probe {
    const ROUNDS: usize;
    /// The most rows of one finding that it takes.
    const LIMIT: usize;

    fn role(round: usize, fold: usize) -> Role;
    /// Each test sample's probabilities, in the order of [`Progression::ALL`]. `train` and `test` are not empty.
    fn classify(train: &[Sample], validate: &[Sample], test: &[Sample]) -> Result<Vec<[f32; CLASSES]>>;
}

/// `represent` gives one vector for each pair, from its prior's and its current image's features.
pub fn score<P: Probe>(
    subset: &Subset,
    aligned: bool,
    context: Context,
    represent: impl Fn(&[&CasePair], &[protrans::Pair]) -> Result<Vec<Vec<f32>>>,
) -> Result<Scored> {
    let samples = samples::<P>(subset, aligned, context, represent)?;
    let (mut cases, mut predictions, mut untaught) = (Vec::new(), Vec::new(), 0);
    let fits = Finding::benchmarked().flat_map(|finding| (0..P::ROUNDS).map(move |round| (finding, round)));
    for (done, (finding, round)) in fits.enumerate() {
        context.place.monitor.progress("Probing", done as u64, (Finding::benchmarked().count() * P::ROUNDS) as u64, "");
        let mut parts = [Role::Train, Role::Validate, Role::Test].map(|role| {
            let serves = |sample: &&Sample| sample.row.finding == finding && P::role(round, sample.fold) == role;
            samples.iter().filter(serves).cloned().collect::<Vec<_>>()
        });
        if parts[0].is_empty() || parts[2].is_empty() {
            untaught += parts[2].len();
            continue;
        }
        standardise(&mut parts);
        let [train, validate, test] = &parts;
        for (Sample { row, patient, fold, .. }, probabilities) in test.iter().zip(P::classify(train, validate, test)?) {
            let [improved, stable, worsened] = probabilities;
            predictions.push(json!({
                "prior": row.prior, "current": row.current, "finding": finding, "reference": row.progression,
                "fold": fold, "probabilities": {"improved": improved, "stable": stable, "worsened": worsened},
            }));
            let (patient, truth) = (patient.to_string(), row.progression);
            cases.push(PairCase {
                patient,
                finding,
                truth,
                probabilities,
                peak_in_region: None,
                blind_peak_in_region: None,
            });
        }
    }
    if cases.is_empty() {
        let (data, split) = (context.corpus.sets[subset.set].name.clone(), "the chosen split".into());
        return Err(Error::Nothing { data, what: "finding with both training and test patients", split });
    }
    let rows = || context.corpus.pairs_among(&subset.cases).flat_map(|(_, pair)| &pair.rows);
    let others = rows().filter(|row| row.finding.row().ms_cxr_t.is_none()).count();
    for (count, why) in [
        (others, "on other findings than MS-CXR-T's five"),
        (rows().count() - others - samples.len(), "on a part of the chest"),
        (untaught, "of a finding that no training patient has"),
    ] {
        if count > 0 {
            context.place.monitor.note(&format!("Left out of the probe, rows {why}: {count}."));
        }
    }
    // Every row serves for training in some round.
    let known: Vec<_> = samples.iter().map(|sample| (sample.row.finding, sample.row.progression)).collect();
    Ok((scoring::score_pairs(&cases, &known), predictions.into_iter().collect()))
}

/// The whole-chest rows or, in a set that has none, every row.
fn samples<'a, P: Probe>(
    subset: &'a Subset,
    aligned: bool,
    context: Context<'a>,
    represent: impl Fn(&[&CasePair], &[protrans::Pair]) -> Result<Vec<Vec<f32>>>,
) -> Result<Vec<Sample<'a>>> {
    let corpus = context.corpus;
    let pairs: Vec<&CasePair> = corpus
        .pairs_among(&subset.cases)
        .map(|(_, pair)| pair)
        .filter(|pair| pair.tracked_rows().next().is_some())
        .collect();
    let only_parts = pairs.iter().flat_map(|pair| pair.tracked_rows()).all(|row| row.position.is_some());
    let rows = |pair: &'a CasePair| pair.tracked_rows().filter(move |row| only_parts || row.position.is_none());
    let patient_of = |pair: &CasePair| corpus.cases[pair.current].study.patient_id.as_str();

    let mut patients: Vec<_> = pairs.iter().map(|pair| patient_of(pair)).collect::<BTreeSet<_>>().into_iter().collect();
    if patients.len() < FOLDS {
        return Err(Error::TooFewToProbe { patients: patients.len(), needed: FOLDS });
    }
    for finding in Finding::benchmarked() {
        let count = pairs.iter().flat_map(|&pair| rows(pair)).filter(|row| row.finding == finding).count();
        if count > P::LIMIT {
            return Err(Error::TooManyToProbe { finding, count, limit: P::LIMIT });
        }
    }
    patients.shuffle(&mut ChaCha8Rng::seed_from_u64(FOLD_SEED));
    let folds: HashMap<_, _> = patients.into_iter().zip((0..FOLDS).cycle()).collect();

    let pairing = Pairing::open(aligned, &pairs.iter().map(|pair| pair.cases()).collect::<Vec<_>>(), &[], context)?;
    context.in_batches("Reading pairs", &pairs, |batch| {
        let images = pairing.load_plain(batch.iter().map(|pair| pair.cases()))?;
        let samples = batch.iter().zip(represent(batch, &images)?).flat_map(|(&pair, vector)| {
            let (patient, fold) = (patient_of(pair), folds[patient_of(pair)]);
            rows(pair).map(move |row| Sample { row, patient, fold, vector: vector.clone() })
        });
        Ok(samples.collect())
    })
}

/// Centres each feature and scales it, by the first part alone, so that a vector's mean squared length is one. The
/// classifiers' settings then suit a model of any width.
fn standardise(parts: &mut [Vec<Sample>; 3]) {
    let (count, width) = (parts[0].len() as f32, parts[0][0].vector.len());
    for feature in 0..width {
        let known = || parts[0].iter().map(|sample| sample.vector[feature]);
        let mean = known().sum::<f32>() / count;
        let variance = known().map(|value| (value - mean).powi(2)).sum::<f32>() / count;
        let scale = (variance * width as f32 + 1e-8).sqrt().recip();
        parts.iter_mut().flatten().for_each(|sample| sample.vector[feature] = (sample.vector[feature] - mean) * scale);
    }
}
