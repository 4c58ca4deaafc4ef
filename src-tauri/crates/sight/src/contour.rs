//! From a mask to its outlines, by marching squares, and back.

use std::collections::BTreeMap;

pub type Point = [f32; 2];
pub type Polygon = Vec<Point>;
type Corner = [isize; 2];

/// The rings around the positive values of `logits`: (rows, columns), in fractions of that grid, the largest first. Holes are
/// filled.
pub(crate) fn rings(logits: &[f32], size: [usize; 2]) -> Vec<Polygon> {
    let [columns, rows] = size.map(|count| count as isize);
    // Beyond the edge, all is outside, so every ring closes.
    let value = |[x, y]: Corner| match (0..columns).contains(&x) && (0..rows).contains(&y) {
        true => logits[(y * columns + x) as usize],
        false => -1.0,
    };
    // A crossing is named by its corner inside and its corner outside, and leads to the next one around the ring.
    let mut next = BTreeMap::<[Corner; 2], [Corner; 2]>::new();
    for [x, y] in (-1..rows).flat_map(|y| (-1..columns).map(move |x| [x, y])) {
        let corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
        let inside = corners.map(|corner| value(corner) > 0.0);
        for exit in (0..4).filter(|&at| inside[at] && !inside[(at + 1) % 4]) {
            let entry = (exit + 2..).find(|at| inside[at % 4]).unwrap_or(exit);
            next.insert([corners[exit], corners[(exit + 1) % 4]], [corners[entry % 4], corners[(entry + 3) % 4]]);
        }
    }
    let point = |[within, without]: [Corner; 2]| -> Point {
        let along = value(within) / (value(within) - value(without));
        [0, 1]
            .map(|axis| (within[axis] as f32 + along * (without[axis] - within[axis]) as f32 + 0.5) / size[axis] as f32)
    };
    let mut rings = Vec::new();
    while let Some((first, mut crossing)) = next.pop_first() {
        let mut ring = vec![point(first)];
        while let Some(following) = next.remove(&crossing) {
            ring.push(point(std::mem::replace(&mut crossing, following)));
        }
        // A hole is walked the other way round.
        rings.extend((signed_area(&ring) > 0.0).then_some(ring));
    }
    rings.sort_by(|one, other| area(other).total_cmp(&area(one)));
    rings
}

/// Whether the centre of each cell of a grid over the unit square lies in one of `polygons`, row by row.
pub fn filled(polygons: &[Polygon], [columns, rows]: [usize; 2]) -> Vec<bool> {
    let mut inside = vec![false; columns * rows];
    for (row, polygon) in (0..rows).flat_map(|row| polygons.iter().map(move |polygon| (row, polygon))) {
        let mut crossings: Vec<_> = crossings(polygon, (row as f32 + 0.5) / rows as f32).collect();
        crossings.sort_by(f32::total_cmp);
        for span in crossings.as_chunks::<2>().0 {
            let [from, to] = span.map(|x| ((x * columns as f32).round() as usize).min(columns));
            inside[row * columns..][from..to].fill(true);
        }
    }
    inside
}

pub fn encloses(polygon: &[Point], [x, y]: Point) -> bool {
    crossings(polygon, y).filter(|&crossing| x < crossing).count() % 2 == 1
}

/// Where the line at height `y` meets the polygon's edges.
fn crossings(polygon: &[Point], y: f32) -> impl Iterator<Item = f32> {
    let crossed = edges(polygon).filter(move |([_, ay], [_, by])| (*ay > y) != (*by > y));
    crossed.map(move |([ax, ay], [bx, by])| ax + (y - ay) / (by - ay) * (bx - ax))
}

pub fn dice(one: &[bool], other: &[bool]) -> f64 {
    let both = one.iter().zip(other).filter(|(one, other)| **one && **other).count();
    2.0 * both as f64 / one.iter().chain(other).filter(|inside| **inside).count().max(1) as f64
}

/// More digits would say nothing, and observations are stored as text.
pub(crate) fn rounded(value: f32) -> f32 {
    (value * 1000.0).round() / 1000.0
}

pub(crate) fn edges(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

pub(crate) fn area(polygon: &[Point]) -> f32 {
    signed_area(polygon).abs()
}

fn signed_area(polygon: &[Point]) -> f32 {
    edges(polygon).map(|([x, y], [next_x, next_y])| x * next_y - next_x * y).sum::<f32>() / 2.0
}
