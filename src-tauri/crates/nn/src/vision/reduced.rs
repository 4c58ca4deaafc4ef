//! From a picture to the model's square, in two steps. The first is slow and gives a small copy, which a trainer keeps.
//! The second is quick, and can give that copy another pose each time.

use image::GrayImage;
use image::imageops::{FilterType, crop_imm, resize};

use crate::{Framing, Jitter};

/// The picture's field on a black square of `size` by `size` values in 0..1, row by row.
pub fn square(picture: &GrayImage, framing: Framing, size: usize, jitter: &Jitter) -> Vec<f32> {
    Reduced::framed(picture, framing, Reduced::long_side(size, *jitter != Jitter::NONE)).square(size, jitter)
}

const LEVELS: [f32; 256] = {
    let (mut levels, mut grey) = ([0.0; 256], 0);
    while grey < 256 {
        levels[grey] = grey as f32 / 255.0;
        grey += 1;
    }
    levels
};

/// A picture that has been scaled for a square.
pub struct Reduced {
    /// Of the whole picture.
    pub framing: Framing,
    pixels: GrayImage,
}

impl Reduced {
    /// A jittered square is sampled from a slightly finer copy, so that interpolating twice blurs no more than scaling once.
    pub fn long_side(size: usize, jittered: bool) -> usize {
        if jittered { size + size / 7 } else { size }
    }

    pub fn of(picture: &GrayImage, long_side: usize) -> Self {
        Self::framed(picture, Framing::collimated(picture), long_side)
    }

    fn framed(picture: &GrayImage, framing: Framing, long_side: usize) -> Self {
        let ([columns, rows], [left, top, across, down]) = (framing.cropped().scaled_to(long_side), framing.field);
        let field = crop_imm(picture, left, top, across, down);
        Self { framing, pixels: resize(&*field, columns as u32, rows as u32, FilterType::Triangle) }
    }

    /// See [`square`]. The copy must have the [`Self::long_side`] for it.
    pub fn square(&self, size: usize, jitter: &Jitter) -> Vec<f32> {
        let (width, height) = self.pixels.dimensions();
        let mut values = Vec::with_capacity(size * size);
        if *jitter == Jitter::NONE {
            let [left, top] = [width, height].map(|side| (size as i32 - side as i32) / 2);
            (0..size as i32).for_each(|y| values.extend((0..size as i32).map(|x| self.level(x - left, y - top))));
            return values;
        }
        // A row's points are found before any is sampled, so that their arithmetic is vectorised.
        let centres: Vec<f32> = (0..size).map(|at| (at as f32 + 0.5) / size as f32).collect();
        let (mut points, field) = (Vec::with_capacity(size), self.framing.cropped());
        for &down in &centres {
            points.clear();
            points.extend(centres.iter().map(|&across| {
                let [x, y] = field.to_picture(jitter.origin([across, down]));
                [x * width as f32 - 0.5, y * height as f32 - 0.5]
            }));
            values.extend(points.iter().map(|&point| self.interpolate(point)));
        }
        values.iter_mut().filter(|value| **value > 0.0).for_each(|value| *value = value.powf(jitter.gamma));
        values
    }

    #[inline(always)]
    fn level(&self, x: i32, y: i32) -> f32 {
        let (x, y, (width, height)) = (x as u32, y as u32, self.pixels.dimensions());
        let is_inside = x < width && y < height;
        if is_inside { LEVELS[usize::from(self.pixels.as_raw()[(y * width + x) as usize])] } else { 0.0 }
    }

    #[inline(always)]
    fn interpolate(&self, [x, y]: [f32; 2]) -> f32 {
        let (width, height) = self.pixels.dimensions();
        let mix = |[one, other]: [f32; 2], share: f32| one * (1.0 - share) + other * share;
        // Nearly every point has four neighbours. It needs no `f32::floor`, which is a call into the C library on x86.
        if x >= 0.0 && y >= 0.0 && x < (width - 1) as f32 && y < (height - 1) as f32 {
            let (left, top, width) = (x as i32, y as i32, width as usize);
            let pixels = &self.pixels.as_raw()[top as usize * width + left as usize..][..width + 2];
            let row = |at: usize| mix([pixels[at], pixels[at + 1]].map(|it| LEVELS[usize::from(it)]), x - left as f32);
            return mix([row(0), row(width)], y - top as f32);
        }
        if x <= -1.0 || y <= -1.0 || x >= width as f32 || y >= height as f32 {
            return 0.0;
        }
        let (left, top) = (x.floor() as i32, y.floor() as i32);
        let row = |y: i32| mix([self.level(left, y), self.level(left + 1, y)], x - left as f32);
        mix([row(top), row(top + 1)], y - top as f32)
    }

    /// Four little-endian `u32` (its own width and height, and the whole picture's), the pixels, any field, then a CRC-32 of all that.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = [self.pixels.width(), self.pixels.height(), self.framing.width, self.framing.height];
        let mut bytes =
            [header.map(u32::to_le_bytes).as_flattened(), self.pixels.as_raw(), &self.framing.field_bytes()].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// `None` if they are damaged.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (bytes, _) = bytes.split_last_chunk().filter(|(all, sum)| crc32fast::hash(all).to_le_bytes() == **sum)?;
        let (header, pixels) = bytes.split_first_chunk::<{ 4 * size_of::<u32>() }>()?;
        let [columns, rows, width, height] = std::array::from_fn(|at| u32::from_le_bytes(header.as_chunks().0[at]));
        let (pixels, field) = pixels.split_at_checked((columns as usize).checked_mul(rows as usize)?)?;
        Some(Self {
            framing: Framing::whole(width, height).with_field_bytes(field)?,
            pixels: GrayImage::from_raw(columns, rows, pixels.into())?,
        })
    }
}
