//! Where each point of one picture lies in another.

use std::array;

use image::{GrayImage, imageops};
use serde::{Deserialize, Serialize};

/// `[x, y]` in fractions of a picture's width and height, from its top left corner.
pub type Point = [f32; 2];

/// Entries a side.
const SIDE: usize = 33;
const NEWTON_STEPS: usize = 12;

/// Rows of points of the other picture, laid over this one from corner to corner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<Point>>")]
pub struct Field(Vec<Vec<Point>>);

impl TryFrom<Vec<Vec<Point>>> for Field {
    type Error = &'static str;

    fn try_from(rows: Vec<Vec<Point>>) -> Result<Self, Self::Error> {
        let is_square = rows.len() > 1 && rows.iter().all(|row| row.len() == rows.len());
        is_square.then_some(Self(rows)).ok_or("a field is a square of at least two rows")
    }
}

impl Field {
    /// Four decimals are finer than a pixel, and fields are stored as text.
    pub fn from_fn(place: impl Fn(Point) -> Point) -> Self {
        let entries: Vec<_> = nodes(SIDE).map(|node| place(node).map(|at| (at * 1e4).round() / 1e4)).collect();
        Self(entries.chunks(SIDE).map(<[Point]>::to_vec).collect())
    }

    pub fn rows(&self) -> &[Vec<Point>] {
        &self.0
    }

    /// Bilinear between entries, and straight on past the edges.
    pub fn at(&self, point: Point) -> Point {
        corners(self.0.len(), point).iter().fold([0.0; 2], |sum, &([column, row], share)| {
            array::from_fn(|axis| sum[axis] + share * self.0[row][column][axis])
        })
    }

    /// The other picture as it lies on this one. What it does not cover is black.
    pub fn resample(&self, other: &GrayImage, [width, height]: [u32; 2]) -> GrayImage {
        GrayImage::from_fn(width, height, |column, row| {
            let [x, y] = self.at([(column as f32 + 0.5) / width as f32, (row as f32 + 0.5) / height as f32]);
            imageops::sample_bilinear(other, x, y).unwrap_or([0].into())
        })
    }

    /// The way back, of a field without folds. Each step follows the slope of the whole, so none can overshoot far.
    pub(super) fn inverse(&self) -> Self {
        let slope = |from: Point, to: Point| [0, 1].map(|axis| self.at(to)[axis] - self.at(from)[axis]);
        let ([a, c], [b, d]) = (slope([0.0, 0.5], [1.0, 0.5]), slope([0.5, 0.0], [0.5, 1.0]));
        let length = 0.8 / (a * d - b * c);
        Self::from_fn(|target| {
            (0..NEWTON_STEPS).fold([0.5; 2], |[x, y], _| {
                let reached = self.at([x, y]);
                let [across, down] = [target[0] - reached[0], target[1] - reached[1]];
                [x + length * (d * across - b * down), y + length * (a * down - c * across)]
            })
        })
    }
}

/// The points of a square grid that reaches from corner to corner, row by row.
pub(super) fn nodes(side: usize) -> impl Iterator<Item = Point> {
    (0..side * side).map(move |node| [node % side, node / side].map(|at| at as f32 / (side - 1) as f32))
}

/// The column and row of the four nodes around a point, each with its share.
#[inline]
pub(super) fn corners(side: usize, point: Point) -> [([usize; 2], f32); 4] {
    let [x, y] = point.map(|at| at * (side - 1) as f32);
    let [column, row] = [x, y].map(|at| (at as usize).min(side - 2));
    let (across, down) = (x - column as f32, y - row as f32);
    [
        ([column, row], (1.0 - across) * (1.0 - down)),
        ([column + 1, row], across * (1.0 - down)),
        ([column, row + 1], (1.0 - across) * down),
        ([column + 1, row + 1], across * down),
    ]
}
