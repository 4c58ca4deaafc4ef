//! Matrix products on the CPU.
//!
//! The right factor is packed into [`Strips`], once if it is a frozen weight. The left one is read where it lies. Sums
//! are made a [`Tile`] at a time, and finished while the tile is in the nearest cache. No result depends on the number
//! of threads, or on the other pictures of a batch.

mod bytes;
mod few_rows;
mod floats;
mod instructions;

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::vector::written_in_runs;
pub use bytes::{ByteMatrix, ByteRows};
pub use few_rows::FEW_ROWS;
pub use floats::{FloatMatrix, Matrix, product};
pub use instructions::Instructions;
use instructions::prefetch;

/// The columns of a strip, whose words fill one cache line.
const LINE: usize = 16;
const TILE_ROWS: usize = 6;
const TILE_STRIPS: usize = 4;
pub const TILE_COLUMNS: usize = TILE_STRIPS * LINE;
/// This many lines of each of a tile's strips stay in the second cache while a task's rows pass over them.
const DEPTH_AT_ONCE: usize = 768;
const MOST_TILES_PER_TASK: usize = 48;
/// A smaller product is done before another thread has woken.
const STEPS_WORTH_SHARING: usize = 1 << 19;

/// An `f32`, or four bytes that follow each other in the depth of the product.
type Word = u32;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([Word; LINE]);

// SAFETY: a line is sixteen integers with no padding.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

type Sums = [[Line; TILE_STRIPS]; TILE_ROWS];

/// Finished sums, of which `row` and `column` say where the first lies in the product. Those past its edge are dropped.
pub struct Tile<'a> {
    pub values: &'a mut [[f32; TILE_COLUMNS]; TILE_ROWS],
    pub row: usize,
    pub column: usize,
}

/// Whether a product may spread over the cores, or its caller already does.
#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    One,
    All,
}

/// A right factor as (strips, depth) lines, with zeros past its last column.
struct Strips {
    lines: Vec<Line>,
    depth: usize,
    columns: usize,
}

impl Strips {
    /// `fill` takes a strip's first column and its lines, which start as zeros.
    fn new(depth: usize, columns: usize, threads: Threads, fill: impl Fn(usize, &mut [Line]) + Sync) -> Self {
        const LINES_PER_TASK: usize = 2048;
        let count = columns.div_ceil(LINE) * depth;
        let per_task =
            if threads == Threads::All { LINES_PER_TASK } else { count }.max(1).next_multiple_of(depth.max(1));
        let lines = written_in_runs(count, per_task, |start, lines| {
            (start / depth..).zip(lines.chunks_mut(depth)).for_each(|(strip, lines)| fill(strip * LINE, lines));
        });
        Self { lines, depth, columns }
    }
}

/// A left factor: `rows` of a right factor's depth.
#[derive(Clone, Copy)]
struct Rows<'a> {
    words: &'a [Word],
    rows: usize,
    tile_stride: usize,
    row_stride: usize,
    step: usize,
}

impl<'a> Rows<'a> {
    fn new(words: &'a [Word], rows: usize, row_stride: usize, step: usize) -> Self {
        Self { words, rows, tile_stride: TILE_ROWS * row_stride, row_stride, step }
    }

    /// Past the last row, that row is multiplied again.
    fn place(&self, row: usize, step: usize) -> usize {
        let row = row.min(self.rows - 1);
        row / TILE_ROWS * self.tile_stride + row % TILE_ROWS * self.row_stride + step * self.step
    }

    /// A copy of a transposed factor as (tiles, depth), in which each tile's words follow each other.
    fn gathered(&self, depth: usize, threads: Threads) -> Vec<[Word; TILE_ROWS]> {
        /// Their rows fill whole cache lines.
        const TILES_PER_TASK: usize = 8;
        const STEPS_AT_ONCE: usize = 64;
        let gather = |start: usize, tiles: &mut [[Word; TILE_ROWS]]| {
            for first in (0..depth).step_by(STEPS_AT_ONCE) {
                for (row, tile) in (start / depth * TILE_ROWS..).step_by(TILE_ROWS).zip(tiles.chunks_mut(depth)) {
                    for (step, target) in (first..).zip(tile[first..].iter_mut().take(STEPS_AT_ONCE)) {
                        let words = &self.words[step * self.step + row..];
                        match words.first_chunk() {
                            Some(whole) => *target = *whole,
                            None => target[..words.len()].copy_from_slice(words),
                        }
                    }
                }
            }
        };
        let count = self.rows.div_ceil(TILE_ROWS) * depth;
        written_in_runs(count, if threads == Threads::All { TILES_PER_TASK * depth } else { count }, gather)
    }
}

/// What one call of a kernel reads.
struct Factors<'a> {
    rows: [*const Word; TILE_ROWS],
    step: usize,
    first_strip: *const Line,
    strip_stride: usize,
    strips: usize,
    depth: usize,
    /// The kernel asks for one line from here on at every other step, so that weights come from memory while it works.
    ahead: *const Line,
    borrowed: PhantomData<&'a ()>,
}

/// Adds the product of the factors to the sums.
type TileKernel = unsafe fn(&Factors, &mut Sums);

/// The product's memory, of which each task writes its own tiles.
struct Target(*mut f32);

// SAFETY: no two tasks write the same value, and none reads.
unsafe impl Sync for Target {}

/// The row-major product, after `finish` has changed each tile in place. `kernel` must be one that this processor has.
fn multiply(
    kernel: TileKernel,
    left: Rows,
    right: &Strips,
    threads: Threads,
    finish: impl Fn(Tile) + Sync,
) -> Vec<f32> {
    let (rows, &Strips { depth, columns, .. }) = (left.rows, right);
    if rows * columns == 0 {
        return Vec::new();
    }
    assert!(depth > 0 && left.place(rows - 1, depth - 1) < left.words.len());
    let shares = threads == Threads::All && rows * columns * depth >= STEPS_WORTH_SHARING;
    let (tiles, groups) = (rows.div_ceil(TILE_ROWS), columns.div_ceil(TILE_COLUMNS));
    let least_blocks = if shares { (3 * rayon::current_num_threads()).div_ceil(groups) } else { 1 };
    let tiles_per_task = tiles.div_ceil(tiles.div_ceil(MOST_TILES_PER_TASK).max(least_blocks));
    // A transposed factor has each step in a cache line of its own.
    let gathered = (left.row_stride == 1 && left.step >= LINE).then(|| left.gathered(depth, threads));
    let left = gathered.as_ref().map_or(left, |tiles| Rows {
        tile_stride: depth * TILE_ROWS,
        ..Rows::new(tiles.as_flattened(), rows, 1, TILE_ROWS)
    });
    let mut values = Vec::<f32>::with_capacity(rows * columns);
    let target = &Target(values.as_mut_ptr());

    let task = |partial: &mut Vec<Sums>, task: usize| {
        let (first_tile, column) = (task / groups * tiles_per_task, task % groups * TILE_COLUMNS);
        let (count, width) = (tiles_per_task.min(tiles - first_tile), TILE_COLUMNS.min(columns - column));
        let strips = &right.lines[column / LINE * depth..];
        let at_once = depth.div_ceil(depth.div_ceil(DEPTH_AT_ONCE)).next_multiple_of(2);
        partial.resize(if at_once < depth { count } else { 0 }, Sums::zeroed());
        for done in (0..depth).step_by(at_once) {
            let is_last = done + at_once >= depth;
            let next = strips.as_ptr().wrapping_add(if is_last { TILE_STRIPS * depth } else { done + at_once });
            let steps = at_once.min(depth - done);
            for (tile, row) in (first_tile * TILE_ROWS..).step_by(TILE_ROWS).take(count).enumerate() {
                let half_strip = tile % (2 * TILE_STRIPS);
                let factors = Factors {
                    rows: std::array::from_fn(|down| left.words[left.place(row + down, done)..].as_ptr()),
                    step: left.step,
                    first_strip: strips[done..].as_ptr(),
                    strip_stride: depth,
                    strips: width.div_ceil(LINE),
                    depth: steps,
                    ahead: next.wrapping_add(half_strip / 2 * depth + half_strip % 2 * at_once / 2),
                    borrowed: PhantomData,
                };
                // The tile's place in the product comes from memory meanwhile too.
                for row in (row..rows).take(if is_last { TILE_ROWS } else { 0 }) {
                    (0..width)
                        .step_by(LINE)
                        .for_each(|at| prefetch(target.0.wrapping_add(row * columns + column + at)));
                }
                let mut sums = if done == 0 { Sums::zeroed() } else { partial[tile] };
                // SAFETY: the assertion keeps the rows within their words, and the strips are whole.
                unsafe { kernel(&factors, &mut sums) };
                if !is_last {
                    partial[tile] = sums;
                    continue;
                }
                let values: &mut [[f32; TILE_COLUMNS]; TILE_ROWS] = bytemuck::cast_mut(&mut sums);
                finish(Tile { values, row, column });
                for (row, values) in (row..rows).zip(values) {
                    // SAFETY: these `width` values lie within the product, and in no other tile.
                    unsafe { target.0.add(row * columns + column).copy_from_nonoverlapping(values.as_ptr(), width) };
                }
            }
        }
    };
    let tasks = 0..tiles.div_ceil(tiles_per_task) * groups;
    if shares {
        tasks.into_par_iter().with_max_len(1).for_each_init(Vec::new, task);
    } else {
        let mut partial = Vec::new();
        tasks.for_each(|index| task(&mut partial, index));
    }
    // SAFETY: the tiles cover the product, and each was written.
    unsafe { values.set_len(rows * columns) };
    values
}
