//! The date embedding and the group causal transformer: the paper's equations 1 to 3, with our bias by lag.

use candle_core::Tensor;
use nn::{BlockStyle, Embedding, Init, MASKED, Pass, Result, Stack, Weights};

use crate::Config;
use crate::config::DateConfig;

pub(crate) struct History {
    dates: DateConfig,
    date_embedding: Embedding,
    /// (heads, 2 * max_studies): for each lag, the bias towards another place of the image, then towards the same.
    lag_bias: Option<Tensor>,
    stack: Stack,
}

impl History {
    /// It starts as the identity, so the curriculum's third stage begins where the second ended.
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let (heads, relations) = (config.history.heads, 2 * config.max_studies);
        // Every other head starts out looking at the same place in the previous study.
        let start = (0..heads * relations)
            .map(|at| if at / relations % 2 == 0 && at % relations == relation(1, true) { 6.0 } else { 0.0 });
        let lag_bias =
            config.lag_bias.then(|| weights.take("lag_bias", (heads, relations), Init::Values(start.collect())));
        Ok(Self {
            dates: config.dates,
            date_embedding: Embedding::new(
                &weights.at("dates"),
                config.dates.entries,
                config.history.width,
                Init::Constant(0.0),
            )?,
            lag_bias: lag_bias.transpose()?,
            stack: Stack::new(weights, &config.history, &BlockStyle { residual_gain: 0.0, ..BlockStyle::default() })?,
        })
    }

    /// Each study on its own, as in the first two stages. `tokens`: (images, per_image, width).
    pub fn bypass(&self, tokens: &Tensor) -> Result<Tensor> {
        self.stack.normalise(tokens)
    }

    /// `tokens`: (images, per_image, width), patient after patient and oldest first; `days` says how many each has.
    /// Returns the same shape, each study having read itself and its patient's earlier ones.
    pub fn forward(&self, tokens: &Tensor, days: &[Vec<Option<i64>>], pass: &Pass) -> Result<Tensor> {
        let (images, per_image, width) = tokens.dims3()?;
        let entries = days.iter().flat_map(|days| self.dates.entries_of(days)).collect();
        let stamps = self.date_embedding.forward(&Tensor::from_vec(entries, (images, 1), tokens.device())?)?; // (images, 1, width)
        let stamped = tokens.broadcast_add(&stamps)?;

        // Short timelines are padded at their end, where the causal mask hides the padding from every real study.
        let (patients, studies) = (days.len(), days.iter().map(Vec::len).max().unwrap_or(0));
        let (mut image_of_slot, mut slot_of_image) = (vec![0; patients * studies], Vec::with_capacity(images));
        for slot in days.iter().enumerate().flat_map(|(patient, days)| (patient * studies..).take(days.len())) {
            image_of_slot[slot] = slot_of_image.len() as u32;
            slot_of_image.push(slot as u32);
        }
        let padded = stamped.index_select(&Tensor::new(image_of_slot, tokens.device())?, 0)?; // (patients * studies, per_image, width)
        let timelines = padded.reshape((patients, studies * per_image, width))?;
        let read = self.stack.forward(&timelines, Some(&self.bias(studies, per_image)?), pass)?;
        Ok(read.reshape(padded.shape())?.index_select(&Tensor::new(slot_of_image, tokens.device())?, 0)?)
    }

    /// (1, 1 or heads, length, length). The paper's equation 2 masks after the softmax, which lets later studies leak
    /// into earlier ones through its denominator; like the authors' code, we mask before it.
    fn bias(&self, studies: usize, per_image: usize) -> Result<Tensor> {
        let (length, device) = (studies * per_image, self.date_embedding.table().device());
        let pairs = || (0..length).flat_map(|query| (0..length).map(move |key| (query, key)));
        let lag = |(query, key): (usize, usize)| (query / per_image).checked_sub(key / per_image);
        let mask = pairs().map(|pair| if lag(pair).is_some() { 0.0 } else { MASKED });
        let mask = Tensor::from_vec(mask.collect(), (1, 1, length, length), device)?;
        let Some(table) = &self.lag_bias else { return Ok(mask) };

        // A product with a one-hot matrix, because the backward pass of a lookup is serial on a GPU.
        let (heads, relations) = table.dims2()?;
        let mut one_hot = vec![0.0_f32; length * length * relations];
        for (row, (query, key)) in one_hot.chunks_mut(relations).zip(pairs()) {
            row[relation(lag((query, key)).unwrap_or(0), query % per_image == key % per_image)] = 1.0;
        }
        let one_hot = Tensor::from_vec(one_hot, (length * length, relations), device)?;
        Ok(table.matmul(&one_hot.t()?)?.reshape((1, heads, length, length))?.broadcast_add(&mask)?)
    }
}

fn relation(lag: usize, same_place: bool) -> usize {
    2 * lag + usize::from(same_place)
}
