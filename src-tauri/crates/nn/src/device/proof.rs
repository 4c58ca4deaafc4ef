//! A short computation that a GPU must get right before it is trusted. `app doctor` makes the long one.

use candle_core::{Device, Tensor};

use crate::kernels::{self, Activation};
use crate::{Init, Result, Tensors, Weights};

/// Relative to the norm of the CPU's values. bfloat16 stays well inside it.
const TOLERANCE: f32 = 0.03;
const WIDTH: usize = 32;
/// The side of the smallest square product that takes bfloat16.
const LARGE: usize = 1024;
/// The CPU computes only so many rows of that product.
const LARGE_ROWS: usize = 4;

/// What one device made of seeded inputs.
pub struct Proof(Vec<Vec<f32>>);

impl Proof {
    pub fn on(device: &Device, seed: u64) -> Result<Self> {
        let shapes: [(&str, &[usize]); 4] =
            [("words", &[20, WIDTH]), ("matrix", &[WIDTH, WIDTH]), ("filter", &[9, WIDTH]), ("bias", &[WIDTH])];
        let draw = |weights: &Weights| {
            shapes.iter().try_for_each(|(name, shape)| weights.take(name, *shape, Init::Normal(0.5)).map(drop))
        };
        let variables = Weights::trainable(&Weights::draw(seed, draw)?, device)?;
        let losses = small_model(&variables, device)?;
        let gradients = losses.mean_all()?.backward()?;
        let mut results = vec![losses, large_product(&variables["words"].detach())?];
        results.extend(variables.values().filter_map(|variable| gradients.get(variable).cloned()));
        Ok(Self(results.iter().map(|result| result.flatten_all()?.to_vec1()).collect::<candle_core::Result<_>>()?))
    }

    /// A value that is no number agrees with nothing.
    pub fn agrees_with(&self, expected: &Proof) -> bool {
        let is_close = |(found, expected): (&Vec<f32>, &Vec<f32>)| {
            let error: f32 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
            error <= TOLERANCE.powi(2) * expected.iter().map(|value| value * value).sum::<f32>()
        };
        self.0.len() == expected.0.len() && self.0.iter().zip(&expected.0).all(is_close)
    }
}

/// The loss of each token: (2, 16).
fn small_model(variables: &Tensors, device: &Device) -> candle_core::Result<Tensor> {
    let [words, matrix, filter, bias] = ["words", "matrix", "filter", "bias"].map(|name| &variables[name]);
    let ids = Tensor::from_iter((0..32_u32).map(|place| place * 7 % 20), device)?;
    let grid = words.index_select(&ids, 0)?.reshape((2, 4, 4, WIDTH))?;
    let tokens = kernels::depthwise(&grid, filter, bias, 1)?.flatten(1, 2)?; // (2, 16, width)
    let tokens = kernels::layer_norm(&tokens, bias, bias, 1e-5)?;
    let tokens = kernels::attention(&tokens, &tokens, &tokens, 1, None)?;
    let logits = kernels::activate(&kernels::linear(&tokens, matrix, bias)?, Activation::Gelu)?;
    kernels::cross_entropy(&logits, &ids.reshape((2, 16))?)
}

fn large_product(values: &Tensor) -> candle_core::Result<Tensor> {
    let repeated = values.flatten_all()?.unsqueeze(0)?.broadcast_as((2 * LARGE, values.elem_count()))?.flatten_all()?;
    let matrix = repeated.narrow(0, 0, LARGE * LARGE)?.reshape((LARGE, LARGE))?;
    let input = if values.device().is_cpu() { matrix.narrow(0, 0, LARGE_ROWS)? } else { matrix.clone() };
    kernels::linear(&input, &matrix, &matrix.get(0)?)?.narrow(0, 0, LARGE_ROWS)
}
