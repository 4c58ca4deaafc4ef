//! Maps that hold one logit for each patch of an image.

use candle_core::{D, Device, Tensor};

use crate::Result;
use crate::kernels::log_softmax;

/// Replaces each patch's value by the mean over it and its neighbours. A finding covers several patches, and noise one.
pub struct Blur {
    /// (patches, patches), from each row's patch to each column's.
    shares: Tensor,
}

impl Blur {
    pub fn new(grid: usize, device: &Device) -> Result<Self> {
        let near = |a: usize, b: usize| (a % grid).abs_diff(b % grid) <= 1 && (a / grid).abs_diff(b / grid) <= 1;
        let patches = grid * grid;
        let neighbours = (0..patches * patches).map(|at| f32::from(near(at / patches, at % patches)));
        let neighbours = Tensor::from_vec(neighbours.collect(), (patches, patches), device)?;
        Ok(Self { shares: neighbours.broadcast_div(&neighbours.sum_keepdim(0)?)? })
    }

    /// `maps`: (.., patches), as is the result.
    pub fn forward(&self, maps: &Tensor) -> Result<Tensor> {
        let rows = maps.contiguous()?.reshape(((), maps.dim(D::Minus1)?))?;
        Ok(rows.matmul(&self.shares)?.reshape(maps.shape())?)
    }
}

/// A soft maximum over the patches: (.., patches) to (.., 1).
pub fn log_sum_exp(maps: &Tensor) -> Result<Tensor> {
    Ok((maps.narrow(D::Minus1, 0, 1)? - log_softmax(maps)?.narrow(D::Minus1, 0, 1)?)?)
}
