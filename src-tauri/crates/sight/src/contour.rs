//! The outline of a mask, by marching squares.

use std::collections::BTreeMap;

pub type Point = [f32; 2];
pub type Polygon = Vec<Point>;
type Corner = [isize; 2];

/// The largest ring around the positive values of `logits`: (side, side), in fractions of that square. Empty if there is none.
pub(crate) fn largest_ring(logits: &[f32], side: usize) -> Polygon {
    // Beyond the edge, all is outside, so every ring closes.
    let value = |[x, y]: Corner| match [x, y].iter().all(|at| (0..side as isize).contains(at)) {
        true => logits[y as usize * side + x as usize],
        false => -1.0,
    };
    // A crossing is named by its corner inside and its corner outside, and leads to the next one around the ring.
    let mut next = BTreeMap::<[Corner; 2], [Corner; 2]>::new();
    for [x, y] in (-1..side as isize).flat_map(|y| (-1..side as isize).map(move |x| [x, y])) {
        let corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
        let inside = corners.map(|corner| value(corner) > 0.0);
        for exit in (0..4).filter(|&at| inside[at] && !inside[(at + 1) % 4]) {
            let entry = (exit + 2..).find(|at| inside[at % 4]).unwrap_or(exit);
            next.insert([corners[exit], corners[(exit + 1) % 4]], [corners[entry % 4], corners[(entry + 3) % 4]]);
        }
    }
    let point = |[within, without]: [Corner; 2]| -> Point {
        let along = value(within) / (value(within) - value(without));
        [0, 1].map(|axis| (within[axis] as f32 + along * (without[axis] - within[axis]) as f32 + 0.5) / side as f32)
    };
    let mut largest = Polygon::new();
    while let Some((first, mut crossing)) = next.pop_first() {
        let mut ring = vec![point(first)];
        while let Some(following) = next.remove(&crossing) {
            ring.push(point(std::mem::replace(&mut crossing, following)));
        }
        if area(&ring) > area(&largest) {
            largest = ring;
        }
    }
    largest
}

pub(crate) fn edges(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

pub(crate) fn area(polygon: &[Point]) -> f32 {
    edges(polygon).map(|([x, y], [next_x, next_y])| x * next_y - next_x * y).sum::<f32>().abs() / 2.0
}
