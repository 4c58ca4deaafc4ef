#[path = "../../../../../tests/support/finite_differences.rs"]
mod finite_differences;
#[path = "../../../../../tests/support/tiny_models.rs"]
mod tiny_models;

mod overlays;

use candle_core::{Device, Tensor};
use clinical::{Finding, Progression};
use finite_differences::{check_every_gradient, randomised};
use nn::losses::{Term, total};
use nn::{AdamW, Features, Pass, Tensors, Weights};
use protrans::{
    Calibration, Comparer, Config, Example, FindingLabel, Judgement, Objective, Protrans, Transition, TwoQuestions,
};
use serde_json::json;
use tiny_models::{encoder, image, stack, vocabulary};

const CPU: &Device = &Device::Cpu;
const EFFUSION: usize = 2;
const OBJECTIVE: Objective = Objective {
    state: 0.2,
    transition: 0.2,
    reconstruction: 0.2,
    prototype: 1.0,
    presence: 1.0,
    map: 1.0,
    change: 0.5,
    direction: 0.5,
    drawn: 0.5,
    hard_share: 0.8,
    bidirectional: true,
    reconstruction_patches: 3,
    detach_states: false,
};

fn config() -> Config {
    let config = json!({
        "encoder": encoder(), "feature_dropout": 0, "progression": stack(2), "text_encoder": stack(1), "max_tokens": 8,
        "alignment_width": 6, "temperature": 0.2, "map_centre": 0.3, "blur_maps": true,
        "difference": true, "sight": {"width": 4, "blocks": 1, "channel_dropout": 0},
    });
    serde_json::from_value(config).unwrap()
}

fn build(weights: &Weights) -> nn::Result<Protrans> {
    Protrans::new(weights, &config(), &vocabulary())
}

/// Image 1 is clear, and image 2 has an effusion in the right-hand patch of the middle row.
fn batch() -> ([Tensor; 2], Vec<Example>) {
    let pairs = [([1, 2], Progression::Worsened), ([2, 1], Progression::Improved), ([2, 2], Progression::Stable)];
    let side = |time: usize| {
        Features::upload(&Features::stack(&pairs.map(|(seeds, _)| image(seeds[time]))).unwrap(), CPU).unwrap()
    };
    let example = |(seeds, progression): ([u64; 2], Progression)| {
        let mut findings: [_; 5] =
            std::array::from_fn(|_| FindingLabel { present: [Some(false); 2], ..FindingLabel::default() });
        let region = Some((0..9).map(|patch| f32::from(patch == 5)).collect());
        let drawn = [None, region.clone().filter(|_| progression == Progression::Stable), None];
        findings[EFFUSION] =
            FindingLabel { present: seeds.map(|seed| Some(seed == 2)), progression: Some(progression), region, drawn };
        let reports = seeds.map(|seed| if seed == 2 { "The effusion is new." } else { "No effusion." }.to_owned());
        Example {
            reports,
            transitions: vec![Transition { finding: Finding::Effusion, position: None, progression }],
            findings: findings.into(),
        }
    };
    ([side(0), side(1)], pairs.map(example).into())
}

fn terms(model: &Protrans, momentum: &Protrans, objective: &Objective) -> Vec<Term> {
    let (images, examples) = batch();
    model.loss(momentum, (&images, &examples, &[0, 4, 5]), objective, &Pass::inference()).unwrap()
}

fn comparer(tensors: Tensors) -> Comparer {
    let calibration = Calibration { progression_scale: 1.4, stable_bias: -0.3, ..Calibration::default() };
    Comparer::new(&Config { calibration, ..config() }, &vocabulary(), tensors, CPU).unwrap()
}

#[test]
fn every_tensor_gets_the_right_gradient() {
    let (config, vocabulary, tensors) = (config(), vocabulary(), randomised(build));
    let load = |tensors| Weights::load(tensors, CPU, |weights| Protrans::new(weights, &config, &vocabulary)).unwrap();
    let momentum = load(tensors.clone());
    let (borrowed, own): (Tensors, Tensors) = tensors.into_iter().partition(|it| it.0.starts_with(Protrans::BORROWED));
    check_every_gradient(&own, |mut tensors| {
        tensors.extend(borrowed.clone());
        total(&terms(&load(tensors), &momentum, &OBJECTIVE)).unwrap()
    });
}

#[test]
fn a_verdict_that_is_pooled_from_the_maps_teaches_every_tensor_and_swaps_with_the_images() {
    let (config, vocabulary, tensors) = (Config { pool_maps: true, ..config() }, vocabulary(), randomised(build));
    let load = |tensors| Weights::load(tensors, CPU, |weights| Protrans::new(weights, &config, &vocabulary)).unwrap();
    let momentum = load(tensors.clone());
    let (borrowed, own): (Tensors, Tensors) =
        tensors.clone().into_iter().partition(|it| it.0.starts_with(Protrans::BORROWED));
    check_every_gradient(&own, |mut tensors| {
        tensors.extend(borrowed.clone());
        total(&terms(&load(tensors), &momentum, &OBJECTIVE)).unwrap()
    });

    let comparer = Comparer::new(&config, &vocabulary, tensors, CPU).unwrap();
    let [forward, mut backward] =
        [[1, 2], [2, 1]].map(|seeds| comparer.compare(&seeds.map(image).into()).unwrap().remove(EFFUSION));
    backward.probabilities.reverse();
    assert_eq!(forward.probabilities, backward.probabilities);
}

#[test]
fn the_momentum_model_shapes_the_two_alignments_alone() {
    let [model, other] =
        [randomised(build), Weights::draw(9, build).unwrap()].map(|it| Weights::load(it, CPU, build).unwrap());
    let changed = |objective: &Objective| {
        let both = terms(&model, &model, objective).into_iter().zip(terms(&model, &other, objective));
        both.filter(|(a, b)| a.value.to_scalar::<f32>().unwrap() != b.value.to_scalar::<f32>().unwrap())
            .map(|(a, _)| a.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(changed(&OBJECTIVE), ["state", "transition"]);
    assert!(changed(&Objective { hard_share: 1.0, ..OBJECTIVE }).is_empty());
}

/// What is stated of a finding, unless it is absent.
fn told(judgement: &Judgement) -> Option<Option<Progression>> {
    (!judgement.is_absent()).then_some(judgement.stated)
}

#[test]
fn swapping_the_images_swaps_improved_and_worsened_exactly() {
    let comparer = comparer(randomised(build));
    let (forward, backward) = (
        comparer.compare(&[image(1), image(2)].into()).unwrap(),
        comparer.compare(&[image(2), image(1)].into()).unwrap(),
    );
    for (forward, mut backward) in forward.into_iter().zip(backward) {
        assert_ne!(forward.probabilities[0], forward.probabilities[2]);
        backward.probabilities.reverse();
        backward.prior_maps.reverse();
        assert_eq!((forward.probabilities, forward.in_prior), (backward.probabilities, backward.in_current));
        assert_eq!(forward.maps, backward.prior_maps);
    }
}

#[test]
fn an_image_beside_itself_never_changes() {
    let comparer = comparer(randomised(build));
    for change in (0..20).flat_map(|seed| comparer.compare(&[image(seed), image(seed)].into()).unwrap()) {
        assert_eq!(change.probabilities[0], change.probabilities[2]);
        assert!(!matches!(change.stated, Some(Progression::Improved | Progression::Worsened)), "{change:?}");
    }
}

#[test]
fn a_trained_model_names_the_change_and_its_map_covers_the_picture_and_peaks_on_it() {
    let variables = Weights::trainable(&Weights::draw(1, build).unwrap(), CPU).unwrap();
    let (model, mut optimizer) =
        (Weights::load(variables.clone(), CPU, build).unwrap(), AdamW::new(&variables, 0.0).unwrap());
    for step in 1..=200 {
        let loss = total(&terms(&model, &model, &Objective { hard_share: 1.0, ..OBJECTIVE })).unwrap();
        optimizer.step(step, &optimizer.gradients(&loss).unwrap(), 1.0, 0.01).unwrap();
    }
    let changes = comparer(Weights::detached(&variables)).compare(&[image(1), image(2)].into()).unwrap();
    let verdicts: Vec<_> = changes.iter().map(told).collect();
    assert_eq!(verdicts, [None, None, Some(Some(Progression::Worsened)), None, None]);

    // The picture is twice as wide as high, so it spans the middle half of the model's square.
    let map = &changes[EFFUSION].maps[2];
    assert_eq!((map.len(), map[0].len()), (3, 6));
    let cells = map.concat();
    assert_eq!((0..cells.len()).max_by(|&a, &b| cells[a].total_cmp(&cells[b])), Some(6 + 5));
    assert!(map[1][5] > 0.5 && map[1][0] < 0.5, "{map:?}");
}

#[test]
fn a_verdict_needs_a_calibrated_probability_above_one_half_and_a_finding_that_is_there() {
    let tensors = randomised(build);
    let mut evidence = comparer(tensors.clone()).weigh(&[[image(1), image(2)].into()]).unwrap().remove(0).remove(0);
    (evidence.progression, evidence.presence) = ([0.0, 0.0, 8_f32.ln()], [-1.0, 1.0]);
    let judge = |calibration| {
        let comparer = Comparer::new(&Config { calibration, ..config() }, &vocabulary(), tensors.clone(), CPU);
        let change = comparer.unwrap().judge(&evidence, &[image(1), image(1)].into());
        (told(&change), (100.0 * change.probabilities[2]).round())
    };
    let neutral = Calibration::default();
    assert_eq!(judge(neutral), (Some(Some(Progression::Worsened)), 80.0));
    assert_eq!(judge(Calibration { progression_scale: 0.3, ..neutral }), (Some(None), 48.0));
    assert_eq!(judge(Calibration { stable_bias: 11_f32.ln(), ..neutral }), (Some(Some(Progression::Stable)), 40.0));
    assert_eq!(judge(Calibration { presence_bias: -1.5, ..neutral }), (None, 80.0));
}

#[test]
fn a_direction_is_stated_when_it_is_sure_and_no_change_is_not() {
    let questions = TwoQuestions {
        change_scale: 1.0,
        change_bias: 0.0,
        direction_scale: 1.0,
        direction_from: 0.7,
        stable_from: 0.5,
        step_scales: [1.0, 2.0],
        change_from: 0.42,
    };
    let calibration = Calibration { questions: Some(questions), ..Calibration::default() };
    let stated = |changed: f32, worsened: f32| {
        let (change, way) = (sight::logit(changed), sight::logit(worsened));
        let probabilities = calibration.progression([-way / 2.0, -change, way / 2.0], 0.0);
        assert!(
            (probabilities[2] - changed * worsened).abs() < 1e-5 && (probabilities[1] + changed - 1.0).abs() < 1e-5
        );
        calibration.stated(probabilities)
    };
    assert_eq!(stated(0.6, 0.75), Some(Progression::Worsened));
    assert_eq!(stated(0.6, 0.25), Some(Progression::Improved));
    assert_eq!(stated(0.95, 0.65), None);
    assert_eq!(stated(0.4, 0.99), Some(Progression::Stable));
    assert_eq!(stated(0.55, 0.75), None);

    let [growing, shrinking] = [1.5, -1.5].map(|step| calibration.progression([0.0; 3], step));
    assert!((growing[2] - sight::sigmoid(1.5) * sight::sigmoid(3.0)).abs() < 1e-6);
    assert_eq!(growing, [shrinking[2], shrinking[1], shrinking[0]]);
}

#[test]
fn the_starter_loads() {
    assert_eq!(
        Comparer::load(&protrans::starter().unwrap(), CPU).unwrap().config().encoder.source,
        "facebook/dinov2-small"
    );
}
