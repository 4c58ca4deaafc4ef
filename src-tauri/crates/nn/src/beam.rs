//! Beam search over a batch, ranked as in `transformers`: by mean log-probability, with a length penalty of one.

use crate::Result;
use crate::kernels::places_of_largest;

/// How many candidates beyond those needed are ranked, to stand in for the ones that [`Rules::allows`] refuses.
const SPARE_CANDIDATES: usize = 32;

pub struct BeamSearch {
    pub beams: usize,
    /// At most this many tokens are generated, the end token included.
    pub max_tokens: usize,
    pub begin: u32,
    pub end: u32,
}

/// What the caller adds to the model's own preferences.
pub trait Rules {
    /// Ends a search once no beam can beat its best text. `transformers` waits until as many texts as beams have ended,
    /// which is never where the rules let only one end.
    const ONE_TEXT_SUFFICES: bool = false;

    /// The tokens that the text numbered `text` has to start with.
    fn prompt(&self, _text: usize) -> &[u32] {
        &[]
    }

    /// Changes the scores of the next token, which start as its log-probabilities.
    fn adjust(&self, _scores: &mut [f32]) {}

    /// Whether the text numbered `text` may continue `tokens` with `next`.
    fn allows(&self, _text: usize, _tokens: &[u32], _next: u32) -> bool {
        true
    }
}

impl Rules for () {}

/// A text, without its begin and end tokens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Generated {
    pub tokens: Vec<u32>,
    /// The model's own probability for each token, untouched by any rule.
    pub probabilities: Vec<f32>,
}

#[derive(Clone, Default)]
struct Beam {
    text: Generated,
    score: f32,
    parent: usize,
}

/// The search for one text.
struct Search {
    /// Empty once no beam can improve on `finished`.
    live: Vec<Beam>,
    /// Best first, by mean score.
    finished: Vec<(f32, Generated)>,
}

impl BeamSearch {
    /// Generates `texts` texts at once. `step(parents, tokens)` makes each of the `texts * beams` rows continue the row
    /// `parents[row]` with `tokens[row]`, and returns the next token's log-probabilities, row after row.
    pub fn run(
        &self,
        texts: usize,
        rules: &impl Rules,
        mut step: impl FnMut(&[u32], &[u32]) -> Result<Vec<f32>>,
    ) -> Result<Vec<Generated>> {
        let mut searches: Vec<_> =
            (0..texts).map(|_| Search { live: vec![Beam::default()], finished: Vec::new() }).collect();
        for length in 1..=self.max_tokens {
            let rows = (0..texts * self.beams).map(|row| {
                let beam = searches[row / self.beams].live.get(row % self.beams);
                let parent = row - row % self.beams + beam.map_or(0, |beam| beam.parent);
                (parent as u32, beam.and_then(|beam| beam.text.tokens.last().copied()).unwrap_or(self.begin))
            });
            let (parents, tokens): (Vec<u32>, Vec<u32>) = rows.unzip();
            let next = crate::autoreleasing(|| step(&parents, &tokens))?;
            for (text, (search, next)) in searches.iter_mut().zip(next.chunks(next.len() / texts)).enumerate() {
                self.advance(search, text, next, length, rules);
            }
            if searches.iter().all(|search| search.live.is_empty()) {
                break;
            }
        }
        Ok(searches.into_iter().map(|search| search.finished.into_iter().next().unwrap_or_default().1).collect())
    }

    /// `next`: this text's (beams, vocabulary) log-probabilities.
    fn advance<R: Rules>(&self, search: &mut Search, text: usize, next: &[f32], length: usize, rules: &R) {
        if let (Some(&given), [beam]) = (rules.prompt(text).get(length - 1), &mut search.live[..]) {
            beam.text.tokens.push(given);
            return beam.text.probabilities.push(1.0);
        }
        let vocabulary = next.len() / self.beams;
        let (ranked, mut candidates) = (2 * self.beams + SPARE_CANDIDATES, Vec::new());
        for ((index, beam), row) in search.live.iter().enumerate().zip(next.chunks(vocabulary)) {
            let mut scores = row.to_vec();
            rules.adjust(&mut scores);
            let best = places_of_largest(&scores, ranked).into_iter();
            candidates.extend(best.map(|token| (beam.score + scores[token], index * vocabulary + token)));
        }
        candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        candidates.truncate(ranked);

        let parents = std::mem::take(&mut search.live);
        let allowed = candidates.into_iter().filter(|&(_, index)| {
            rules.allows(text, &parents[index / vocabulary].text.tokens, (index % vocabulary) as u32)
        });
        for (rank, (score, index)) in allowed.enumerate() {
            let (parent, token) = (index / vocabulary, (index % vocabulary) as u32);
            let mut text = parents[parent].text.clone();
            if token != self.end {
                text.tokens.push(token);
                text.probabilities.push(next[index].exp());
            }
            if token != self.end && length < self.max_tokens {
                search.live.push(Beam { text, score, parent });
            } else if rank < self.beams {
                search.finished.push((score / length as f32, text));
            }
            if search.live.len() == self.beams {
                break;
            }
        }
        search.finished.sort_by(|a, b| b.0.total_cmp(&a.0));
        let kept = if R::ONE_TEXT_SUFFICES { 1 } else { self.beams };
        if let (Some(best), Some((worst_kept, _))) = (search.live.first(), search.finished.get(kept - 1))
            && best.score / length as f32 <= *worst_kept
        {
            search.live.clear();
        }
    }
}
