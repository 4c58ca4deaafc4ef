//! Maps that hold one logit for each patch of an image.

use candle_core::{D, Device, Tensor};

use crate::kernels::log_softmax;
use crate::{Framing, Result};

/// Cells of a map along the picture's long side, for each patch.
const CELLS_PER_PATCH: usize = 2;

/// Replaces each patch's value by the mean over it and its neighbours. A finding covers several patches, and noise one.
pub struct Blur {
    /// (patches, patches), from each row's patch to each column's.
    shares: Tensor,
}

impl Blur {
    pub fn new(grid: usize, device: &Device) -> Result<Self> {
        let near = |a: usize, b: usize| (a % grid).abs_diff(b % grid) <= 1 && (a / grid).abs_diff(b / grid) <= 1;
        let patches = grid * grid;
        let neighbours = (0..patches * patches).map(|at| f32::from(near(at / patches, at % patches)));
        let neighbours = Tensor::from_vec(neighbours.collect(), (patches, patches), device)?;
        Ok(Self { shares: neighbours.broadcast_div(&neighbours.sum_keepdim(0)?)? })
    }

    /// `maps`: (.., patches), as is the result.
    pub fn forward(&self, maps: &Tensor) -> Result<Tensor> {
        let rows = maps.contiguous()?.reshape(((), maps.dim(D::Minus1)?))?;
        Ok(rows.matmul(&self.shares)?.reshape(maps.shape())?)
    }
}

/// A soft maximum over the patches: (.., patches) to (.., 1).
pub fn log_sum_exp(maps: &Tensor) -> Result<Tensor> {
    Ok((maps.narrow(D::Minus1, 0, 1)? - log_softmax(maps)?.narrow(D::Minus1, 0, 1)?)?)
}

/// The summed log-probability that `maps`: (.., patches) give to their `regions`. Where a map has one, it says how much of
/// a finding each patch holds.
pub fn log_likelihood<'a>(maps: &Tensor, regions: impl Iterator<Item = &'a Option<Vec<f32>>>) -> Result<Tensor> {
    let mut weights = vec![0.0; maps.elem_count()];
    for (map, region) in weights.chunks_mut(maps.dim(D::Minus1)?).zip(regions) {
        region.iter().for_each(|region| map.copy_from_slice(region));
    }
    Ok((log_softmax(maps)? * Tensor::from_vec(weights, maps.shape(), maps.device())?)?.sum_all()?)
}

/// (images, patches, width) to (images, width). A product, because candle's mean over a middle axis is several times slower.
pub fn mean_patch(patches: &Tensor) -> Result<Tensor> {
    let (images, count, _) = patches.dims3()?;
    Ok(Tensor::full(1.0 / count as f32, (images, 1, count), patches.device())?.matmul(patches)?.squeeze(1)?)
}

/// The centres of a grid's cells, row by row, as `[x, y]` fractions.
pub fn cell_centres([columns, rows]: [usize; 2]) -> impl Iterator<Item = [f32; 2]> + Clone {
    let centre = |at: usize, count: usize| (at as f32 + 0.5) / count as f32;
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [centre(column, columns), centre(row, rows)]))
}

/// Interpolates `values`: (side, side), at a point of the square that they cover.
pub fn sample(values: &[f32], point: [f32; 2]) -> f32 {
    let (cells, [across, down]) = surroundings(values.len().isqrt(), point);
    let row = |left: usize, right: usize| values[left] * (1.0 - across) + values[right] * across;
    row(cells[0], cells[1]) * (1.0 - down) + row(cells[2], cells[3]) * down
}

/// The four cells of a (side, side) grid between which a point lies, each with its share.
pub(crate) fn neighbours(side: usize, point: [f32; 2]) -> impl Iterator<Item = (usize, f32)> {
    let (cells, [across, down]) = surroundings(side, point);
    let shares = [1.0 - down, down].into_iter().flat_map(move |row| [row * (1.0 - across), row * across]);
    cells.into_iter().zip(shares)
}

/// Those four cells row by row, and how far across and down from the first the point lies.
fn surroundings(side: usize, point: [f32; 2]) -> ([usize; 4], [f32; 2]) {
    let [x, y] = point.map(|at| (at * side as f32 - 0.5).clamp(0.0, (side - 1) as f32));
    let (left, top) = (x as usize, y as usize);
    let (right, bottom) = ((left + 1).min(side - 1), (top + 1).min(side - 1));
    let cells = [top * side + left, top * side + right, bottom * side + left, bottom * side + right];
    (cells, [x - left as f32, y - top as f32])
}

/// Undoes the preprocessing: samples `values`: (grid, grid), over the model's square, at rows of cells that tile the
/// picture alone. A margin that the square left out gets the lowest value.
pub fn over_picture(values: &[f32], framing: Framing) -> Vec<Vec<f32>> {
    over_picture_at(values, framing, values.len().isqrt() * CELLS_PER_PATCH)
}

/// The same with `cells` along the picture's long side.
pub fn over_picture_at(values: &[f32], framing: Framing, cells: usize) -> Vec<Vec<f32>> {
    let size @ [columns, _] = framing.scaled_to(cells);
    let lowest = values.iter().copied().fold(f32::MAX, f32::min);
    let at =
        |point: [f32; 2]| if point.iter().all(|at| (0.0..=1.0).contains(at)) { sample(values, point) } else { lowest };
    let cells: Vec<f32> = cell_centres(size).map(|point| at(framing.to_square(point))).collect();
    cells.chunks(columns).map(<[f32]>::to_vec).collect()
}
