use candle_core::{Result, Shape, Tensor};
use multiversion::multiversion;

use super::vector::written_in_runs;
use super::{Kernel, Operand, Upstream, VALUES_PER_TASK, apply, fuses, plain};

/// Zeroes the share `rate` of the values and scales up the rest. On the CPU, `seed` decides which.
pub fn dropout(input: &Tensor, rate: f32, seed: u32) -> Result<Tensor> {
    if fuses(input) { apply(Dropout { rate, seed }, [input]) } else { plain::dropout(input, rate) }
}

/// A residual sum: `tokens` plus the [`dropout`] of `update`, which has their shape.
pub fn add_dropped(tokens: &Tensor, update: &Tensor, rate: f32, seed: u32) -> Result<Tensor> {
    if fuses(tokens) && tokens.dims() == update.dims() {
        apply(Dropout { rate, seed }, [tokens, update])
    } else {
        tokens + plain::dropout(update, rate)?
    }
}

/// Each value's fate is a hash of its place, so no mask is kept for the backward pass.
struct Dropout {
    rate: f32,
    seed: u32,
}

impl Dropout {
    fn apply(&self, values: &[f32], addend: Option<&[f32]>) -> Vec<f32> {
        written_in_runs(values.len(), VALUES_PER_TASK, |start, output| {
            addend.inspect(|addend| output.copy_from_slice(&addend[start..][..output.len()]));
            add_kept(output, &values[start..], self.seed.wrapping_add(start as u32), self.rate);
        })
    }
}

impl Kernel<1> for Dropout {
    const NAME: &'static str = "dropout";

    fn forward(&self, [input]: [Operand; 1]) -> (Vec<f32>, Shape) {
        (self.apply(input.values, None), input.dims.into())
    }

    fn backward(&self, _: [Operand; 1], upstream: Upstream) -> [Vec<f32>; 1] {
        [self.apply(upstream.gradient, None)]
    }
}

impl Kernel<2> for Dropout {
    const NAME: &'static str = "add_dropped";

    fn forward(&self, [tokens, update]: [Operand; 2]) -> (Vec<f32>, Shape) {
        (self.apply(update.values, Some(tokens.values)), tokens.dims.into())
    }

    fn backward(&self, _: [Operand; 2], upstream: Upstream) -> [Vec<f32>; 2] {
        rayon::join(|| upstream.gradient.to_vec(), || self.apply(upstream.gradient, None)).into()
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add_kept(output: &mut [f32], input: &[f32], first_place: u32, rate: f32) {
    let (threshold, kept) = ((rate * u32::MAX as f32) as u32, 1.0 / (1.0 - rate));
    for (offset, (output, input)) in output.iter_mut().zip(input).enumerate() {
        // MurmurHash3's finaliser.
        let hash = first_place.wrapping_add(offset as u32);
        let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
        let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
        *output += input * if hash ^ hash >> 16 < threshold { 0.0 } else { kept };
    }
}
