//! One lung can worsen while the other clears, which no single verdict says.

use clinical::{Finding, Progression, Side};
use nn::Framing;
use nn::patch_maps::cell_centres;
use sight::{ByLung, Level, Observation, Part};

use crate::model::CLASSES;

/// In each lung, its own direction's map must be warm over this share of the square more than the opposite one's.
const LEAST_WARM: f32 = 0.007;
/// And sight's outlines there must have moved the same way, by this share of that half of the chest.
const LEAST_GROWTH: f32 = 0.05;

/// The side that worsened while the other improved. `maps` are logits over the current film's square, of which `framing` is.
pub(crate) fn worsening_side(
    finding: Finding,
    maps: &[Vec<f32>; CLASSES],
    framing: Framing,
    [prior, current]: &[Observation; 2],
) -> Option<Side> {
    let [before, now] = [prior, current].map(|film| film.finding(finding).filter(|it| it.level == Level::Present));
    let (before, now) = before.zip(now).filter(|_| finding.has_side())?;
    let [improved, worsened] = [Progression::Improved, Progression::Worsened].map(|way| &maps[way as usize]);
    let (mut warmth, locate) = (ByLung::<f32>::default(), current.outlines.locate());
    for ((point, improved), worsened) in cell_centres([worsened.len().isqrt(); 2]).zip(improved).zip(worsened) {
        *warmth.of_mut(locate(framing.to_picture(point)).0) += f32::from(*worsened > 0.0) - f32::from(*improved > 0.0);
    }
    let went = |lung: Part, sign: f32| {
        sign * warmth.of(lung) >= LEAST_WARM * worsened.len() as f32
            && sign * (now.lesions.share(lung) - before.lesions.share(lung)) >= LEAST_GROWTH
    };
    let sides = [(Side::Right, Part::RightLung, Part::LeftLung), (Side::Left, Part::LeftLung, Part::RightLung)];
    sides.into_iter().find(|&(_, own, other)| went(own, 1.0) && went(other, -1.0)).map(|(side, ..)| side)
}

#[cfg(test)]
mod tests {
    use sight::{Lesions, Outlines, SeenFinding, Thresholds, View};

    use super::*;

    fn film([right, left]: [f32; 2]) -> Observation {
        let lesions =
            Lesions { region: Vec::new(), shares: ByLung { right: [0.0, 0.0, right], left: [0.0, 0.0, left] } };
        let thresholds = Thresholds { present: 0.5, possible: 0.3, ruled_out: 0.0 };
        Observation {
            view: View::Frontal,
            findings: vec![SeenFinding::new("opacity", 0.9, thresholds, lesions)],
            abnormal: None,
            opacity: ByLung::default(),
            outlines: Outlines::default(),
            cardiothoracic_ratio: None,
            likeness: 1.0,
            frontal: 1.0,
        }
    }

    #[test]
    fn the_maps_and_the_outlines_must_both_part_ways() {
        let warm = |patch: usize| (0..4).map(|at| if at == patch { 2.0 } else { -2.0 }).collect::<Vec<f32>>();
        let side = |[improved, worsened]: [usize; 2], now| {
            let maps = [warm(improved), warm(9), warm(worsened)];
            worsening_side(Finding::Opacity, &maps, Framing::whole(9, 9), &[film([0.3, 0.3]), film(now)])
        };
        assert_eq!([side([3, 2], [0.5, 0.1]), side([2, 3], [0.1, 0.5])], [Some(Side::Right), Some(Side::Left)]);
        assert_eq!([side([3, 2], [0.5, 0.3]), side([2, 3], [0.5, 0.1]), side([9, 2], [0.5, 0.1])], [None; 3]);
    }
}
