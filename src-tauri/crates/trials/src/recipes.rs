//! The few settings that trials take from the shipped recipes, so that they follow them.

use nn::{Architecture, Error, Result, Tensors};
use serde::de::DeserializeOwned;
use toml::Value;

pub const HERGEN_PAPER: &str = include_str!("../../../../models/hergen-paper.toml");
pub const HERGEN_STARTER: &str = include_str!("../../../../models/hergen-starter.toml");
pub const PROTRANS_PAPER: &str = include_str!("../../../../models/protrans-paper.toml");
pub const PROTRANS_STARTER: &str = include_str!("../../../../models/protrans-starter.toml");

/// `path` is spelled as for `--set`: `stages.history.batch`.
pub fn setting<T: DeserializeOwned>(recipe: &str, path: &str) -> Result<T> {
    let child = |node: Value, key: &str| match node {
        Value::Array(items) => items.into_iter().find(|item| item.get("name").and_then(Value::as_str) == Some(key)),
        table => table.get(key).cloned(),
    };
    let found = toml::from_str(recipe).ok().and_then(|tree| path.split('.').try_fold(tree, child));
    found.and_then(|value| value.try_into().ok()).ok_or_else(|| Error::Setting(format!("A recipe lacks `{path}`")))
}

/// The HERGen starter without its plan, so that it learns whole reports as the paper's model and the benchmark's peer do.
pub fn unplanned_starter() -> Result<(hergen::Config, Tensors)> {
    let starter = hergen::starter()?;
    let mut tensors = starter.tensors()?;
    tensors.retain(|name, _| !name.starts_with("refinement."));
    Ok((hergen::Config { plan: false, ..starter.config(Architecture::Hergen)? }, tensors))
}

/// The ProTrans starter with only the layers and findings that the benchmark's peer has.
pub fn plain_comparer() -> Result<(protrans::Config, Tensors)> {
    let starter = protrans::starter()?;
    let (mut config, mut tensors) = (starter.config::<protrans::Config>(Architecture::Protrans)?, starter.tensors()?);
    let additions = ["sight.", "from_sight.", "progression.difference.", "person."];
    tensors.retain(|name, _| !additions.iter().any(|it| name.starts_with(it)));
    (config.blur_maps, config.pool_maps, config.person_distance) = (false, false, None);
    (config.sight, config.difference, config.findings) = (None, false, clinical::Finding::benchmarked().collect());
    Ok((config, tensors))
}
