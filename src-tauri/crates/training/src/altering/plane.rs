//! Values over the model's square, at any resolution. Points are `[x, y]` fractions of the square.

use image::GrayImage;
use nn::patch_maps::{cell_centres, sample};
use nn::{Framing, Jitter};
use rand::Rng;
use sight::Point;

/// (side, side), row by row.
#[derive(Clone)]
pub struct Plane(pub Vec<f32>);

impl Plane {
    pub fn from_fn(side: usize, value: impl FnMut(Point) -> f32) -> Self {
        Self(cell_centres([side; 2]).map(value).collect())
    }

    pub fn of(picture: &GrayImage, framing: Framing, side: usize) -> Self {
        Self(nn::square(picture, framing, side, &Jitter::NONE))
    }

    /// From -1 to 1, with blotches of about a `side`th of the square.
    pub fn noise(side: usize, generator: &mut impl Rng) -> Self {
        Self::from_fn(side, |_| generator.random_range(-1.0..1.0))
    }

    pub fn side(&self) -> usize {
        self.0.len().isqrt()
    }

    /// Zero outside the square.
    pub fn at(&self, point: Point) -> f32 {
        if (0.0..=1.0).contains(&point[0]) && (0.0..=1.0).contains(&point[1]) { sample(&self.0, point) } else { 0.0 }
    }

    /// Averaged down to `side`, if it is finer. Sampled again, that is a blur.
    pub fn shrunk(&self, side: usize) -> Self {
        let (own, side) = (self.side(), side.min(self.side()));
        let mut sums = vec![[0.0; 2]; side * side];
        for (cell, value) in self.0.iter().enumerate() {
            let [sum, count] = &mut sums[cell / own * side / own * side + cell % own * side / own];
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        Self(sums.into_iter().map(|[sum, count]| sum / count).collect())
    }

    /// The top left and bottom right corners of where it passes one half.
    pub fn bounds(&self) -> Option<[Point; 2]> {
        let inside =
            cell_centres([self.side(); 2]).zip(&self.0).filter(|(_, value)| **value > 0.5).map(|(point, _)| [point; 2]);
        inside.reduce(|[low, high], [point, _]| {
            [[0, 1].map(|axis| low[axis].min(point[axis])), [0, 1].map(|axis| high[axis].max(point[axis]))]
        })
    }

    pub fn mean_under(&self, weights: &Plane) -> f32 {
        let weighed = cell_centres([weights.side(); 2]).zip(&weights.0).map(|(point, weight)| weight * self.at(point));
        weighed.sum::<f32>() / weights.0.iter().sum::<f32>().max(f32::MIN_POSITIVE)
    }

    pub fn to_picture(&self) -> GrayImage {
        let side = self.side() as u32;
        GrayImage::from_fn(side, side, |x, y| [(self.0[(y * side + x) as usize] * 255.0).round() as u8].into())
    }
}
