use dataset::{Region, Split};
use image::GrayImage;
use nn::Architecture::{Hergen, Protrans, Sight};
use nn::ModelFolder;
use training::{Assessment, Error};

use crate::{Lab, Run};

/// Gives every study of the lab's data set the mask `name`.
fn add_masks(lab: &Lab, name: &str) {
    let table = String::from_utf8(lab.read("data/studies.csv")).unwrap();
    let cells = std::iter::once("mask").chain(std::iter::repeat(name));
    let rows = table.lines().zip(cells).map(|(row, cell)| format!("{row},{cell}\n"));
    std::fs::write(lab.path("data/studies.csv"), String::from_iter(rows)).unwrap();
}

#[test]
fn a_sight_model_has_the_findings_of_its_recipe_no_tokenizer_and_calibrated_odds() {
    let lab = Lab::new();
    let settings = ["model.findings=['effusion', 'opacity', 'drain']", "model.further_findings=['hernia']"];
    let evaluations = lab.train(Sight, "out", Run { settings: &settings, ..Run::default() }).unwrap();
    let model = ModelFolder::open(&lab.path("out")).unwrap();
    assert_eq!(model.identity().findings, ["effusion", "opacity", "drain"]);
    assert!(
        !lab.path("out/tokenizer.json").exists() && model.card().contains("Its findings: effusion, opacity, drain.")
    );
    assert!(evaluations[0].scores.iter().any(|score| score.name == "not_frontal"));

    let (scored, _) = training::evaluate(&model, &lab.data(), None, Assessment::default(), lab.place(&())).unwrap();
    let balance = scored.scores.iter().find(|score| score.name == "expected_over_observed").unwrap();
    assert!((0.4..2.5).contains(&balance.value), "{balance:?}");
    training::record(&lab.path("out"), &scored).unwrap();
    assert_eq!(ModelFolder::open(&lab.path("out")).unwrap().identity(), model.identity());
}

#[test]
fn masks_are_scored_beside_their_mean_and_a_wrong_one_is_named() {
    let lab = Lab::new();
    add_masks(&lab, "mask.png");
    let save = |levels: [u8; 3]| {
        GrayImage::from_fn(30, 30, |x, _| [levels[x as usize / 10]].into()).save(lab.path("data/mask.png")).unwrap()
    };
    save([255, 0, 255]);
    let error = lab.train(Sight, "wrong", Run::default()).unwrap_err();
    assert!(matches!(&error, Error::Mask { path, .. } if path.ends_with("mask.png")), "{error}");

    save([80, 240, 160]);
    let scores = lab.train(Sight, "out", Run::default()).unwrap().remove(0).scores;
    let baseline = |name: &str| scores.iter().find(|score| score.name == name).unwrap().baseline;
    assert_eq!([baseline("lung_dice"), baseline("heart_dice")], [1.0; 2]);
    assert!(baseline("ratio_error") < 1e-9);
}

#[test]
fn hergen_refines_any_sight_model_and_is_scored_on_its_history() {
    let mut lab = Lab::new();
    lab.train(Sight, "eyes", Run { settings: &["model.findings=['effusion', 'edema']"], ..Run::default() }).unwrap();
    // Six steps teach nothing, so it is made to state an effusion on every film.
    let mut config: serde_json::Value = serde_json::from_slice(&lab.read("eyes/config.json")).unwrap();
    config["model"]["calibration"]["effusion"]["threshold"] = 1e-5.into();
    std::fs::write(lab.path("eyes/config.json"), config.to_string()).unwrap();
    lab.1.sight = Some(ModelFolder::open(&lab.path("eyes")).unwrap());
    lab.train(Hergen, "out", Run::default()).unwrap();
    let model = ModelFolder::open(&lab.path("out")).unwrap();
    assert!(model.identity().inputs.contains(&nn::Input::Plan));

    let (scored, _) =
        training::evaluate(&model, &lab.data(), Some(Split::Train), Assessment::default(), lab.place(&())).unwrap();
    let value =
        |name: &str| scored.scores.iter().find(|score| score.name == name).unwrap_or_else(|| panic!("{name}")).value;
    let [alone, with_priors] = ["history_auc_sight_alone", "history_auc_priors"].map(value);
    assert!((value("gain_priors_over_sight_alone") - (with_priors - alone)).abs() < 1e-9);
    assert!(value("worded_by_decoder") < 0.5, "nine steps teach no wording");
}

#[test]
fn without_a_plan_the_starter_recipe_trains_a_free_decoder_with_finding_maps() {
    let lab = Lab::new();
    lab.train(
        Hergen,
        "out",
        Run { settings: &["model.plan=false", "model.projection.finding_width=4"], ..Run::default() },
    )
    .unwrap();
    assert!(!ModelFolder::open(&lab.path("out")).unwrap().identity().inputs.contains(&nn::Input::Plan));
    let log = String::from_utf8(lab.read("out/metrics.jsonl")).unwrap();
    assert!(log.contains("finding_maps") && !log.contains("refinement"));
}

#[test]
fn outlines_teach_the_masks_of_sight_and_the_maps_of_protrans() {
    let lab = Lab::new();
    let mut set = lab.data();
    set.regions = set.regions.iter().map(|it| Region::outlined(&it.study_id, &it.finding, it.polygon())).collect();
    lab.train(Sight, "boxed", Run::default()).unwrap();
    set.write_tables().unwrap();
    lab.train(Sight, "outlined", Run::default()).unwrap();
    let has_loss = |run: &str, loss: &str| {
        let log = String::from_utf8(lab.read(&format!("{run}/metrics.jsonl"))).unwrap();
        let lines = log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        lines.filter_map(|line| line["losses"][loss].as_f64()).any(|value| value > 0.0)
    };
    assert!(has_loss("outlined", "masks") && has_loss("outlined", "overlap") && !has_loss("boxed", "masks"));

    let settings = ["stages.prototypes.objective.graded_by_sight=false"];
    lab.train(Protrans, "change", Run { settings: &settings, ..Run::default() }).unwrap();
    assert!(has_loss("change", "drawn"));
}

#[test]
fn the_last_blocks_of_sights_encoder_learn_and_the_first_stay() {
    let lab = Lab::new();
    let trained = |out: &str, rate: &str| {
        let rates = ["anatomy", "films"].map(|stage| format!("stages.{stage}.learning_rate={rate}"));
        let settings = ["model.encoder.trained=true", "model.encoder.frozen_layers=1", &rates[0], &rates[1]];
        lab.train(Sight, out, Run { settings: &settings, ..Run::default() }).unwrap();
        ModelFolder::open(&lab.path(out)).unwrap().tensors().unwrap()
    };
    let (before, after) = (trained("still", "0.0"), trained("moved", "0.01"));
    let has_moved = |part: &str| {
        let values = |tensor: &candle_core::Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
        let own: Vec<_> = before.iter().filter(|(name, _)| name.starts_with(part)).collect();
        assert!(!own.is_empty(), "{part}");
        own.iter().any(|(name, tensor)| values(tensor) != values(&after[*name]))
    };
    assert_eq!(
        ["encoder.patch_embedding", "encoder.blocks.0", "encoder.blocks.1"].map(has_moved),
        [false, false, true]
    );
}
