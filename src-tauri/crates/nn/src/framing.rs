//! How a picture sits in the model's square. It is padded, and loses only a blank margin: a centre crop would cut off the
//! costophrenic angles, where effusions are. Points are `[x, y]` fractions of the picture or of the square.

use image::GrayImage;
use rand::Rng;

/// A margin is cut off once what is left has at most this share of the picture's long side.
const WIDEST_FIELD: f32 = 0.85;
/// Less than this share of a side is a speck on a blank picture, and no exposed field.
const NARROWEST_FIELD: f32 = 0.25;
/// A line is blank if this share of it lies within this many grey levels of the corner's. The rest may be a marker.
const BLANK: (f32, u8) = (0.9, 6);

/// A picture's size, and the field of it that is centred in the square with its long side filling that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    pub width: u32,
    pub height: u32,
    /// Its left, top, width and height, in pixels.
    pub field: [u32; 4],
}

impl Framing {
    pub fn whole(width: u32, height: u32) -> Self {
        Self { width, height, field: [0, 0, width, height] }
    }

    pub fn of(picture: &GrayImage) -> Self {
        Self::whole(picture.width(), picture.height())
    }

    /// Without the wide blank margin that collimation leaves.
    pub fn collimated(picture: &GrayImage) -> Self {
        let ((width, height), whole) = (picture.dimensions(), Self::of(picture));
        let Some(&corner) = picture.first() else { return whole };
        let (mut columns, mut rows) = (vec![0; width as usize], vec![0; height as usize]);
        for (line, exposed) in picture.chunks(width as usize).zip(&mut rows) {
            for (grey, in_column) in line.iter().zip(&mut columns) {
                let is_exposed = u32::from(grey.abs_diff(corner) > BLANK.1);
                (*exposed, *in_column) = (*exposed + is_exposed, *in_column + is_exposed);
            }
        }
        let span = |lines: &[u32], length: u32| {
            let is_exposed = |exposed: &u32| *exposed as f32 > (1.0 - BLANK.0) * length as f32;
            let (first, last) = (lines.iter().position(is_exposed)?, lines.iter().rposition(is_exposed)?);
            Some([first, last + 1 - first].map(|it| it as u32))
                .filter(|it| it[1] as f32 >= NARROWEST_FIELD * lines.len() as f32)
        };
        match span(&columns, height).zip(span(&rows, width)) {
            Some(([left, across], [top, down]))
                if across.max(down) as f32 <= WIDEST_FIELD * width.max(height) as f32 =>
            {
                Self { field: [left, top, across, down], ..whole }
            }
            _ => whole,
        }
    }

    pub fn is_whole(self) -> bool {
        self == Self::whole(self.width, self.height)
    }

    /// The field alone, as a picture of its own.
    pub fn cropped(self) -> Self {
        Self::whole(self.field[2], self.field[3])
    }

    /// The share of the square's width and height that the picture would cover.
    #[inline]
    fn extent(self) -> [f32; 2] {
        [self.width, self.height].map(|side| side as f32 / self.field[2].max(self.field[3]) as f32)
    }

    /// The field's centre, in the picture.
    #[inline]
    fn centre(self) -> [f32; 2] {
        let [left, top, across, down] = self.field.map(|it| it as f32);
        [(left + across / 2.0) / self.width as f32, (top + down / 2.0) / self.height as f32]
    }

    /// The picture's columns and rows when its field's long side has `size`.
    pub fn scaled_to(self, size: usize) -> [usize; 2] {
        self.extent().map(|extent| ((extent * size as f32).round() as usize).max(1))
    }

    pub fn to_square(self, in_picture: [f32; 2]) -> [f32; 2] {
        std::array::from_fn(|axis| 0.5 + (in_picture[axis] - self.centre()[axis]) * self.extent()[axis])
    }

    #[inline]
    pub fn to_picture(self, in_square: [f32; 2]) -> [f32; 2] {
        std::array::from_fn(|axis| self.centre()[axis] + (in_square[axis] - 0.5) / self.extent()[axis])
    }

    /// Its field as four little-endian `u32`, or nothing where that is the whole picture.
    pub(crate) fn field_bytes(self) -> Vec<u8> {
        self.field.iter().filter(|_| !self.is_whole()).flat_map(|it| it.to_le_bytes()).collect()
    }

    pub(crate) fn with_field_bytes(self, bytes: &[u8]) -> Option<Self> {
        match bytes.as_chunks() {
            ([], []) => Some(self),
            (&[left, top, across, down], []) => {
                Some(Self { field: [left, top, across, down].map(u32::from_le_bytes), ..self })
            }
            _ => None,
        }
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
