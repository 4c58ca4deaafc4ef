//! Our addition for a model that follows a plan: the history corrects sight's log-odds.
//!
//! A study's tokens are told what sight saw on it and what the previous report described. Once they have read the earlier
//! studies, they weigh a few cues about the past. Every cue is zero for a first study, which so gets sight's own answer.

use candle_core::Tensor;
use nn::losses::{Term, binary_cross_entropy};
use nn::{Init, Linear, Result, Weights};

use crate::{Config, Seen, Target, Timelines};

const CUES: usize = 6;
/// Each study counts this much as the one after it.
const FADING: f32 = 0.75;
/// Log-odds beyond about this size say little more.
const SURE: f32 = 4.0;
/// No history can move log-odds further than this, so a plain finding is never argued away, nor a clear film made ill.
const MOST_CORRECTION: f64 = 2.5;
/// Of the weights that all findings share, and of those that the tokens set. A few thousand pairs teach the first much
/// sooner than the second.
const GAINS: [f64; 2] = [6.0, 0.1];

pub(crate) struct Refinement {
    embedding: Linear,
    /// (cues)
    shared: Tensor,
    gates: Linear,
}

impl Refinement {
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let (findings, width) = (config.findings.len(), config.decoder.width);
        Ok(Self {
            embedding: Linear::new(&weights.at("embedding"), 2 * findings, width)?,
            shared: weights.take("shared", CUES, Init::Constant(0.0))?,
            gates: Linear::scaled(&weights.at("gates"), width, findings * CUES, 0.0)?,
        })
    }

    /// What each of an image's tokens gains: (images, 1, width).
    pub fn embed(&self, timelines: &Timelines) -> Result<Tensor> {
        let inputs = timelines.with_pasts().flat_map(|(now, past)| {
            let before = past.last().and_then(|prior| prior.described.as_ref());
            let described =
                (0..now.evidence.len()).map(move |at| before.map_or(0.0, |it| if it[at] { 1.0 } else { -1.0 }));
            now.evidence.iter().map(|evidence| (evidence / SURE).tanh()).chain(described)
        });
        let inputs = Tensor::from_iter(inputs, self.shared.device())?.reshape((timelines.seen.len(), 1, ()))?;
        self.embedding.forward(&inputs)
    }

    /// What the history adds to each log-odds: (images, findings). `pooled`: (images, width), the mean of each image's tokens.
    pub fn corrections(&self, pooled: &Tensor, timelines: &Timelines) -> Result<Tensor> {
        let cues = timelines
            .with_pasts()
            .flat_map(|(now, past)| (0..now.evidence.len()).flat_map(move |at| cues(now, past, at)));
        let cues = Tensor::from_iter(cues, pooled.device())?.reshape((pooled.dim(0)?, (), CUES))?;
        let gates = (self.gates.forward(pooled)?.reshape(cues.shape())? * GAINS[1])?;
        let weighed = (gates.broadcast_add(&(&self.shared * GAINS[0])?)? * cues)?.sum(2)?;
        Ok(((weighed / MOST_CORRECTION)?.tanh()? * MOST_CORRECTION)?)
    }

    /// The corrected log-odds of each study that has a past should be those of its labels.
    pub fn loss(&self, pooled: &Tensor, timelines: &Timelines, targets: &[Target], weight: f64) -> Result<Term> {
        let evidence =
            Tensor::from_iter(timelines.seen.iter().flat_map(|seen| seen.evidence.clone()), pooled.device())?;
        let truth = timelines.with_pasts().zip(targets).flat_map(|((_, past), target)| {
            target.labels.present.iter().map(|present| present.filter(|_| !past.is_empty()).map(f32::from))
        });
        let value = binary_cross_entropy(&(self.corrections(pooled, timelines)?.flatten_all()? + evidence)?, truth)?;
        Ok(Term { name: "refinement", weight, value })
    }
}

/// What the `past` studies, oldest first, say about the finding numbered `at`.
fn cues(now: &Seen, past: &[Seen], at: usize) -> [f32; CUES] {
    let Some(last) = past.last() else { return [0.0; CUES] };
    let faded = |value: &dyn Fn(&Seen) -> f32| {
        let (sum, weight) =
            past.iter().fold((0.0, 0.0), |(sum, weight), it| (sum * FADING + value(it), weight * FADING + 1.0));
        sum / weight
    };
    let above_now = |seen: &Seen| (seen.evidence[at] - now.evidence[at]).clamp(-SURE, SURE);
    let says = |seen: &Seen, described: bool| f32::from(seen.described.as_ref().is_some_and(|it| it[at] == described));
    [
        1.0,
        faded(&above_now),
        above_now(last),
        says(last, true),
        faded(&|it| says(it, true)),
        faded(&|it| says(it, false)),
    ]
}
