#[path = "../../../../../tests/support/finite_differences.rs"]
mod finite_differences;
mod landmarks;
mod lesions;
#[expect(dead_code, reason = "sight has no stack of blocks and no vocabulary")]
#[path = "../../../../../tests/support/tiny_models.rs"]
mod tiny_models;

use candle_core::{Device, Tensor};
use clinical::{Side, Zone};
use finite_differences::{check_every_gradient, randomised};
use nn::patch_maps::cell_centres;
use nn::{AdamW, Features, Framing, Pass, Tensors, Weights};
use serde_json::json;
use sight::{Config, Drawn, Labelled, Landmarks, Level, Objective, Observer, Part, Place, Sight, View};
use tiny_models::{encoder, image};

const CPU: &Device = &Device::Cpu;
const OBJECTIVE: Objective = Objective {
    findings: 1.0,
    boxes: 1.0,
    opaque_films: 0.0,
    opacity: 1.0,
    outlines: 5.0,
    view: 1.0,
    masks: 4.0,
    overlap: 1.0,
    sides: 0.0,
    start: 0.0,
};
const NOTHING: Objective = Objective {
    findings: 0.0,
    boxes: 0.0,
    masks: 0.0,
    overlap: 0.0,
    opacity: 0.0,
    outlines: 0.0,
    view: 0.0,
    ..OBJECTIVE
};
/// The right lung, the left and the heart, as left, top, right and bottom edges in cells of the 12 by 12 square.
const PARTS: [[f32; 4]; 3] = [[1.0, 3.0, 5.0, 9.0], [8.0, 3.0, 11.0, 9.0], [5.0, 6.0, 8.0, 9.0]];

fn config() -> Config {
    let trunk = json!({"width": 16, "blocks": 1, "channel_dropout": 0});
    let config = json!({
        "encoder": encoder(), "findings": ["effusion", "cardiomegaly"], "further_findings": ["mass"], "least_auc": 0.75,
        "most_alarms": 0.2, "opacity_shift": 0.0, "mask_cells": 2, "disease": trunk, "anatomy": trunk, "view": {"least_frontal": 0.5, "deviations": 4},
    });
    serde_json::from_value(config).unwrap()
}

fn build(weights: &Weights) -> nn::Result<Sight> {
    Sight::new(weights, &config())
}

/// Film 1 has an effusion and a white zone low in the picture's left, film 2 is normal, and film 3 is a lateral view.
fn loss(tensors: Tensors, objective: &Objective) -> Tensor {
    let features = |seeds: &[u64]| {
        let images: Vec<_> = seeds.iter().map(|&seed| image(seed)).collect();
        Features::upload(&Features::stack(&images).unwrap(), CPU).unwrap()
    };
    let corner = |ill: bool| (0..9).map(|patch| f32::from(ill && patch == 6)).collect::<Vec<_>>();
    let labelled = |ill: bool| Labelled {
        present: vec![Some(ill), Some(false), Some(!ill)],
        excess: vec![0.0; 3],
        regions: vec![None, None, (!ill).then(|| (0..36).map(|cell| f32::from(cell == 8)).collect())],
        masks: vec![Some((0..36).map(|cell| f32::from(ill && [24, 25].contains(&cell))).collect()), None, None],
        sides: vec![ill.then_some(Side::Right), None, None],
        opaque: Some(ill),
        opaque_excess: 0.0,
    };
    let mask = |[left, top, right, bottom]: [f32; 4]| {
        let inside =
            |[x, y]: [f32; 2]| f32::from((left..right).contains(&(x * 12.0)) && (top..bottom).contains(&(y * 12.0)));
        Some(cell_centres([12; 2]).map(inside).collect())
    };
    let frontal = |ill| Drawn { view: View::Frontal, masks: PARTS.map(mask), opacity: Some(corner(ill)) };
    let drawn =
        [frontal(true), frontal(false), Drawn { view: View::Lateral, masks: [const { None }; 3], opacity: None }];
    let (model, pass) = (Weights::load(tensors, CPU, build).unwrap(), Pass::inference());
    let start = Weights::load(Weights::draw(1, build).unwrap(), CPU, build).unwrap();
    let films = features(&[1, 2]);
    let start = sight::Start { model: &start, features: &films, findings: labelled(true).present.len() };
    let mut terms = model.labelled_loss(&films, &[true, false].map(labelled), (objective, Some(start)), &pass).unwrap();
    terms.extend(model.drawn_loss(&features(&[1, 2, 3]), &drawn, objective, &pass).unwrap());
    nn::losses::total(&terms).unwrap()
}

#[test]
fn every_learned_tensor_gets_the_right_gradient() {
    let mut learned = randomised(build);
    let measured: Tensors = learned
        .extract_if(.., |name, _| name.starts_with(Landmarks::PART) || name.starts_with("standardiser"))
        .collect();
    let every_loss = Objective { sides: 1.0, start: 1.0, ..OBJECTIVE };
    check_every_gradient(&learned, |tensors| loss(tensors.into_iter().chain(measured.clone()).collect(), &every_loss));
}

#[test]
fn a_film_level_label_moves_opacity_and_not_where_the_lungs_are() {
    let variables = Weights::trainable(&randomised(build), CPU).unwrap();
    let only = Objective { opaque_films: 1.0, ..NOTHING };
    let gradients = loss(variables.clone(), &only).backward().unwrap();
    let [opacity, lung] = gradients.get(&variables["disease.air.bias"]).unwrap().to_vec1::<f32>().unwrap()[..] else {
        panic!()
    };
    assert!(opacity != 0.0 && lung == 0.0, "{opacity} {lung}");
}

#[test]
fn a_reported_side_draws_the_map_there_unless_the_start_holds_it() {
    let on_the_right = |start| {
        let map = trained(&Objective { sides: 1.0, start, ..NOTHING }, 60)
            .degrees(&image(1))
            .unwrap()
            .findings
            .remove(0)
            .mask;
        map.iter().step_by(3).sum::<f32>() / map.iter().skip(2).step_by(3).sum::<f32>()
    };
    let [free, held] = [0.0, 1000.0].map(on_the_right);
    assert!(free > 10.0 && held < 2.0, "{free} {held}");
}

fn memorised() -> Observer {
    trained(&OBJECTIVE, 250)
}

fn trained(objective: &Objective, steps: usize) -> Observer {
    let variables = Weights::trainable(&Weights::draw(1, build).unwrap(), CPU).unwrap();
    let mut optimizer = AdamW::new(&variables, 0.0).unwrap();
    for step in 1..=steps {
        optimizer.step(step, &optimizer.gradients(&loss(variables.clone(), objective)).unwrap(), 1.0, 0.01).unwrap();
    }
    Observer::new(&config(), Weights::detached(&variables), CPU).unwrap()
}

#[test]
fn what_was_learned_comes_out_on_the_patients_side_and_over_the_picture() {
    let observer = memorised();
    let framed = |seed, width| {
        let tokens = Features::upload(&Features::stack([&image(seed)]).unwrap(), CPU).unwrap().squeeze(0).unwrap();
        observer.observe(&Features::new(&tokens, Framing::whole(width, 100)).unwrap()).unwrap()
    };
    let (ill, well) = (framed(1, 100), framed(2, 100));
    assert_eq!([ill.view, well.view, framed(3, 100).view], [View::Frontal, View::Frontal, View::Lateral]);
    assert_eq!(ill.findings.iter().map(|it| it.finding.as_str()).collect::<Vec<_>>(), ["effusion", "cardiomegaly"]);
    let [effusion, heart] = [&ill.findings[0], &ill.findings[1]];
    assert_eq!((effusion.level, effusion.side, effusion.zone), (Level::Present, Some(Side::Right), Some(Zone::Lower)));
    assert_eq!((heart.level, heart.side, well.findings[0].level), (Level::NotRuledOut, None, Level::NotRuledOut));
    let outlined = sight::filled(&effusion.lesions.region, [6; 2]);
    assert_eq!(Vec::from_iter((0..36).filter(|&cell| outlined[cell])), [24, 25]);
    assert!(effusion.coverage > 0.1 && well.findings[0].coverage < 0.01);
    assert_eq!(ill.step_from(&well, clinical::Finding::Effusion), -well.step_from(&ill, clinical::Finding::Effusion));
    assert!(
        ill.opacity.right[2] > 0.1 && ill.opacity.right[0] < 0.01 && well.opacity.values().all(|zone| zone < 0.01),
        "{:?}",
        ill.opacity
    );

    let is_near =
        |found: [f32; 4], cells: [f32; 4]| found.iter().zip(cells).all(|(at, cell)| (at - cell / 12.0).abs() < 0.025);
    for (part, cells) in Part::ALL.into_iter().zip(PARTS) {
        let found = ill.outlines.bounds(part).as_flattened().try_into().unwrap();
        assert!(is_near(found, cells), "{part:?}: {found:?}");
    }
    assert!((ill.cardiothoracic_ratio.unwrap() - 0.3).abs() < 0.03);

    // A picture twice as wide as high fills the square's middle half, as do the lungs.
    let wide = framed(1, 200);
    let [[_, top], [_, bottom]] = wide.outlines.bounds(Part::RightLung);
    assert!(top < 0.05 && bottom > 0.95 && wide.findings[0].map.len() * 2 == wide.findings[0].map[0].len());
}

#[test]
fn a_zone_is_a_third_of_its_lung_and_no_ratio_is_given_without_a_heart() {
    let triangle = vec![[0.4, 0.1], [0.4, 0.7], [0.1, 0.7]];
    let outlines = sight::Outlines {
        right_lung: triangle,
        left_lung: vec![[0.6, 0.1], [0.9, 0.7], [0.6, 0.7]],
        heart: Vec::new(),
    };
    let middle = outlines.region(Place::zones(Part::RightLung, Zone::Middle, Zone::Middle));
    let band = sight::Outlines { heart: middle, ..Default::default() };
    assert!(
        (band.area(Part::Heart) - 0.03).abs() < 1e-6
            && band.contains(Part::Heart, [0.35, 0.4])
            && !band.contains(Part::Heart, [0.35, 0.6])
    );
    assert_eq!(
        [[0.3, 0.0], [0.7, 0.45], [0.7, 0.95]].map(outlines.locate()),
        [(Part::RightLung, Zone::Upper), (Part::LeftLung, Zone::Middle), (Part::LeftLung, Zone::Lower)]
    );
    assert_eq!(outlines.cardiothoracic_ratio(), None);
}

#[test]
fn the_starter_says_what_it_is_and_has_no_tokenizer() {
    let starter = sight::starter().unwrap();
    let reported = &starter.identity().findings;
    assert!(
        clinical::Finding::headline()
            .chain([clinical::Finding::Opacity, clinical::Finding::Nodule])
            .all(|finding| reported.contains(&finding.to_string())),
        "{reported:?}"
    );
    assert!(starter.role() == nn::ModelRole::Sight && !starter.has_words());
    assert_eq!(Observer::load(&starter, CPU).unwrap().config().identity(), *starter.identity());
}
