//! Arithmetic on each channel of a batch of features, which is the largest tensor of a training step.

use candle_core::{D, Result, Tensor};

use super::vector::written_in_runs;
use super::{fuses, values_per_task, with_operands};

/// `(features - mean) * factors`. `features`: (.., width). `mean`: (width). `factors`: (width) too or, for features of
/// (images, patches, width), one row for each image: (images, 1, width).
pub fn scale_channels(features: &Tensor, mean: Option<&Tensor>, factors: &Tensor) -> Result<Tensor> {
    let width = features.dim(D::Minus1)?;
    let is_by_image = features.rank() == 3 && factors.dims() == [features.dim(0)?, 1, width];
    if !(is_by_image || factors.dims() == [width]) || mean.is_some_and(|mean| mean.dims() != [width]) {
        candle_core::bail!("the channels of {:?} cannot be scaled by {:?}", features.shape(), factors.shape());
    }
    if !fuses(features) || [features, factors].into_iter().chain(mean).any(Tensor::track_op) {
        return mean.map_or(Ok(features.clone()), |mean| features.broadcast_sub(mean))?.broadcast_mul(factors);
    }
    let mean = mean.map_or(Ok(vec![0.0; width]), Tensor::to_vec1)?;
    let rows_per_factors = if is_by_image { features.dim(1)? } else { usize::MAX };
    let scaled = with_operands(&[&features.contiguous()?, &factors.contiguous()?], |operands| {
        written_in_runs(features.elem_count(), values_per_task(width), |start, scaled| {
            for (row, scaled) in (start / width..).zip(scaled.chunks_mut(width)) {
                let values = &operands[0].values[row * width..];
                let factors = &operands[1].values[row / rows_per_factors * width..];
                for (((scaled, value), mean), factor) in scaled.iter_mut().zip(values).zip(&mean).zip(factors) {
                    *scaled = (value - mean) * factor;
                }
            }
        })
    })?;
    Tensor::from_vec(scaled, features.shape(), features.device())
}
