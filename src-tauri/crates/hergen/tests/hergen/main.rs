#[path = "../../../../../tests/support/finite_differences.rs"]
mod finite_differences;
#[path = "../../../../../tests/support/tiny_models.rs"]
mod tiny_models;

mod planned;

use candle_core::Device;
use finite_differences::{check_every_gradient, randomised};
use hergen::{Config, Draft, FreeDrafter, Hergen, Labels, Objective, Request, Target, Timelines, Visit};
use nn::{AdamW, Features, Pass, Tensors, Weights};
use serde_json::json;
use tiny_models::{encoder, image, stack, vocabulary};

const CPU: &Device = &Device::Cpu;
const OBJECTIVE: Objective = Objective { history: true, alignment_weight: 0.5, label_weight: 1.0, temperature: 0.5 };

fn config() -> Config {
    let config = json!({
        "encoder": encoder(), "projection": {"tokens": 4, "adapter_width": 5, "finding_width": 3, "feature_dropout": 0},
        "dates": {"scale": "logarithmic", "entries": 10, "nominal_days": 30}, "max_studies": 3, "lag_bias": true,
        "history": stack(2), "decoder": stack(1), "text_encoder": stack(1), "alignment_width": 4, "max_tokens": 16,
        "decoding": {"beams": 3, "negation_penalty": 0},
    });
    serde_json::from_value(config).unwrap()
}

fn build(weights: &Weights) -> nn::Result<Hergen> {
    Hergen::new(weights, &config(), &vocabulary())
}

/// Each study is an image's seed and a day.
fn timelines(patients: &[&[(u64, Option<i64>)]]) -> Timelines {
    let images: Vec<Features> = patients.iter().copied().flatten().map(|&(seed, _)| image(seed)).collect();
    let days = patients.iter().map(|studies| studies.iter().map(|&(_, day)| day).collect()).collect();
    Timelines { features: Features::upload(&Features::stack(&images).unwrap(), CPU).unwrap(), days, seen: Vec::new() }
}

/// What the decoder reads for each study, under fully random weights.
fn represent(patients: &[&[(u64, Option<i64>)]]) -> Vec<Vec<f32>> {
    let model = Weights::load(randomised(build), CPU, build).unwrap();
    model.represent(&timelines(patients), true, &Pass::inference()).unwrap().flatten_from(1).unwrap().to_vec2().unwrap()
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn target(findings: &str, impression: &str, change: Option<usize>) -> Target {
    let labels = Labels { present: vec![Some(change.is_some()); 7], change: vec![change; 7] };
    let regions = vec![Some((0..9).map(|patch| f32::from(Some(patch) == change)).collect()); 7];
    Target { findings: findings.into(), impression: impression.into(), labels, regions, pieces: Vec::new() }
}

const SERIES: [(u64, Option<i64>); 3] = [(1, Some(100)), (2, Some(103)), (3, Some(160))];

#[test]
fn a_findings_shift_reaches_the_decoder_in_use_and_not_in_training() {
    let tokens = |shift, pass: Pass| {
        let mut config = config();
        config.decoding.finding_shifts = vec![0.0, 0.0, shift];
        let model = Weights::load(randomised(build), CPU, |weights| Hergen::new(weights, &config, &vocabulary()));
        let tokens = model.unwrap().represent(&timelines(&[&SERIES]), true, &pass).unwrap();
        tokens.flatten_all().unwrap().to_vec1::<f32>().unwrap()
    };
    assert!(distance(&tokens(0.0, Pass::inference()), &tokens(3.0, Pass::inference())) > 0.01);
    assert_eq!(tokens(0.0, Pass::training(1)), tokens(3.0, Pass::training(1)));
}

#[test]
fn a_later_study_cannot_change_an_earlier_one() {
    let (whole, other_ending) = (represent(&[&SERIES]), represent(&[&[SERIES[0], SERIES[1], (9, Some(900))]]));
    assert_eq!(whole[..2], other_ending[..2]);
    assert!(distance(&whole[2], &other_ending[2]) > 0.01);
    assert!(distance(&whole[1], &represent(&[&SERIES[..2]])[1]) < 1e-5);
}

#[test]
fn an_earlier_image_changes_a_later_study() {
    assert!(distance(&represent(&[&SERIES])[2], &represent(&[&[(9, Some(100)), SERIES[1], SERIES[2]]])[2]) > 0.01);
}

#[test]
fn an_earlier_date_changes_a_later_study_but_the_epoch_does_not() {
    let whole = represent(&[&SERIES]);
    assert!(distance(&whole[2], &represent(&[&[SERIES[0], (2, Some(140)), SERIES[2]]])[2]) > 1e-3);
    assert_eq!(whole, represent(&[&SERIES.map(|(seed, day)| (seed, day.map(|day| day - 5000)))]));
}

#[test]
fn undated_studies_stand_at_the_nominal_interval_and_far_dates_share_the_last_entry() {
    let second_at = |days: [Option<i64>; 2]| represent(&[&[(1, days[0]), (2, days[1])]]);
    assert_eq!(second_at([None, None]), second_at([Some(0), Some(30)]));
    assert_eq!(second_at([Some(0), Some(9000)]), second_at([Some(i64::MIN), Some(i64::MAX)]));
}

#[test]
fn patients_in_one_batch_do_not_see_each_other() {
    let together = represent(&[&[(7, None)], &SERIES, &[(8, None), (9, None)]]);
    let apart = [represent(&[&[(7, None)]]), represent(&[&SERIES]), represent(&[&[(8, None), (9, None)]])].concat();
    assert!(distance(&together.concat(), &apart.concat()) < 1e-5);
}

#[test]
fn the_history_starts_as_the_identity() {
    let model = Weights::load(Weights::draw(1, build).unwrap(), CPU, build).unwrap();
    let tokens = |history| {
        model.represent(&timelines(&[&SERIES]), history, &Pass::inference()).unwrap().to_vec3::<f32>().unwrap()
    };
    assert_eq!(tokens(true), tokens(false));
}

#[test]
fn every_tensor_gets_the_right_gradient() {
    let (config, vocabulary, batch) = (config(), vocabulary(), timelines(&[&SERIES, &[(4, None)]]));
    let targets =
        [("No effusion.", None), ("The effusion is new.", Some(0)), ("edema", Some(3)), ("No effusion.", None)];
    let targets = targets.map(|(findings, change)| target(findings, "stable", change));
    check_every_gradient(&randomised(build), |tensors| {
        let model = Weights::load(tensors, CPU, |weights| Hergen::new(weights, &config, &vocabulary)).unwrap();
        nn::losses::total(&model.loss(&batch, &targets, &OBJECTIVE, &Pass::inference()).unwrap()).unwrap()
    });
}

/// Weights that have learned two reports by heart: one for image 1 alone, and one for image 1 after image 2.
fn memorised() -> Tensors {
    let variables = Weights::trainable(&Weights::draw(1, build).unwrap(), CPU).unwrap();
    let (model, mut optimizer) =
        (Weights::load(variables.clone(), CPU, build).unwrap(), AdamW::new(&variables, 0.0).unwrap());
    let batch = timelines(&[&[(1, None)], &[(2, None), (1, None)]]);
    let plain = target("No effusion.", "no edema", None);
    let too_long = target("The effusion is new. No effusion. No effusion. No effusion.", "worsened edema", Some(0));
    for step in 1..=250 {
        let terms = model
            .loss(&batch, &[plain.clone(), plain.clone(), too_long.clone()], &OBJECTIVE, &Pass::inference())
            .unwrap();
        optimizer.step(step, &optimizer.gradients(&nn::losses::total(&terms).unwrap()).unwrap(), 1.0, 0.01).unwrap();
    }
    Weights::detached(&variables)
}

#[test]
fn drafts_follow_the_history_keep_the_impression_and_obey_the_ban() {
    let drafter = FreeDrafter::new(&config(), &vocabulary(), memorised(), CPU).unwrap();
    let images = [image(2), image(1)];
    let visits = images.each_ref().map(|features| Visit { features, day: None });
    let texts = |draft: &Draft| {
        [&draft.findings, &draft.impression].map(|part| part.iter().map(|it| it.text.clone()).collect::<Vec<_>>())
    };

    let (alone, compared) = (drafter.draft(&visits[1..], &[]).unwrap(), drafter.draft(&visits, &[]).unwrap());
    assert_eq!(texts(&alone), [["No effusion."], ["no edema"]]);
    assert_eq!(
        texts(&compared),
        [&["The effusion is new.", "No effusion.", "No effusion.", "No"][..], &["worsened edema"]]
    );
    assert!(compared.findings[0].confidence > 0.5);

    let banned = drafter.draft(&visits, &["new", "worsened"]).unwrap();
    assert!(
        texts(&banned).concat().iter().all(|text| !text.contains("new") && !text.contains("worsened")),
        "{banned:?}"
    );

    let requests = [&visits[1..], &visits].map(|visits| Request { visits, banned_words: &[] });
    assert_eq!(
        drafter.draft_batch(&requests).unwrap().iter().map(texts).collect::<Vec<_>>(),
        [texts(&alone), texts(&compared)]
    );
}

#[test]
fn the_starter_loads_and_reads_four_priors() {
    let starter = hergen::starter().unwrap();
    FreeDrafter::load(&starter, CPU).unwrap();
    assert_eq!(starter.config::<hergen::Config>(nn::Architecture::Hergen).unwrap().max_studies, 5);
}

#[test]
fn only_a_benchmark_is_scored_without_the_8_bit_weights_that_the_viewer_drafts_with() {
    let (tensors, features) = (randomised(build), image(1));
    let is_scored_as_viewed = |benchmark| {
        let config = Config { benchmark, ..config() };
        let [viewed, scored] = [FreeDrafter::new, FreeDrafter::for_scoring].map(|drafter| {
            let drafter = drafter(&config, &vocabulary(), tensors.clone(), CPU).unwrap();
            drafter.draft(&[Visit { features: &features, day: None }], &[]).unwrap()
        });
        viewed == scored
    };
    assert!(is_scored_as_viewed(None));
    assert!(!is_scored_as_viewed(Some(hergen::Benchmark { max_words: 60, min_count: 10 })));
}
