//! Refuses a setting that could have no effect on a run, since its user would believe that it had.

use std::collections::{BTreeMap, BTreeSet};

use nn::Tensors;
use serde::Serialize;
use toml::Value;

use crate::corpus::{Case, Corpus};
use crate::recipe::{Choice, Recipe, leaves};
use crate::{Error, Result, Training};

/// The trainer pins, grows or calibrates these, starting from the value that it was given.
const ADJUSTED: [&str; 6] = ["source", "file", "sha256", "max_tokens", "negation_penalty", "finding_shifts"];

/// Keys, each of which stands for all that lie under it, whether they take effect, and why not.
type Rule = (&'static [&'static str], bool, &'static str);

struct Run<'a> {
    /// The recipe as it will be run, with the model's own settings.
    values: BTreeMap<String, Value>,
    /// Those that have steps, as `stages.NAME`.
    stages: Vec<String>,
    /// The parts of the model that can learn.
    parts: BTreeSet<&'a str>,
    cases: Vec<&'a Case>,
    corpus: &'a Corpus,
    is_continued: bool,
}

/// `variables` are the tensors that can learn.
pub fn check<Model: Serialize, Objective: Serialize>(
    recipe: &Recipe<Model, Objective>,
    training: &Training,
    corpus: &Corpus,
    variables: &Tensors,
) -> Result<()> {
    let refusal = |cause: String| Error::Recipe { recipe: training.recipe.into(), cause };
    let run = Run {
        values: leaves(&Value::try_from(recipe).map_err(|cause| refusal(cause.to_string()))?, ""),
        stages: recipe.stages.iter().filter(|it| it.steps > 0).map(|it| format!("stages.{}", it.name)).collect(),
        parts: variables.keys().filter_map(|name| name.split('.').next()).filter(|it| *it != "standardiser").collect(),
        cases: corpus.training_cases().into_iter().map(|case| &corpus.cases[case]).collect(),
        corpus,
        is_continued: training.from.is_some(),
    };
    for (place, choice) in recipe.choices.iter().enumerate().filter(|(_, choice)| asks_for_something(choice)) {
        if let Some(reason) = run.objection(choice, &recipe.choices[place..]) {
            return Err(refusal(format!("`{}` would have no effect, because {reason}. Leave it out.", choice.key)));
        }
    }
    Ok(())
}

/// Whoever switches off what is not there gets what they asked for.
fn asks_for_something(Choice { key, value, .. }: &Choice) -> bool {
    let is_one_view = key.ends_with("views") && number(value) == Some(1.0);
    number(value) != Some(0.0) && !is_one_view && value.as_array().is_none_or(|items| !items.is_empty())
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|it| it as f64)).or(value.as_bool().map(f64::from))
}

/// A model's settings are mostly `f32`, and lists and words have other spellings that mean the same.
fn is_same(asked: &Value, had: Option<&Value>) -> bool {
    match (number(asked), asked.as_array(), had) {
        (Some(asked), _, had) => had.and_then(number).is_some_and(|had| (asked - had).abs() <= 1e-6 * asked.abs()),
        (_, Some(asked), Some(Value::Array(had))) => asked.len() == had.len(),
        _ => true,
    }
}

fn first_broken(rules: &[Rule], key: &str) -> Option<String> {
    let covers = |own: &&str| key.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    rules.iter().find(|(keys, holds, _)| !holds && keys.iter().any(covers)).map(|(.., reason)| (*reason).to_owned())
}

impl Run<'_> {
    fn number(&self, key: &str) -> f64 {
        self.values.get(key).and_then(number).unwrap_or(0.0)
    }

    /// Whether that key, or one under it, is set and not zero.
    fn has(&self, key: &str) -> bool {
        let mut own = self.values.range(key.to_owned()..).take_while(|(other, _)| other.starts_with(key));
        own.any(|(other, value)| (other == key || other[key.len()..].starts_with('.')) && number(value) != Some(0.0))
    }

    fn some_stage_has(&self, key: &str) -> bool {
        self.stages.iter().any(|stage| self.has(&format!("{stage}.{key}")))
    }

    /// `later` are the choices from this one on.
    fn objection(&self, choice: &Choice, later: &[Choice]) -> Option<String> {
        let Some((name, key)) = choice.key.strip_prefix("stages.").and_then(|rest| rest.split_once('.')) else {
            let typed = || self.against_data(&choice.key).filter(|_| choice.is_typed);
            return self.against_model(choice).or_else(typed);
        };
        let stage = format!("stages.{name}");
        if !self.stages.contains(&stage) {
            // A later `--set` overrules an earlier one.
            let is_overruled = later.iter().any(|it| it.key == format!("{stage}.steps"));
            return (choice.is_typed && !is_overruled).then(|| format!("the stage `{name}` has no steps"));
        }
        match key.strip_prefix("rate_factors.").filter(|part| !self.parts.contains(part)) {
            Some("encoder") if self.is_continued => Some("the encoder learns only with --encoder-blocks".into()),
            Some("encoder") => Some("the encoder learns only with `model.encoder.trained = true`".into()),
            Some(_) => {
                Some(format!("the parts that learn in this run are {}", Vec::from_iter(self.parts.clone()).join(", ")))
            }
            None => self.against_stage(&stage, key).filter(|_| choice.is_typed),
        }
    }

    fn against_model(&self, Choice { key, value, .. }: &Choice) -> Option<String> {
        let is_adjusted = ADJUSTED.iter().any(|last| key.rsplit('.').next() == Some(last));
        if key.starts_with("model.") && !is_adjusted && !is_same(value, self.values.get(key)) {
            return Some(match self.is_continued {
                true => "with --from the model's own architecture is kept".into(),
                false => "this model cannot have it with this encoder or this data".into(),
            });
        }
        let is_planned = self.has("model.plan") && !self.has("model.benchmark");
        let encoder_learns = self.some_stage_has("rate_factors.encoder");
        let rules: &[Rule] = &[
            (&["extension"], self.is_continued, "only a finished model can be extended, which --from names"),
            (&["extension.encoder_blocks"], encoder_learns, "each stage's `rate_factors.encoder` is 0"),
            (&["model.encoder.frozen_layers"], self.has("model.encoder.trained"), "the whole encoder is frozen"),
            (
                &["model.decoding.finding_shifts"],
                self.has("model.projection.finding_width"),
                "there are no finding maps",
            ),
            (
                &["model.decoding.negation_penalty", "model.decoding.finding_shifts"],
                !is_planned,
                "the plan decides what a draft states",
            ),
        ];
        first_broken(rules, key)
    }

    fn against_data(&self, key: &str) -> Option<String> {
        let real = || self.cases.iter().filter(|case| !case.study.synthetic);
        let is_outlined = |case: &&Case| self.corpus.sets[case.set].outlined;
        let has_plain_views = real().any(|case| !is_outlined(case) || !self.has("data.outlined_views"));
        let is_planned = self.has("model.plan") && !self.has("model.benchmark");
        let has_schedule = self.stages.iter().any(|stage| !self.has(&format!("{stage}.constant_rate")));
        let learns_words =
            !self.is_continued && !self.has("model.gpt2") && (self.has("model.decoder") || !self.has("model.bert"));
        let rules: &[Rule] = &[
            (&["vocabulary_size"], learns_words, "the vocabulary is that of the model that the run starts from"),
            (&["optimizer.warmup_steps"], has_schedule, "every stage has a constant rate"),
            (
                &["data.synthetic_share"],
                (1..self.cases.len()).contains(&real().count()),
                "the data is all real or all synthetic",
            ),
            (&["data.views", "data.outlined_views"], real().count() > 0, "a synthetic film has one view"),
            (&["data.views"], has_plain_views, "`data.outlined_views` takes its place for these films"),
            (
                &["data.outlined_views", "data.outlined_share"],
                self.cases.iter().any(is_outlined),
                "no data set has outlines",
            ),
            (&["data.typical_share", "data.real_wording_only"], is_planned, "the model follows no plan"),
            (
                &["data.typical_share"],
                self.cases.iter().any(|case| case.study.has_report()),
                "no study has a written report",
            ),
            (&["data.practice"], self.some_stage_has("objective.practice_batch"), "no stage has a `practice_batch`"),
            (&["data.made_pairs"], self.has("model.aligned"), "the model is not aligned"),
            (&["data.made_pairs"], self.some_stage_has("objective.made_share"), "no stage has a `made_share`"),
            (
                &["model.least_auc"],
                self.values.get("model.further_findings") != Some(&Value::Array(Vec::new())),
                "there are no further findings",
            ),
        ];
        first_broken(rules, key)
    }

    fn against_stage(&self, stage: &str, key: &str) -> Option<String> {
        let (own, has) =
            (|key: &str| self.number(&format!("{stage}.{key}")), |key: &str| self.has(&format!("{stage}.{key}")));
        let loss = |name: &str| has(&format!("objective.losses.{name}"));
        let regions = || self.cases.iter().flat_map(|case| &case.boxes);
        let has_masks = self.has("model.mask_cells") && regions().any(|region| region.is_outline());
        let is_contrastive = loss("state") || loss("transition");
        let rules: &[Rule] = &[
            (
                &["patience"],
                own("steps") / own("validate_every") > own("patience"),
                "the stage has too few validations",
            ),
            (&["objective.temperature"], has("objective.alignment"), "the stage has no alignment loss"),
            (
                &["objective.losses.start", "objective.hold"],
                self.is_continued,
                "a new model has no start to be held near",
            ),
            (&["objective.losses.boxes"], regions().next().is_some(), "the data has no boxes"),
            (
                &["objective.losses.masks", "objective.losses.overlap"],
                has_masks,
                "the data has no outlines or the model no masks",
            ),
            (
                &["objective.losses.opacity", "objective.losses.outlines", "objective.losses.view"],
                has("objective.practice_batch"),
                "the stage has no `practice_batch`",
            ),
            (
                &["objective.practice_batch"],
                loss("opacity") || loss("outlines") || loss("view"),
                "the stage has no loss on opacity, outlines or the view",
            ),
            (
                &["objective.momentum", "objective.losses.hard_share"],
                is_contrastive,
                "the stage has no state or transition loss",
            ),
            (&["objective.momentum"], own("objective.losses.hard_share") < 1.0, "`hard_share` is 1"),
            (
                &["objective.losses.reconstruction_patches", "objective.losses.detach_states"],
                loss("reconstruction"),
                "the stage has no reconstruction loss",
            ),
            (&["objective.made_share"], self.has("data.made_pairs") && self.has("model.aligned"), "no pairs are made"),
            (&["objective.graded_by_sight"], self.has("model.sight"), "the model has borrowed nothing from sight"),
        ];
        first_broken(rules, key)
    }
}
