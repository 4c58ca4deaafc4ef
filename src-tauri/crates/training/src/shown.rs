//! Where a case's boxes lie among the patches that a model sees.

use dataset::Region;
use nn::{Framing, Jitter};

use crate::corpus::Case;

/// Each patch is probed at this many points a side.
const PROBES: usize = 3;

/// A case as the model sees it.
pub struct Shown<'a> {
    pub case: &'a Case,
    pub framing: Framing,
    pub jitter: Jitter,
}

impl Shown<'_> {
    /// How much of a finding's boxes each patch holds, summing to one. A box's corners are mostly not the finding, so its
    /// middle counts most.
    pub fn patch_weights(&self, finding: &str, grid: usize) -> Option<Vec<f32>> {
        let boxes = self.case.boxes_labelled(finding);
        let height_at = |region: &Region, [x, y]: [f32; 2]| {
            let arch = |along: f32| (along * (1.0 - along)).max(0.0);
            arch((x - region.x) / region.width) * arch((y - region.y) / region.height)
        };
        let (side, mut weights) = (grid * PROBES, vec![0.0; grid * grid]);
        for probe in (0..side * side).filter(|_| !boxes.is_empty()) {
            let [column, row] = [probe % side, probe / side];
            let point =
                self.framing.to_picture(self.jitter.origin([column, row].map(|at| (at as f32 + 0.5) / side as f32)));
            weights[row / PROBES * grid + column / PROBES] +=
                boxes.iter().map(|region| height_at(region, point)).sum::<f32>();
        }
        let total: f32 = weights.iter().sum();
        (total > 0.0).then(|| weights.into_iter().map(|weight| weight / total).collect())
    }
}
