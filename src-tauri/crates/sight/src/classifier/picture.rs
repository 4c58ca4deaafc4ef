//! TorchXRayVision's preprocessing: its scale of greys, its central crop, and scikit-image's resizing.

use image::GrayImage;

const WHITE: f32 = 1024.0;
/// The Gaussian is cut off at this many deviations.
const REACH: f64 = 4.0;

/// `size` by `size` values from -1024 to 1024, row by row.
pub(super) fn central_square(picture: &GrayImage, size: usize) -> Vec<f32> {
    let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
    let side = width.min(height);
    let [left, top] = [width, height].map(|length| length / 2 - side / 2);
    let taps: Vec<_> = (0..size).map(|output| taps(output, side, size)).collect();
    let narrowed = picture.chunks(width.max(1)).skip(top).take(side).map(|row| {
        let level = |at: usize| (2.0 * f32::from(row[left + at]) / 255.0 - 1.0) * WHITE;
        taps.iter().map(|taps| taps.iter().map(|&(at, share)| share * level(at)).sum()).collect()
    });
    let narrowed: Vec<Vec<f32>> = narrowed.collect(); // (side, size)
    let value =
        |taps: &[(usize, f32)], column: usize| taps.iter().map(|&(at, share)| share * narrowed[at][column]).sum();
    taps.iter().flat_map(|taps| (0..size).map(move |column| value(taps, column))).collect()
}

/// The inputs that make one of `size` outputs, each with its share: a Gaussian against aliasing, and then a linear
/// interpolation. Both take what lies beyond the `side` inputs for zero.
fn taps(output: usize, side: usize, size: usize) -> Vec<(usize, f32)> {
    let step = side as f64 / size as f64;
    let deviation = ((step - 1.0) / 2.0).max(f64::EPSILON);
    let radius = (REACH * deviation + 0.5) as i64;
    let bell = |offset: i64| (-0.5 * (offset as f64 / deviation).powi(2)).exp();
    let total: f64 = (-radius..=radius).map(bell).sum();
    let centre = (output as f64 + 0.5) * step - 0.5;
    let (before, past) = (centre.floor() as i64, centre - centre.floor());
    let is_inside = |at: &i64| (0..side as i64).contains(at);
    let share = |input: i64| {
        let ends = [(before, 1.0 - past), (before + 1, past)].into_iter();
        let near = ends.filter(|(at, _)| is_inside(at) && (input - at).abs() <= radius);
        near.map(|(at, share)| share * bell(input - at) / total).sum::<f64>() as f32
    };
    (before - radius..=before + 1 + radius).filter(is_inside).map(|input| (input as usize, share(input))).collect()
}
