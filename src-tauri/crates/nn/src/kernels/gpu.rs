//! What a GPU runs in the place of the commonest [`super::plain`] compositions: forward passes outside the graph, each
//! with a backward pass of ours. They launch a third as many operations, and keep no temporaries.
//!
//! They run on the CPU too, which is how the tests check them.

use candle_core::{DType, Result, Tensor};

use super::plain::{as_rows, row_sums};
use super::{DEPTHWISE_SIDE, attached};
use crate::Precision;
use crate::precision::multiplies_bfloat16;

/// Below this many multiplications, converting the factors costs more than bfloat16 saves.
const LARGE_PRODUCT: usize = 1 << 30;

/// Of two matrices. cuBLAS sums bfloat16 products in `f32`.
fn product(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let is_large = left.elem_count() * right.dim(1)? >= LARGE_PRODUCT;
    let is_reduced = Precision::current() != Precision::Full && left.device().is_cuda();
    if !(is_large && is_reduced && multiplies_bfloat16(left.device())) {
        return left.matmul(right);
    }
    // A transposed factor is converted as it lies in memory.
    let halved = |factor: &Tensor| match factor.is_contiguous() {
        true => factor.to_dtype(DType::BF16),
        false => factor.t()?.to_dtype(DType::BF16)?.t(),
    };
    halved(left)?.matmul(&halved(right)?)?.to_dtype(DType::F32)
}

/// (rows, columns) to (columns).
fn column_sums(rows: &Tensor) -> Result<Tensor> {
    Tensor::ones((1, rows.dim(0)?), rows.dtype(), rows.device())?.matmul(rows)?.squeeze(0)
}

pub fn linear(input: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let (shape, input_learns) = ([&input.dims()[..input.rank() - 1], bias.dims()].concat(), input.track_op());
    attached(
        [&input.contiguous()?, weight, bias],
        |[input, weight, bias]| product(&as_rows(&input)?, &weight.t()?)?.broadcast_add(&bias)?.reshape(shape),
        move |[input, weight, _], _, gradient| {
            let gradient = as_rows(gradient)?; // (rows, outputs)
            let of_input = input_learns.then(|| product(&gradient, &weight)?.reshape(input.shape())).transpose()?;
            Ok([of_input, Some(product(&gradient.t()?, &as_rows(&input)?)?), Some(column_sums(&gradient)?)])
        },
    )
}

pub fn layer_norm(input: &Tensor, weight: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
    attached(
        [&input.contiguous()?, weight, bias],
        |[input, weight, bias]| candle_nn::ops::layer_norm(&input, &weight, &bias, epsilon),
        move |[input, weight, _], _, gradient| {
            let (rows, gradient, width) = (as_rows(&input)?, as_rows(gradient)?, weight.dim(0)?);
            // Each (width, 1): a product with one is each row's mean, plain or weighted.
            let mean = Tensor::full(1.0 / width as f32, (width, 1), input.device())?.contiguous()?;
            let weighted_mean = (weight.unsqueeze(1)? * &mean)?;
            let centred = rows.broadcast_sub(&rows.matmul(&mean)?)?;
            let deviation = (centred.sqr()?.matmul(&mean)? + f64::from(epsilon))?.sqrt()?; // (rows, 1)
            let standard = centred.broadcast_div(&deviation)?;
            let along = (&gradient * &standard)?;
            let of_standard = gradient.broadcast_mul(&weight)?.broadcast_sub(&gradient.matmul(&weighted_mean)?)?;
            let of_centred = (of_standard - standard.broadcast_mul(&along.matmul(&weighted_mean)?)?)?;
            let of_input = of_centred.broadcast_div(&deviation)?.reshape(input.shape())?;
            Ok([of_input, column_sums(&along)?, column_sums(&gradient)?].map(Some))
        },
    )
}

pub fn softmax(input: &Tensor) -> Result<Tensor> {
    attached(
        [&input.contiguous()?],
        |[input]| candle_nn::ops::softmax_last_dim(&input),
        |_, output, gradient| Ok([Some((gradient.broadcast_sub(&row_sums(&(gradient * output)?)?)? * output)?)]),
    )
}

/// The plain form keeps some forty tensors of the grid's size for its backward pass, and this one keeps none.
pub fn depthwise(grid: &Tensor, weight: &Tensor, bias: &Tensor, stride: usize) -> Result<Tensor> {
    attached(
        [&grid.contiguous()?, weight, bias],
        |[grid, weight, bias]| weighted_sum(&tap_views(&grid, stride)?, &weight)?.broadcast_add(&bias),
        move |[grid, weight, _], _, gradient| {
            let of_tap = |tap: Tensor| column_sums(&as_rows(&(tap * gradient)?)?);
            let of_weight = tap_views(&grid, stride)?.into_iter().map(of_tap).collect::<Result<Vec<_>>>()?;
            // Each output's gradient goes to the middle of its window, and from there through the mirrored filter.
            let (images, places, _, channels) = gradient.dims4()?;
            let spaced = gradient.reshape(&[images, places, 1, places, 1, channels])?;
            let spaced = spaced.pad_with_zeros(2, 0, stride - 1)?.pad_with_zeros(4, 0, stride - 1)?;
            let spaced = spaced.reshape((images, places * stride, places * stride, channels))?;
            let mut mirrored = tap_views(&spaced.narrow(1, 0, grid.dim(1)?)?.narrow(2, 0, grid.dim(2)?)?, 1)?;
            mirrored.reverse();
            let of_bias = column_sums(&as_rows(gradient)?)?;
            Ok([weighted_sum(&mirrored, &weight)?, Tensor::stack(&of_weight, 0)?, of_bias].map(Some))
        },
    )
}

/// What each tap of the filter meets in a square `grid`: (images, side, side, channels), as views of one padded copy.
fn tap_views(grid: &Tensor, stride: usize) -> Result<Vec<Tensor>> {
    let (images, side, _, channels) = grid.dims4()?;
    let places = side.div_ceil(stride);
    // candle cannot step through an axis, so each is folded into runs of `stride`.
    let runs = places + (DEPTHWISE_SIDE - 1) / stride;
    let after = runs * stride - side - 1;
    let padded = grid.pad_with_zeros(1, 1, after)?.pad_with_zeros(2, 1, after)?;
    let folded = padded.reshape(&[images, runs, stride, runs, stride, channels])?;
    let along = |grid: &Tensor, axis: usize, tap: usize| {
        grid.narrow(axis, tap / stride, places)?.get_on_dim(axis + 1, tap % stride)
    };
    let tap = |tap: usize| along(&along(&folded, 3, tap % DEPTHWISE_SIDE)?, 1, tap / DEPTHWISE_SIDE);
    (0..DEPTHWISE_SIDE.pow(2)).map(tap).collect()
}

/// `weight`: (taps, channels).
fn weighted_sum(taps: &[Tensor], weight: &Tensor) -> Result<Tensor> {
    let term = |index: usize| taps[index].broadcast_mul(&weight.get(index)?);
    (1..taps.len()).try_fold(term(0)?, |sum, index| sum + term(index)?)
}
