//! With `--nocapture`, the tests on real films print the figures of `docs/images.md`.

use std::path::{Path, PathBuf};

use image::imageops::{self, FilterType};
use image::{GrayImage, Luma};
use imaging::{Alignment, Field, Point, Radiograph, align};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde::Deserialize;

use crate::outside_data::outside_data;
use crate::support::case;

const REAL_SETS: [&str; 2] = ["nih-longitudinal", "covid-series"];

#[derive(Deserialize)]
struct Study {
    patient_id: String,
    image: PathBuf,
    order: i64,
}

/// Consecutive films of one patient, evenly spread through each set.
fn real_pairs(data: &Path, per_set: usize) -> Vec<[GrayImage; 2]> {
    let sample = |folder: PathBuf| {
        let table = csv::Reader::from_path(folder.join("studies.csv")).unwrap();
        let mut studies: Vec<Study> = table.into_deserialize().map(Result::unwrap).collect();
        studies.sort_by_key(|study| (study.patient_id.clone(), study.order));
        let pairs: Vec<_> = studies.windows(2).filter(|pair| pair[0].patient_id == pair[1].patient_id).collect();
        let open = |study: &Study| Radiograph::open(&folder.join(&study.image)).unwrap().picture();
        (0..per_set)
            .map(|index| [0, 1].map(|side| open(&pairs[index * pairs.len() / per_set][side])))
            .collect::<Vec<_>>()
    };
    REAL_SETS.into_iter().flat_map(|set| sample(data.join(set))).collect()
}

fn phantom() -> GrayImage {
    imageops::resize(&case("plain_dx.dcm").picture(), 264, 312, FilterType::CatmullRom)
}

/// Where each point of a retake lies in the picture: shifted and scaled by up to 10%, turned by up to 8 degrees, and bent
/// by up to 3% in three places.
fn random_move(picture: &GrayImage, rng: &mut StdRng) -> Field {
    let aspect = picture.width() as f32 / picture.height() as f32;
    let mut within = |limit: f32| rng.random_range(-limit..=limit);
    let ((sin, cos), scale, shift) =
        (within(8.0).to_radians().sin_cos(), 1.0 + within(0.1), [within(0.1), within(0.1)]);
    let bends = [(); 3].map(|()| ([within(0.3), within(0.3)], [within(0.03), within(0.03)]));
    Field::from_fn(|point| {
        let [x, y] = point.map(|at| at - 0.5);
        let posed = [cos * x - sin * y / aspect, sin * x * aspect + cos * y];
        let bent = |axis: usize| {
            bends.iter().map(move |([a, b], push)| push[axis] * (-((x - a).powi(2) + (y - b).powi(2)) / 0.06).exp())
        };
        [0, 1].map(|axis| 0.5 + scale * posed[axis] + shift[axis] + bent(axis).sum::<f32>())
    })
}

/// The moved picture with another tone curve, a gradient across it and noise. What comes into view is black.
fn retake(picture: &GrayImage, movement: &Field, rng: &mut StdRng) -> GrayImage {
    let (gamma, gain, gradient) = (rng.random_range(0.6..1.6), rng.random_range(0.6..1.2), rng.random_range(-0.4..0.4));
    let moved = movement.resample(picture, picture.dimensions().into());
    GrayImage::from_fn(moved.width(), moved.height(), |x, y| {
        let across = f64::from(x) / f64::from(moved.width()) - 0.5;
        let exposed = (f64::from(moved[(x, y)][0]) / 255.0).powf(gamma) * gain * (1.0 + gradient * across);
        Luma([(255.0 * exposed + rng.random_range(-8.0..8.0)) as u8])
    })
}

fn chest() -> impl Iterator<Item = Point> {
    (0..25).map(|index| [index % 5, index / 5].map(|step| 0.2 + 0.15 * step as f32))
}

fn distance([x, y]: Point, [other_x, other_y]: Point) -> f64 {
    (x - other_x).hypot(y - other_y).into()
}

/// The mean distance over the chest, in fractions of the prior. A failure is infinite.
fn error(prior: &GrayImage, current: &GrayImage, truth: &Field) -> f64 {
    let Some(found) = align(prior, current, None) else { return f64::INFINITY };
    chest().map(|point| distance(found.to_prior.at(point), truth.at(point))).sum::<f64>() / 25.0
}

/// The area that a small square takes up in the other picture, over its own.
fn growth(field: &Field, [x, y]: Point) -> f32 {
    let [origin, across, down] = [[x, y], [x + 0.01, y], [x, y + 0.01]].map(|point| field.at(point));
    ((across[0] - origin[0]) * (down[1] - origin[1]) - (across[1] - origin[1]) * (down[0] - origin[0])) / 1e-4
}

/// In ascending order.
fn errors_when_moved<'a>(pictures: impl Iterator<Item = &'a GrayImage>) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(5);
    let moved_error = |picture| {
        let movement = random_move(picture, &mut rng);
        error(picture, &retake(picture, &movement, &mut rng), &movement)
    };
    let mut errors: Vec<_> = pictures.map(moved_error).collect();
    errors.sort_by(f64::total_cmp);
    errors
}

#[test]
fn a_moved_phantom_is_found() {
    let errors = errors_when_moved([&phantom(); 6].into_iter());
    assert!(errors[5] < 0.01, "{errors:?}");
}

#[test]
fn pictures_may_differ_in_size_and_shape() {
    let prior = phantom();
    let cropped = imageops::crop_imm(&prior, 0, 39, 264, 234).to_image();
    let current = imageops::resize(&cropped, 1320, 1170, FilterType::Triangle);
    assert!(error(&prior, &current, &Field::from_fn(|[x, y]| [x, 0.125 + 0.75 * y])) < 0.01);
    assert!(error(&current, &prior, &Field::from_fn(|[x, y]| [x, (y - 0.125) / 0.75])) < 0.01);
}

#[test]
fn the_two_fields_undo_each_other_and_swap_with_the_pictures() {
    let (prior, rng) = (phantom(), &mut StdRng::seed_from_u64(2));
    let current = retake(&prior, &random_move(&prior, rng), rng);
    let found = align(&prior, &current, None).unwrap();
    assert!(chest().all(|point| distance(found.to_current.at(found.to_prior.at(point)), point) < 0.002));
    assert_eq!(align(&current, &prior, None).unwrap().swapped(), found);
}

#[test]
fn a_new_opacity_keeps_its_size() {
    let prior = phantom();
    let current = GrayImage::from_fn(264, 312, |x, y| {
        let is_inside = (x as f32 - 80.0).hypot(y as f32 - 170.0) < 30.0;
        Luma([if is_inside { prior[(x, y)][0] / 3 + 150 } else { prior[(x, y)][0] }])
    });
    let field = align(&prior, &current, None).unwrap().to_prior;
    let rim = (0..12).map(|step| (step as f32 * 0.52).sin_cos()).map(|(x, y)| [0.303 + 0.114 * x, 0.545 + 0.096 * y]);
    assert!(rim.into_iter().all(|point| distance(field.at(point), point) < 0.01));
}

#[test]
fn clicked_points_are_joined_and_mixed_up_ones_refused() {
    let pairs =
        [[[0.3, 0.2], [0.35, 0.22]], [[0.7, 0.2], [0.72, 0.25]], [[0.2, 0.7], [0.22, 0.8]], [[0.8, 0.7], [0.8, 0.76]]];
    for pairs in [&pairs[..2], &pairs] {
        let joined = Alignment::through(pairs).unwrap();
        assert!(pairs.iter().all(|&[prior, current]| distance(joined.to_prior.at(current), prior) < 0.005));
        assert!(pairs.iter().all(|&[prior, current]| distance(joined.to_current.at(prior), current) < 0.005));
    }
    let mirrored = pairs.map(|[[x, y], current]| [[1.0 - x, y], current]);
    for unusable in [&mirrored[..], &mirrored[..2], &pairs[..1], &[], &[pairs[0]; 3], &[[[f32::NAN; 2]; 2]; 3]] {
        assert_eq!(Alignment::through(unusable), None);
    }
}

#[test]
fn blank_noisy_tiny_and_narrow_pictures_fail() {
    let mut rng = StdRng::seed_from_u64(5);
    let noise = GrayImage::from_fn(256, 256, |_, _| Luma([rng.random()]));
    let blank = GrayImage::from_pixel(256, 256, Luma([90]));
    for other in [&noise, &blank, &GrayImage::new(1, 1), &GrayImage::new(0, 0), &GrayImage::new(40, 4000)] {
        assert_eq!(align(&phantom(), other, None), None);
    }
    assert_eq!(align(&blank, &blank, None), None);
}

#[test]
#[ignore = "needs outside data"]
fn real_films_moved_and_reexposed_are_found_within_one_percent_in_outside_data() {
    let data = outside_data("data");
    let errors = errors_when_moved(real_pairs(&data, 30).iter().map(|[prior, _]| prior));
    let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
    println!(
        "{} moved films: median error {:.2}%, worst {:.2}% of the width",
        errors.len(),
        median * 100.0,
        worst * 100.0
    );
    assert!(median < 0.01);
    assert!(errors.iter().all(|&error| error < 0.02 || error.is_infinite()), "a wrong answer passed: {errors:?}");
}

#[test]
#[ignore = "needs outside data"]
fn most_real_pairs_align_and_turned_mirrored_or_inverted_films_do_not_in_outside_data() {
    let data = outside_data("data");
    let pairs = real_pairs(&data, 30);
    let found: Vec<_> = pairs.iter().filter_map(|[prior, current]| align(prior, current, None)).collect();
    assert!(found.iter().all(|found| chest().all(|point| growth(&found.to_prior, point) > 0.3)), "a warp folds");
    let aligned = found.len();
    let spoil = |way: usize, picture: &GrayImage| match way {
        3 => imageops::flip_horizontal(picture),
        0 => imageops::rotate90(picture),
        1 => imageops::rotate180(picture),
        _ => GrayImage::from_fn(picture.width(), picture.height(), |x, y| Luma([255 - picture[(x, y)][0]])),
    };
    let fooled = [0, 1, 2, 3]
        .map(|way| pairs.iter().filter_map(|[prior, current]| align(prior, &spoil(way, current), None)).count());
    println!(
        "{} real pairs: {aligned} aligned; {fooled:?} aligned after turning, inverting or mirroring one film",
        pairs.len()
    );
    assert!(aligned * 10 >= pairs.len() * 9);
    assert_eq!(fooled, [0; 4]);
}
