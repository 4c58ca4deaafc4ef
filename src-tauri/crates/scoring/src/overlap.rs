//! Text overlap between a draft and its one reference, on the [`tokens`] of each.

use std::collections::{HashMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};

use crate::text::tokens;
use language::words;

pub(crate) const BLEU_ORDERS: usize = 4;
/// The weight of recall in pycocoevalcap's ROUGE-L.
const ROUGE_BETA: f64 = 1.2;
/// METEOR's weights for English (Lavie and Agarwal, 2007), which are NLTK's defaults.
const METEOR_ALPHA: f64 = 0.9;
const METEOR_BETA: i32 = 3;
const METEOR_GAMMA: f64 = 0.5;
/// Enough training reports to choose the constant one from; more only cost memory.
const MAX_CANDIDATES: usize = 5000;

/// The keywords of temporal F1, as defined by Libra (Zhang et al., arXiv:2411.19378).
#[rustfmt::skip]
const TEMPORAL_KEYWORDS: [&str; 44] = [
    "bigger", "change", "cleared", "constant", "decrease", "decreased", "decreasing", "elevated", "elevation",
    "enlarged", "enlargement", "enlarging", "expanded", "greater", "growing", "improved", "improvement", "improving",
    "increase", "increased", "increasing", "larger", "new", "persistence", "persistent", "persisting", "progression",
    "progressive", "reduced", "removal", "resolution", "resolved", "resolving", "smaller", "stability", "stable",
    "stably", "unaltered", "unchanged", "unfolded", "worse", "worsen", "worsened", "worsening",
];

/// Matched n-grams of each order, drafted n-grams of each order, and the reference's length.
pub(crate) type BleuCounts = [f64; 2 * BLEU_ORDERS + 1];

/// Every n-gram with the number of its occurrence, so that clipping repeats is an intersection of sets.
fn occurrences(tokens: &[String]) -> impl Iterator<Item = (&[String], usize)> {
    let mut seen = HashMap::<&[String], usize>::new();
    let grams = (1..=BLEU_ORDERS).flat_map(|order| tokens.windows(order));
    grams.map(move |gram| (gram, *seen.entry(gram).and_modify(|times| *times += 1).or_insert(1)))
}

/// The counts of `draft`, given the share of references that hold each of its n-gram occurrences.
fn count_matches<'a>(
    draft: &'a [String],
    reference_length: f64,
    held: impl Fn((&'a [String], usize)) -> f64,
) -> BleuCounts {
    let mut counts = BleuCounts::default();
    for occurrence in occurrences(draft) {
        let order = occurrence.0.len() - 1;
        counts[order] += held(occurrence);
        counts[BLEU_ORDERS + order] += 1.0;
    }
    counts[2 * BLEU_ORDERS] = reference_length;
    counts
}

pub(crate) fn bleu_counts(reference: &[String], draft: &[String]) -> BleuCounts {
    let held: HashSet<_> = occurrences(reference).collect();
    count_matches(draft, reference.len() as f64, |occurrence| f64::from(held.contains(&occurrence)))
}

/// Corpus BLEU up to `order` from summed [`BleuCounts`], with pycocoevalcap's guards against zero.
pub(crate) fn bleu(sums: &[f64], order: usize) -> f64 {
    let guarded = |part: f64, whole: f64| (part + 1e-15) / (whole + 1e-9);
    let precisions: f64 = (0..order).map(|index| guarded(sums[index], sums[BLEU_ORDERS + index])).product();
    let length_ratio = guarded(sums[BLEU_ORDERS], sums[2 * BLEU_ORDERS]);
    precisions.powf(1.0 / order as f64) * (1.0 - 1.0 / length_ratio).min(0.0).exp()
}

/// The image-blind baseline: the training report that scores the highest BLEU-4 when given for every training study.
pub fn constant_report<'a>(training_reports: impl IntoIterator<Item = &'a str>) -> &'a str {
    let reports: Vec<_> = training_reports.into_iter().collect();
    most_typical(&reports, &reports)
}

/// The one of `candidates` that scores the highest BLEU-4 when given for each of `references`. Blank texts are passed over.
pub fn most_typical<'a>(candidates: &[&'a str], references: &[&str]) -> &'a str {
    fn sample<'a>(texts: &[&'a str]) -> Vec<(&'a str, Vec<String>)> {
        let texts: Vec<_> = texts.iter().filter(|text| !text.trim().is_empty()).collect();
        let step = texts.len().div_ceil(MAX_CANDIDATES).max(1);
        texts.into_iter().step_by(step).map(|&text| (text, tokens(text))).collect()
    }
    let (candidates, references) = (sample(candidates), sample(references));
    let mut holders = HashMap::<_, f64>::new();
    for occurrence in references.iter().flat_map(|(_, tokens)| occurrences(tokens)) {
        *holders.entry(occurrence).or_default() += 1.0;
    }
    let size = references.len() as f64;
    let mean_length = references.iter().map(|(_, tokens)| tokens.len() as f64).sum::<f64>() / size;
    let scored = candidates.iter().map(|(text, tokens)| {
        let share = |occurrence| holders.get(&occurrence).map_or(0.0, |holders| holders / size);
        (*text, bleu(&count_matches(tokens, mean_length, share), BLEU_ORDERS))
    });
    scored.max_by(|one, other| one.1.total_cmp(&other.1)).map_or("", |(text, _)| text)
}

pub(crate) fn rouge_l(reference: &[String], draft: &[String]) -> f64 {
    // Longest common subsequence of the reference so far with each prefix of the draft.
    let mut longest = vec![0_u32; draft.len() + 1];
    for word in reference {
        let mut diagonal = 0;
        for (index, drafted) in draft.iter().enumerate() {
            let above = longest[index + 1];
            longest[index + 1] = if word == drafted { diagonal + 1 } else { above.max(longest[index]) };
            diagonal = above;
        }
    }
    let recall_weight = ROUGE_BETA.powi(2) / (1.0 + ROUGE_BETA.powi(2));
    weighted_f(f64::from(longest[draft.len()]), reference, draft, recall_weight)
}

/// METEOR as NLTK aligns it, from the last word back: equal words first, then equal Snowball stems. No synonyms.
pub(crate) fn meteor(reference: &[String], draft: &[String]) -> f64 {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut partners: Vec<Option<usize>> = vec![None; draft.len()];
    let mut taken = vec![false; reference.len()];
    for stemmed in [false, true] {
        let key = |word: &str| if stemmed { stemmer.stem(word).into_owned() } else { word.to_owned() };
        let mut free = HashMap::<_, Vec<_>>::new();
        for (index, word) in reference.iter().enumerate().filter(|(index, _)| !taken[*index]) {
            free.entry(key(word)).or_default().push(index);
        }
        for (word, partner) in draft.iter().zip(&mut partners).rev().filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&key(word)).and_then(Vec::pop);
            partner.inspect(|&index| taken[index] = true);
        }
    }
    let matches = partners.iter().flatten().count() as f64;
    let joins = partners.windows(2).filter(|pair| pair[0].is_some_and(|index| pair[1] == Some(index + 1))).count();
    let fragmentation = (matches - joins as f64) / matches.max(1.0);
    weighted_f(matches, reference, draft, METEOR_ALPHA) * (1.0 - METEOR_GAMMA * fragmentation.powi(METEOR_BETA))
}

/// The weighted harmonic mean of precision and recall.
fn weighted_f(matches: f64, reference: &[String], draft: &[String], recall_weight: f64) -> f64 {
    if matches == 0.0 {
        return 0.0;
    }
    matches / (recall_weight * reference.len() as f64 + (1.0 - recall_weight) * draft.len() as f64)
}

/// F1 between the two texts' sets of temporal keywords; 1 when neither has any.
pub(crate) fn temporal_f1(reference: &str, draft: &str) -> f64 {
    let keywords = |text| words(text).filter(|word| TEMPORAL_KEYWORDS.contains(&word.as_str())).collect::<HashSet<_>>();
    let (reference, draft) = (keywords(reference), keywords(draft));
    match reference.len() + draft.len() {
        0 => 1.0,
        total => 2.0 * reference.intersection(&draft).count() as f64 / total as f64,
    }
}
