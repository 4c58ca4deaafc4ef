use candle_core::{Result, Shape, Tensor};
use multiversion::multiversion;
use rayon::prelude::*;

use super::vector::{exp, has_fma, largest, sum_of};
use super::{Kernel, Operand, Upstream, apply, fuses, plain, values_per_task};

/// The negative log-probability of each row's target. `logits`: (.., classes). `targets`: (..), as is the result.
pub fn cross_entropy(logits: &Tensor, targets: &Tensor) -> Result<Tensor> {
    if logits.dims().split_last().is_none_or(|(_, rows)| rows != targets.dims()) {
        candle_core::bail!("logits of {:?} cannot have targets of {:?}", logits.shape(), targets.shape());
    }
    if !fuses(logits) {
        return plain::cross_entropy(logits, targets);
    }
    let (classes, targets) = (logits.dims()[targets.rank()], targets.flatten_all()?.to_vec1::<u32>()?);
    if let Some(target) = targets.iter().find(|&&target| target as usize >= classes) {
        candle_core::bail!("{target} is not among {classes} classes");
    }
    apply(CrossEntropy { targets }, [logits])
}

struct CrossEntropy {
    targets: Vec<u32>,
}

impl Kernel<1> for CrossEntropy {
    const NAME: &'static str = "cross_entropy";

    fn forward(&self, [logits]: [Operand; 1]) -> (Vec<f32>, Shape) {
        let classes = logits.width();
        let rows =
            logits.values.par_chunks(classes).zip(&self.targets).with_min_len(values_per_task(classes) / classes);
        (rows.map(|(row, &target)| loss(row, target as usize)).collect(), logits.dims[..logits.dims.len() - 1].into())
    }

    fn backward(&self, [logits]: [Operand; 1], upstream: Upstream) -> [Vec<f32>; 1] {
        let (classes, mut gradient) = (logits.width(), vec![0.0; logits.values.len()]);
        let rows = (gradient.par_chunks_mut(classes), logits.values.par_chunks(classes), &self.targets).into_par_iter();
        let rows = rows.zip((upstream.output, upstream.gradient)).with_min_len(values_per_task(classes) / classes);
        rows.for_each(|((gradient, row, &target), (loss, &scale))| {
            probabilities(gradient, row, row[target as usize] + loss, scale);
            gradient[target as usize] -= scale;
        });
        [gradient]
    }
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn loss(row: &[f32], target: usize) -> f32 {
    let peak = largest(row);
    peak - row[target] + sum_of(row, |value| exp::<{ has_fma!() }>(value - peak)).ln()
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn probabilities(output: &mut [f32], row: &[f32], log_total: f32, scale: f32) {
    for (output, value) in output.iter_mut().zip(row) {
        *output = scale * exp::<{ has_fma!() }>(value - log_total);
    }
}
