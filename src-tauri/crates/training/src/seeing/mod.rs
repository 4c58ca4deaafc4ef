//! Training and scoring sight.

mod added;
mod calibration;
mod evaluation;
mod labels;
mod landmarks;
mod lesion_scores;
mod levels;
mod practice;
mod site;
mod task;

use nn::{Architecture, EncoderConfig, Identity, ModelFolder, Progress, Tensors, Weights};
use serde::{Deserialize, Serialize};
use sight::{Classifier, Config, Landmarks, Objective, Observer, Sight};

use crate::Result;
use crate::corpus::{Corpus, Subset};
use crate::extension::Addition;
use crate::method::{Context, FromRecipe, Learn, Method, Metrics, Parts, Scored};
use crate::predictions::Sample;
use crate::recipe::{BuiltIn, DataRecipe};
use crate::trainer::Task;
pub use labels::Labels;
pub use landmarks::LandmarkCases;

pub struct SightTrainer;

type Model = Parts<Config, ()>;

/// What a stage minimises, and on which films. `models/sight-starter.toml` explains each setting.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageObjective {
    practice_batch: usize,
    losses: Objective,
}

/// Whether an earlier run has finished it.
fn is_trained(config: &Config) -> bool {
    !config.calibration.is_empty()
}

fn observer(model: &Model, context: Context) -> Result<Observer> {
    Ok(Observer::new(&model.config, model.tensors.clone(), context.place.device)?)
}

impl FromRecipe for SightTrainer {
    const RECIPES: BuiltIn = &[
        ("starter", include_str!("../../../../../models/sight-starter.toml")),
        ("outlines", include_str!("../../../../../models/sight-outlines.toml")),
        ("fine-tune", include_str!("../../../../../models/sight-fine-tune.toml")),
        ("add-finding", include_str!("../../../../../models/sight-add-finding.toml")),
    ];

    fn suit(config: &mut Config, corpus: &Corpus) {
        config.mask_cells *= usize::from(corpus.sets.iter().any(|set| set.outlined));
    }

    fn start(config: &mut Config, _: Learn, progress: Progress) -> nn::Result<((), Tensors)> {
        Ok(((), Sight::start(config, progress)?))
    }

    fn add_finding(model: &mut Model, addition: Addition) -> Result<()> {
        added::add(model, addition)
    }

    fn build(weights: &Weights, config: &Config, (): &()) -> nn::Result<()> {
        Sight::new(weights, config).map(drop)
    }
}

impl Method for SightTrainer {
    type Config = Config;
    type Words = ();
    type Objective = StageObjective;
    const ARCHITECTURE: Architecture = Architecture::Sight;
    const EXAMPLES: &'static str = "frontal study with labels, a report or a mask";

    fn identity(config: &Config) -> Identity {
        config.identity()
    }

    fn findings(config: &Config) -> Vec<String> {
        config.learned().map(str::to_owned).collect()
    }

    fn encoder(config: &mut Config) -> &mut EncoderConfig {
        &mut config.encoder
    }

    fn learns(tensor: &str) -> bool {
        ![Landmarks::PART, Classifier::PART].iter().any(|part| tensor.starts_with(part))
    }

    fn asks_sight(_: &Config) -> bool {
        true
    }

    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool {
        cases.iter().map(|&case| &corpus.cases[case]).any(|case| case.is_labelled() || case.study.mask.is_some())
    }

    /// Even a study of which nothing is known has a view.
    fn can_score(_: &Corpus, cases: &[usize]) -> bool {
        !cases.is_empty()
    }

    fn task(model: &Model, recipe: &DataRecipe, context: Context) -> Result<impl Task<Self::Objective>> {
        task::SeeingTask::new(model, recipe, context)
    }

    fn validate(model: &Model, _: &StageObjective, subset: &Subset, context: Context) -> Result<Metrics> {
        evaluation::validate(&observer(model, context)?, subset, context)
    }

    fn calibrate(model: &mut Model, former: Option<&ModelFolder>, subsets: &[&Subset], context: Context) -> Result<()> {
        let is_labelled = |subset: &&&Subset| subset.cases.iter().any(|&case| context.corpus.cases[case].is_labelled());
        let natural = subsets.iter().find(is_labelled);
        let held_out = levels::HeldOut::gather(&observer(model, context)?, subsets, context)?;
        // A site's few films would make a worse guard than the one that the model has. `app guard fit` makes a new one.
        if let Some((site, former)) = natural.zip(former).filter(|_| is_trained(&model.config)) {
            let has_new = |subset: &&&Subset| added::is_shown_in(&model.config, subset, context.corpus);
            let site = subsets.iter().find(has_new).unwrap_or(site);
            return site::adapt(model, former, site, &held_out, context);
        }
        if let Some(natural) = natural {
            model.config.calibration = calibration::fit(&observer(model, context)?, natural, &held_out, context)?;
        }
        subsets.first().map_or(Ok(()), |first| LandmarkCases::new(context.corpus, first).fit(model, context.features))
    }

    fn score(model: &Model, subset: &Subset, context: Context) -> Result<Scored> {
        evaluation::score(&observer(model, context)?, subset, context)
    }

    fn embed(model: &Model, samples: &[Sample], context: Context) -> Result<Vec<Vec<f32>>> {
        crate::export::embed_films(&observer(model, context)?, samples, context)
    }
}
