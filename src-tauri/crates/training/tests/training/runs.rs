use std::sync::atomic::{AtomicUsize, Ordering};

use dataset::Split;
use nn::Architecture::{Hergen, Protrans, Sight};
use nn::ModelFolder;
use training::{Assessment, Error, Monitor};

use crate::{Lab, Run};

/// Presses Ctrl-C after some steps or, with `kill`, dies there without a chance to save.
pub struct Stop {
    after_steps: usize,
    kill: bool,
    steps: AtomicUsize,
}

impl Stop {
    pub fn after(after_steps: usize, kill: bool) -> Self {
        Self { after_steps, kill, steps: AtomicUsize::new(0) }
    }
}

impl Monitor for Stop {
    fn progress(&self, _: &str, _: u64, _: u64, remark: &str) {
        if remark.starts_with("loss") && self.steps.fetch_add(1, Ordering::Relaxed) + 1 == self.after_steps && self.kill
        {
            std::panic::resume_unwind(Box::new("killed"));
        }
    }

    fn interrupted(&self) -> bool {
        self.steps.load(Ordering::Relaxed) >= self.after_steps
    }
}

#[test]
fn a_run_that_is_interrupted_and_killed_ends_with_the_same_weights_and_log_as_an_unbroken_one() {
    for architecture in [Hergen, Protrans, Sight] {
        let lab = Lab::new();
        lab.train(architecture, "unbroken", Run::default()).unwrap();
        let resume = |monitor| lab.train(architecture, "broken", Run { resume: true, monitor, ..Run::default() });
        let (interrupt, kill) = (Stop::after(1, false), Stop::after(4, true));
        assert!(matches!(resume(Some(&interrupt)), Err(Error::Interrupted)));
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| resume(Some(&kill)))).is_err());
        assert!(!ModelFolder::exists(&lab.path("broken")));
        resume(None).unwrap();
        for file in ["model.safetensors", "config.json", "metrics.jsonl"] {
            assert!(
                lab.read(&format!("broken/{file}")) == lab.read(&format!("unbroken/{file}")),
                "{architecture} {file}"
            );
        }
        assert!(!lab.path("broken/checkpoint.safetensors").exists());

        lab.train(architecture, "other seed", Run { settings: &["seed=2"], ..Run::default() }).unwrap();
        assert!(lab.read("other seed/model.safetensors") != lab.read("unbroken/model.safetensors"));
    }
}

#[test]
fn no_run_overwrites_another() {
    let lab = Lab::new();
    let train = |run| lab.train(Protrans, "out", run);
    let stop = Stop::after(1, false);
    assert!(matches!(train(Run { monitor: Some(&stop), ..Run::default() }), Err(Error::Interrupted)));
    assert!(matches!(train(Run::default()), Err(Error::Occupied(_))));
    assert!(matches!(train(Run { resume: true, settings: &["seed=2"], ..Run::default() }), Err(Error::OtherRun(_))));
    train(Run { resume: true, ..Run::default() }).unwrap();
    assert!(matches!(train(Run::default()), Err(Error::Occupied(_))));
    assert!(matches!(train(Run { resume: true, ..Run::default() }), Err(Error::Finished(_))));
}

#[test]
fn a_run_is_not_resumed_on_other_images_or_boxes() {
    let lab = Lab::new();
    let stop = Stop::after(1, false);
    assert!(lab.train(Protrans, "out", Run { monitor: Some(&stop), ..Run::default() }).is_err());
    let resume = || lab.train(Protrans, "out", Run { resume: true, ..Run::default() });
    let trained: Vec<_> = lab.data().studies.into_iter().filter(|study| study.split == Split::Train).collect();
    let no_boxes = lab.read("data/boxes.csv").split(|&byte| byte == b'\n').next().unwrap().to_vec();
    let other_image = std::fs::read(&trained[1].image).unwrap();
    for (file, other) in [(trained[0].image.clone(), other_image), (lab.path("data/boxes.csv"), no_boxes)] {
        let own = std::fs::read(&file).unwrap();
        std::fs::write(&file, other).unwrap();
        assert!(matches!(resume(), Err(Error::OtherRun(_))), "{file:?}");
        std::fs::write(&file, own).unwrap();
    }
    resume().unwrap();
}

#[test]
fn a_loss_that_is_not_finite_stops_the_run_and_leaves_the_checkpoint() {
    let lab = Lab::new();
    let error =
        lab.train(Hergen, "out", Run { settings: &["stages.history.objective.temperature=0.0"], ..Run::default() });
    assert!(matches!(&error, Err(Error::Diverged { stage, step: 1 }) if stage == "history"), "{error:?}");
    assert!(lab.path("out/checkpoint.safetensors").exists() && !ModelFolder::exists(&lab.path("out")));
}

#[test]
fn a_stage_ends_when_validation_stops_improving() {
    let lab = Lab::new();
    let settings =
        ["steps=50", "validate_every=1", "patience=2", "learning_rate=0.0"].map(|it| format!("stages.prototypes.{it}"));
    lab.train(Protrans, "out", Run { settings: &settings.each_ref().map(String::as_str), ..Run::default() }).unwrap();
    let log = String::from_utf8(lab.read("out/metrics.jsonl")).unwrap();
    let last: serde_json::Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!((last["stage"].as_str(), last["step"].as_u64()), (Some("prototypes"), Some(3)));
}

#[test]
fn reports_in_which_no_finding_can_be_read_teach_no_labels() {
    let lab = Lab::new();
    let learns_labels = |out: &str| {
        lab.train(Hergen, out, Run::default()).unwrap();
        String::from_utf8(lab.read(&format!("{out}/metrics.jsonl"))).unwrap().contains("refinement")
    };
    assert!(learns_labels("english"));
    let rows = lab.data().studies.into_iter().map(|study| {
        let (patient, image, split) = (study.patient_id, study.image, study.split);
        format!("{patient},{},{},{split},Erguss links.\n", study.study_id, image.display())
    });
    std::fs::write(
        lab.path("data/studies.csv"),
        format!("patient_id,study_id,image,split,findings\n{}", String::from_iter(rows)),
    )
    .unwrap();
    assert!(!learns_labels("german"));
}

#[test]
fn an_image_that_is_both_trained_on_and_held_out_is_refused() {
    let lab = Lab::new();
    let set = lab.data();
    let image = |split| &set.studies.iter().find(|study| study.split == split).unwrap().image;
    std::fs::copy(image(Split::Train), image(Split::Val)).unwrap();
    assert!(matches!(lab.train(Hergen, "out", Run::default()), Err(Error::Leak(path)) if path == *image(Split::Val)));
}

#[test]
fn training_never_opens_a_test_image_and_scoring_names_a_missing_one() {
    let lab = Lab::new();
    let set = lab.data();
    let held_out: Vec<_> = set.studies.iter().filter(|study| study.split == Split::Test).collect();
    held_out.iter().for_each(|study| std::fs::remove_file(&study.image).unwrap());
    lab.train(Hergen, "out", Run::default()).unwrap();
    let model = ModelFolder::open(&lab.path("out")).unwrap();
    let scored = training::evaluate(&model, &lab.data(), Some(Split::Test), Assessment::default(), lab.place(&()));
    assert!(matches!(scored, Err(Error::Image { path, .. }) if held_out.iter().any(|study| study.image == path)));
}

#[test]
fn fine_tuning_starts_from_the_models_own_weights() {
    let lab = Lab::new();
    lab.train(Protrans, "base", Run::default()).unwrap();
    let base = ModelFolder::open(&lab.path("base")).unwrap();
    let still = ["stages.pretraining.steps=0", "stages.prototypes.learning_rate=0.0"];
    lab.train(Protrans, "still", Run { from: Some(&base), settings: &still, ..Run::default() }).unwrap();
    lab.train(Protrans, "tuned", Run { from: Some(&base), ..Run::default() }).unwrap();
    assert!(lab.read("still/model.safetensors") == lab.read("base/model.safetensors"));
    assert!(lab.read("tuned/model.safetensors") != lab.read("base/model.safetensors"));
    assert!(String::from_utf8(lab.read("tuned/README.md")).unwrap().contains("from `base`"));
    let error = lab.train(Hergen, "wrong", Run { from: Some(&base), ..Run::default() }).unwrap_err();
    assert!(error.to_string().contains("base is a ProTrans model"), "{error}");
}

#[test]
fn recorded_scores_replace_that_data_sets_in_the_card_and_leave_the_rest() {
    let lab = Lab::new();
    lab.train(Protrans, "out", Run::default()).unwrap();
    let (before, weights) = (ModelFolder::open(&lab.path("out")).unwrap(), lab.read("out/model.safetensors"));
    let scored = training::evaluate(&before, &lab.data(), Some(Split::Test), Assessment::default(), lab.place(&()));
    training::record(&lab.path("out"), &scored.unwrap().0).unwrap();

    let after = ModelFolder::open(&lab.path("out")).unwrap();
    assert!(before.card().contains("### data, val (synthetic)") && !after.card().contains("### data, val"));
    assert!(after.card().contains("### data, test (synthetic)"));
    assert_eq!(after.card().split_once("## Limits").unwrap().1, before.card().split_once("## Limits").unwrap().1);
    assert_eq!((after.scores()[0]["split"].as_str(), after.scores().as_array().unwrap().len()), (Some("test"), 1));
    assert!(lab.read("out/model.safetensors") == weights);
}
