mod cache;
mod cards;
mod comparing;
mod extending;
mod log;
mod pairs;
#[cfg(unix)]
#[path = "../../../../../tests/support/python.rs"]
mod python;
mod recipes;
mod runs;
mod sight;
mod site;

use std::path::{Path, PathBuf};

use dataset::DataSet;
use nn::{Architecture, Device};
use tempfile::TempDir;
use training::{Companions, Evaluation, Monitor, Training, Workplace};

/// A few tiny phantoms, and room for runs of tiny models over a tiny random backbone.
struct Lab(TempDir, Companions);

/// What one run does differently from the plainest.
#[derive(Clone, Copy, Default)]
struct Run<'a> {
    recipe: Option<&'a Path>,
    settings: &'a [&'a str],
    resume: bool,
    from: Option<&'a nn::ModelFolder>,
    monitor: Option<&'a dyn Monitor>,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

/// Three steps a stage, each of two batches, with a checkpoint every other step.
fn tiny(architecture: Architecture) -> Vec<String> {
    let (stacks, stages, own): (&[&str], &[&str], &[&str]) = match architecture {
        Architecture::Hergen => (
            &["history", "decoder", "text_encoder"],
            &["single", "alignment", "history"],
            &["model.projection.tokens=4", "model.projection.adapter_width=8", "model.max_tokens=24"],
        ),
        Architecture::Sight => (
            &[],
            &["anatomy", "films"],
            &["model.disease.width=8", "model.anatomy.width=8", "data.practice={outlined=6, taught=6, strange=4}"],
        ),
        _ => (
            &["progression", "text_encoder"],
            &["pretraining", "prototypes"],
            &["model.alignment_width=8", "model.aligned=false"],
        ),
    };
    let backbone = format!("source={}", repository().join("tests/parity/references/dinov2").display());
    let encoder =
        [&backbone, "sha256=", "layers=2", "width=8", "heads=2", "patch_size=2", "image_size=6", "feature_layers=[2]"];
    let stack = |name| format!("model.{name}={{layers=1, width=8, heads=2, mlp_ratio=2, dropout=0.1}}");
    let stage = |name| ["steps=3", "batch=3", "validate_every=2"].map(|setting| format!("stages.{name}.{setting}"));
    let common =
        ["checkpoint_every=2", "optimizer.accumulation=2"].iter().chain(own).map(|setting| setting.to_string());
    let encoder = encoder.map(|setting| format!("model.encoder.{setting}"));
    common.chain(encoder).chain(stacks.iter().map(stack)).chain(stages.iter().flat_map(stage)).collect()
}

impl Lab {
    fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap(), Companions::default());
        let options = phantoms::Options { patients: 14, seed: 1, size: 64 };
        phantoms::write_data_set(&lab.path("data"), &options, &|_| ()).unwrap();
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn data(&self) -> DataSet {
        DataSet::open(&self.path("data")).unwrap()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn place<'a>(&'a self, monitor: &'a dyn Monitor) -> Workplace<'a> {
        Workplace {
            device: &Device::Cpu,
            feature_cache: self.0.path(),
            monitor,
            companions: &self.1,
            ranks: &training::Alone,
        }
    }

    fn train(&self, architecture: Architecture, out: &str, run: Run) -> training::Result<Vec<Evaluation>> {
        let mut settings = tiny(architecture);
        settings.retain(|setting| run.from.is_none() || !setting.starts_with("model."));
        settings.extend(run.settings.iter().map(|setting| setting.to_string()));
        let training = Training {
            architecture,
            data: &[self.data()],
            recipe: run.recipe.map_or("starter", |path| path.to_str().unwrap()),
            settings: &settings,
            out: &self.path(out),
            from: run.from,
            resume: run.resume,
        };
        let results = training::train(&training, self.place(run.monitor.unwrap_or(&())))?;
        Ok(results.into_iter().map(|results| results.evaluation).collect())
    }
}
