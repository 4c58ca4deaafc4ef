//! The progression encoder and ProTrans's losses, against the paper's equations.

use candle_core::{IndexOp, Tensor};
use clinical::{Finding, Progression};
use nn::{Features, Framing, Pass, Tensors, Vocabulary, Weights};
use protrans::{Comparer, Config, Example, FindingLabel, Protrans, Transition};
use serde_json::{Value, json};

use crate::backbones::encoder;
use crate::reference::{CPU, Reference, assert_close, parse, silent, stack};
use crate::text::small_bert;

/// The model that has the small BERT and `own` tensors.
fn parts(own: Tensors, layers: &Value) -> (Config, Vocabulary, Tensors) {
    let config = json!({
        "encoder": encoder(json!({"source": "random", "width": 6})), "feature_dropout": 0, "progression": stack(2),
        "text_encoder": stack(2), "bert": small_bert(), "max_tokens": 48, "alignment_width": 4, "temperature": 0.07,
        "map_centre": 0.3, "blur_maps": true,
    });
    let mut config = parse(joined(config, layers));
    let (vocabulary, mut tensors) = Protrans::start(&mut config, &|| unreachable!("BERT has one"), &silent).unwrap();
    tensors.extend(own.into_iter().filter(|(name, _)| name != "features"));
    (config, vocabulary, tensors)
}

fn joined(mut table: Value, more: &Value) -> Value {
    table.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    table
}

fn model(own: Tensors, layers: &Value) -> Protrans {
    let (config, vocabulary, tensors) = parts(own, layers);
    Weights::load(tensors, CPU, |weights| Protrans::new(weights, &config, &vocabulary)).unwrap()
}

fn examples(reference: &Reference) -> Vec<Example> {
    let reports: Vec<[String; 2]> = reference.fact("reports");
    let transitions: Vec<(Finding, Option<String>, usize)> = reference.fact("transitions");
    // An unknown label is -1.
    let (progression, present): (Vec<Vec<i8>>, [Vec<Vec<i8>>; 2]) =
        (reference.fact("progression"), reference.fact("present"));
    let regions = reference.tensors["regions"].to_vec3::<f32>().unwrap();
    let example = |(pair, (reports, (finding, position, change))): (usize, (_, (_, _, usize)))| Example {
        reports,
        transitions: vec![Transition { finding, position, progression: Progression::ALL[change] }],
        findings: Vec::from(std::array::from_fn::<_, 5, _>(|finding| FindingLabel {
            present: present.each_ref().map(|time| (time[pair][finding] >= 0).then_some(time[pair][finding] == 1)),
            progression: usize::try_from(progression[pair][finding]).ok().map(|class| Progression::ALL[class]),
            region: Some(regions[pair][finding].clone()),
            ..FindingLabel::default()
        })),
    };
    reports.into_iter().zip(transitions).enumerate().map(example).collect()
}

fn check_losses(reference: &Reference, examples: &[Example], layers: &Value, objective: &Value) {
    let variables = Weights::trainable(&reference.group("input"), CPU).unwrap();
    let settings = json!({"hard_share": 0.8, "bidirectional": true, "reconstruction_patches": 9});
    let objective = parse(joined(joined(reference.fact("weights"), &settings), objective));

    let images = [0, 1].map(|time| variables["features"].get(time).unwrap());
    let inputs = (&images, examples, &Vec::from_iter(0..9)[..]);
    let momentum = model(reference.group("momentum"), layers);
    let terms = model(variables.clone(), layers).loss(&momentum, inputs, &objective, &Pass::inference()).unwrap();
    assert_eq!(terms.len(), reference.group("loss").len());
    reference.check_losses(&terms, &variables);
}

#[test]
fn every_loss_and_gradient() {
    let reference = Reference::open("protrans");
    check_losses(&reference, &examples(&reference), &json!({}), &json!({}));
}

#[test]
fn the_layers_and_joined_texts_of_the_authors_code() {
    let reference = Reference::open("protrans_released");
    let transitions: Vec<Vec<(Finding, Option<String>, usize)>> = reference.fact("transitions");
    let transition = |(finding, position, change): (_, _, usize)| Transition {
        finding,
        position,
        progression: Progression::ALL[change],
    };
    let examples = reference.fact::<Vec<[String; 2]>>("reports").into_iter().zip(transitions).map(|(reports, told)| {
        Example { reports, transitions: told.into_iter().map(transition).collect(), findings: Vec::new() }
    });
    let layers = json!({
        "encoder": encoder(json!({"source": "random", "width": 8})), "direct_input": true,
        "single_norm": true, "head_width": 5, "summed_reconstruction": true, "says_no_change": true,
    });
    let objective = json!({"detach_states": true, "prototype": 0, "presence": 0, "map": 0});
    check_losses(&reference, &Vec::from_iter(examples), &layers, &objective);
}

#[test]
fn classification_by_prototypes_both_ways_round() {
    let reference = Reference::open("protrans");
    let (config, vocabulary, tensors) = parts(reference.group("input"), &json!({}));
    let comparer = Comparer::new(&config, &vocabulary, tensors, CPU).unwrap();
    for pair in 0..3 {
        let images = [0, 1].map(|time| {
            let tokens = reference.tensors["input.features"].i((time, pair)).unwrap();
            Features::new(&tokens, Framing::whole(1, 1)).unwrap()
        });
        let evidence = comparer.weigh(&[images.clone().into()]).unwrap().remove(0);
        let logits = Tensor::new(Vec::from_iter(evidence.iter().map(|it| it.progression.to_vec())), CPU).unwrap();
        assert_close("logits", &logits, &reference.tensors["output"].get(pair).unwrap());
    }
}
