use image::GrayImage;
use imaging::{Alignment, Field, Outline, Point, Subtraction, subtract};

const SIZE: [u32; 2] = [420, 480];
const RIGHT_BASE: Point = [0.3, 0.62];
const LEFT_APEX: Point = [0.7, 0.32];
/// The window leaves differences below six grey levels untinted.
const UNSEEN: i8 = 6;

/// From 0 at the centre to 1 at the edge.
fn reach([x, y]: Point, centre: Point, radii: Point) -> f32 {
    ((x - centre[0]) / radii[0]).hypot((y - centre[1]) / radii[1])
}

fn in_lung(point: Point) -> f32 {
    let nearest = [0.3, 0.7].map(|x| reach(point, [x, 0.47], [0.14, 0.28])).into_iter().fold(f32::MAX, f32::min);
    ((1.0 - nearest) * 8.0).clamp(0.0, 1.0)
}

/// Soft tissue that thins towards the sides, and dark lungs that sharp ribs cross.
fn chest(point @ [x, y]: Point) -> f32 {
    let tissue = 0.85 - 2.8 * (x - 0.5).powi(2);
    let rib = f32::from((14.0 * (y + 0.3 * (x - 0.5).abs())).fract() < 0.4);
    tissue + in_lung(point) * (0.2 + 0.14 * rib - tissue)
}

fn patch(point: Point, centre: Point) -> f32 {
    0.2 * ((1.0 - reach(point, centre, [0.07, 0.07])) * 5.0).clamp(0.0, 1.0)
}

fn film(shade: impl Fn(Point) -> f32) -> GrayImage {
    GrayImage::from_fn(SIZE[0], SIZE[1], |x, y| {
        [(255.0 * shade([(x as f32 + 0.5) / SIZE[0] as f32, (y as f32 + 0.5) / SIZE[1] as f32])) as u8].into()
    })
}

fn exposed_otherwise(brightness: f32) -> f32 {
    0.06 + 0.85 * brightness.powf(1.35)
}

/// The lungs down to `bottom`.
fn lungs(bottom: f32) -> Vec<Outline> {
    [0.16, 0.56].map(|left| vec![[left, 0.19], [left + 0.28, 0.19], [left + 0.28, bottom], [left, bottom]]).into()
}

/// The prior's anatomy lies this much further right and down.
fn shifted([right, down]: Point) -> Alignment {
    let field = |sign: f32| Field::from_fn(|[x, y]| [x + sign * right, y + sign * down]);
    Alignment { to_prior: field(1.0), to_current: field(-1.0) }
}

fn in_place(prior: &GrayImage, current: &GrayImage) -> Subtraction {
    subtract(prior, current, &shifted([0.0; 2]), [&lungs(0.75), &lungs(0.75)])
}

fn at(subtraction: &Subtraction, [x, y]: Point) -> i8 {
    let Subtraction { width, height, differences, .. } = subtraction;
    differences[((y * *height as f32) as u32 * width + (x * *width as f32) as u32) as usize]
}

fn share_seen(Subtraction { differences, .. }: &Subtraction) -> f32 {
    differences.iter().filter(|it| it.saturating_abs() > UNSEEN).count() as f32 / differences.len() as f32
}

#[test]
fn another_exposure_is_no_change_and_its_curve_is_found() {
    let found = in_place(&film(chest), &film(|point| exposed_otherwise(chest(point))));
    assert_eq!(share_seen(&found), 0.0);
    for grey in (50..210).step_by(10) {
        let expected = 255.0 * exposed_otherwise(grey as f32 / 255.0);
        assert!((found.exposure.0[grey] - expected).abs() < 4.0, "{grey} gives {}", found.exposure.0[grey]);
    }
}

#[test]
fn a_new_opacity_and_a_cleared_one_keep_their_place_and_depth_whatever_the_exposure_and_position() {
    let before = |point| exposed_otherwise(chest(point) + patch(point, LEFT_APEX));
    let prior = film(|[x, y]| before([x - 0.04, y + 0.03]));
    let current = film(|point| chest(point) + patch(point, RIGHT_BASE));
    let found = subtract(&prior, &current, &shifted([0.04, -0.03]), [&[], &lungs(0.75)]);
    let [new, cleared] = [RIGHT_BASE, LEFT_APEX].map(|point| at(&found, point));
    // The exposure is fitted on the lungs too, and so takes up a little of each.
    assert!((40..=57).contains(&new) && (-57..=-40).contains(&cleared), "{new} and {cleared}, not 51 and -51");
    assert!(share_seen(&found) < 0.04, "the two patches cover 3% of the film");
}

#[test]
fn a_whitening_of_both_lungs_is_not_taken_for_exposure() {
    let current = film(|point| exposed_otherwise(chest(point) + 0.2 * in_lung(point)));
    let found = in_place(&film(chest), &current);
    let inserted = 255.0 * (exposed_otherwise(0.45) - exposed_otherwise(0.25));
    for point in [RIGHT_BASE, LEFT_APEX] {
        assert!(f32::from(at(&found, point)) > 0.8 * inserted, "{} of {inserted}", at(&found, point));
    }
    assert!(at(&found, [0.5, 0.5]).abs() <= UNSEEN, "the mediastinum has not changed");
}

#[test]
fn ribs_that_are_slightly_out_of_place_cancel() {
    let ribs_moved = film(|[x, y]| chest([x, y + 0.006]));
    let plain = ribs_moved.iter().zip(film(chest).iter()).filter(|(one, other)| one.abs_diff(**other) > 20).count();
    assert!(plain as f32 > 0.03 * ribs_moved.len() as f32, "a plain difference shows every rib");
    assert!(share_seen(&in_place(&ribs_moved, &film(chest))) < 0.003);
}

#[test]
fn the_chest_is_what_either_film_outlines_and_is_assumed_without_outlines() {
    const SHOULDER: Point = [0.12, 0.08];
    let (prior, alignment) = (film(chest), shifted([0.0; 2]));
    let current = film(|point| chest(point) + patch(point, RIGHT_BASE) + patch(point, SHOULDER));
    let (whole, shrunken) = (&lungs(0.75)[..], &lungs(0.45)[..]);
    for outlines in [[whole, shrunken], [shrunken, whole], [&[], &[]]] {
        let found = subtract(&prior, &current, &alignment, outlines);
        assert!(at(&found, RIGHT_BASE) > 40);
        assert_eq!(at(&found, SHOULDER), 0);
    }
    assert_eq!(at(&subtract(&prior, &current, &alignment, [shrunken, shrunken]), RIGHT_BASE), 0);
}

#[test]
fn what_the_prior_does_not_cover_is_no_change() {
    let prior = film(|[x, y]| chest([x + 0.3, y]));
    assert_eq!(share_seen(&subtract(&prior, &film(chest), &shifted([-0.3, 0.0]), [&[], &lungs(0.75)])), 0.0);
}

#[test]
fn blank_and_tiny_pictures_subtract() {
    for picture in [GrayImage::new(1, 1), GrayImage::new(2000, 1), film(|_| 1.0), film(|_| 0.5)] {
        assert_eq!(share_seen(&in_place(&picture, &picture)), 0.0);
    }
}
