//! The images show what the tables say.

use clinical::{Extent, Finding};
use dataset::{Region, Study};
use image::imageops::{self, FilterType};

use crate::support::{COHORT, Picture, boxes, generate, picture, severity, shown_findings};

fn brightness(picture: &Picture, region: &Region) -> f32 {
    let (width, height) = (picture.width() as f32, picture.height() as f32);
    let [x, y, width, height] =
        [region.x * width, region.y * height, region.width * width, region.height * height].map(|it| it.round() as u32);
    imageops::crop_imm(picture, x, y, width, height).to_image().iter().sum::<f32>() / (width * height) as f32
}

/// Studies that show `finding` and nothing else.
fn showing_only(finding: Finding) -> impl Iterator<Item = &'static Study> {
    COHORT.studies.iter().filter(move |study| study.labels.len() == 1 && study.labelled(finding))
}

#[test]
fn a_box_is_denser_than_in_a_normal_chest_unless_it_holds_free_air() {
    let normal: Vec<_> = COHORT.studies.iter().filter(|study| study.labels.is_empty()).map(picture).collect();
    for finding in Finding::benchmarked() {
        assert!(showing_only(finding).count() >= 10);
        for study in showing_only(finding) {
            for region in boxes(&COHORT, study, finding) {
                let mut region = region.clone();
                if finding == Finding::Pneumothorax {
                    // The box also holds the collapsed lung; the air is above it.
                    region.height /= 5.0;
                }
                let usual =
                    normal.iter().map(|picture| brightness(picture, &region)).sum::<f32>() / normal.len() as f32;
                let change = brightness(&picture(study), &region) - usual;
                assert_eq!(change < 0.0, finding == Finding::Pneumothorax, "{change} in {region:?}");
            }
        }
    }
}

#[test]
fn boxes_grow_with_severity() {
    // A pneumothorax lines the whole chest wall however large it is, so its box says little.
    for finding in shown_findings().filter(|&finding| finding != Finding::Pneumothorax) {
        let [mild, moderate, severe] = Extent::ALL.map(|grade| {
            let studies = showing_only(finding).filter(|study| severity(study, finding) == Some(grade));
            let regions = studies.flat_map(|study| boxes(&COHORT, study, finding));
            let areas: Vec<f32> = regions.map(|region| region.width * region.height).collect();
            areas.iter().sum::<f32>() / areas.len() as f32
        });
        assert!(1.15 * mild < moderate && 1.15 * moderate < severe, "{finding}: {mild}, {moderate}, {severe}");
    }
}

/// The starter models are trained on these pixels. Change the values only together with their weights.
#[test]
fn the_look_is_the_one_the_models_learned() {
    let means = shown_findings().map(|finding| {
        let picture = picture(showing_only(finding).next().unwrap());
        picture.iter().sum::<f32>() / picture.len() as f32
    });
    let means: Vec<f32> = means.collect();
    let learned = [0.42398, 0.48945, 0.46236, 0.42177, 0.4091, 0.43612];
    assert!(means.iter().zip(learned).all(|(mean, learned)| (mean - learned).abs() < 1e-4), "{means:?}");
}

#[test]
fn any_size_looks_the_same_to_a_model() {
    let (small, large) = (generate(1, 3, 384), generate(1, 3, 1024));
    let reduced = |study| imageops::resize(&picture(study), 224, 207, FilterType::Triangle);
    for (small, large) in small.set.studies.iter().zip(&large.set.studies) {
        assert_eq!(picture(large).dimensions(), (1024, 945));
        let (small, large) = (reduced(small), reduced(large));
        let difference = small.iter().zip(large.iter()).map(|(a, b)| (a - b).abs()).sum::<f32>() / small.len() as f32;
        assert!(difference < 1.5 / 255.0, "they differ by {} grey levels", difference * 255.0);
    }
}
