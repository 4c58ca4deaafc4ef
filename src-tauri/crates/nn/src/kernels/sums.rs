//! Sums that candle would make, and take apart again, on one thread.

use candle_core::{Result, Shape, Tensor};
use multiversion::multiversion;

use super::vector::{add_scaled, written_in_runs};
use super::{Kernel, Operand, Upstream, apply, fuses, values_per_task};

/// Adds `shared` to each entry along the first axis of `batch`, whose other axes it has.
pub fn add_to_each(batch: &Tensor, shared: &Tensor) -> Result<Tensor> {
    if batch.dims().get(1..) != Some(shared.dims()) {
        candle_core::bail!("{:?} cannot be added to each of {:?}", shared.shape(), batch.shape());
    }
    if !fuses(batch) || batch.elem_count() == 0 {
        return batch.broadcast_add(shared);
    }
    apply(AddToEach, [batch, shared])
}

struct AddToEach;

impl Kernel<2> for AddToEach {
    const NAME: &'static str = "add_to_each";

    fn forward(&self, [batch, Operand { values: shared, .. }]: [Operand; 2]) -> (Vec<f32>, Shape) {
        let sums = written_in_runs(batch.values.len(), values_per_task(shared.len()), |start, sums| {
            sums.copy_from_slice(&batch.values[start..][..sums.len()]);
            sums.chunks_mut(shared.len()).for_each(|entry| add_scaled(entry, shared, 1.0));
        });
        (sums, batch.dims.into())
    }

    fn backward(&self, [_, shared]: [Operand; 2], upstream: Upstream) -> [Vec<f32>; 2] {
        [upstream.gradient.to_vec(), sum_of_rows(upstream.gradient, shared.values.len())]
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn sum_of_rows(values: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for row in values.chunks(width) {
        add_scaled(&mut sums, row, 1.0);
    }
    sums
}
