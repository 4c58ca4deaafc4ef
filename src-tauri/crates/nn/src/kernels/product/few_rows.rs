//! Products of a few rows, such as a draft's three beams. The right factor is read once, where it lies, so these run at
//! the speed of memory.

use multiversion::multiversion;

use super::{Matrix, Threads, prefetch};
use crate::kernels::vector::{LANES, add_scaled, fold_lanes, written_in_runs};

/// For so few rows, packing the right factor would take longer than the product.
pub const FEW_ROWS: usize = 4;
const WEIGHTS_PER_TASK: usize = 32 * 1024;
/// The processor's own prefetching stops at the end of each page.
const VALUES_AHEAD: usize = 768;

pub fn has_few_rows(left: &Matrix) -> bool {
    left.rows <= FEW_ROWS && left.column_stride == 1
}

/// `scale * left * right`, row-major, where `left` [`has_few_rows`].
pub fn few_rows_product(left: Matrix, right: Matrix, scale: f32, threads: Threads) -> Vec<f32> {
    assert!(left.columns == right.rows);
    match left.rows {
        0 => Vec::new(),
        _ if right.row_stride != 1 => sums_of_rows(&left, &right, scale),
        1 => by_columns::<1>(left, right.transposed(), scale, threads),
        2 => by_columns::<2>(left, right.transposed(), scale, threads),
        3 => by_columns::<3>(left, right.transposed(), scale, threads),
        _ => by_columns::<FEW_ROWS>(left, right.transposed(), scale, threads),
    }
}

/// For a right factor whose rows are contiguous, as attention's values are.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sums_of_rows(left: &Matrix, right: &Matrix, scale: f32) -> Vec<f32> {
    let mut product = vec![0.0; left.rows * right.columns];
    for step in 0..right.rows {
        for (row, sums) in product.chunks_mut(right.columns).enumerate() {
            add_scaled(sums, right.row(step), scale * left.row(row)[step]);
        }
    }
    product
}

/// For one whose columns are, as a layer's weights are. They are the rows of `columns`.
fn by_columns<const ROWS: usize>(left: Matrix, columns: Matrix, scale: f32, threads: Threads) -> Vec<f32> {
    let rows: [&[f32]; ROWS] = std::array::from_fn(|row| left.row(row));
    let per_task = if threads == Threads::All { WEIGHTS_PER_TASK.div_ceil(left.columns) } else { columns.rows };
    let transposed = written_in_runs(columns.rows * ROWS, per_task * ROWS, |start, sums| {
        dot_products(rows, &columns, start / ROWS, sums.as_chunks_mut().0);
    });
    let mut product = Vec::with_capacity(transposed.len());
    (0..ROWS).for_each(|row| product.extend(transposed.as_chunks::<ROWS>().0.iter().map(|sums| scale * sums[row])));
    product
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn dot_products<const ROWS: usize>(rows: [&[f32]; ROWS], columns: &Matrix, first: usize, sums: &mut [[f32; ROWS]]) {
    let whole = columns.columns / LANES;
    let chunks = rows.map(|row| &row.as_chunks::<LANES>().0[..whole]);
    for (column, sums) in (first..).zip(sums) {
        let (weights, rest) = columns.row(column).as_chunks::<LANES>();
        let mut lanes = [[0.0; LANES]; ROWS];
        for (at, weights) in weights[..whole].iter().enumerate() {
            prefetch(weights.as_ptr().wrapping_add(VALUES_AHEAD));
            for row in 0..ROWS {
                for lane in 0..LANES {
                    lanes[row][lane] += weights[lane] * chunks[row][at][lane];
                }
            }
        }
        for row in 0..ROWS {
            sums[row] = fold_lanes(lanes[row], |a, b| a + b);
            for (weight, value) in rest.iter().zip(&rows[row][whole * LANES..]) {
                sums[row] += weight * value;
            }
        }
    }
}
