//! Small versions of a picture that keep its anatomy and lose its exposure.
//!
//! Positions are measured from the picture's centre, in units that make its area 1.

use image::GrayImage;
use image::imageops::{self, FilterType};

use super::field::Point;

/// Pixels across a square film, from coarse to fine.
pub(super) const SIDES: [f32; 4] = [24.0, 48.0, 96.0, 192.0];
/// A large picture is first reduced to this by a quick box filter.
const REDUCED_SIDE: f32 = 384.0;
const MIN_SIDE: u32 = 32;
const MAX_ASPECT: f32 = 3.0;

/// Blurs, in pixels of a plane: detail is what the first keeps and the second removes.
const NOISE_BLUR: f32 = 0.7;
const BACKGROUND_BLUR: f32 = 3.0;
/// Keeps the noise of flat regions from being raised to the contrast of anatomy; a share of the mean energy.
const ENERGY_FLOOR: f32 = 0.2;

pub(super) struct Pyramid {
    /// The first two of [`SIDES`], and those finer ones that the picture has the pixels for.
    pub planes: Vec<Plane>,
    /// The picture itself, at the second size.
    pub greys: Plane,
}

impl Pyramid {
    /// `None` for a picture too small or too narrow to be a chest film.
    pub fn new(picture: &GrayImage) -> Option<Self> {
        let (width, height) = picture.dimensions();
        let aspect = width as f32 / height as f32;
        if width.min(height) < MIN_SIDE || aspect.max(aspect.recip()) > MAX_ASPECT {
            return None;
        }
        let extent = [aspect.sqrt(), aspect.sqrt().recip()];
        let [columns, rows] = extent.map(|length| (length * REDUCED_SIDE) as u32);
        let reduced = if width > 2 * columns { &imageops::thumbnail(picture, columns, rows) } else { picture };
        let sides = SIDES.into_iter().filter(|side| *side <= (width as f32 / extent[0]).max(SIDES[1]));
        let planes = sides.map(|side| Plane::resized(reduced, extent, side).local_contrast()).collect();
        Some(Self { planes, greys: Plane::resized(reduced, extent, SIDES[1]) })
    }
}

pub(super) struct Plane {
    values: Vec<f32>,
    width: usize,
    height: usize,
    /// Pixels in a unit of length, across and down.
    density: [f32; 2],
}

/// A plane's value at a point, and its slope across and down.
pub(super) struct Sample {
    pub value: f32,
    pub slope: [f32; 2],
}

impl Plane {
    fn resized(picture: &GrayImage, extent: [f32; 2], side: f32) -> Self {
        let [width, height] = extent.map(|length| (length * side).round() as u32);
        Self {
            values: imageops::resize(picture, width, height, FilterType::Triangle)
                .iter()
                .map(|&grey| grey.into())
                .collect(),
            width: width as usize,
            height: height as usize,
            density: [width as f32 / extent[0], height as f32 / extent[1]],
        }
    }

    /// Width and height.
    #[inline]
    pub fn extent(&self) -> [f32; 2] {
        [self.width as f32 / self.density[0], self.height as f32 / self.density[1]]
    }

    pub fn pixel_area(&self) -> f32 {
        (self.values.len() as f32).recip()
    }

    #[inline]
    pub fn position(&self, point: Point) -> [f32; 2] {
        [0, 1].map(|axis| (point[axis] - 0.5) * self.extent()[axis])
    }

    #[inline]
    pub fn in_fractions(&self, position: [f32; 2]) -> Point {
        [0, 1].map(|axis| position[axis] / self.extent()[axis] + 0.5)
    }

    /// Detail divided by its local strength, which a change of exposure or tone curve leaves nearly alone.
    fn local_contrast(&self) -> Self {
        let detail = self.blurred(NOISE_BLUR).combined(&self.blurred(BACKGROUND_BLUR), |fine, coarse| fine - coarse);
        let energy = detail.combined(&detail, |first, second| first * second).blurred(BACKGROUND_BLUR);
        let floor = ENERGY_FLOOR * energy.values.iter().sum::<f32>() / energy.values.len() as f32 + 0.01;
        detail.combined(&energy, |detail, energy| detail / (energy + floor).sqrt())
    }

    /// Each pixel's position and value, and a weight that falls towards the edges, where collimation, arms and
    /// lettering differ from film to film.
    pub fn pixels(&self) -> impl Iterator<Item = ([f32; 2], f32, f32)> {
        let place = |index: usize, count: usize, density: f32| {
            let offset = index as f32 + 0.5 - count as f32 / 2.0;
            (offset / density, 1.0 - (2.0 * offset / count as f32).powi(2))
        };
        self.values.chunks(self.width).enumerate().flat_map(move |(row, values)| {
            let (y, row_weight) = place(row, self.height, self.density[1]);
            values.iter().enumerate().map(move |(column, &value)| {
                let (x, column_weight) = place(column, self.width, self.density[0]);
                ([x, y], value, row_weight * column_weight)
            })
        })
    }

    /// Bilinear; `None` outside the plane.
    #[inline]
    pub fn sample(&self, [x, y]: [f32; 2]) -> Option<Sample> {
        let (last_column, last_row) = ((self.width - 1) as f32, (self.height - 1) as f32);
        let (x, y) = (x * self.density[0] + last_column / 2.0, y * self.density[1] + last_row / 2.0);
        if !(0.0..last_column).contains(&x) || !(0.0..last_row).contains(&y) {
            return None;
        }
        let (column, row) = (x as u16, y as u16);
        let (across, down) = (x - f32::from(column), y - f32::from(row));
        let at = usize::from(row) * self.width + usize::from(column);
        let [top_left, top_right, bottom_left, bottom_right] =
            [0, 1, self.width, self.width + 1].map(|step| self.values[at + step]);
        let (top_slope, bottom_slope) = (top_right - top_left, bottom_right - bottom_left);
        let (top, bottom) = (top_left + across * top_slope, bottom_left + across * bottom_slope);
        Some(Sample {
            value: top + down * (bottom - top),
            slope: [
                (top_slope + down * (bottom_slope - top_slope)) * self.density[0],
                (bottom - top) * self.density[1],
            ],
        })
    }

    fn combined(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(&first, &second)| combine(first, second)).collect();
        Self { values, ..*self }
    }

    fn blurred(&self, sigma: f32) -> Self {
        let reach = (3.0 * sigma).ceil() as isize;
        let kernel: Vec<_> =
            (-reach..=reach).map(|step| (step, (-0.5 * (step as f32 / sigma).powi(2)).exp())).collect();
        let total: f32 = kernel.iter().map(|(_, weight)| weight).sum();
        // Blurs down the columns, a whole row at a time, and transposes, so twice blurs both ways.
        let pass = |values: &[f32], width: usize| -> Vec<f32> {
            let (height, mut blurred) = (values.len() / width, vec![0.0; values.len()]);
            for (row, sums) in blurred.chunks_mut(width).enumerate() {
                for &(step, weight) in &kernel {
                    let near = &values[row.saturating_add_signed(step).min(height - 1) * width..];
                    sums.iter_mut().zip(near).for_each(|(sum, value)| *sum += weight * value);
                }
            }
            (0..width).flat_map(|column| blurred.chunks(width).map(move |row| row[column] / total)).collect()
        };
        Self { values: pass(&pass(&self.values, self.width), self.height), ..*self }
    }
}
