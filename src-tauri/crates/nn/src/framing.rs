//! How a picture sits in the model's square. It is padded, never cropped: a centre crop would cut off the costophrenic
//! angles, where effusions are. Points are `[x, y]` fractions of the picture or of the square.

use image::GrayImage;
use rand::Rng;

/// The size of a picture, which is centred in the square with its long side filling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    pub width: u32,
    pub height: u32,
}

impl Framing {
    pub fn of(picture: &GrayImage) -> Self {
        Self { width: picture.width(), height: picture.height() }
    }

    /// The share of the square's width and height that the picture covers.
    #[inline]
    fn extent(self) -> [f32; 2] {
        [self.width, self.height].map(|side| side as f32 / self.width.max(self.height) as f32)
    }

    /// The picture's columns and rows when its long side has `size`.
    pub fn scaled_to(self, size: usize) -> [usize; 2] {
        self.extent().map(|extent| ((extent * size as f32).round() as usize).max(1))
    }

    pub fn to_square(self, in_picture: [f32; 2]) -> [f32; 2] {
        std::array::from_fn(|axis| 0.5 + (in_picture[axis] - 0.5) * self.extent()[axis])
    }

    #[inline]
    pub fn to_picture(self, in_square: [f32; 2]) -> [f32; 2] {
        std::array::from_fn(|axis| 0.5 + (in_square[axis] - 0.5) / self.extent()[axis])
    }
}

/// A small change of pose and exposure, for augmentation. Never a flip: sides matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jitter {
    radians: f32,
    zoom: f32,
    shift: [f32; 2],
    pub(super) gamma: f32,
}

impl Jitter {
    pub const NONE: Self = Self { radians: 0.0, zoom: 1.0, shift: [0.0; 2], gamma: 1.0 };

    pub fn draw(generator: &mut impl Rng) -> Self {
        let mut within = |limit: f32| generator.random_range(-limit..limit);
        Self {
            radians: within(6.0).to_radians(),
            zoom: within(0.1).exp(),
            shift: [within(0.04), within(0.04)],
            gamma: within(0.35).exp(),
        }
    }

    /// Where a point of the jittered square lies in the plain one.
    #[inline]
    pub fn origin(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let (sine, cosine) = self.radians.sin_cos();
        let [x, y] = [(x - 0.5) / self.zoom, (y - 0.5) / self.zoom];
        [0.5 + cosine * x - sine * y + self.shift[0], 0.5 + sine * x + cosine * y + self.shift[1]]
    }

    /// Where a point of the plain square lies in the jittered one.
    pub fn destination(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let (sine, cosine) = self.radians.sin_cos();
        let [x, y] = [x - 0.5 - self.shift[0], y - 0.5 - self.shift[1]];
        [0.5 + self.zoom * (cosine * x + sine * y), 0.5 + self.zoom * (cosine * y - sine * x)]
    }
}
