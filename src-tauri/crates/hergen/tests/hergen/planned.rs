use clinical::{Finding, Side};
use hergen::{Config, Hergen, Labels, Observed, PlannedDrafter, Seen, Target, Timelines, Visit};
use nn::{AdamW, Pass, Tensors, Vocabulary, Weights};
use plan::{Geometry, Piece, Plan, Reported};
use sight::{ByLung, Lesions, Observation, SeenFinding, Thresholds, View};

use crate::finite_differences::{check_every_gradient, randomised};
use crate::tiny_models::image;
use crate::{CPU, OBJECTIVE, SERIES, timelines};

const PA: Geometry = Geometry { is_pa: true, millimetres: None };

fn config() -> Config {
    let mut config = Config { plan: true, findings: plan::findings(&[]), max_tokens: 32, ..crate::config() };
    (config.projection.finding_width, config.history.width, config.decoder.width) = (0, 16, 16);
    config
}

fn vocabulary() -> Vocabulary {
    let texts = plan::every_piece(&[]).concat().into_iter().flat_map(|piece| [piece.prompt(), piece.plain_wording()]);
    Vocabulary::learn(&texts.collect::<Vec<_>>(), 600).unwrap()
}

fn drafter(tensors: Tensors) -> PlannedDrafter {
    PlannedDrafter::new(&config(), &vocabulary(), tensors, CPU).unwrap()
}

fn build(weights: &Weights) -> nn::Result<Hergen> {
    Hergen::new(weights, &config(), &vocabulary())
}

fn left_effusion(probability: f32) -> Observation {
    let seen = |finding: Finding| {
        let probability = if finding == Finding::Effusion { probability } else { 0.01 };
        let lesions = Lesions { region: Vec::new(), shares: ByLung { right: [0.0; 3], left: [0.0, 0.0, 0.1] } };
        SeenFinding::new(
            finding.name(),
            probability,
            Thresholds { present: 0.5, possible: 0.3, ruled_out: 0.05 },
            lesions,
        )
    };
    Observation {
        view: View::Frontal,
        findings: plan::findings(&[]).into_iter().map(seen).collect(),
        abnormal: None,
        opacity: Default::default(),
        outlines: Default::default(),
        cardiothoracic_ratio: Some(0.472),
        likeness: 1.0,
        frontal: 1.0,
    }
}

/// The last study's probability of an effusion. Each study is sight's probability and a report.
fn refined(drafter: &PlannedDrafter, studies: &[(f32, Option<&str>)]) -> f32 {
    let known: Vec<_> =
        studies.iter().map(|&(it, report)| (image(1), left_effusion(it), report.map(Reported::read))).collect();
    let studies = known.iter().map(|(features, observation, report)| Observed {
        visit: Visit { features, day: None },
        observation,
        geometry: PA,
        report: report.as_ref(),
    });
    let reading = drafter.account(&[&studies.collect::<Vec<_>>()]).unwrap().remove(0);
    reading.account.sighting(Finding::Effusion).unwrap().probability
}

#[test]
fn a_first_study_gets_sights_own_answer_and_so_does_any_before_training() {
    let (new, trained) = (drafter(Weights::draw(1, build).unwrap()), drafter(randomised(build)));
    let series = [(0.9, Some("Left effusion.")), (0.3, None)];
    for probability in [refined(&trained, &series[1..]), refined(&new, &series)] {
        assert!((probability - 0.3).abs() < 1e-6, "{probability}");
    }
    assert!((refined(&trained, &series) - 0.3).abs() > 0.01);
}

#[test]
fn a_priors_report_is_read_and_the_studys_own_is_not() {
    let drafter = drafter(randomised(build));
    let with = |prior, own| refined(&drafter, &[(0.4, prior), (0.3, own)]);
    assert_ne!(with(Some("Left effusion."), None), with(Some("No effusion."), None));
    assert_eq!(with(None, Some("Left effusion.")), with(None, None));
}

#[test]
fn every_tensor_gets_the_right_gradient() {
    let seen = |study: usize| Seen {
        evidence: (0..7).map(|finding| ((study * 5 + finding) % 7) as f32 * 0.2 - 0.6).collect(),
        described: (study != 1).then(|| (0..7).map(|finding| finding % 2 == 0).collect()),
    };
    let batch = Timelines { seen: (0..4).map(seen).collect(), ..timelines(&[&SERIES, &[(4, None)]]) };
    let target = |study: usize| Target {
        findings: format!("effusion {study}"),
        labels: Labels {
            present: (0..7).map(|finding| Some(finding % 3 == study % 3)).collect(),
            change: vec![Some(study); 7],
        },
        pieces: vec![(if study > 1 { Piece::Conclusion } else { Piece::rest(&[], &[]) }, "No effusion.".into())],
        ..Target::default()
    };
    let (config, vocabulary, targets) = (config(), vocabulary(), [0, 1, 2, 3].map(target));
    check_every_gradient(&randomised(build), |tensors| {
        let model = Weights::load(tensors, CPU, |weights| Hergen::new(weights, &config, &vocabulary)).unwrap();
        nn::losses::total(&model.loss(&batch, &targets, &OBJECTIVE, &Pass::inference()).unwrap()).unwrap()
    });
}

/// A decoder that has learned `wording` by heart for the plan of a left effusion, and what it then writes for that plan.
fn taught(wording: impl Fn(&Piece) -> String) -> Vec<(String, bool)> {
    let (features, observation) = (image(1), left_effusion(0.9));
    let study = [Observed {
        visit: Visit { features: &features, day: None },
        observation: &observation,
        geometry: PA,
        report: None,
    }];
    let variables = Weights::trainable(&Weights::draw(1, build).unwrap(), CPU).unwrap();
    let plan = Plan::new(&drafter(Weights::detached(&variables)).account(&[&study]).unwrap()[0].account, None);

    let pieces =
        [plan.findings(), plan.impression()].concat().into_iter().map(|piece| (piece.clone(), wording(&piece)));
    let target = [Target { pieces: pieces.collect(), ..Target::default() }];
    let seen = vec![Seen::new(&plan::findings(&[]), |finding| Some(observation.finding(finding)?.probability), None)];
    let batch = Timelines { seen, ..timelines(&[&[(1, None)]]) };
    let (model, mut optimizer) =
        (Weights::load(variables.clone(), CPU, build).unwrap(), AdamW::new(&variables, 0.0).unwrap());
    let objective = hergen::Objective { alignment_weight: 0.0, label_weight: 0.0, ..OBJECTIVE };
    for step in 1..=300 {
        let terms = model.loss(&batch, &target, &objective, &Pass::inference()).unwrap();
        optimizer.step(step, &optimizer.gradients(&nn::losses::total(&terms).unwrap()).unwrap(), 1.0, 0.01).unwrap();
    }
    let drafter = drafter(Weights::detached(&variables));
    let wording = drafter.word(&[(&drafter.account(&[&study]).unwrap()[0], &plan)]).unwrap().remove(0);
    wording.concat().into_iter().map(|sentence| (sentence.text, sentence.plain)).collect()
}

#[test]
fn the_words_are_the_decoders_and_the_ratio_is_the_measured_one() {
    let own = |piece: &Piece| match piece {
        Piece::Finding(_) => "The small left effusion.".into(),
        other => other.plain_wording(),
    };
    let expected = [
        "The small left effusion.",
        "Heart size is normal, cardiothoracic ratio 0.47.",
        "The lungs are clear.",
        "No pneumothorax.",
        "Small left pleural effusion.",
    ];
    assert_eq!(taught(own), expected.map(|text| (text.to_owned(), false)));
}

#[test]
fn a_decoder_that_has_learned_to_contradict_the_plan_cannot() {
    let sentences = taught(|piece| match piece {
        Piece::Finding(_) => "No pleural effusion.".into(),
        Piece::Summary { .. } => "New right pneumothorax.".into(),
        Piece::Rest { .. } => "No pleural effusion. No pneumothorax. Dense opacity.".into(),
        other => other.plain_wording(),
    });
    let said = Reported::read(&sentences.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(" "));
    let described: Vec<_> = plan::findings(&[]).into_iter().filter_map(|finding| said.described(finding)).collect();
    assert_eq!(
        described.iter().map(|entry| (entry.finding, entry.side)).collect::<Vec<_>>(),
        [(Finding::Effusion, Some(Side::Left))]
    );
    assert!(
        said.denies(Finding::Pneumothorax)
            && sentences.iter().all(|(text, _)| !Reported::read(text).denies(Finding::Effusion))
    );
    assert!(sentences[0].1, "it never learned a sentence that fits, so that one is marked: {sentences:?}");
}
