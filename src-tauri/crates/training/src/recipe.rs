//! Recipes: commented TOML that says what to build and how to train it. Those in `models/` explain each setting.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Value;

use crate::{Error, Result};

/// Each recipe that is built into the binary: its name and its text.
pub type BuiltIn = &'static [(&'static str, &'static str)];

/// `Model` is the architecture's configuration, and `Objective` what one of its stages minimises.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe<Model, Objective> {
    pub seed: u64,
    /// Of a vocabulary that is learned from the reports. Without it, they are spelled byte by byte.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vocabulary_size: Option<usize>,
    pub checkpoint_every: usize,
    /// For the card, which prints it apart from the recipe.
    #[serde(default, skip_serializing)]
    pub credit: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub extension: Extension,
    pub data: DataRecipe,
    pub optimizer: OptimizerRecipe,
    pub model: Model,
    pub stages: Vec<Stage<Objective>>,
    /// Where it departs from a built-in recipe, in the order in which that was asked.
    #[serde(skip)]
    pub choices: Vec<Choice>,
    /// Every key that it may have.
    #[serde(skip)]
    schema: toml::Table,
}

/// One value that the user chose.
#[derive(Clone, Debug)]
pub struct Choice {
    /// As `--set` takes it.
    pub key: String,
    pub value: Value,
    /// It came with `--set`, and so is meant for this very run. A file may serve many.
    pub is_typed: bool,
}

/// What a finished model gains. `models/sight-fine-tune.toml` explains each setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Extension {
    pub findings: Vec<String>,
    pub encoder_blocks: usize,
    /// Set by the trainer: the tensors that must come out of the run as they went in.
    #[serde(skip)]
    pub kept: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataRecipe {
    pub views: usize,
    pub synthetic_share: f64,
    pub balanced_share: f64,
    pub validation_patients: usize,
    /// A HERGen model that follows a plan learns no wording from synthetic patients' reports.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub real_wording_only: bool,
    /// For the same: how often it is shown the site's most typical wording of a piece, in place of a report's own.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub typical_share: f64,
    /// In the place of `views`, for a data set with radiologists' outlines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outlined_views: Option<usize>,
    /// For sight and ProTrans: how much of a batch is drawn from such sets, beyond their natural share.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub outlined_share: f64,
    /// For a sight model.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub practice: Practice,
    /// A ProTrans model's transition text joins all of a pair's rows, on any finding.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub every_transition: bool,
    /// For an aligned ProTrans model.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub made_pairs: MadePairs,
    /// Set by the trainer for a model that it trains further: how many findings that had.
    #[serde(skip)]
    pub inherited_findings: Option<usize>,
}

/// `models/hergen-fine-tune.toml` explains each setting.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Growth {
    pub words: usize,
    pub least_patients: usize,
    pub max_tokens: usize,
}

/// How many films of each kind are made. `models/sight-starter.toml` explains them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Practice {
    pub outlined: usize,
    pub taught: usize,
    pub strange: usize,
}

/// How many of each kind are made. `models/protrans-starter.toml` explains them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MadePairs {
    pub grown: usize,
    pub retaken: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptimizerRecipe {
    pub weight_decay: f64,
    pub clip_norm: f64,
    pub warmup_steps: usize,
    pub accumulation: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage<Objective> {
    pub name: String,
    pub steps: usize,
    /// Lengthens the stage on more data; see [`Stage::lengthen`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passes: Option<f64>,
    pub batch: usize,
    pub learning_rate: f64,
    /// Times the learning rate, for the named parts of the model. At zero a part is frozen.
    #[serde(default)]
    pub rate_factors: BTreeMap<String, f64>,
    /// No warm-up and no decay.
    #[serde(default)]
    pub constant_rate: bool,
    pub validate_every: usize,
    pub patience: usize,
    pub objective: Objective,
}

impl<Model: DeserializeOwned, Objective: DeserializeOwned> Recipe<Model, Objective> {
    /// Reads the recipe `name`, which is one of `built_in` or a file, and applies the `key=value` settings.
    pub fn read(name: &str, built_in: BuiltIn, settings: &[String]) -> Result<Self> {
        let read = || -> std::result::Result<Self, String> {
            let text = match built_in.iter().find(|(known, _)| *known == name) {
                Some((_, text)) => (*text).to_owned(),
                None => std::fs::read_to_string(name).map_err(|cause| {
                    let names: String = built_in.iter().map(|(known, _)| format!("`{known}`, ")).collect();
                    format!("{cause}. Name {names}or a TOML file saved as UTF-8.")
                })?,
            };
            let mut tree = extended(&text, built_in)?;
            let mut schema = Value::Table(toml::Table::new());
            for (_, text) in built_in {
                add_keys(&mut schema, &parse(text)?);
            }
            check_keys(&tree, &schema, "")?;
            let mut choices = departures(&tree, built_in)?;
            for setting in settings {
                let (key, value) = set(&mut tree, &schema, setting)?;
                for (key, value) in leaves(&value, key) {
                    choices.retain(|earlier| earlier.key != key);
                    choices.push(Choice { key, value, is_typed: true });
                }
            }
            let recipe: Self = tree.try_into().map_err(|error| error.to_string())?;
            let recipe = Self { choices, schema: schema.as_table().cloned().unwrap_or_default(), ..recipe };
            recipe.broken_rule().map_or(Ok(recipe), |rule| Err(format!("{rule}.")))
        };
        read().map_err(|cause| Error::Recipe { recipe: name.to_owned(), cause })
    }

    fn broken_rule(&self) -> Option<&'static str> {
        let Self { data, optimizer, stages, .. } = self;
        let is_share = |share: f64| (0.0..=1.0).contains(&share);
        let rules = [
            (self.checkpoint_every >= 1, "checkpoint_every must be at least 1"),
            (
                data.views >= 1 && data.validation_patients >= 1,
                "data.views and data.validation_patients must be at least 1",
            ),
            (
                [data.synthetic_share, data.balanced_share, data.typical_share, data.outlined_share]
                    .into_iter()
                    .all(is_share),
                "each share of [data] must be from 0 to 1",
            ),
            (data.outlined_views != Some(0), "data.outlined_views must be at least 1"),
            (optimizer.accumulation >= 1, "optimizer.accumulation must be at least 1"),
            (optimizer.clip_norm > 0.0, "optimizer.clip_norm must be above 0"),
            (stages.iter().any(|stage| stage.steps > 0), "some stage must have steps"),
            (
                stages.iter().all(|stage| stage.batch >= 1 && stage.validate_every >= 1),
                "each stage's batch and validate_every must be at least 1",
            ),
            (stages.iter().all(|stage| stage.learning_rate >= 0.0), "no learning_rate may be negative"),
            (
                stages.iter().flat_map(|stage| stage.rate_factors.values()).all(|factor| *factor >= 0.0),
                "no rate factor may be negative",
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule)
    }
}

impl<Model: Serialize, Objective: Serialize> Recipe<Model, Objective> {
    /// As a file that `--recipe` takes, and so without what the trainer has written into the model's settings.
    pub fn to_file(&self, with_model: bool) -> std::result::Result<String, String> {
        // By way of JSON, so that an `f32` keeps its short spelling.
        let mut json: serde_json::Value =
            serde_json::to_string(self).and_then(|text| serde_json::from_str(&text)).map_err(|it| it.to_string())?;
        if let Some(keys) = json.as_object_mut().filter(|_| !with_model) {
            keys.remove("model");
        }
        keep_known(&mut json, &Value::Table(self.schema.clone()));
        toml::to_string(&json).map_err(|error| error.to_string())
    }
}

fn keep_known(tree: &mut serde_json::Value, schema: &Value) {
    match tree {
        serde_json::Value::Object(table) => {
            table
                .retain(|key, value| !value.is_null() && schema.get(key).inspect(|it| keep_known(value, it)).is_some());
        }
        serde_json::Value::Array(items) => {
            schema.get(0).iter().for_each(|schema| items.iter_mut().for_each(|item| keep_known(item, schema)));
        }
        _ => {}
    }
}

/// Each value under `node`, by its key as `--set` takes it. `key` is the node's own.
pub fn leaves(node: &Value, key: &str) -> BTreeMap<String, Value> {
    let under = |name: &str, value| leaves(value, format!("{key}.{name}").trim_start_matches('.'));
    match node {
        Value::Table(table) => table.iter().flat_map(|(name, value)| under(name, value)).collect(),
        Value::Array(stages) if key == "stages" => {
            stages.iter().flat_map(|it| under(it.get("name").and_then(Value::as_str).unwrap_or_default(), it)).collect()
        }
        value => [(key.to_owned(), value.clone())].into(),
    }
}

/// Where `tree` differs from the built-in recipe that it is most like.
fn departures(tree: &Value, built_in: BuiltIn) -> std::result::Result<Vec<Choice>, String> {
    let (own, mut all) = (leaves(tree, ""), Vec::new());
    for (_, text) in built_in {
        let known = leaves(&extended(text, built_in)?, "");
        let differing = own.iter().filter(|(key, value)| known.get(*key) != Some(value));
        let choice =
            |(key, value): (&String, &Value)| Choice { key: key.clone(), value: value.clone(), is_typed: false };
        all.push(Vec::from_iter(differing.map(choice)));
    }
    Ok(all.into_iter().min_by_key(Vec::len).unwrap_or_default())
}

impl<Objective> Stage<Objective> {
    /// Turns `passes` over `studies` into steps, where that makes more of them, but at most ten times as many.
    pub fn lengthen(&mut self, studies: usize) {
        let wanted = self.passes.take().unwrap_or(0.0) * studies as f64 / self.batch as f64;
        self.steps = (wanted as usize).clamp(self.steps, self.steps.saturating_mul(10));
    }

    /// A tensor's name starts with its part.
    pub fn rate_factor(&self, tensor: &str) -> f64 {
        tensor.split_once('.').and_then(|(part, _)| self.rate_factors.get(part).copied()).unwrap_or(1.0)
    }

    /// A linear warm-up, then half a cosine down to zero. `step` counts from one.
    pub fn learning_rate_at(&self, step: usize, warmup_steps: usize) -> f64 {
        if self.constant_rate {
            return self.learning_rate;
        }
        let warmup = warmup_steps.min(self.steps / 4);
        if step <= warmup {
            return self.learning_rate * step as f64 / warmup as f64;
        }
        let progress = (step - warmup - 1) as f64 / (self.steps - warmup) as f64;
        self.learning_rate * 0.5 * (1.0 + (std::f64::consts::PI * progress).cos())
    }
}

fn parse(text: &str) -> std::result::Result<Value, String> {
    toml::from_str(text).map_err(|error| error.to_string())
}

/// A recipe, laid over the built-in one that its key `extends` names.
fn extended(text: &str, built_in: BuiltIn) -> std::result::Result<Value, String> {
    let mut own = parse(text)?;
    let Some(name) = own.as_table_mut().and_then(|table| table.remove("extends")) else { return Ok(own) };
    let (_, base) = built_in.iter().find(|(known, _)| Some(*known) == name.as_str()).ok_or_else(|| {
        let names: Vec<_> = built_in.iter().map(|(known, _)| format!("\"{known}\"")).collect();
        format!("it extends {name}, which is not built in. Name one of {}.", names.join(", "))
    })?;
    let mut tree = extended(base, built_in)?;
    overlay(&mut tree, own);
    Ok(tree)
}

/// Tables are merged key by key, and stages by their `name`. Any other value is replaced.
fn overlay(base: &mut Value, own: Value) {
    match (base, own) {
        (Value::Table(base), Value::Table(own)) => {
            if own.contains_key("steps") {
                base.remove("passes");
            }
            own.into_iter().for_each(|(key, value)| overlay(base.entry(key).or_insert_with(|| value.clone()), value));
        }
        (Value::Array(base), Value::Array(own)) if base.iter().any(|item| item.get("name").is_some()) => {
            for item in own {
                match base.iter_mut().find(|known| known.get("name") == item.get("name")) {
                    Some(known) => overlay(known, item),
                    None => base.push(item),
                }
            }
        }
        (base, own) => *base = own,
    }
}

fn unknown_key<'a>(prefix: &str, key: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    let likeness = |other: &str| strsim::jaro_winkler(&key.to_lowercase(), other);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.7 => {
            format!("it has no key `{prefix}{key}`. Did you mean `{prefix}{nearest}`?")
        }
        Some(_) => format!("it has no key `{prefix}{key}`. The keys there are {}.", known.join(", ")),
        None => format!("it has no key `{prefix}{key}`. Leave out `.{key}`."),
    }
}

/// Between them the built-in recipes spell out every key, so their union serves as the schema. A list's first item
/// stands for all.
fn add_keys(schema: &mut Value, other: &Value) {
    match (schema, other) {
        (Value::Table(known), Value::Table(table)) => {
            table.iter().for_each(|(key, value)| add_keys(known.entry(key).or_insert_with(|| value.clone()), value));
        }
        (Value::Array(known), Value::Array(items)) => {
            known.iter_mut().take(1).for_each(|first| items.iter().for_each(|item| add_keys(first, item)));
        }
        _ => {}
    }
}

fn check_keys(tree: &Value, schema: &Value, prefix: &str) -> std::result::Result<(), String> {
    match (tree, schema) {
        (Value::Table(table), Value::Table(known)) => table.iter().try_for_each(|(key, value)| match known.get(key) {
            Some(schema) => check_keys(value, schema, &format!("{prefix}{key}.")),
            None => Err(unknown_key(prefix, key, known.keys().map(String::as_str))),
        }),
        (Value::Array(items), Value::Array(known)) => {
            known.first().map_or(Ok(()), |schema| items.iter().try_for_each(|item| check_keys(item, schema, prefix)))
        }
        _ => Ok(()),
    }
}

/// A table's entry by key, added if only the schema has it, or a list's by its `name`. Otherwise, the keys there are.
fn child<'a>(
    node: &'a mut Value,
    schema: &'a Value,
    key: &str,
) -> std::result::Result<(&'a mut Value, &'a Value), Vec<String>> {
    match (node, schema) {
        (Value::Table(table), Value::Table(known)) => {
            let schema = known.get(key).ok_or_else(|| known.keys().cloned().collect::<Vec<_>>())?;
            let blank = || if schema.is_table() { Value::Table(toml::Table::new()) } else { schema.clone() };
            Ok((table.entry(key).or_insert_with(blank), schema))
        }
        (Value::Array(items), Value::Array(known)) => {
            let name = |item: &Value| Some(item.get("name")?.as_str()?.to_owned());
            let names: Vec<String> = items.iter().filter_map(name).collect();
            items.iter_mut().find(|item| name(item).as_deref() == Some(key)).zip(known.first()).ok_or(names)
        }
        _ => Err(Vec::new()),
    }
}

/// Returns the key, and the value that it now has.
fn set<'a, 'b>(
    tree: &'a mut Value,
    mut schema: &'a Value,
    setting: &'b str,
) -> std::result::Result<(&'b str, Value), String> {
    let (path, text) = setting.split_once('=').ok_or_else(|| format!("`--set {setting}` needs the form key=value."))?;
    let (mut node, mut prefix) = (tree, String::new());
    for key in path.trim().split('.') {
        // Whoever names a stage's steps gets just that many.
        if let Some(stage) = node.as_table_mut().filter(|_| key == "steps") {
            stage.remove("passes");
        }
        (node, schema) =
            child(node, schema, key).map_err(|known| unknown_key(&prefix, key, known.iter().map(String::as_str)))?;
        prefix = format!("{prefix}{key}.");
    }
    // The shell takes the quotes off a string, so a string is whatever was typed.
    *node = match text.trim().parse::<Value>() {
        Ok(value) if value.is_str() || !node.is_str() => value,
        Err(_) if !node.is_str() => return Err(format!("`{text}` is no {} for `{path}`.", node.type_str())),
        _ => Value::String(text.trim().to_owned()),
    };
    check_keys(node, schema, &prefix).map(|()| (path.trim(), node.clone()))
}
