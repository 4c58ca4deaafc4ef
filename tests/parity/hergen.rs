//! The projection, the group causal transformer and HERGen's losses, against the paper's equations.

use hergen::{Config, Hergen, Labels, Objective, Target, Timelines};
use nn::{Pass, Weights};
use serde_json::json;

use crate::backbones::encoder;
use crate::reference::{CPU, Reference, assert_close, parse, silent, stack};
use crate::text::{small_bert, small_gpt2};

fn targets(reference: &Reference) -> Vec<Target> {
    let reports: Vec<(String, String)> = reference.fact("reports");
    let (present, change): (Vec<[u8; 7]>, Vec<[i8; 7]>) = (reference.fact("present"), reference.fact("change"));
    let labels = present.into_iter().zip(change).map(|(present, change)| Labels {
        present: present.map(|present| Some(present == 1)).into(),
        change: change.map(|change| change.try_into().ok()).into(),
    });
    let regions = reference.tensors.get("regions").map(|regions| regions.to_vec3::<f32>().unwrap());
    let target = |(study, ((findings, impression), labels)): (usize, _)| Target {
        findings,
        impression,
        labels,
        regions: (0..7).map(|finding| Some(regions.as_ref()?[study][finding].clone())).collect(),
        pieces: Vec::new(),
    };
    reports.into_iter().zip(labels).enumerate().map(target).collect()
}

fn check(name: &str, additions: bool) {
    let added_width = if additions { 5 } else { 0 };
    let mut config: Config = parse(json!({
        "encoder": encoder(json!({"source": "random", "width": 6})), "max_studies": 3, "lag_bias": additions,
        "projection": {"tokens": 4, "adapter_width": added_width, "finding_width": added_width, "feature_dropout": 0},
        "dates": {"scale": if additions { "logarithmic" } else { "days" }, "entries": 10, "nominal_days": 30},
        "history": stack(2), "decoder": stack(4), "gpt2": small_gpt2(), "text_encoder": stack(2), "bert": small_bert(),
        "alignment_width": 4, "max_tokens": 48, "decoding": {"beams": 3, "negation_penalty": 0},
    }));
    let reference = Reference::open(name);
    let (vocabulary, mut tensors) = Hergen::start(&mut config, &|| unreachable!("GPT-2 has one"), &silent).unwrap();
    let variables = Weights::trainable(&reference.group("input"), CPU).unwrap();
    tensors.extend(variables.clone());
    let timelines =
        Timelines { features: tensors.remove("features").unwrap(), days: reference.fact("days"), seen: Vec::new() };
    let model = Weights::load(tensors, CPU, |weights| Hergen::new(weights, &config, &vocabulary)).unwrap();

    let pass = Pass::inference();
    assert_close("output", &model.represent(&timelines, true, &pass).unwrap(), &reference.tensors["output"]);
    let label_weight = if additions { 0.4 } else { 0.0 };
    let objective = Objective { history: true, alignment_weight: 0.7, label_weight, temperature: 0.07 };
    reference.check_losses(&model.loss(&timelines, &targets(&reference), &objective, &pass).unwrap(), &variables);
}

#[test]
fn as_in_the_paper() {
    check("hergen", false);
}

#[test]
fn with_the_starters_additions() {
    check("hergen_with_additions", true);
}
