//! AdamW (Loshchilov and Hutter), with PyTorch's arithmetic and defaults.
//!
//! Tensors are joined into flat groups that share a rate and a weight decay, so that a step is a few long operations
//! instead of a dozen short ones for each tensor.

use candle_core::{DType, Tensor};

use crate::kernels::{AdamWStep, adamw, computing_on, plain::joined};
use crate::{Error, Result, Tensors};

const BETAS: (f64, f64) = (0.9, 0.999);
const EPSILON: f64 = 1e-8;
const MOMENTS: [&str; 2] = ["mean", "mean_square"];
/// A group takes no more tensors once it has this many values, which bounds the memory of a step's temporaries.
const GROUP_VALUES: usize = 8 << 20;

pub struct AdamW {
    groups: Vec<Group>,
}

struct Group {
    /// Of its first tensor.
    name: String,
    variables: Vec<Tensor>,
    rate_factor: f64,
    weight_decay: f64,
    moments: [Tensor; 2],
}

/// The gradient of each group, flat.
pub struct Gradients(Vec<Tensor>);

impl Gradients {
    pub fn plus(self, other: &Gradients) -> Result<Self> {
        Ok(Self(self.0.into_iter().zip(&other.0).map(|(a, b)| a + b).collect::<candle_core::Result<_>>()?))
    }

    /// Replaces each group, as by its sum over several processes.
    pub fn map(self, replace: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Self> {
        self.0.into_iter().map(|group| replace(&group)).collect::<Result<_>>().map(Self)
    }

    /// The Euclidean norm over all tensors.
    pub fn norm(&self) -> Result<f64> {
        // As a product, because candle gives a whole sum to one GPU thread block.
        let square = |group: &Tensor| group.unsqueeze(0)?.matmul(&group.unsqueeze(1)?)?.reshape(())?.to_scalar::<f32>();
        let squares = self.0.iter().map(square);
        Ok(f64::from(squares.sum::<candle_core::Result<f32>>()?).sqrt())
    }
}

impl AdamW {
    /// `variables` come from [`crate::Weights::trainable`]. Only matrices decay, not biases or norms.
    pub fn new(variables: &Tensors, weight_decay: f64) -> Result<Self> {
        Self::with_rate_factors(variables, weight_decay, |_| 1.0)
    }

    /// Each tensor learns at the step's rate times `factor` of its name. At zero it is frozen, and has no moments.
    pub fn with_rate_factors(variables: &Tensors, weight_decay: f64, factor: impl Fn(&str) -> f64) -> Result<Self> {
        let mut groups = Vec::new();
        for (decays, weight_decay) in [(true, weight_decay), (false, 0.0)] {
            let chosen = variables.iter().filter(|(name, tensor)| (tensor.rank() > 1) == decays && factor(name) > 0.0);
            let mut chosen = chosen.peekable();
            while let Some(&(name, first)) = chosen.peek() {
                let (rate_factor, mut variables, mut values) = (factor(name), Vec::new(), 0);
                while let Some((_, tensor)) =
                    chosen.next_if(|(name, _)| factor(name) == rate_factor && values < GROUP_VALUES)
                {
                    values += tensor.elem_count();
                    variables.push(tensor.clone());
                }
                let zeros = || Tensor::zeros(values, DType::F32, first.device());
                let moments = [zeros()?, zeros()?];
                groups.push(Group { name: name.clone(), variables, rate_factor, weight_decay, moments });
            }
        }
        Ok(Self { groups })
    }

    /// Runs the backward pass. A tensor that `loss` does not depend on has a gradient of zero.
    pub fn gradients(&self, loss: &Tensor) -> Result<Gradients> {
        let mut store = computing_on(loss.device(), || loss.backward())?;
        let mut of = |variable: &Tensor| store.remove(variable).map_or_else(|| variable.zeros_like(), Ok);
        let flat =
            |group: &Group| joined(&group.variables.iter().map(&mut of).collect::<candle_core::Result<Vec<_>>>()?);
        Ok(Gradients(self.groups.iter().map(flat).collect::<candle_core::Result<_>>()?))
    }

    /// Takes step `number`, counted from one, along `gradients` times `scale`.
    pub fn step(&mut self, number: usize, gradients: &Gradients, scale: f64, learning_rate: f64) -> Result<()> {
        let corrections = (1.0 - BETAS.0.powf(number as f64), 1.0 - BETAS.1.powf(number as f64));
        for (group, gradient) in self.groups.iter().zip(&gradients.0) {
            let learning_rate = learning_rate * group.rate_factor;
            let step = AdamWStep {
                mean: [BETAS.0, scale * (1.0 - BETAS.0)],
                mean_square: [BETAS.1, scale * scale * (1.0 - BETAS.1)],
                deviation: [corrections.1.sqrt().recip(), EPSILON],
                rate: learning_rate / corrections.0,
                kept: 1.0 - learning_rate * group.weight_decay,
            };
            adamw(&group.variables, &group.moments, gradient, &step)?;
        }
        Ok(())
    }

    /// The moments, for a checkpoint. The next step changes them.
    pub fn state(&self) -> Tensors {
        let named = self.groups.iter().flat_map(|group| {
            MOMENTS
                .iter()
                .zip(&group.moments)
                .map(|(moment, values)| (format!("{}.{moment}", group.name), values.clone()))
        });
        named.collect()
    }

    pub fn restore(&mut self, state: &Tensors) -> Result<()> {
        self.state().into_iter().try_for_each(|(name, moment)| {
            let stored = state.get(&name).ok_or(Error::MissingTensor(name.clone()))?;
            Ok(moment.slice_set(&stored.to_device(moment.device())?, 0, 0)?)
        })
    }
}
