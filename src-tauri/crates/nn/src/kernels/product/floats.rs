//! Products in `f32`.

use bytemuck::{cast_slice, cast_slice_mut};

use super::few_rows::{few_rows_product, has_few_rows};
use super::{Instructions, LINE, Line, Rows, Strips, Threads, Tile, multiply};

/// A strided view, so that heads and transposes need no copies.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// Row-major `values`, in rows of `columns`.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, row_stride: columns, column_stride: 1 }
    }

    pub fn columns(self, first: usize, count: usize) -> Self {
        assert!(first + count <= self.columns);
        Self { values: &self.values[first * self.column_stride..], columns: count, ..self }
    }

    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride } = self;
        Self { values, rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride }
    }

    /// Of a matrix whose rows are contiguous.
    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &'a [f32] {
        &self.values[index * self.row_stride..][..self.columns]
    }

    /// Copies the columns from `first` on into `lines`, one for each row, times `scale`.
    #[inline(always)]
    fn fill(&self, first: usize, lines: &mut [[f32; LINE]], scale: f32) {
        let count = LINE.min(self.columns - first);
        if self.column_stride == 1 {
            for (index, line) in lines.iter_mut().enumerate() {
                let row = &self.values[index * self.row_stride + first..];
                match row.first_chunk::<LINE>().filter(|_| count == LINE) {
                    Some(whole) => *line = whole.map(|value| value * scale),
                    None => line.iter_mut().zip(&row[..count]).for_each(|(target, value)| *target = value * scale),
                }
            }
            return;
        }
        let column = |index: usize| &self.values[(first + index) * self.column_stride..][..self.rows];
        let whole_rows = if count == LINE { self.rows / 4 * 4 } else { 0 };
        if whole_rows > 0 {
            let columns: [&[[f32; 4]]; LINE] = std::array::from_fn(|index| column(index).as_chunks().0);
            for (at, lines) in lines.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                for (quarter, columns) in columns.as_chunks::<4>().0.iter().enumerate() {
                    for (line, row) in lines.iter_mut().zip(transposed(columns.map(|column| column[at]))) {
                        line.as_chunks_mut().0[quarter] = row.map(|value| value * scale);
                    }
                }
            }
        }
        for index in 0..count {
            for (line, value) in lines.iter_mut().zip(column(index)).skip(whole_rows) {
                line[index] = value * scale;
            }
        }
    }
}

#[inline(always)]
fn transposed(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    #[cfg(target_arch = "x86_64")]
    {
        let [mut a, mut b, mut c, mut d] = bytemuck::cast(square);
        // SAFETY: every x86-64 processor has SSE.
        unsafe { std::arch::x86_64::_MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d) };
        bytemuck::cast([a, b, c, d])
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::array::from_fn(|row| square.map(|column| column[row]))
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn fill_strip(matrix: &Matrix, first: usize, lines: &mut [Line], scale: f32) {
    matrix.fill(first, cast_slice_mut(lines), scale);
}

/// A right factor, packed.
pub struct FloatMatrix(Strips);

impl FloatMatrix {
    pub fn new(matrix: Matrix, scale: f32, threads: Threads) -> Self {
        Self(Strips::new(matrix.rows, matrix.columns, threads, |first, lines| fill_strip(&matrix, first, lines, scale)))
    }

    /// `left` times this, row-major, after `finish` has changed each tile.
    pub fn after(&self, left: Matrix, with: Instructions, threads: Threads, finish: impl Fn(Tile) + Sync) -> Vec<f32> {
        assert!(left.columns == self.0.depth);
        let Matrix { values, rows, row_stride, column_stride: step, .. } = left;
        multiply(with.floats, Rows::new(cast_slice(values), rows, row_stride, step), &self.0, threads, finish)
    }
}

/// `scale * left * right`, row-major.
pub fn product(left: Matrix, right: Matrix, scale: f32, threads: Threads) -> Vec<f32> {
    match has_few_rows(&left) {
        true => few_rows_product(left, right, scale, threads),
        false => FloatMatrix::new(right, scale, threads).after(left, Instructions::best(), threads, |_| ()),
    }
}
