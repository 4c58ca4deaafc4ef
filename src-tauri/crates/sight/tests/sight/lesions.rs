use clinical::{Side, Zone, Zones};
use nn::patch_maps::cell_centres;
use sight::{Calibration, Lesions, Level, Outlines, Part, Polygon, Thresholds};

fn block([left, top, right, bottom]: [f32; 4]) -> Polygon {
    vec![[left, top], [right, top], [right, bottom], [left, bottom]]
}

fn chest() -> Outlines {
    let [right_lung, left_lung] = [[0.1, 0.1, 0.45, 0.7], [0.55, 0.1, 0.9, 0.7]].map(block);
    Outlines { right_lung, left_lung, heart: Vec::new() }
}

/// Of a mask of 40 by 20 cells, in which each block has its probability and a later one covers an earlier.
fn lesions(blocks: &[([f32; 4], f32)]) -> Lesions {
    let at = |point| blocks.iter().rfind(|(it, _)| sight::encloses(&block(*it), point)).map_or(0.01, |it| it.1);
    let cells: Vec<_> = cell_centres([40, 20]).map(at).collect();
    Lesions::of_mask(&cells.chunks(40).map(<[f32]>::to_vec).collect::<Vec<_>>(), &chest())
}

const RIGHT_BASE: [f32; 4] = [0.1, 0.5, 0.45, 0.7];
const LEFT_MIDDLE: [f32; 4] = [0.7, 0.35, 0.8, 0.45];

#[test]
fn each_lung_is_judged_by_itself() {
    let side = |left| lesions(&[(RIGHT_BASE, 0.95), (LEFT_MIDDLE, left)]).side();
    assert_eq!([side(0.1), side(0.6)], [Some(Side::Right), Some(Side::Both)]);
    assert_eq!(lesions(&[([0.1, 0.5, 0.55, 0.7], 0.95)]).side(), Some(Side::Right), "it only spills over the midline");
    let faint = lesions(&[(LEFT_MIDDLE, 0.1)]);
    assert_eq!((faint.side(), faint.zones()), (Some(Side::Left), Some(Zone::Middle.into())));
    let both = lesions(&[(RIGHT_BASE, 0.95), (LEFT_MIDDLE, 0.6)]);
    assert_eq!(both.zones(), Zones::new(Zone::Middle, Zone::Lower));
    assert!((both.share(Part::RightLung) - 1.0 / 3.0).abs() < 0.01, "{both:?}");
}

#[test]
fn the_outline_follows_the_mask_without_its_holes_and_the_largest_comes_first() {
    let found = lesions(&[(LEFT_MIDDLE, 0.6), (RIGHT_BASE, 0.6), ([0.2, 0.55, 0.3, 0.65], 0.0)]);
    let drawn = Lesions::of_region([LEFT_MIDDLE, RIGHT_BASE].map(block).into(), &chest());
    assert!(found.region.len() == 2 && found.overlap(&drawn) > 0.9, "{found:?}");
    assert_eq!((found.side(), found.zones()), (drawn.side(), drawn.zones()));
    let [found, drawn] = [found, drawn].map(|it| it.diameter([400.0, 200.0]).unwrap());
    assert!((drawn - 140_f32.hypot(40.0)).abs() < 0.01 && (found - drawn).abs() < 8.0, "{found} {drawn}");
}

#[test]
fn a_finding_is_stated_and_denied_only_where_a_threshold_allows_it() {
    let levels = |it: Calibration| [0.0, 0.05, 0.35, 1.0].map(|probability| it.thresholds().level(probability));
    let measured = Calibration { threshold: 0.4, possible: Some(0.2), ruled_out: 0.01, ..Calibration::default() };
    assert_eq!(levels(measured), [Level::RuledOut, Level::NotRuledOut, Level::Possible, Level::Present]);
    assert_eq!(levels(Calibration { threshold: Thresholds::NEVER, ..measured })[3], Level::Possible);
    let of_format_2 = serde_json::from_str(r#"{"scale": 1, "bias": 0, "threshold": 0.4}"#).unwrap();
    assert_eq!(levels(of_format_2), [Level::NotRuledOut, Level::NotRuledOut, Level::Possible, Level::Present]);
}

#[test]
fn a_heart_that_reaches_the_chest_wall_still_has_a_ratio() {
    let ratio = |edge| Outlines { heart: block([0.4, 0.5, edge, 0.7]), ..chest() }.cardiothoracic_ratio();
    assert!((ratio(0.92).unwrap() - 0.52 / 0.82).abs() < 1e-6 && ratio(0.99).is_none());
}
