//! A linear layer with 8-bit weights, for decoding on the CPU.
//!
//! Each new token reads every weight once, so decoding runs at the speed of memory, and a quarter of the bytes takes
//! about a quarter of the time.

use candle_core::{D, Result, Tensor};
use rayon::prelude::*;

use super::vector::{largest_magnitude, places_of_largest, rounded, sum_pairs};
use super::with_operands;

/// Weights that share a scale. One scale for a whole row lets GPT-2's few large weights coarsen all the others.
/// Rows are padded with zeros to whole blocks.
const BLOCK: usize = 32;
/// A block's scale is a whole number of these parts of its row's, so that it takes one byte.
const PARTS: f32 = 128.0;
const WEIGHT_LEVELS: f32 = i8::MAX as f32;
/// Inputs keep nearly 16 bits: a few of GPT-2's are a hundred times the rest.
const INPUT_LEVELS: f32 = 16384.0;
/// Inputs that pass over the weights together: a draft's three beams.
const TILE: usize = 3;
const EXACT_OUTPUTS: usize = 16;
const WEIGHTS_PER_TASK: usize = 64 * 1024;

pub struct EightBit {
    inputs: usize,
    /// (outputs, blocks of a row)
    blocks: Vec<[i8; BLOCK]>,
    /// (outputs, blocks of a row)
    parts: Vec<u8>,
    /// (outputs): what one level of one part is worth.
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// Never so small that a scale made from it cannot be divided by.
fn magnitude(values: &[f32]) -> f32 {
    largest_magnitude(values).max(f32::MIN_POSITIVE.sqrt())
}

/// `values` are a block or less.
fn round_block<T: Copy + Default>(values: &[f32], scale: f32, narrow: impl Fn(i32) -> T) -> [T; BLOCK] {
    let (mut block, inverse) = ([T::default(); BLOCK], scale.recip());
    block.iter_mut().zip(values).for_each(|(level, value)| *level = narrow(rounded(value * inverse)));
    block
}

/// An input's blocks, and their one scale.
fn round_input(row: &[f32]) -> (Vec<[i16; BLOCK]>, f32) {
    let scale = magnitude(row) / INPUT_LEVELS;
    (row.chunks(BLOCK).map(|values| round_block(values, scale, |level| level as i16)).collect(), scale)
}

impl EightBit {
    /// `weight`: (outputs, inputs). `bias`: (outputs). Both are on the CPU.
    pub fn new(weight: &Tensor, bias: &Tensor) -> Result<Self> {
        let (outputs, inputs) = weight.dims2()?;
        let count = outputs * inputs.div_ceil(BLOCK);
        let (mut blocks, mut parts) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let round_row = |row: &[f32]| {
            let largest = magnitude(row);
            let scale = largest / (PARTS * WEIGHT_LEVELS);
            for values in row.chunks(BLOCK) {
                let share = (magnitude(values) / largest * PARTS).ceil();
                blocks.push(round_block(values, share * scale, |level| level as i8));
                parts.push(share as u8);
            }
            scale
        };
        let scales =
            with_operands(&[&weight.contiguous()?], |weight| weight[0].values.chunks(inputs).map(round_row).collect())?;
        Ok(Self { inputs, blocks, parts, scales, bias: bias.to_vec1()? })
    }

    /// (.., inputs) to (.., outputs). It has no backward pass.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.shaped(self.outputs(input)?, input)
    }

    /// The same, with each row's largest outputs computed again from `weight`, the matrix before rounding. GPT-2's
    /// likeliest tokens lie closer together than the rounding error of its head.
    pub fn forward_with_exact_best(&self, input: &Tensor, weight: &Tensor) -> Result<Tensor> {
        let mut outputs = self.outputs(input)?;
        with_operands(&[&input.contiguous()?, weight], |operands| {
            let rows = outputs.par_chunks_mut(self.bias.len()).zip(operands[0].values.par_chunks(self.inputs));
            rows.for_each(|(outputs, input)| {
                for place in places_of_largest(outputs, EXACT_OUTPUTS) {
                    let weights = &operands[1].values[place * self.inputs..][..self.inputs];
                    outputs[place] = sum_pairs(weights, input, |a, b| a * b) + self.bias[place];
                }
            });
        })?;
        self.shaped(outputs, input)
    }

    fn shaped(&self, outputs: Vec<f32>, input: &Tensor) -> Result<Tensor> {
        Tensor::from_vec(outputs, [&input.dims()[..input.rank() - 1], &[self.bias.len()]].concat(), input.device())
    }

    fn outputs(&self, input: &Tensor) -> Result<Vec<f32>> {
        if input.dim(D::Minus1)? != self.inputs || input.track_op() {
            candle_core::bail!("an 8-bit layer of {} inputs cannot take {:?}, nor learn", self.inputs, input.shape());
        }
        let rows: Vec<_> = with_operands(&[&input.contiguous()?], |input| {
            input[0].values.chunks(self.inputs).map(round_input).collect()
        })?;
        let (count, outputs, blocks_per_row) = (rows.len(), self.bias.len(), self.inputs.div_ceil(BLOCK));
        let per_task = WEIGHTS_PER_TASK.div_ceil(self.inputs);
        let mut transposed = vec![0.0; outputs * count];
        transposed.par_chunks_mut(per_task * count).enumerate().for_each(|(task, results)| {
            for first in (0..count).step_by(TILE) {
                let tile = std::array::from_fn(|offset| &rows[(first + offset).min(count - 1)].0[..]);
                for (output, results) in (task * per_task..).zip(results.chunks_mut(count)) {
                    let row = output * blocks_per_row..(output + 1) * blocks_per_row;
                    let sums = dot_products(&self.blocks[row.clone()], &self.parts[row], tile);
                    for ((result, sum), (_, scale)) in results[first..].iter_mut().zip(sums).zip(&rows[first..]) {
                        *result = sum * scale * self.scales[output] + self.bias[output];
                    }
                }
            }
        });
        let mut values = Vec::with_capacity(transposed.len());
        (0..count).for_each(|row| values.extend(transposed.chunks_exact(count).map(|results| results[row])));
        Ok(values)
    }
}

fn dot_products(weights: &[[i8; BLOCK]], parts: &[u8], rows: [&[[i16; BLOCK]]; TILE]) -> [f32; TILE] {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") {
        // SAFETY: the processor has both.
        return unsafe { x86::with_avx512(weights, parts, rows) };
    } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: likewise.
        return unsafe { x86::with_avx2(weights, parts, rows) };
    }
    let of_block = |((weights, inputs), &share): ((&[i8; BLOCK], &[i16; BLOCK]), &u8)| {
        weights.iter().zip(inputs).map(|(&a, &b)| a as i32 * b as i32).sum::<i32>() as f32 * share as f32
    };
    rows.map(|row| weights.iter().zip(row).zip(parts).map(of_block).sum())
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{BLOCK, TILE};

    /// The processor's own prefetching stops at the end of each page.
    const BLOCKS_AHEAD: usize = 64;
    /// Looking a byte up leaves the vector units to the products.
    static AS_FLOAT: [f32; 256] = {
        let (mut floats, mut byte) = ([0.0; 256], 0);
        while byte < floats.len() {
            floats[byte] = byte as f32;
            byte += 1;
        }
        floats
    };

    #[target_feature(enable = "avx2,fma")]
    pub fn with_avx2(weights: &[[i8; BLOCK]], parts: &[u8], rows: [&[[i16; BLOCK]]; TILE]) -> [f32; TILE] {
        let rows = [&rows[0][..weights.len()], &rows[1][..weights.len()], &rows[2][..weights.len()]];
        let mut lanes = [_mm256_setzero_ps(); TILE];
        for (index, (block, &share)) in weights.iter().zip(&parts[..weights.len()]).enumerate() {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(block).wrapping_add(BLOCKS_AHEAD).cast());
            let [low, high] = cast::<_, [__m128i; 2]>(*block);
            let (low, high) = (_mm256_cvtepi8_epi16(low), _mm256_cvtepi8_epi16(high));
            let share = _mm256_set1_ps(AS_FLOAT[share as usize]);
            for row in 0..TILE {
                let [first, second] = cast::<_, [__m256i; 2]>(rows[row][index]);
                let products = _mm256_add_epi32(_mm256_madd_epi16(low, first), _mm256_madd_epi16(high, second));
                lanes[row] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(products), share, lanes[row]);
            }
        }
        totals(lanes)
    }

    #[target_feature(enable = "avx512f,avx512bw")]
    pub fn with_avx512(weights: &[[i8; BLOCK]], parts: &[u8], rows: [&[[i16; BLOCK]]; TILE]) -> [f32; TILE] {
        let rows = [&rows[0][..weights.len()], &rows[1][..weights.len()], &rows[2][..weights.len()]];
        let mut lanes = [_mm512_setzero_ps(); TILE];
        for (index, (block, &share)) in weights.iter().zip(&parts[..weights.len()]).enumerate() {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(block).wrapping_add(BLOCKS_AHEAD).cast());
            let (block, share) = (_mm512_cvtepi8_epi16(cast(*block)), _mm512_set1_ps(AS_FLOAT[share as usize]));
            for row in 0..TILE {
                let products = _mm512_madd_epi16(block, cast(rows[row][index]));
                lanes[row] = _mm512_fmadd_ps(_mm512_cvtepi32_ps(products), share, lanes[row]);
            }
        }
        let [[a, b], [c, d], [e, f]] = cast::<_, [[__m256; 2]; TILE]>(lanes);
        totals([_mm256_add_ps(a, b), _mm256_add_ps(c, d), _mm256_add_ps(e, f)])
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn totals([first, second, third]: [__m256; TILE]) -> [f32; TILE] {
        let folded = _mm256_hadd_ps(_mm256_hadd_ps(first, second), _mm256_hadd_ps(third, third));
        let [low, high] = cast::<_, [[f32; 4]; 2]>(folded);
        [low[0] + high[0], low[1] + high[1], low[2] + high[2]]
    }
}
