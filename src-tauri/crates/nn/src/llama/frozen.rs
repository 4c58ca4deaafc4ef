//! A matrix that passes gradients on to its input and takes none itself.
//!
//! candle's own product computes and keeps a gradient for both factors, which for a frozen language model would add a
//! half to the time and double the memory.

use candle_core::{D, DType, Result, Tensor};

use crate::kernels::attached;
use crate::precision::multiplies_bfloat16;

/// (outputs, inputs), in any precision. Inputs and outputs are `f32`.
pub(super) struct Frozen(pub Tensor);

impl Frozen {
    /// (.., inputs) to (.., outputs).
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let matrix = self.0.clone();
        attached(
            [input],
            |[input]| product(&input, &as_factor(&self.0)?.t()?),
            move |_, _, gradient| Ok([Some(product(gradient, &as_factor(&matrix)?)?)]),
        )
    }
}

/// On a device with no quick product in half precision, a matrix is widened for as long as one product takes.
fn as_factor(matrix: &Tensor) -> Result<Tensor> {
    if multiplies_bfloat16(matrix.device()) { Ok(matrix.clone()) } else { matrix.to_dtype(DType::F32) }
}

fn product(input: &Tensor, matrix: &Tensor) -> Result<Tensor> {
    let rows = input.reshape(((), input.dim(D::Minus1)?))?.to_dtype(matrix.dtype())?;
    rows.matmul(matrix)?.to_dtype(DType::F32)?.reshape([&input.dims()[..input.rank() - 1], &[matrix.dim(1)?]].concat())
}
