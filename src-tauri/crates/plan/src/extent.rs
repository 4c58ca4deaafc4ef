//! How large a finding is, by its outline. The same rule grades the model's and a radiologist's.

use clinical::{Extent, Finding};
use sight::{Lesions, Outlines, Part};

use crate::Geometry;

/// An effusion is small while it covers less than the first share of its half of the chest, and large from the second.
const EFFUSION_SHARES: [f32; 2] = [0.15, 0.4];
/// A nodule is a mass from this many millimetres on.
const MASS: f32 = 30.0;
/// In millimetres. It stands in for a pixel spacing in telling a mass from a nodule.
const USUAL_CHEST_WIDTH: f32 = 300.0;

/// A large nodule is a mass. Two effusions have an extent only if it is the same.
pub fn of(finding: Finding, lesions: &Lesions, chest: &Outlines, geometry: Geometry) -> Option<Extent> {
    match finding {
        Finding::Effusion => {
            let shares = Part::LUNGS.into_iter().map(|lung| lesions.share(lung)).filter(|&share| share > 0.0);
            let mut extents = shares.map(|share| Extent::ALL[EFFUSION_SHARES.partition_point(|&from| from <= share)]);
            extents.next().filter(|&first| extents.all(|extent| extent == first))
        }
        Finding::Nodule => {
            let picture = geometry.millimetres.unwrap_or([USUAL_CHEST_WIDTH / chest.chest_width(); 2]);
            (lesions.diameter(picture)? >= MASS).then_some(Extent::Large)
        }
        _ => None,
    }
}
