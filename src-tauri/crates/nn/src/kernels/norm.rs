use candle_core::{D, Result, Shape, Tensor};
use multiversion::multiversion;
use rayon::prelude::*;

use super::vector::{add_scaled, sum_of, sum_pairs, written_in_runs};
use super::{Kernel, Operand, Upstream, apply, fuses, gpu, values_per_task};

/// Normalises the last axis. `input`: (.., width). `weight` and `bias`: (width).
pub fn layer_norm(input: &Tensor, weight: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
    if weight.dims() != [input.dim(D::Minus1)?] || bias.dims() != weight.dims() {
        candle_core::bail!("a layer norm of {:?} cannot take {:?}", weight.shape(), input.shape());
    }
    if fuses(input) {
        apply(LayerNorm { epsilon }, [input, weight, bias])
    } else {
        gpu::layer_norm(input, weight, bias, epsilon)
    }
}

struct LayerNorm {
    epsilon: f32,
}

impl Kernel<3> for LayerNorm {
    const NAME: &'static str = "layer_norm";

    fn forward(&self, [input, weight, bias]: [Operand; 3]) -> (Vec<f32>, Shape) {
        let output = written_in_runs(input.values.len(), values_per_task(input.width()), |start, output| {
            forward_rows(output, &input.values[start..], weight.values, bias.values, self.epsilon);
        });
        (output, input.dims.into())
    }

    fn backward(&self, [input, weight, _]: [Operand; 3], upstream: Upstream) -> [Vec<f32>; 3] {
        let mut of_input = vec![0.0; input.values.len()];
        let task = values_per_task(input.width());
        let tasks = (of_input.par_chunks_mut(task), input.values.par_chunks(task), upstream.gradient.par_chunks(task));
        let partial_sums: Vec<_> = tasks
            .into_par_iter()
            .map(|(of_input, input, gradient)| backward_rows(of_input, input, gradient, weight.values, self.epsilon))
            .collect();
        // Summed in order, so that the result does not depend on how the threads were scheduled.
        let (mut of_weight, mut of_bias) = (vec![0.0; input.width()], vec![0.0; input.width()]);
        for (weight_part, bias_part) in partial_sums {
            add_scaled(&mut of_weight, &weight_part, 1.0);
            add_scaled(&mut of_bias, &bias_part, 1.0);
        }
        [of_input, of_weight, of_bias]
    }
}

/// Writes the row at zero mean and unit variance, and returns one over its deviation.
#[inline(always)]
fn standardise(target: &mut [f32], row: &[f32], epsilon: f32) -> f32 {
    let count = row.len() as f32;
    let mean = sum_of(row, |value| value) / count;
    let scale = (sum_of(row, |value| (value - mean) * (value - mean)) / count + epsilon).sqrt().recip();
    for (target, value) in target.iter_mut().zip(row) {
        *target = (value - mean) * scale;
    }
    scale
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn forward_rows(output: &mut [f32], input: &[f32], weight: &[f32], bias: &[f32], epsilon: f32) {
    for (output, row) in output.chunks_mut(weight.len()).zip(input.chunks(weight.len())) {
        standardise(output, row, epsilon);
        for ((output, weight), bias) in output.iter_mut().zip(weight).zip(bias) {
            *output = *output * weight + bias;
        }
    }
}

/// Returns these rows' share of the weight's and the bias's gradients.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn backward_rows(
    of_input: &mut [f32],
    input: &[f32],
    gradient: &[f32],
    weight: &[f32],
    epsilon: f32,
) -> (Vec<f32>, Vec<f32>) {
    let width = weight.len();
    let (mut of_weight, mut of_bias, mut standard) = (vec![0.0; width], vec![0.0; width], vec![0.0; width]);
    for ((of_input, row), gradient) in of_input.chunks_mut(width).zip(input.chunks(width)).zip(gradient.chunks(width)) {
        let scale = standardise(&mut standard, row, epsilon);
        add_scaled(&mut of_bias, gradient, 1.0);
        for ((of_weight, gradient), standard) in of_weight.iter_mut().zip(gradient).zip(&standard) {
            *of_weight += gradient * standard;
        }
        for ((of_input, gradient), weight) in of_input.iter_mut().zip(gradient).zip(weight) {
            *of_input = gradient * weight;
        }
        let mean = sum_of(of_input, |value| value) / width as f32;
        let correlation = sum_pairs(of_input, &standard, |a, b| a * b) / width as f32;
        for (of_input, standard) in of_input.iter_mut().zip(&standard) {
            *of_input = scale * (*of_input - mean - standard * correlation);
        }
    }
    (of_weight, of_bias)
}
