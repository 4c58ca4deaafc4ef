use nn::Architecture::{Hergen, Protrans, Sight};

use crate::{Lab, Run, repository};

fn starter() -> String {
    std::fs::read_to_string(repository().join("models/protrans-starter.toml")).unwrap()
}

#[test]
fn a_wrong_setting_is_named_with_its_remedy() {
    let lab = Lab::new();
    let cases = [
        ("optimiser.clip_norm=2", "Did you mean `optimizer`?"),
        ("stages.prototypes.learningrate=1e-3", "Did you mean `stages.prototypes.learning_rate`?"),
        ("stages.third.steps=1", "pretraining, prototypes"),
        ("seed", "needs the form key=value"),
        ("seed=many", "`many` is no integer for `seed`"),
        ("stages.prototypes.batch=0", "batch and validate_every must be at least 1"),
        ("data.synthetic_share=1.5", "from 0 to 1"),
        ("model.progression.heads=3", "A width of 8 cannot be divided among 3 heads"),
        ("model.progression.heads=0", "cannot be divided among 0 heads"),
        ("model.encoder.feature_layers=[9]", "feature_layers"),
    ];
    for (setting, message) in cases {
        let error = lab.train(Protrans, "out", Run { settings: &[setting], ..Run::default() }).unwrap_err().to_string();
        assert!(error.contains(message), "{setting}: {error}");
    }
}

#[test]
fn a_recipe_saved_on_windows_trains_the_same_model_and_a_wrong_one_says_why() {
    let lab = Lab::new();
    let train = |out: &str, bytes: Vec<u8>| {
        std::fs::write(lab.path("recipe.toml"), bytes).unwrap();
        lab.train(Protrans, out, Run { recipe: Some(&lab.path("recipe.toml")), ..Run::default() })
            .map_err(|it| it.to_string())
    };
    train("clean", starter().into()).unwrap();
    train("windows", format!("\u{FEFF}{}", starter().replace('\n', "\r\n").replace("= 1.0", "= 1")).into()).unwrap();
    assert!(lab.read("windows/model.safetensors") == lab.read("clean/model.safetensors"));

    let misspelt = train("out", starter().replace("twin_share", "twins_share").into()).unwrap_err();
    assert!(misspelt.contains("Did you mean `stages.objective.twin_share`?"), "{misspelt}");
    let utf16 =
        train("out", format!("\u{FEFF}{}", starter()).encode_utf16().flat_map(u16::to_le_bytes).collect()).unwrap_err();
    assert!(utf16.contains("saved as UTF-8"), "{utf16}");
}

#[test]
fn a_recipe_that_extends_another_trains_the_same_model_as_one_written_out() {
    let lab = Lab::new();
    let train = |out: &str, text: &str, settings| {
        std::fs::write(lab.path("recipe.toml"), text).unwrap();
        let run = Run { recipe: Some(&lab.path("recipe.toml")), settings, ..Run::default() };
        lab.train(Protrans, out, run).map_err(|it| it.to_string())
    };
    train("whole", &starter(), &["seed=9", "stages.prototypes.learning_rate=0.02"]).unwrap();
    let short = "extends = 'starter'\nseed = 9\n[[stages]]\nname = 'prototypes'\nlearning_rate = 0.02";
    train("short", short, &[]).unwrap();
    assert!(lab.read("short/model.safetensors") == lab.read("whole/model.safetensors"));

    for (wrong, right, message) in [
        ("'Starter'", "'starter'", r#"Name one of "starter", "paper""#),
        ("extend", "extends", "Did you mean `extends`?"),
        ("learningrate", "learning_rate", "Did you mean `stages.learning_rate`?"),
    ] {
        let error = train("out", &short.replace(right, wrong), &[]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_setting_that_could_have_no_effect_is_refused_with_the_reason() {
    let lab = Lab::new();
    let cases: [(_, &[&str], _); 13] = [
        (Sight, &["stages.films.rate_factors.encoder=0.1"], "`model.encoder.trained = true`"),
        (
            Sight,
            &["stages.films.rate_factors={standardiser=2}"],
            "the parts that learn in this run are anatomy, disease",
        ),
        (Sight, &["model.encoder.frozen_layers=1"], "the whole encoder is frozen"),
        (Sight, &["stages.films.objective.losses.masks=3"], "no outlines"),
        (Sight, &["stages.films.objective.losses.start=1"], "a new model has no start"),
        (Sight, &["extension.encoder_blocks=1"], "--from"),
        (Hergen, &["data.views=4"], "a synthetic film has one view"),
        (Hergen, &["data.synthetic_share=0.5"], "all real or all synthetic"),
        (Hergen, &["stages.single.objective.temperature=0.2"], "no alignment loss"),
        (Hergen, &["stages.single.steps=0", "stages.single.learning_rate=0.1"], "`single` has no steps"),
        (Protrans, &["stages.prototypes.patience=5"], "too few validations"),
        (Protrans, &["data.made_pairs.grown=5"], "not aligned"),
        (Protrans, &["model.encoder.trained=true", "model.aligned=true"], "cannot have it"),
    ];
    for (architecture, settings, reason) in cases {
        let error = lab.train(architecture, "out", Run { settings, ..Run::default() }).unwrap_err().to_string();
        assert!(error.contains("would have no effect") && error.contains(reason), "{settings:?}: {error}");
    }

    let file = lab.path("recipe.toml");
    let from_file = |text: String, from| {
        std::fs::write(&file, text).unwrap();
        lab.train(Protrans, "out", Run { recipe: Some(&file), from, ..Run::default() }).unwrap_err().to_string()
    };
    let error = from_file(starter().replace("steps = 1400", "steps = 1400\nrate_factors = { encoder = 1.0 }"), None);
    assert!(error.contains("`stages.prototypes.rate_factors.encoder` would have no effect"), "{error}");
    lab.train(Protrans, "base", Run::default()).unwrap();
    let base = nn::ModelFolder::open(&lab.path("base")).unwrap();
    let error = from_file("extends = 'starter'\nmodel.temperature = 0.2".into(), Some(&base));
    assert!(error.contains("`model.temperature` would have no effect, because with --from"), "{error}");
}
