//! The progression encoder and ProTrans's losses, against the paper's equations.

use candle_core::{IndexOp, Tensor};
use dataset::{Finding, Progression};
use nn::{Features, Framing, Pass, Tensors, Vocabulary, Weights};
use protrans::{Comparer, Config, Example, FindingLabel, Protrans, Transition};
use serde_json::{Value, json};

use crate::backbones::encoder;
use crate::reference::{CPU, Reference, assert_close, parse, silent, stack};
use crate::text::small_bert;

/// The model that has the small BERT and `own` tensors.
fn parts(own: Tensors) -> (Config, Vocabulary, Tensors) {
    let mut config = parse(json!({
        "encoder": encoder(json!({"source": "random", "width": 6})), "feature_dropout": 0, "progression": stack(2),
        "text_encoder": stack(2), "bert": small_bert(), "max_tokens": 48, "alignment_width": 4, "temperature": 0.07,
        "map_centre": 0.3, "blur_maps": true,
    }));
    let (vocabulary, mut tensors) = Protrans::start(&mut config, &|| unreachable!("BERT has one"), &silent).unwrap();
    tensors.extend(own.into_iter().filter(|(name, _)| name != "features"));
    (config, vocabulary, tensors)
}

fn model(own: Tensors) -> Protrans {
    let (config, vocabulary, tensors) = parts(own);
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
        transition: Transition { finding, position, progression: Progression::ALL[change] },
        findings: Vec::from(std::array::from_fn::<_, 5, _>(|finding| FindingLabel {
            present: present.each_ref().map(|time| (time[pair][finding] >= 0).then_some(time[pair][finding] == 1)),
            progression: usize::try_from(progression[pair][finding]).ok().map(|class| Progression::ALL[class]),
            region: Some(regions[pair][finding].clone()),
            ..FindingLabel::default()
        })),
    };
    reports.into_iter().zip(transitions).enumerate().map(example).collect()
}

#[test]
fn every_loss_and_gradient() {
    let reference = Reference::open("protrans");
    let variables = Weights::trainable(&reference.group("input"), CPU).unwrap();
    let mut objective: Value = reference.fact("weights");
    let settings = json!({"hard_share": 0.8, "bidirectional": true, "reconstruction_patches": 9});
    objective.as_object_mut().unwrap().extend(parse::<serde_json::Map<_, _>>(settings));

    let images = [0, 1].map(|time| variables["features"].get(time).unwrap());
    let inputs = (&images, &examples(&reference)[..], &Vec::from_iter(0..9)[..]);
    let momentum = model(reference.group("momentum"));
    let terms = model(variables.clone()).loss(&momentum, inputs, &parse(objective), &Pass::inference()).unwrap();
    assert_eq!(terms.len(), reference.group("loss").len());
    reference.check_losses(&terms, &variables);
}

#[test]
fn classification_by_prototypes_both_ways_round() {
    let reference = Reference::open("protrans");
    let (config, vocabulary, tensors) = parts(reference.group("input"));
    let comparer = Comparer::new(&config, &vocabulary, tensors, CPU).unwrap();
    for pair in 0..3 {
        let images = [0, 1].map(|time| {
            let tokens = reference.tensors["input.features"].i((time, pair)).unwrap();
            Features::new(&tokens, Framing { width: 1, height: 1 }).unwrap()
        });
        let evidence = comparer.weigh(&[images.each_ref().into()]).unwrap().remove(0);
        let logits = Tensor::new(Vec::from_iter(evidence.iter().map(|it| it.progression.to_vec())), CPU).unwrap();
        assert_close("logits", &logits, &reference.tensors["output"].get(pair).unwrap());
    }
}
