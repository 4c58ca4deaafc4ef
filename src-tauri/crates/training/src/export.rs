//! Embeddings and predictions as one safetensors file, which Python reads. `docs/evaluating.md` gives the format.

use std::collections::HashMap;

use candle_core::{Device, Tensor};
use hergen::{Hergen, Timelines};
use nn::{Features, Pass, Weights};
use serde_json::json;

use crate::method::{Context, Parts};
use crate::pairing::Pairing;
use crate::predictions::{Answer, Said, Sample};
use crate::{Predictions, Result};

impl Predictions {
    /// They must have been made with [`crate::Assessment::embed`].
    pub fn to_safetensors(&self) -> Result<Vec<u8>> {
        let table = |cell: &dyn Fn(&Answer) -> f32| {
            let cells = self.samples.iter().flat_map(|sample| &sample.answers).map(cell);
            Tensor::from_vec(cells.collect(), (self.samples.len(), self.labels.len()), &Device::Cpu)
        };
        let shape = (self.samples.len(), self.embeddings.first().map_or(0, Vec::len));
        let tensors = [
            ("embeddings", Tensor::from_vec(self.embeddings.concat(), shape, &Device::Cpu)?),
            ("probabilities", table(&|answer| answer.probability.unwrap_or(f32::NAN))?),
            ("stated", table(&|answer| f32::from(answer.said == Said::Stated))?),
            ("references", table(&|answer| answer.truth.map_or(f32::NAN, f32::from))?),
        ];
        let column =
            |cell: &dyn Fn(&Sample) -> Option<String>| self.samples.iter().map(cell).collect::<Option<Vec<_>>>();
        let lists = [
            ("labels", Some(self.labels.clone())),
            ("study_ids", column(&|sample| Some(sample.film.study.clone()))),
            ("patient_ids", column(&|sample| Some(sample.patient.clone()))),
            ("prior_ids", column(&|sample| Some(sample.course.as_ref()?.0.study.clone()))),
            ("findings", column(&|sample| Some(sample.course.as_ref()?.1.to_string()))),
        ];
        let metadata: HashMap<_, _> =
            lists.into_iter().filter_map(|(name, list)| Some((name.to_owned(), json!(list?).to_string()))).collect();
        Ok(safetensors::serialize(tensors, Some(metadata)).map_err(candle_core::Error::from)?)
    }
}

/// The mean patch of the trunk under the findings.
pub fn embed_films(observer: &sight::Observer, samples: &[Sample], context: Context) -> Result<Vec<Vec<f32>>> {
    let cases: Vec<_> = samples.iter().map(|sample| sample.film.case).collect();
    context.in_batches("Embedding", &cases, |batch| Ok(observer.embed(&context.features.load_plain(batch)?)?))
}

/// The mean token of each study after the group causal transformer, which has read its priors.
pub fn embed_series(model: &Parts<hergen::Config>, samples: &[Sample], context: Context) -> Result<Vec<Vec<f32>>> {
    let (cases, device) = (&context.corpus.cases, context.place.device);
    let hergen =
        Weights::load(model.tensors.clone(), device, |weights| Hergen::new(weights, &model.config, &model.vocabulary))?;
    let window = |last: usize| Vec::from_iter(last - cases[last].priors.min(model.config.max_studies - 1)..=last);
    context.in_batches("Embedding", samples, |batch| {
        let windows: Vec<_> = batch.iter().map(|sample| window(sample.film.case)).collect();
        let features = Features::batch(&context.features.load_plain(&windows.concat())?, device)?;
        let days = windows.iter().map(|window| window.iter().map(|&case| cases[case].day()).collect()).collect();
        let tokens = hergen.represent(&Timelines { features, days, seen: Vec::new() }, true, &Pass::inference())?; // (images, tokens, width)
        let mut means = tokens.mean(1)?.to_vec2()?.into_iter();
        Ok(windows.iter().filter_map(|window| means.nth(window.len() - 1)).collect())
    })
}

/// The mean progression token, prior to current.
pub fn embed_pairs(comparer: &protrans::Comparer, samples: &[Sample], context: Context) -> Result<Vec<Vec<f32>>> {
    let pairs: Vec<_> = samples.iter().filter_map(|it| Some([it.course.as_ref()?.0.case, it.film.case])).collect();
    let pairing = Pairing::open(comparer.config().aligned, &pairs, &[], context)?;
    context.in_batches("Embedding", &pairs, |batch| {
        Ok(comparer.progression(&pairing.load_plain(batch.iter().copied())?)?.mean(1)?.to_vec2()?)
    })
}
