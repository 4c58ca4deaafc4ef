//! Products of factors that are both rounded to 8 bits, with a scale for each row and each column.
//!
//! A transformer has a few inputs far larger than the rest, which would leave the rest a handful of levels. So both
//! factors are first turned by the same rotation, which spreads each value over its block and leaves the product as it
//! was. That needs no calibration data. The method is QuaRot's (<https://arxiv.org/abs/2404.00456>).
//!
//! A picture's tokens have much in common, so a weight's rounding moves them all alike, and no pooling averages that
//! away. What the rounding left over is therefore kept too, and multiplied by their mean.

use bytemuck::{cast_slice, cast_slice_mut};
use multiversion::multiversion;
use rayon::prelude::*;

use super::{Instructions, LINE, Rows, Strips, TILE_COLUMNS, Threads, Tile, Word, multiply};
use crate::kernels::VALUES_PER_TASK;
use crate::kernels::sums::sum_of_rows;
use crate::kernels::vector::{add_scaled, largest_magnitude, rounded};

/// The values that one rotation mixes.
const BLOCK: usize = 128;
/// Any signs will do that no layer's mean follows: Hadamard's matrix alone would gather a mean into one value.
const SIGNS: [f32; BLOCK] = {
    let (mut signs, mut at) = ([1.0; BLOCK], 0);
    while at < BLOCK {
        signs[at] -= 2.0 * (0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834_u128 >> at & 1) as f32;
        at += 1;
    }
    signs
};
/// Beyond this, a sum could overflow.
const MOST_INPUTS: usize = 1 << 16;

/// The mean of fewer rows would cost too large a share of their product.
const ROWS_WORTH_A_MEAN: usize = 32;

/// A right factor in 8 bits.
pub struct ByteMatrix {
    rounded: Rounded,
    remainder: Rounded,
}

impl ByteMatrix {
    /// The transpose of `weight`, which is row-major (outputs, inputs). `None` unless the inputs are whole blocks.
    pub fn of_weight(weight: &[f32], inputs: usize, with: Instructions) -> Option<Self> {
        if !inputs.is_multiple_of(BLOCK) || inputs > MOST_INPUTS {
            return None;
        }
        let kind = Levels { offset: 0, narrow_words: with.narrow_words };
        let (words, scales) = rounded_rows(weight, inputs, kind);
        let mut remainder = weight.to_vec();
        let rows = (remainder.par_chunks_mut(inputs), cast_slice(&words).par_chunks(inputs), &scales);
        rows.into_par_iter().for_each(|(row, levels, &scale)| take_away(row, levels, scale));
        let [rounded, remainder] = [(words, scales), rounded_rows(&remainder, inputs, kind)];
        Some(Self { rounded: Rounded::new(rounded, inputs, with), remainder: Rounded::new(remainder, inputs, with) })
    }

    /// The row-major `left`, rounded for a product with this. Each run of `tokens` rows is one picture's.
    pub fn rows_of(&self, left: &[f32], tokens: usize) -> ByteRows {
        let inputs = self.rounded.strips.depth * size_of::<Word>();
        let levels = Levels { offset: self.rounded.with.byte_offset, narrow_words: 0 };
        let mean = |rows| sum_of_rows(rows, inputs).into_iter().map(|sum| sum / tokens as f32);
        let means = || rounded_rows(&Vec::from_iter(left.chunks(tokens * inputs).flat_map(mean)), inputs, levels);
        let (rows, means) =
            rayon::join(|| rounded_rows(left, inputs, levels), || (tokens >= ROWS_WORTH_A_MEAN).then(means));
        ByteRows { rows, means, tokens }
    }

    /// `left` times this, after `finish` has changed each tile.
    pub fn after(&self, left: &ByteRows, finish: impl Fn(Tile) + Sync) -> Vec<f32> {
        let Some(means) = &left.means else { return self.rounded.after(&left.rows, finish) };
        let (corrections, outputs) = (self.remainder.after(means, |_| ()), self.rounded.strips.columns);
        self.rounded.after(&left.rows, |tile| {
            for (row, values) in (tile.row..left.rows.1.len()).zip(&mut *tile.values) {
                add_scaled(values, &corrections[row / left.tokens * outputs..][tile.column..outputs], 1.0);
            }
            finish(tile);
        })
    }
}

/// A left factor in 8 bits, with the mean of each picture's rows.
pub struct ByteRows {
    rows: RoundedRows,
    means: Option<RoundedRows>,
    tokens: usize,
}

/// A right factor, rotated, rounded and packed.
struct Rounded {
    strips: Strips,
    with: Instructions,
    /// Each in groups of a tile's columns.
    scales: Vec<[f32; TILE_COLUMNS]>,
    totals: Vec<[i32; TILE_COLUMNS]>,
}

impl Rounded {
    fn new((words, mut scales): RoundedRows, inputs: usize, with: Instructions) -> Self {
        let (depth, outputs) = (inputs / size_of::<Word>(), scales.len());
        let total = |row: &[Word]| cast_slice::<_, i8>(row).iter().map(|&level| i32::from(level)).sum();
        let mut totals: Vec<i32> = words.chunks(depth).map(total).collect();
        let strips = Strips::new(depth, outputs, Threads::All, |first, lines| {
            for (index, row) in words[first * depth..].chunks(depth).take(LINE).enumerate() {
                lines.iter_mut().zip(row).for_each(|(line, &word)| line.0[index] = word);
            }
        });
        // Each factor's rotation lengthens it by the root of a block.
        scales.iter_mut().for_each(|scale| *scale /= BLOCK as f32);
        scales.resize(outputs.next_multiple_of(TILE_COLUMNS), 0.0);
        totals.resize(scales.len(), 0);
        Self { strips, with, scales: scales.as_chunks().0.to_vec(), totals: totals.as_chunks().0.to_vec() }
    }

    fn after(&self, (words, scales): &RoundedRows, finish: impl Fn(Tile) + Sync) -> Vec<f32> {
        let (depth, with) = (self.strips.depth, self.with);
        let rows = Rows::new(words, scales.len(), depth, 1);
        multiply(with.bytes, rows, &self.strips, Threads::All, |tile| {
            let group = tile.column / TILE_COLUMNS;
            let columns = (&self.scales[group], &self.totals[group]);
            rescale(tile.values, &scales[tile.row..], columns, with.byte_offset.into());
            finish(tile);
        })
    }
}

/// Turns whole sums, which stand in the bits of `values`, into the products that they are of.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn rescale(
    values: &mut [[f32; TILE_COLUMNS]],
    row_scales: &[f32],
    (scales, totals): (&[f32; TILE_COLUMNS], &[i32; TILE_COLUMNS]),
    offset: i32,
) {
    for (row, row_scale) in values.iter_mut().zip(row_scales) {
        for ((value, scale), total) in row.iter_mut().zip(scales).zip(totals) {
            *value = value.to_bits().cast_signed().wrapping_sub(offset * total) as f32 * (row_scale * scale);
        }
    }
}

#[derive(Clone, Copy)]
struct Levels {
    /// Added to each level, which lies within 127.
    offset: u8,
    /// See [`Instructions::narrow_words`].
    narrow_words: u8,
}

/// Each row rotated and rounded, and the scale of its levels.
type RoundedRows = (Vec<Word>, Vec<f32>);

fn rounded_rows(values: &[f32], width: usize, kind: Levels) -> RoundedRows {
    let rows = VALUES_PER_TASK.div_ceil(width);
    let (mut words, mut scales) = (vec![0; values.len() / size_of::<Word>()], vec![0.0; values.len() / width]);
    let levels = cast_slice_mut::<Word, u8>(&mut words).par_chunks_mut(rows * width);
    let tasks = (values.par_chunks(rows * width), levels, scales.par_chunks_mut(rows)).into_par_iter();
    tasks.for_each(|(values, levels, scales)| round_rows(values, levels, scales, kind));
    (words, scales)
}

#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn round_rows(values: &[f32], levels: &mut [u8], scales: &mut [f32], kind: Levels) {
    let width = values.len() / scales.len();
    let mut turned = vec![[0.0; BLOCK]; width / BLOCK];
    for ((row, levels), scale) in values.chunks(width).zip(levels.chunks_mut(width)).zip(scales) {
        for (turned, block) in turned.iter_mut().zip(row.as_chunks().0) {
            rotate(turned, block);
        }
        // A value that is no number has spread over its block, and must reach the product.
        let poison = turned.iter().map(|block| block[0] * 0.0).sum::<f32>();
        let mut largest = largest_magnitude(turned.as_flattened());
        if kind.narrow_words > 0 {
            largest = largest_narrow_sum(turned.as_flattened(), kind.narrow_words.into());
        }
        *scale = largest.max(f32::MIN_POSITIVE.sqrt()) / f32::from(i8::MAX) + poison;
        let inverse = scale.recip();
        for (level, value) in levels.iter_mut().zip(turned.as_flattened()) {
            *level = (rounded(value * inverse) as u8).wrapping_add(kind.offset);
        }
    }
}

/// What must become the highest level, so that no narrow sum passes 128 once each of its weights has been rounded up.
fn largest_narrow_sum(weights: &[f32], words: usize) -> f32 {
    let sums = weights.as_chunks::<{ size_of::<Word>() }>().0.chunks(words).flat_map(|words| {
        let sum = |first: usize, sign: f32| -> f32 {
            words.iter().map(|word| (sign * word[first]).max(0.0) + (sign * word[first + 1]).max(0.0)).sum()
        };
        [sum(0, 1.0), sum(0, -1.0), sum(2, 1.0), sum(2, -1.0)]
    });
    sums.fold(0.0, f32::max) * 127.0 / (128 - 2 * words) as f32
}

/// Subtracts from `row` what its `levels` stand for. Hadamard's matrix is its own inverse, but for the length and the order.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn take_away(row: &mut [f32], levels: &[i8], scale: f32) {
    let mut turned = [0.0; BLOCK];
    for (block, levels) in row.as_chunks_mut::<BLOCK>().0.iter_mut().zip(levels.as_chunks::<BLOCK>().0) {
        rotate(&mut turned, &std::array::from_fn(|at| f32::from(levels[place_turned(at)]) * SIGNS[at]));
        for at in 0..BLOCK {
            block[at] -= turned[place_turned(at)] * SIGNS[at] * (scale / BLOCK as f32);
        }
    }
}

/// Where [`rotate`] puts an output of the transform.
const fn place_turned(at: usize) -> usize {
    at * 8 % BLOCK + at * 8 / BLOCK
}

/// The Walsh-Hadamard transform, after [`SIGNS`]. Its first three steps interleave, so that the other four can add and
/// subtract whole vectors.
#[inline(always)]
fn rotate(turned: &mut [f32; BLOCK], block: &[f32; BLOCK]) {
    #[inline(always)]
    fn interleaving(to: &mut [f32; BLOCK], from: &[f32; BLOCK]) {
        for at in 0..BLOCK / 2 {
            let (first, second) = (from[at], from[at + BLOCK / 2]);
            (to[2 * at], to[2 * at + 1]) = (first + second, first - second);
        }
    }
    #[inline(always)]
    fn in_place<const APART: usize>(values: &mut [f32; BLOCK]) {
        for [firsts, seconds] in values.as_chunks_mut::<APART>().0.as_chunks_mut().0 {
            for (first, second) in firsts.iter_mut().zip(seconds) {
                (*first, *second) = (*first + *second, *first - *second);
            }
        }
    }
    let mut other = std::array::from_fn(|at| block[at] * SIGNS[at]);
    interleaving(turned, &other);
    interleaving(&mut other, turned);
    interleaving(turned, &other);
    in_place::<8>(turned);
    in_place::<16>(turned);
    in_place::<32>(turned);
    in_place::<64>(turned);
}
