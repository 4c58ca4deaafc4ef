use nn::Architecture::{Hergen, Protrans, Sight};
use nn::ModelFolder;

use training::{Assessment, Training};

use crate::{Lab, Run, repository};

#[test]
fn a_card_names_no_local_path_and_passes_its_credit_on() {
    let lab = Lab::new();
    let train = |out: &str, credit: &str, from: Option<&ModelFolder>| {
        lab.train(Protrans, out, Run { settings: &[&format!("credit={credit}")], from, ..Run::default() }).unwrap();
        ModelFolder::open(&lab.path(out)).unwrap()
    };
    let base = train("base", "Films by [Ward A](https://example.org).\n\nUnder CC BY.", None);
    let tuned = train("tuned", "Reports by Ward B.", Some(&base));
    let credit = "## Credit\n\nReports by Ward B.\n\nOf the model that it started from:\n\n\
                  Films by [Ward A](https://example.org).\n\nUnder CC BY.\n\n## Scores";
    assert!(tuned.card().contains(credit), "{}", tuned.card());
    assert!(base.card().contains("source = \"LOCAL_FOLDER\"") && base.card().contains("source=LOCAL_FOLDER"));
    for card in [base.card(), tuned.card()] {
        assert!(!card.contains("references") && !card.contains(lab.0.path().to_str().unwrap()), "{card}");
        assert!(card.matches("Ward A").count() == 1 && !card.contains("an archive's patients"), "{card}");
    }
}

#[test]
fn a_cards_recipe_trains_the_same_model_again_and_its_calibration_is_the_models_own() {
    let lab = Lab::new();
    let again = |model: &ModelFolder, from: Option<&ModelFolder>| {
        let recipe = model.card().split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
        assert!(
            !recipe.contains("calibration") && lab.read(&format!("{}/recipe.toml", model.name())) == recipe.as_bytes()
        );
        let backbone = repository().join("tests/parity/references/dinov2").display().to_string().replace('\\', "/");
        let (file, out) = (lab.path("again.toml"), lab.path(&format!("{}-again", model.name())));
        std::fs::write(&file, recipe.replace("LOCAL_FOLDER", &backbone)).unwrap();
        let (architecture, recipe, data) = (model.architecture(), file.to_str().unwrap(), &[lab.data()]);
        let training = Training { architecture, data, recipe, settings: &[], out: &out, from, resume: false };
        training::train(&training, lab.place(&())).unwrap();
        let data_hash = |card: &str| card.split("SHA-256").nth(1).unwrap()[..66].to_owned();
        let repeated = ModelFolder::open(&out).unwrap();
        assert_eq!((repeated.hash(), data_hash(repeated.card())), (model.hash(), data_hash(model.card())));
    };
    for architecture in [Sight, Hergen, Protrans] {
        lab.train(architecture, architecture.key(), Run::default()).unwrap();
        again(&ModelFolder::open(&lab.path(architecture.key())).unwrap(), None);
    }
    let base = ModelFolder::open(&lab.path("sight")).unwrap();
    lab.train(Sight, "tuned", Run { from: Some(&base), ..Run::default() }).unwrap();
    let tuned = ModelFolder::open(&lab.path("tuned")).unwrap();
    again(&tuned, Some(&base));

    let bias = |model: &ModelFolder| {
        format!("effusion: {{\"bias\":{},", model.config::<sight::Config>(Sight).unwrap().calibration["effusion"].bias)
    };
    let card = tuned.card();
    assert!(card.contains(&bias(&tuned)) && !card.contains(&bias(&base)), "{card}");
    assert!(card.contains("app train sight --data data --recipe starter --from sight "), "{card}");
    assert!(card.contains(&format!("Interval {}", env!("CARGO_PKG_VERSION"))));
    let opening = card.split("## Training data").next().unwrap();
    assert!(opening.contains("## What it can say") && opening.contains("On the validation patients"), "{opening}");
}

#[test]
fn a_model_on_a_local_backbone_runs_where_that_folder_is_not() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("backbone")).unwrap();
    let published = repository().join("tests/parity/references/dinov2/model.safetensors");
    std::fs::copy(published, lab.path("backbone/model.safetensors")).unwrap();
    let source = format!("model.encoder.source={}", lab.path("backbone").display());
    lab.train(Sight, "out", Run { settings: &[&source], ..Run::default() }).unwrap();
    let score = |name: &str| {
        let (model, cache) = (ModelFolder::open(&lab.path(name)).unwrap(), tempfile::tempdir().unwrap());
        model.check_files()?;
        let place = training::Workplace { feature_cache: cache.path(), ..lab.place(&()) };
        training::evaluate(&model, &lab.data(), None, Assessment::default(), place)
            .map(|(scored, said)| (scored, said.lines))
    };
    let (scored, before) = score("out").unwrap();
    training::record(&lab.path("out"), &scored).unwrap();
    let mut config: serde_json::Value = serde_json::from_slice(&lab.read("out/config.json")).unwrap();
    assert_eq!(config["model"]["encoder"]["source"], ".");

    // A folder of the last release names the backbone by its path.
    std::fs::create_dir(lab.path("old")).unwrap();
    config["model"]["encoder"]["source"] = lab.path("backbone").to_str().into();
    config["model"]["encoder"]["file"] = "model.safetensors".into();
    std::fs::write(lab.path("old/config.json"), config.to_string()).unwrap();
    for file in ["model.safetensors", "README.md"] {
        std::fs::copy(lab.path("out").join(file), lab.path("old").join(file)).unwrap();
    }
    assert_eq!(score("old").unwrap().1, before);

    std::fs::remove_dir_all(lab.path("backbone")).unwrap();
    std::fs::rename(lab.path("out"), lab.path("moved")).unwrap();
    assert_eq!(score("moved").unwrap().1, before);
    assert!(score("old").unwrap_err().to_string().contains("which is not there"));
}
