use candle_core::{Result, Shape, Tensor};
use rayon::prelude::*;

use super::product::{Matrix, Threads, product};
use super::softmax::{softmax_rows, softmax_rows_backward};
use super::vector::{add_scaled, written_in_runs};
use super::{Kernel, Operand, Upstream, apply, fuses, plain, values_per_task};

/// Scaled dot-product attention, with the heads side by side along the last axis.
///
/// `query`: (batch, queries, width). `key` and `value`: (batch, keys, width). `bias` is added to the scores before the
/// softmax and has four axes, each of size one or as in (batch, heads, queries, keys). Returns (batch, queries, width).
pub fn attention(query: &Tensor, key: &Tensor, value: &Tensor, heads: usize, bias: Option<&Tensor>) -> Result<Tensor> {
    let ((batch, queries, width), keys) = (query.dims3()?, key.dim(1)?);
    if key.dims() != [batch, keys, width] || value.dims() != key.dims() || !width.is_multiple_of(heads) {
        candle_core::bail!("{heads} heads of {:?} cannot attend to {:?}", query.shape(), key.shape());
    }
    // A kernel takes at most three learning inputs, so a learned bias goes the plain way.
    if !fuses(query) || bias.is_some_and(Tensor::track_op) {
        return plain::attention(query, key, value, heads, bias);
    }
    let bias = bias.map(|bias| Bias::new(bias, [batch, heads, queries, keys])).transpose()?;
    apply(Attention { batch, heads, queries, keys, head_width: width / heads, bias }, [query, key, value])
}

struct Bias {
    values: Vec<f32>,
    /// Over batch, heads and queries; zero along a broadcast axis.
    strides: [usize; 3],
}

impl Bias {
    fn new(bias: &Tensor, scores: [usize; 4]) -> Result<Self> {
        let (batch, heads, queries, _) = bias.dims4()?;
        let whole_rows = bias.broadcast_as((batch, heads, queries, scores[3]))?.force_contiguous()?;
        let spread = whole_rows.broadcast_as(&scores)?;
        let strides = std::array::from_fn(|axis| spread.stride()[axis]);
        Ok(Self { values: whole_rows.flatten_all()?.to_vec1()?, strides })
    }
}

struct Attention {
    batch: usize,
    heads: usize,
    queries: usize,
    keys: usize,
    head_width: usize,
    bias: Option<Bias>,
}

impl Attention {
    fn scale(&self) -> f32 {
        (self.head_width as f32).sqrt().recip()
    }

    /// One head of one sample, as (tokens, head_width). A job is `sample * heads + head`.
    fn head<'a>(&self, values: &'a [f32], job: usize) -> Matrix<'a> {
        let sample = values.len() / self.batch;
        let tokens = Matrix::new(&values[job / self.heads * sample..][..sample], self.heads * self.head_width);
        tokens.columns(job % self.heads * self.head_width, self.head_width)
    }

    /// (queries, keys). The backward pass computes them again, which spares holding every head's in memory.
    fn probabilities(&self, query: Matrix, key: Matrix, job: usize) -> Vec<f32> {
        let mut scores = product(query, key.transposed(), self.scale(), Threads::One);
        if let Some(Bias { values, strides }) = &self.bias {
            let start = job / self.heads * strides[0] + job % self.heads * strides[1];
            for (index, row) in scores.chunks_mut(self.keys).enumerate() {
                add_scaled(row, &values[start + index * strides[2]..], 1.0);
            }
        }
        softmax_rows(&mut scores, self.keys);
        scores
    }

    /// Runs each job, and lays each of its `N` results of (tokens, head_width) beside the other heads'.
    fn for_each_head<const N: usize>(
        &self,
        tokens: [usize; N],
        work: impl Fn(usize) -> [Vec<f32>; N] + Sync,
    ) -> [Vec<f32>; N] {
        let results: Vec<_> = (0..self.batch * self.heads).into_par_iter().map(&work).collect();
        std::array::from_fn(|which| {
            let (tokens, width) = (tokens[which], self.heads * self.head_width);
            written_in_runs(self.batch * tokens * width, values_per_task(width), |start, joined| {
                for (row, joined) in (start / width..).zip(joined.chunks_mut(width)) {
                    for (joined, head) in joined.chunks_mut(self.head_width).zip(&results[row / tokens * self.heads..])
                    {
                        joined.copy_from_slice(&head[which][row % tokens * self.head_width..][..self.head_width]);
                    }
                }
            })
        })
    }
}

impl Kernel<3> for Attention {
    const NAME: &'static str = "attention";

    fn forward(&self, inputs: [Operand; 3]) -> (Vec<f32>, Shape) {
        let [output] = self.for_each_head([self.queries], |job| {
            let [query, key, value] = inputs.map(|input| self.head(input.values, job));
            let probabilities = self.probabilities(query, key, job);
            [product(Matrix::new(&probabilities, self.keys), value, 1.0, Threads::One)]
        });
        (output, inputs[0].dims.into())
    }

    fn backward(&self, inputs: [Operand; 3], upstream: Upstream) -> [Vec<f32>; 3] {
        self.for_each_head([self.queries, self.keys, self.keys], |job| {
            let [query, key, value] = inputs.map(|input| self.head(input.values, job));
            let gradient = self.head(upstream.gradient, job);
            let probabilities = self.probabilities(query, key, job);
            let mut of_scores = product(gradient, value.transposed(), 1.0, Threads::One);
            softmax_rows_backward(&mut of_scores, &probabilities, self.keys);
            let of_scores = Matrix::new(&of_scores, self.keys);
            [
                product(of_scores, key, self.scale(), Threads::One),
                product(of_scores.transposed(), query, self.scale(), Threads::One),
                product(Matrix::new(&probabilities, self.keys).transposed(), gradient, 1.0, Threads::One),
            ]
        })
    }
}
