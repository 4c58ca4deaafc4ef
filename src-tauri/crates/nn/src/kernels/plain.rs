//! Each kernel as a composition of candle's differentiable operations: the tests' reference and, unless
//! [`super::gpu`] has a quicker one, the GPU's path.

use candle_core::{D, DType, Result, Tensor, Var};

use super::activation::QUICK_SCALE;
use super::{Activation, AdamWStep, DEPTHWISE_SIDE};
use crate::MASKED;

/// The sum over the last axis, kept with size one. On a GPU a product with ones is far quicker than candle's
/// reduction, which spends a whole thread block on each short row.
pub fn row_sums(input: &Tensor) -> Result<Tensor> {
    let width = input.dim(D::Minus1)?;
    let ones = Tensor::ones((width, 1), input.dtype(), input.device())?;
    input.reshape(((), width))?.matmul(&ones)?.reshape([&input.dims()[..input.rank() - 1], &[1]].concat())
}

/// Repeats a (1, columns) row to fill (rows, columns). As a product with ones, its backward pass is one too; see
/// [`row_sums`].
fn spread(row: &Tensor, rows: usize) -> Result<Tensor> {
    Tensor::ones((rows, 1), row.dtype(), row.device())?.matmul(row)
}

pub(super) fn as_rows(input: &Tensor) -> Result<Tensor> {
    input.reshape(((), input.dim(D::Minus1)?))
}

pub fn linear(input: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
    input.broadcast_matmul(&weight.t()?)?.broadcast_add(bias)
}

pub fn layer_norm(input: &Tensor, weight: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
    let centred = input.broadcast_sub(&input.mean_keepdim(D::Minus1)?)?;
    let deviation = (centred.sqr()?.mean_keepdim(D::Minus1)? + f64::from(epsilon))?.sqrt()?;
    centred.broadcast_div(&deviation)?.broadcast_mul(weight)?.broadcast_add(bias)
}

/// What each tap of a square filter meets as it slides over `grid`: (images, rows, columns, channels), padded with
/// zeros. One grid for each tap, row by row.
pub fn taps(grid: &Tensor, [side, stride, padding]: [usize; 3]) -> Result<Vec<Tensor>> {
    let along = |grid: &Tensor, axis: usize| -> Result<Vec<Tensor>> {
        let places = (grid.dim(axis)? + 2 * padding).saturating_sub(side) / stride + 1;
        // candle cannot step through an axis, so it is folded into runs of `stride`, of which each gives its first.
        let padded = grid.pad_with_zeros(axis, padding, side + stride)?;
        let folded = [&grid.dims()[..axis], &[places, stride], &grid.dims()[axis + 1..]].concat();
        let tap = |tap| padded.narrow(axis, tap, places * stride)?.reshape(&folded[..])?.get_on_dim(axis + 1, 0);
        (0..side).map(tap).collect()
    };
    Ok(along(grid, 1)?.iter().map(|rows| along(rows, 2)).collect::<Result<Vec<_>>>()?.concat())
}

pub fn depthwise(grid: &Tensor, weight: &Tensor, bias: &Tensor, stride: usize) -> Result<Tensor> {
    let taps = taps(grid, [DEPTHWISE_SIDE, stride, 1])?;
    let (shape, rows) = (taps[0].shape(), as_rows(&taps[0])?.dim(0)?);
    let add = |sum: Tensor, (index, tap)| sum + (as_rows(tap)? * spread(&weight.narrow(0, index, 1)?, rows)?)?;
    taps.iter().enumerate().try_fold(spread(&bias.unsqueeze(0)?, rows)?, add)?.reshape(shape)
}

pub fn activate(input: &Tensor, activation: Activation) -> Result<Tensor> {
    match activation {
        Activation::Gelu => input.gelu_erf(),
        Activation::GeluTanh => input.gelu(),
        Activation::QuickGelu => (input * f64::from(QUICK_SCALE))?.silu()? / f64::from(QUICK_SCALE),
    }
}

pub fn softmax(input: &Tensor) -> Result<Tensor> {
    log_softmax(input)?.exp()
}

pub fn log_softmax(input: &Tensor) -> Result<Tensor> {
    let shifted = input.broadcast_sub(&input.detach().max_keepdim(D::Minus1)?)?;
    shifted.broadcast_sub(&shifted.exp()?.sum_keepdim(D::Minus1)?.log()?)
}

/// (batch, tokens, width) to (batch * heads, tokens, head_width).
///
/// A product's factors must have at most one batch axis. Metal steps through a batch by the stride of the last such
/// axis alone, and candle leaves any stride on an axis of size one, such as that of a single head.
pub fn by_head(tokens: &Tensor, heads: usize) -> Result<Tensor> {
    let (batch, count, width) = tokens.dims3()?;
    let apart = tokens.reshape((batch, count, heads, width / heads))?.transpose(1, 2)?;
    apart.reshape((batch * heads, count, width / heads))
}

pub fn attention(query: &Tensor, key: &Tensor, value: &Tensor, heads: usize, bias: Option<&Tensor>) -> Result<Tensor> {
    let (batch, queries, width) = query.dims3()?;
    let scaled_query = (by_head(query, heads)? / ((width / heads) as f64).sqrt())?;
    let mut scores = scaled_query.matmul(&by_head(key, heads)?.t()?)?; // (batch * heads, queries, keys)
    if let Some(bias) = bias {
        scores = scores.reshape((batch, heads, queries, ()))?.broadcast_add(bias)?.flatten_to(1)?;
    }
    let mixed = super::softmax(&scores)?.matmul(&by_head(value, heads)?)?;
    mixed.reshape((batch, heads, queries, ()))?.transpose(1, 2)?.reshape(query.shape())
}

pub fn token_similarity(patches: &Tensor, words: &Tensor, lengths: &[usize]) -> Result<Tensor> {
    let ((images, per_image, _), (texts, longest, _)) = (patches.dims3()?, words.dims3()?);
    let per_word = |value: &dyn Fn(bool, usize) -> f32| {
        let values = lengths.iter().flat_map(|&length| (0..longest).map(move |word| value(word < length, length)));
        Tensor::from_vec(values.collect(), (texts, longest), patches.device())
    };
    let padding = per_word(&|real, _| if real { 0.0 } else { MASKED })?;
    let word_weights = per_word(&|real, length| if real { 1.0 / length as f32 } else { 0.0 })?;
    let table = as_rows(patches)?.matmul(&as_rows(words)?.t()?)?.reshape((images, per_image, texts, longest))?;
    let masked = (&table + padding.broadcast_as(table.shape())?.contiguous()?)?;
    let by_patch = masked.max(3)?.mean(1)?; // (images, texts)
    let by_word = table.max(1)?.broadcast_mul(&word_weights)?.sum(2)?; // (images, texts)
    (by_patch + by_word)? * 0.5
}

/// Draws from the device's own generator.
pub fn dropout(input: &Tensor, rate: f32) -> Result<Tensor> {
    input * (input.detach().rand_like(0.0, 1.0)?.ge(rate)?.to_dtype(DType::F32)? / f64::from(1.0 - rate))?
}

pub fn cross_entropy(logits: &Tensor, targets: &Tensor) -> Result<Tensor> {
    let targets = targets.unsqueeze(D::Minus1)?.contiguous()?;
    super::log_softmax(logits)?.gather(&targets, D::Minus1)?.squeeze(D::Minus1)?.neg()
}

/// The values of `tensors`, one after another.
pub fn joined(tensors: &[Tensor]) -> Result<Tensor> {
    Tensor::cat(&tensors.iter().map(|tensor| tensor.detach().flatten_all()).collect::<Result<Vec<_>>>()?, 0)
}

pub fn adamw(variables: &[Tensor], moments: &[Tensor; 2], gradient: &Tensor, step: &AdamWStep) -> Result<()> {
    let [mean, mean_square] = moments;
    let mix = |moment: &Tensor, new: &Tensor, [kept, taken]: [f64; 2]| {
        moment.slice_set(&((moment * kept)? + (new * taken)?)?, 0, 0)
    };
    mix(mean, gradient, step.mean)?;
    mix(mean_square, &gradient.sqr()?, step.mean_square)?;
    let update = (mean / mean_square.sqrt()?.affine(step.deviation[0], step.deviation[1])?)?;
    let (values, mut start) = (((joined(variables)? * step.kept)? - (update * step.rate)?)?, 0);
    variables.iter().try_for_each(|variable| {
        let own = values.narrow(0, start, variable.elem_count())?.reshape(variable.shape())?;
        start += variable.elem_count();
        Var::from_tensor(variable)?.set(&own)
    })
}

pub fn follow(average: &Tensor, value: &Tensor, momentum: f64) -> Result<()> {
    Var::from_tensor(average)?.set(&((average.detach() * momentum)? + (value.detach() * (1.0 - momentum))?)?)
}
