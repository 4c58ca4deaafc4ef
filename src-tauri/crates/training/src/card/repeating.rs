//! The card's last section: how the model was made, and how to make it again.

use std::path::Path;

use dataset::DataSet;
use nn::ModelFolder;
use serde::Serialize;
use serde_json::Value;

use super::Provenance;
use crate::recipe::Recipe;
use crate::{Error, Result};

const RECIPE_FILE: &str = "recipe.toml";
const LOCAL_FOLDER: &str = "LOCAL_FOLDER";
/// Where in a model's settings the trainer puts what it chooses on the validation patients.
const CALIBRATIONS: [&str; 3] = ["/classifier/calibration", "/calibration", "/decoding"];

pub fn section(
    provenance: &Provenance,
    recipe: &Recipe<impl Serialize, impl Serialize>,
    config: &Value,
) -> Result<String> {
    let Provenance { training, encoder, tensors, data_hash, .. } = provenance;
    let is_continued = training.from.is_some_and(|from| from.architecture() == training.architecture);
    let file =
        recipe.to_file(!is_continued).map_err(|cause| Error::Recipe { recipe: training.recipe.into(), cause })?;
    let file = without_paths(&file);
    nn::write_atomically(&training.out.join(RECIPE_FILE), file.as_bytes())?;

    let parameters: usize = tensors.values().map(|tensor| tensor.elem_count()).sum();
    let named = |model: &ModelFolder| format!("`{}` ({})", model.name(), &model.hash()[..12]);
    let origin = training.from.map_or("from its recipe".into(), |model| format!("from {}", named(model)));
    let backbone = match &encoder.source {
        _ if encoder.is_random() => "a backbone of random weights",
        folder if is_local(folder) => "a local backbone",
        name => name,
    };
    let relation = if encoder.trained { "including those that started as" } else { "over the frozen features of" };
    let sight = provenance.sight.map(|model| format!(", beside the sight model {}", named(model))).unwrap_or_default();
    Ok(format!(
        "## Recipe\n\n\
         {parameters} parameters {relation} {backbone}, trained by Interval {version} {origin}{sight}:\n\n\
         ```sh\n{command}\n```\n\n\
         The images, labels, outlines and reports had the SHA-256 `{data_hash}`.\n\
         To train it again, save this as `{RECIPE_FILE}`, and pass `--recipe {RECIPE_FILE}` in the place of any `--recipe` and `--set`.\n\n\
         ```toml\n{file}```\n{calibration}",
        version = env!("CARGO_PKG_VERSION"),
        command = command(provenance),
        calibration = calibration(config),
    ))
}

/// Each path is cut to its last name.
fn command(Provenance { training, sight, .. }: &Provenance) -> String {
    let last = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut options: Vec<_> = training.data.iter().map(|set| ("--data", set.name.clone())).collect();
    let folders = training.data.iter().filter(|set| set.name != DataSet::ARCHIVE).flat_map(|set| &set.studies);
    let is_reviewed = folders.into_iter().any(|it| it.confirmed.len() + it.ruled_out.len() + it.unconfirmed.len() > 0);
    options.extend(is_reviewed.then(|| ("--reviewed", "REVIEWED.csv".to_owned())));
    options.push(("--recipe", last(training.recipe.as_ref())));
    options.extend(training.from.map(|model| ("--from", model.name().to_owned())));
    options.extend(sight.map(|model| ("--sight", model.name().to_owned())));
    let setting = |setting: &String| match setting.split_once('=') {
        // It has a section of its own.
        Some((key, _)) if key.trim() == "credit" => None,
        Some((key, value)) if names_local_source(key, value) => Some(("--set", format!("{key}={LOCAL_FOLDER}"))),
        _ => Some(("--set", setting.clone())),
    };
    options.extend(training.settings.iter().filter_map(setting));
    options.push(("--out", last(training.out)));
    let options: String = options.iter().map(|(option, value)| format!(" {option} {}", quoted(value))).collect();
    format!("app train {}{options}", training.architecture.key())
}

/// A source may also stand inside a table that is set whole.
fn names_local_source(key: &str, value: &str) -> bool {
    let value = value.trim();
    match value.parse::<toml::Value>() {
        Ok(toml::Value::Table(table)) => table.iter().any(|(key, value)| names_local_source(key, &value.to_string())),
        parsed => {
            key.trim().ends_with("source") && is_local(parsed.ok().as_ref().and_then(|it| it.as_str()).unwrap_or(value))
        }
    }
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_.=/".contains(it));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''").replace(['\n', '\r'], " ")) }
}

fn calibration(config: &Value) -> String {
    let own = CALIBRATIONS.into_iter().find_map(|place| config.pointer(place)?.as_object());
    let lines: String = own.into_iter().flatten().map(|(name, value)| format!("{name}: {value}\n")).collect();
    if lines.is_empty() { lines } else { format!("\nThe run ended with this calibration:\n\n```\n{lines}```\n") }
}

fn is_local(source: &str) -> bool {
    Path::new(source).is_absolute() || Path::new(source).exists()
}

/// Where things lie on the trainer's disk is no business of those who read the card.
fn without_paths(recipe: &str) -> String {
    let line = |line: &str| match line.split_once(" = ") {
        Some(("source", value)) if names_local_source("source", value) => format!("source = \"{LOCAL_FOLDER}\"\n"),
        _ => format!("{line}\n"),
    };
    recipe.lines().map(line).collect()
}
