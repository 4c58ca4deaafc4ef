//! A small picture of real numbers, and the filters that subtraction needs. In a mask, 1 is inside and 0 outside.

use image::GrayImage;

use super::Outline;
use crate::Point;

pub(super) struct Grid {
    /// Row by row.
    pub values: Vec<f32>,
    width: usize,
}

impl Grid {
    pub fn of(picture: &GrayImage) -> Self {
        Self { values: picture.iter().map(|&grey| grey.into()).collect(), width: picture.width() as usize }
    }

    pub fn from_fn([width, height]: [u32; 2], value: impl Fn(Point) -> f32) -> Self {
        let points = centres(height).flat_map(|y| centres(width).map(move |x| [x, y]));
        Self { values: points.map(value).collect(), width: width as usize }
    }

    /// The mask of what lies within any of `outlines`.
    pub fn inside([width, height]: [u32; 2], outlines: &[Outline]) -> Self {
        let row = |y: f32| {
            let crossings: Vec<_> = outlines.iter().map(|outline| crossings(outline, y)).collect();
            let is_inside = move |x| crossings.iter().any(|all| all.iter().filter(|&&at| at < x).count() % 2 == 1);
            centres(width).map(is_inside).map(f32::from)
        };
        Self { values: centres(height).flat_map(row).collect(), width: width as usize }
    }

    pub fn with(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(&one, &other)| combine(one, other)).collect();
        Self { values, ..*self }
    }

    pub fn blurred(&self, radius: usize) -> Self {
        self.filtered(radius, |near| near.iter().sum::<f32>() / near.len() as f32)
    }

    pub fn median(&self, radius: usize) -> Self {
        self.filtered(radius, |near| *near.select_nth_unstable_by(near.len() / 2, f32::total_cmp).1)
    }

    pub fn grown(&self, radius: usize) -> Self {
        self.filtered(radius, |near| near.iter().copied().fold(0.0, f32::max))
    }

    /// From the lowest value nearby to the highest.
    pub fn spread(&self, radius: usize) -> Self {
        let lowest = self.filtered(radius, |near| near.iter().copied().fold(f32::MAX, f32::min));
        self.grown(radius).with(&lowest, |highest, lowest| highest - lowest)
    }

    /// The mask with each row filled from its first pixel to its last, which joins two lungs into a chest.
    pub fn spanned(mut self) -> Self {
        for row in self.values.chunks_mut(self.width) {
            let is_inside = |value: &f32| *value > 0.0;
            if let Some((first, last)) = row.iter().position(is_inside).zip(row.iter().rposition(is_inside)) {
                row[first..=last].fill(1.0);
            }
        }
        self
    }

    /// Each value becomes what `reduce` makes of the square around it.
    fn filtered(&self, radius: usize, reduce: impl Fn(&mut [f32]) -> f32) -> Self {
        let (width, height, mut near) = (self.width, self.values.len() / self.width, Vec::new());
        let around = |at: usize, length: usize| at.saturating_sub(radius)..(at + radius + 1).min(length);
        let value = |at: usize| {
            near.clear();
            for row in around(at / width, height) {
                near.extend_from_slice(&self.values[row * width..][around(at % width, width)]);
            }
            reduce(&mut near)
        };
        Self { values: (0..self.values.len()).map(value).collect(), width }
    }
}

fn centres(count: u32) -> impl Iterator<Item = f32> {
    (0..count).map(move |index| (index as f32 + 0.5) / count as f32)
}

/// Where the outline crosses the level `y`.
fn crossings(outline: &[Point], y: f32) -> Vec<f32> {
    let edges = outline.iter().zip(outline.iter().cycle().skip(1));
    edges
        .filter(|(from, to)| (from[1] < y) != (to[1] < y))
        .map(|(from, to)| from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1]))
        .collect()
}
