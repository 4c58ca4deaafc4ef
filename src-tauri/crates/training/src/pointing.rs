//! Whether a map points at a finding's outlines or boxes.

use clinical::Finding;
use dataset::Region;
use nn::patch_maps::cell_centres;
use sight::Polygon;

use crate::corpus::{Corpus, Subset};

/// Points a side among which the image-blind pointer chooses.
const BLIND_GRID: usize = 32;

pub fn covers(boxes: &[&Region], point: [f32; 2]) -> bool {
    boxes.iter().any(|region| sight::encloses(&region.polygon(), point))
}

/// The centre of a map's hottest cell, in fractions of the picture.
pub fn peak(map: &[Vec<f32>]) -> [f32; 2] {
    let cells = map.iter().enumerate().flat_map(|(row, cells)| {
        let centre =
            move |column: usize| [(column as f32 + 0.5) / cells.len() as f32, (row as f32 + 0.5) / map.len() as f32];
        cells.iter().enumerate().map(move |(column, heat)| (heat, centre(column)))
    });
    cells.max_by(|a, b| a.0.total_cmp(b.0)).map_or([0.5; 2], |(_, centre)| centre)
}

/// The one point that lies in most of a finding's boxes, among the set's training studies or else the scored ones.
pub fn blind_peak(corpus: &Corpus, subset: &Subset, finding: Finding) -> [f32; 2] {
    let known = subset.known_cases(corpus);
    let regions: Vec<_> =
        known.iter().map(|&case| corpus.cases[case].boxes_of(finding)).filter(|boxes| !boxes.is_empty()).collect();
    let hits = coverage(&regions, BLIND_GRID);
    cell_centres([BLIND_GRID; 2]).zip(hits).max_by_key(|(_, hits)| *hits).map_or([0.5; 2], |(point, _)| point)
}

pub fn polygons(regions: &[&Region]) -> Vec<Polygon> {
    regions.iter().map(|region| region.polygon()).collect()
}

/// On how many of `films` some region covers each cell of a (side, side) grid.
pub fn coverage(films: &[Vec<&Region>], side: usize) -> Vec<usize> {
    let mut counts = vec![0; side * side];
    for regions in films {
        let inside = sight::filled(&polygons(regions), [side; 2]);
        counts.iter_mut().zip(inside).for_each(|(count, inside)| *count += usize::from(inside));
    }
    counts
}
