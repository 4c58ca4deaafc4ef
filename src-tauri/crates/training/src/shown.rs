//! Where a case's boxes and outlines lie among the patches that a model sees.

use dataset::Region;
use nn::{Framing, Jitter};

use crate::altering::Plane;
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
    /// How much of each cell of a (side, side) grid a finding's outlines cover. `None` if it has none.
    pub fn mask(&self, finding: &str, side: usize) -> Option<Vec<f32>> {
        let in_square = |&point: &[f32; 2]| self.jitter.destination(self.framing.to_square(point));
        let outlines = self.case.boxes_labelled(finding).into_iter().filter(|region| region.is_outline());
        let outlines: Vec<Vec<_>> = outlines.map(|region| region.outline.iter().map(in_square).collect()).collect();
        let inside = (!outlines.is_empty()).then(|| sight::filled(&outlines, [side * PROBES; 2]))?;
        Some(Plane(inside.into_iter().map(f32::from).collect()).shrunk(side).0)
    }

    /// How much of a finding's outlines or boxes each patch holds, summing to one. A box's corners are mostly not the finding, so its
    /// middle counts most.
    pub fn patch_weights(&self, finding: &str, grid: usize) -> Option<Vec<f32>> {
        let weights = self.mask(finding, grid).unwrap_or_else(|| self.box_weights(finding, grid));
        let total: f32 = weights.iter().sum();
        (total > 0.0).then(|| weights.into_iter().map(|weight| weight / total).collect())
    }

    /// The same as [`Self::mask`] for a phantom, whose boxes are exact and grow with the finding.
    pub fn boxed_mask(&self, finding: &str, grid: usize) -> Option<Vec<f32>> {
        /// The weight of a patch that lies a tenth of the way into a box.
        const INSIDE: f32 = 0.02 * (PROBES * PROBES) as f32;
        let mask: Vec<_> = self.box_weights(finding, grid).into_iter().map(|it| (it / INSIDE).min(1.0)).collect();
        mask.iter().any(|&share| share > 0.0).then_some(mask)
    }

    fn box_weights(&self, finding: &str, grid: usize) -> Vec<f32> {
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
        weights
    }
}
