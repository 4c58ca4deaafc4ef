use std::collections::BTreeMap;

use nn::Architecture::Protrans;
use serde_json::Value;

use crate::runs::Stop;
use crate::{Lab, Run};

fn lines(lab: &Lab, run: &str) -> Vec<Value> {
    let log = String::from_utf8(lab.read(&format!("{run}/metrics.jsonl"))).unwrap();
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn validation_starts_at_step_0_and_the_kept_step_is_the_best_trained_one() {
    let lab = Lab::new();
    let settings = ["stages.prototypes.steps=6", "stages.prototypes.validate_every=1", "stages.prototypes.patience=0"];
    lab.train(Protrans, "out", Run { settings: &settings, ..Run::default() }).unwrap();
    let mut validations = lines(&lab, "out");
    validations.retain(|line| line["stage"] == "prototypes" && line["validation"].is_object());
    assert!(validations.iter().map(|line| line["step"].as_u64().unwrap()).eq(0..=6));
    let score = |step: &usize| validations[*step]["validation"]["data macro accuracy"].as_f64().unwrap();
    let best = (1..=6).max_by(|one, other| score(one).total_cmp(&score(other))).unwrap();
    assert_eq!((&validations[0]["kept_step"], &validations[6]["kept_step"]), (&Value::Null, &best.into()));
    let said = format!("It has the weights of step {best} of 6 (stage: prototypes).");
    assert_eq!(training::kept_step(&lab.path("out")), Some(said));
}

#[cfg(unix)]
#[test]
fn tensorboard_reads_each_number_of_a_killed_and_resumed_run_once() {
    const READER: &str = "
import json
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
run = EventAccumulator('out').Reload()
print(json.dumps({tag: [[it.step, it.value] for it in run.Scalars(tag)] for tag in run.Tags()['scalars']}))";
    let lab = Lab::new();
    // It dies at step 2 of the second stage, after logging two steps that no checkpoint holds. A step of 130 takes two bytes.
    let settings = ["stages.prototypes.steps=130", "stages.prototypes.validate_every=65", "checkpoint_every=100"];
    let (run, kill) = (Run { settings: &settings, resume: true, ..Run::default() }, Stop::after(5, true));
    let killed = std::panic::AssertUnwindSafe(|| lab.train(Protrans, "out", Run { monitor: Some(&kill), ..run }));
    assert!(std::panic::catch_unwind(killed).is_err());
    let read = || -> BTreeMap<String, Vec<(u64, f64)>> {
        serde_json::from_str(&crate::python::python(READER, lab.0.path())).unwrap()
    };
    assert_eq!(read()["prototypes/losses/loss"].len(), 1);
    lab.train(Protrans, "out", run).unwrap();

    let (events, lines) = (read(), lines(&lab, "out"));
    for stage in ["pretraining", "prototypes"] {
        for tag in ["losses/loss", "learning_rate", "gradient_norm", "kept_step", "validation/data macro accuracy"] {
            let number = |line: &Value| Some((line["step"].as_u64()?, line.pointer(&format!("/{tag}"))?.as_f64()?));
            let logged: Vec<_> = lines.iter().filter(|line| line["stage"] == stage).filter_map(number).collect();
            let shown = &events[&format!("{stage}/{tag}")];
            // An event holds single precision.
            let is_same = |(one, other): (&(u64, f64), &(u64, f64))| {
                one.0 == other.0 && (one.1 - other.1).abs() <= 1e-6 * one.1.abs()
            };
            assert!(
                shown.len() == logged.len() && shown.iter().zip(&logged).all(is_same),
                "{tag}: {shown:?} {logged:?}"
            );
        }
    }
}
