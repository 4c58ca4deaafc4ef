//! Fits and scores the head that tells whether two films are of one person.

use candle_core::{Device, Tensor};
use nn::{AdamW, Standardiser, Weights, as_part, part_of};
use protrans::{Config, PersonHead};
use rand::SeedableRng;
use rand::seq::{IndexedRandom, index};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use scoring::Score;

use super::subtraction::nth_smallest;
use crate::Result;
use crate::corpus::{Subset, spread};
use crate::method::{Context, Parts};

/// Patients to a step, and so the fewest with a follow-up that a training set must have.
const BATCH: usize = 256;
const STEPS: usize = 300;
const LEARNING_RATE: f64 = 3e-3;
const MOST_PATIENTS: usize = 3000;
const FILMS_PER_PATIENT: usize = 6;
/// Of the validation pairs of one person, the share that may be warned of.
const MOST_FALSE_WARNINGS: f32 = 0.01;
/// Fewer pairs than this cannot place so rare a threshold.
const LEAST_PAIRS: usize = 200;

/// Gives the model a head and its threshold, unless it has them or the real patients are too few.
pub fn fit(model: &mut Parts<Config>, held_out: &[&Subset], context: Context) -> Result<()> {
    let corpus = context.corpus;
    let training = corpus.training_cases();
    let timelines = training.chunk_by(|_, &next| corpus.cases[next].priors > 0);
    let mut patients: Vec<_> = timelines.filter(|cases| cases.len() > 1 && !corpus.any_synthetic(cases)).collect();
    // One patient may be in several data sets.
    patients.sort_by_key(|cases| (corpus.cases[cases[0]].patient(), usize::MAX - cases.len()));
    patients.dedup_by_key(|cases| corpus.cases[cases[0]].patient());
    patients.truncate(MOST_PATIENTS);
    let pairs: Vec<_> = held_out.iter().flat_map(|subset| corpus.follow_ups(&subset.cases)).collect();
    let is_enough = patients.len() >= BATCH && pairs.len() >= LEAST_PAIRS;
    if model.config.person_distance.is_some() || model.config.encoder.trained || !is_enough {
        return Ok(());
    }

    let films: Vec<_> = patients.iter().map(|cases| spread(cases, FILMS_PER_PATIENT)).collect();
    let all = summaries(&films.concat(), context)?;
    let mut next = 0..;
    let rows: Vec<Vec<u32>> = films.iter().map(|own| next.by_ref().take(own.len()).collect()).collect();
    let build = |weights: &Weights| PersonHead::new(weights, &model.config);
    let variables = Weights::trainable(&Weights::draw(0, build)?, &Device::Cpu)?;
    Standardiser::measure(&variables, &all.unsqueeze(0)?)?;
    let head = Weights::load(variables.clone(), &Device::Cpu, build)?;
    let (mut optimizer, mut generator) = (AdamW::new(&variables, 0.0)?, ChaCha8Rng::seed_from_u64(0));
    for step in 0..STEPS {
        let drawn = index::sample(&mut generator, rows.len(), BATCH);
        let drawn: Vec<[u32; 2]> =
            drawn.iter().filter_map(|patient| rows[patient].choose_multiple_array(&mut generator)).collect();
        let side =
            |film: usize| all.index_select(&Tensor::from_iter(drawn.iter().map(|it| it[film]), &Device::Cpu)?, 0);
        let gradients = optimizer.gradients(&head.loss(&[side(0)?, side(1)?])?)?;
        optimizer.step(step + 1, &gradients, 1.0, LEARNING_RATE * (1.0 - step as f64 / STEPS as f64))?;
    }

    let rank = pairs.len() - 1 - (MOST_FALSE_WARNINGS * pairs.len() as f32) as usize;
    model.config.person_distance = Some(nth_smallest(distances(&head, &pairs, context)?.into_iter(), rank));
    model.tensors.extend(as_part(PersonHead::PART, Weights::detached(&variables)));
    Ok(())
}

/// How often each patient's successive films are warned of, and how often a film beside another patient's is.
pub fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Vec<Score>> {
    let (corpus, Some(most)) = (context.corpus, model.config.person_distance) else { return Ok(Vec::new()) };
    let tensors = part_of(&model.tensors, PersonHead::PART);
    let head = Weights::load(tensors, &Device::Cpu, |weights| PersonHead::new(weights, &model.config))?;
    let patient = |case: usize| corpus.cases[case].patient();
    let own: Vec<_> = corpus.follow_ups(&subset.cases).collect();
    let halfway = own.iter().cycle().skip(own.len() / 2);
    let strangers = own.iter().zip(halfway).map(|(own, other)| [other[0], own[1]]);
    let strangers: Vec<_> = strangers.filter(|&[other, own]| patient(other) != patient(own)).collect();
    let mut scores = Vec::new();
    for (name, pairs) in [("same_person_warned", own), ("other_person_warned", strangers)] {
        if !pairs.is_empty() {
            let warned = pairs.iter().zip(distances(&head, &pairs, context)?);
            // Blind, one would never warn.
            scores.extend(scoring::proportion(name, warned.map(|(pair, it)| (patient(pair[1]), it > most)), 0.0));
        }
    }
    Ok(scores)
}

fn distances(head: &PersonHead, pairs: &[[usize; 2]], context: Context) -> Result<Vec<f32>> {
    let side = |film: usize| summaries(&pairs.iter().map(|pair| pair[film]).collect::<Vec<_>>(), context);
    Ok(head.distances(&[side(0)?, side(1)?])?)
}

/// (cases, feature_width)
fn summaries(cases: &[usize], context: Context) -> Result<Tensor> {
    let rows = context.in_batches("Telling people apart", cases, |batch| {
        let films = context.features.load_plain(batch)?;
        films.par_iter().map(|film| Ok(PersonHead::summary(film, &Device::Cpu)?)).collect()
    })?;
    Ok(Tensor::cat(&rows, 0)?)
}
