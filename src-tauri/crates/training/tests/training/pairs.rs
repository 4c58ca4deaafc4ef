//! The aligned ProTrans, over the real encoder and the sight starter.

use nn::Architecture::Protrans;
use nn::ModelFolder;
use training::Training;

use crate::Lab;

#[test]
fn an_aligned_model_learns_from_made_pairs_keeps_sights_trunk_and_is_scored_beside_subtraction() {
    let lab = Lab::new();
    let options = phantoms::Options { patients: 12, seed: 1, size: 128 };
    phantoms::write_data_set(&lab.path("films"), &options, &|_| ()).unwrap();
    let mut films = dataset::DataSet::open(&lab.path("films")).unwrap();
    // Opacities are put only into real films, and only into normal ones.
    for study in &mut films.studies {
        study.synthetic = false;
        if study.patient_id.ends_with(['1', '3', '5', '7']) {
            study.labels = vec!["No Finding".into()];
        }
    }
    let settings = [
        "data.made_pairs={grown=2, retaken=2}",
        "stages.pretraining.steps=0",
        "stages.prototypes.steps=4",
        "stages.prototypes.batch=6",
        "stages.prototypes.objective.made_share=0.7",
    ];
    let (out, settings) = (lab.path("out"), settings.map(str::to_owned));
    let training = Training {
        architecture: Protrans,
        data: &[films],
        recipe: "starter",
        settings: &settings,
        out: &out,
        from: None,
        resume: false,
    };
    let scores = training::train(&training, lab.place(&())).unwrap().remove(0).scores;
    assert!(scores.iter().any(|score| score.name == "macro_accuracy" && score.subtraction.is_some()));
    assert!(scores.iter().any(|score| score.name == "gain_macro_accuracy_over_subtraction"));

    let log = String::from_utf8(lab.read("out/metrics.jsonl")).unwrap();
    let drawn = log
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["losses"]["drawn"].as_f64());
    assert!(drawn.sum::<f64>() > 0.0, "{log}");

    let (model, sight) = (ModelFolder::open(&out).unwrap(), sight::starter().unwrap());
    assert!(model.card().contains("Sight subtracted") && model.identity().findings.len() == 9);
    let weights = |model: &ModelFolder, name: &str| model.tensors().unwrap()[name].to_vec2::<f32>().unwrap();
    assert!(weights(&model, "sight.disease.trunk.input.weight") == weights(&sight, "disease.trunk.input.weight"));
}
