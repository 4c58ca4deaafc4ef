//! The small layers from which every model is built.

use std::cell::RefCell;

use candle_core::Tensor;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::kernels::{self, Activation, EightBit, Epilogue, Instructions, Packed};
use crate::{Init, Precision, Result, Standardiser, Weights};

/// One forward pass: in training it carries the seeded source of dropout masks.
pub struct Pass(Option<RefCell<ChaCha8Rng>>);

impl Pass {
    pub fn inference() -> Self {
        Self(None)
    }

    pub fn training(seed: u64) -> Self {
        Self(Some(RefCell::new(ChaCha8Rng::seed_from_u64(seed))))
    }

    pub fn is_training(&self) -> bool {
        self.0.is_some()
    }

    /// `None` where nothing is dropped.
    fn generator_at(&self, rate: f32) -> Option<&RefCell<ChaCha8Rng>> {
        self.0.as_ref().filter(|_| rate > 0.0)
    }

    pub fn dropout(&self, input: &Tensor, rate: f32) -> Result<Tensor> {
        let Some(generator) = self.generator_at(rate) else { return Ok(input.clone()) };
        Ok(kernels::dropout(input, rate, generator.borrow_mut().random())?)
    }

    /// Drops a channel from all of an image's patches at once. What [`Pass::dropout`] does to single values is averaged
    /// away when patches are pooled. `features`: (images, patches, width).
    pub fn channel_dropout(&self, features: &Tensor, rate: f32) -> Result<Tensor> {
        Standardiser::with_dropout(None, features, self.kept_channels(features, rate)?.as_ref())
    }

    /// What [`Pass::channel_dropout`] multiplies by, if anything: (images, 1, width).
    pub fn kept_channels(&self, features: &Tensor, rate: f32) -> Result<Option<Tensor>> {
        if self.generator_at(rate).is_none() {
            return Ok(None);
        }
        let (images, _, width) = features.dims3()?;
        self.dropout(&Tensor::ones((images, 1, width), features.dtype(), features.device())?, rate).map(Some)
    }
}

pub struct Linear(Matrix);

enum Matrix {
    Full { weight: Tensor, bias: Tensor },
    EightBit(EightBit),
    Packed(Packed),
}

/// How a layer on the CPU holds its weights once it no longer learns.
#[derive(Clone, Copy)]
pub enum Frozen {
    /// Packed for products of many rows.
    Floats,
    /// The same, with weights and inputs in 8 bits.
    Bytes,
    /// 8-bit weights and 16-bit inputs, for a token at a time.
    ForDecoding,
}

impl Frozen {
    /// For blocks of `width` that take many rows at a time.
    pub fn at(precision: Precision, width: usize) -> Self {
        let rounds = match precision {
            Precision::Full => false,
            // The starters' encoder would gain milliseconds, and one verdict in a hundred would change.
            Precision::Reduced => width >= 768,
            Precision::Lowest => width >= 128,
        };
        if rounds && Instructions::best().has_quick_bytes { Self::Bytes } else { Self::Floats }
    }
}

impl Linear {
    pub fn new(weights: &Weights, inputs: usize, outputs: usize) -> Result<Self> {
        Self::scaled(weights, inputs, outputs, 1.0)
    }

    /// `gain` scales the starting weights. At zero, a residual branch that ends here starts as the identity.
    pub fn scaled(weights: &Weights, inputs: usize, outputs: usize, gain: f32) -> Result<Self> {
        let deviation = gain / (2.0 * inputs as f32).sqrt();
        Ok(Self(Matrix::Full {
            weight: weights.take("weight", (outputs, inputs), Init::Normal(deviation))?,
            bias: weights.take("bias", outputs, Init::Constant(0.0))?,
        }))
    }

    pub fn freeze(&mut self, form: Frozen) -> Result<()> {
        let Matrix::Full { weight, bias } = &self.0 else { return Ok(()) };
        self.0 = match form {
            Frozen::Floats => Matrix::Packed(Packed::new(weight, bias, false, Instructions::best())?),
            Frozen::Bytes => Matrix::Packed(Packed::new(weight, bias, true, Instructions::best())?),
            Frozen::ForDecoding => Matrix::EightBit(EightBit::new(weight, bias)?),
        };
        Ok(())
    }

    /// (.., inputs) to (.., outputs).
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.then(input, Epilogue::None)
    }

    /// [`Self::forward`] of layers that read the same input.
    pub(crate) fn forward_each(layers: [&Self; 3], input: &Tensor) -> Result<[Tensor; 3]> {
        let [first, second, third] = match layers.map(|layer| &layer.0) {
            [Matrix::Packed(a), Matrix::Packed(b), Matrix::Packed(c)] => {
                Packed::forward_each([a, b, c], input).map(|output| Ok(output?))
            }
            _ => layers.map(|layer| layer.forward(input)),
        };
        Ok([first?, second?, third?])
    }

    /// `tokens` plus the [`Pass::dropout`] of this layer's output.
    pub(crate) fn added_to(&self, tokens: &Tensor, input: &Tensor, dropout: f32, pass: &Pass) -> Result<Tensor> {
        match pass.generator_at(dropout) {
            Some(generator) => {
                Ok(kernels::add_dropped(tokens, &self.forward(input)?, dropout, generator.borrow_mut().random())?)
            }
            None => self.then(input, Epilogue::Add(tokens)),
        }
    }

    fn then(&self, input: &Tensor, epilogue: Epilogue) -> Result<Tensor> {
        Ok(match &self.0 {
            Matrix::Full { weight, bias } => kernels::linear_then(input, weight, bias, epilogue)?,
            Matrix::EightBit(matrix) => epilogue.apply(matrix.forward(input)?)?,
            Matrix::Packed(matrix) => matrix.forward(input, epilogue)?,
        })
    }
}

pub struct LayerNorm {
    weight: Tensor,
    bias: Tensor,
    epsilon: f32,
}

impl LayerNorm {
    pub fn new(weights: &Weights, width: usize, epsilon: f32) -> Result<Self> {
        let weight = weights.take("weight", width, Init::Constant(1.0))?;
        Ok(Self { weight, bias: weights.take("bias", width, Init::Constant(0.0))?, epsilon })
    }

    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        Ok(kernels::layer_norm(input, &self.weight, &self.bias, self.epsilon)?)
    }
}

pub struct Mlp {
    up: Linear,
    down: Linear,
    activation: Activation,
}

impl Mlp {
    pub fn new(
        weights: &Weights,
        [inputs, hidden, outputs]: [usize; 3],
        activation: Activation,
        gain: f32,
    ) -> Result<Self> {
        let up = Linear::new(&weights.at("up"), inputs, hidden)?;
        Ok(Self { up, down: Linear::scaled(&weights.at("down"), hidden, outputs, gain)?, activation })
    }

    pub fn freeze(&mut self, form: Frozen) -> Result<()> {
        self.up.freeze(form).and(self.down.freeze(form))
    }

    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.down.forward(&self.hidden(input)?)
    }

    /// `tokens` plus the [`Pass::dropout`] of its output.
    pub fn added_to(&self, tokens: &Tensor, input: &Tensor, dropout: f32, pass: &Pass) -> Result<Tensor> {
        self.down.added_to(tokens, &self.hidden(input)?, dropout, pass)
    }

    fn hidden(&self, input: &Tensor) -> Result<Tensor> {
        self.up.then(input, Epilogue::Activate(self.activation))
    }
}

pub struct Embedding {
    /// (entries, width)
    table: Tensor,
}

impl Embedding {
    pub fn new(weights: &Weights, entries: usize, width: usize, init: Init) -> Result<Self> {
        Ok(Self { table: weights.take("weight", (entries, width), init)? })
    }

    pub fn table(&self) -> &Tensor {
        &self.table
    }

    /// `ids`: any shape. Returns that shape with the width added.
    pub fn forward(&self, ids: &Tensor) -> Result<Tensor> {
        let rows = self.table.index_select(&ids.flatten_all()?, 0)?;
        Ok(rows.reshape([ids.dims(), &self.table.dims()[1..]].concat())?)
    }

    /// The entries `first..first + count`, as (count, width).
    pub fn range(&self, first: usize, count: usize) -> Result<Tensor> {
        Ok(self.table.narrow(0, first, count)?)
    }
}
