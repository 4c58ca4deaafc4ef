use candle_core::{Result, Shape, Tensor};
use multiversion::multiversion;
use rayon::prelude::*;

use super::vector::{exp, has_fma, largest, sum_of, sum_pairs};
use super::{Kernel, Operand, Upstream, apply, fuses, gpu, plain, values_per_task};

/// Softmax over the last axis.
pub fn softmax(input: &Tensor) -> Result<Tensor> {
    if fuses(input) { apply(SOFTMAX, [input]) } else { gpu::softmax(input) }
}

/// The logarithm of the softmax over the last axis.
pub fn log_softmax(input: &Tensor) -> Result<Tensor> {
    if fuses(input) { apply(LOG_SOFTMAX, [input]) } else { plain::log_softmax(input) }
}

/// A function of each row, whose gradient follows from its output.
struct RowWise {
    forward: fn(rows: &mut [f32], width: usize),
    backward: fn(gradient: &mut [f32], output: &[f32], width: usize),
}

const SOFTMAX: RowWise = RowWise { forward: softmax_rows, backward: softmax_rows_backward };
const LOG_SOFTMAX: RowWise = RowWise { forward: log_softmax_rows, backward: log_softmax_rows_backward };

impl Kernel<1> for RowWise {
    const NAME: &'static str = "softmax";

    fn forward(&self, [input]: [Operand; 1]) -> (Vec<f32>, Shape) {
        let (mut output, width) = (input.values.to_vec(), input.width());
        output.par_chunks_mut(values_per_task(width)).for_each(|rows| (self.forward)(rows, width));
        (output, input.dims.into())
    }

    fn backward(&self, [input]: [Operand; 1], upstream: Upstream) -> [Vec<f32>; 1] {
        let (mut gradient, width) = (upstream.gradient.to_vec(), input.width());
        let task = values_per_task(width);
        let tasks = gradient.par_chunks_mut(task).zip(upstream.output.par_chunks(task));
        tasks.for_each(|(gradient, output)| (self.backward)(gradient, output, width));
        [gradient]
    }
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn softmax_rows(rows: &mut [f32], width: usize) {
    for row in rows.chunks_mut(width) {
        let peak = largest(row);
        for value in row.iter_mut() {
            *value = exp::<{ has_fma!() }>(*value - peak);
        }
        let scale = sum_of(row, |value| value).recip();
        for value in row {
            *value *= scale;
        }
    }
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn softmax_rows_backward(gradient: &mut [f32], output: &[f32], width: usize) {
    for (gradient, output) in gradient.chunks_mut(width).zip(output.chunks(width)) {
        let expected = sum_pairs(gradient, output, |a, b| a * b);
        for (gradient, probability) in gradient.iter_mut().zip(output) {
            *gradient = probability * (*gradient - expected);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn log_softmax_rows(rows: &mut [f32], width: usize) {
    for row in rows.chunks_mut(width) {
        let peak = largest(row);
        let log_total = sum_of(row, |value| exp::<{ has_fma!() }>(value - peak)).ln();
        for value in row {
            *value = *value - peak - log_total;
        }
    }
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn log_softmax_rows_backward(gradient: &mut [f32], output: &[f32], width: usize) {
    for (gradient, output) in gradient.chunks_mut(width).zip(output.chunks(width)) {
        let total = sum_of(gradient, |value| value);
        for (gradient, &log_probability) in gradient.iter_mut().zip(output) {
            *gradient -= exp::<{ has_fma!() }>(log_probability) * total;
        }
    }
}
