//! How like a frontal chest a picture is, having seen nothing but chests.
//!
//! A landmark is the mean feature of one place of the chest. A picture's likeness is how well its patches match the
//! landmarks, each landmark taking the patch that suits it best. So a shifted or framed chest loses little, while a hip
//! has no patch for most of them.

use candle_core::{DType, Device, Tensor};
use nn::losses::unit;
use nn::{EncoderConfig, Features, Init, Result, Tensors, Weights, as_part};

/// Real films and phantoms each have landmarks of their own.
const KINDS: usize = 2;
/// Added to the variance of standardised features in every direction, so that whitening does not blow up noise.
const SHRINKAGE: f64 = 0.1;
/// The share of the square that holds no landmark, at the top, at the bottom and at either side. Markers, arms, the
/// abdomen and padding lie there.
const MARGINS: [f32; 3] = [0.125, 0.1875, 0.125];

/// Its tensors are measured after training and never learned.
pub struct Landmarks {
    /// The mean patch: (width).
    origin: Tensor,
    /// Shrinks the directions in which chests differ from one another: (width, width).
    whitening: Tensor,
    /// Whitened unit vectors: (kinds, landmarks, width).
    directions: Tensor,
}

impl Landmarks {
    /// The part of a model's tensors that these are.
    pub const PART: &str = "landmarks";

    pub(crate) fn new(weights: &Weights, encoder: &EncoderConfig) -> Result<Self> {
        let (width, landmarks) = (encoder.feature_width(), inner_patches(encoder.grid()).len());
        Ok(Self {
            origin: weights.take("origin", width, Init::Constant(0.0))?,
            whitening: weights.take("whitening", (width, width), Init::Constant(0.0))?,
            directions: weights.take("directions", (KINDS, landmarks, width), Init::Constant(0.0))?,
        })
    }

    /// Learns landmarks from each of `kinds`, and from the first how chests vary. Neither may be empty.
    pub fn fit(encoder: &EncoderConfig, kinds: [&[Features]; KINDS]) -> Result<Self> {
        let (origin, whitening) = variation(&Features::batch(kinds[0], &Device::Cpu)?)?;
        let mut fitted = Self { directions: origin.zeros_like()?, origin, whitening };
        let places = Tensor::new(inner_patches(encoder.grid()), &Device::Cpu)?;
        let directions = kinds
            .iter()
            .map(|kind| fitted.whiten(&Features::batch(*kind, &Device::Cpu)?.mean(0)?.index_select(&places, 0)?));
        fitted.directions = Tensor::stack(&directions.collect::<Result<Vec<_>>>()?, 0)?;
        Ok(fitted)
    }

    /// The likeness that lies `deviations` standard deviations under the mean of `held_out` chests.
    pub fn least_likeness(&self, held_out: &[Features], deviations: f32) -> Result<f32> {
        let likeness = |chest| self.likeness(&Features::batch([chest], &Device::Cpu)?.squeeze(0)?);
        let likenesses = held_out.iter().map(likeness).collect::<Result<Vec<_>>>()?;
        let mean = likenesses.iter().sum::<f32>() / held_out.len() as f32;
        let variance = likenesses.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / held_out.len() as f32;
        Ok(mean - deviations * variance.sqrt())
    }

    /// Under the names that they have in a model.
    pub fn tensors(self) -> Tensors {
        let tensors = [("origin", self.origin), ("whitening", self.whitening), ("directions", self.directions)];
        as_part(Self::PART, tensors.map(|(name, tensor)| (name.to_owned(), tensor)).into())
    }

    /// The mean cosine between a landmark and its best patch, for the kind that the picture is most like.
    /// `picture`: (patches, width).
    pub fn likeness(&self, picture: &Tensor) -> Result<f32> {
        let cosines = self.directions.broadcast_matmul(&self.whiten(picture)?.t()?)?; // (kinds, landmarks, patches)
        Ok(cosines.max(2)?.mean(1)?.max(0)?.to_scalar()?)
    }

    /// (patches, width), to unit vectors of that shape.
    fn whiten(&self, patches: &Tensor) -> Result<Tensor> {
        unit(&patches.broadcast_sub(&self.origin)?.matmul(&self.whitening)?)
    }
}

/// The mean patch, and the matrix that whitens how one place differs between `chests`: (chests, patches, width).
fn variation(chests: &Tensor) -> Result<(Tensor, Tensor)> {
    let rows = chests.flatten_to(1)?; // (chests * patches, width)
    let (count, width) = rows.dims2()?;
    let origin = rows.mean(0)?;
    let deviation = (rows.broadcast_sub(&origin)?.sqr()?.mean(0)? + 1e-6)?.sqrt()?; // (width)
    let residuals = chests.broadcast_sub(&chests.mean(0)?)?.broadcast_div(&deviation)?.flatten_to(1)?;
    let covariance = (residuals.t()?.matmul(&residuals)? / count as f64)?;
    let identity = Tensor::eye(width, DType::F32, &Device::Cpu)?;
    let whitening = inverse_root(&(covariance + (&identity * SHRINKAGE)?)?, &identity)?;
    Ok((origin, whitening.broadcast_div(&deviation.unsqueeze(1)?)?))
}

/// Of a positive definite matrix, up to a factor, by the coupled Newton-Schulz iteration.
fn inverse_root(matrix: &Tensor, identity: &Tensor) -> Result<Tensor> {
    /// Enough for eigenvalues down to a millionth of their sum.
    const ITERATIONS: usize = 24;
    let (mut root, mut inverse) = (matrix.broadcast_div(&(matrix * identity)?.sum_all()?)?, identity.clone());
    for _ in 0..ITERATIONS {
        let step = (((identity * 3.0)? - inverse.matmul(&root)?)? * 0.5)?;
        (root, inverse) = (root.matmul(&step)?, step.matmul(&inverse)?);
    }
    Ok(inverse)
}

fn inner_patches(grid: usize) -> Vec<u32> {
    let [top, bottom, side] = MARGINS.map(|margin| (margin * grid as f32) as usize);
    (top..grid - bottom).flat_map(|row| (side..grid - side).map(move |column| (row * grid + column) as u32)).collect()
}
