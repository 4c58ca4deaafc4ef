//! What ProTrans learns beyond its paper.

use clinical::{Finding, Progression};
use dataset::{Split, Study};
use nn::Architecture::Protrans;
use nn::ModelFolder;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use training::Training;

use crate::{Lab, Run};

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
    let scores = training::train(&training, lab.place(&())).unwrap().remove(0).evaluation.scores;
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

#[test]
fn enough_real_patients_teach_a_model_to_tell_people_apart_and_fine_tuning_keeps_that() {
    let lab = Lab::new();
    let few = lab.train(Protrans, "few", Run::default()).unwrap();
    assert!(few[0].scores.iter().all(|score| !score.name.ends_with("_person_warned")));

    // Each person is a pattern, which their two films show with different noise.
    let (mut set, mut generator) = (dataset::DataSet::empty(&lab.path("data")), ChaCha8Rng::seed_from_u64(1));
    for patient in 0..480 {
        let pattern: [u8; 4] = std::array::from_fn(|_| generator.random_range(20..240));
        let ids = [0, 1].map(|order| format!("{patient}-{order}"));
        for (id, order) in ids.iter().zip(0..) {
            let (path, split) =
                (lab.path(&format!("data/{id}.png")), if patient < 260 { Split::Train } else { Split::Val });
            let grey = |x: u32, y: u32| [pattern[(x % 2 + 2 * (y % 2)) as usize] + generator.random_range(0..4)].into();
            image::GrayImage::from_fn(6, 6, grey).save(&path).unwrap();
            set.studies.push(Study { order: Some(order), split, ..Study::new(&patient.to_string(), id, path) });
        }
        let ([prior, current], progression) = (ids, Progression::ALL[patient % 3]);
        set.pairs.push(dataset::Pair { prior, current, finding: Finding::Effusion, progression, position: None });
    }
    ["boxes.csv", "pairs.csv"].iter().for_each(|table| std::fs::remove_file(lab.path("data").join(table)).unwrap());
    set.write_tables().unwrap();
    let scores = lab.train(Protrans, "many", Run::default()).unwrap().remove(0).scores;
    let value = |name: &str| scores.iter().find(|score| score.name == name).unwrap().value;
    assert!(value("same_person_warned") <= 0.01 && value("other_person_warned") > 0.8, "{scores:?}");

    let many = ModelFolder::open(&lab.path("many")).unwrap();
    lab.train(Protrans, "tuned", Run { from: Some(&many), ..Run::default() }).unwrap();
    let head = |model: &ModelFolder| model.tensors().unwrap()["person.projection.weight"].to_vec2::<f32>().unwrap();
    assert_eq!(head(&ModelFolder::open(&lab.path("tuned")).unwrap()), head(&many));
}
