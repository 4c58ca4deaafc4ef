//! Training and scoring ProTrans.

mod calibration;
mod evaluation;
mod examples;
mod task;

use nn::{Architecture, EncoderConfig, Identity, Progress, Tensors, Vocabulary, Weights};
use protrans::{Config, Objective, Protrans};
use scoring::Score;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::corpus::Corpus;
use crate::method::{Context, FromRecipe, Learn, Method, Parts, Subset};
use crate::probe::{self, SvmProbe};
use crate::recipe::{BuiltIn, DataRecipe};
use crate::{Assessment, Result};

pub struct Comparing;

/// What a stage minimises, and on which pairs. The recipes in `models/` explain each setting.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    losses: Objective,
    momentum: f64,
    cross_patient_share: f64,
    twin_share: f64,
    /// Each pair's prior always comes first.
    #[serde(default)]
    keep_order: bool,
}

impl FromRecipe for Comparing {
    const RECIPES: BuiltIn = &[
        ("starter", include_str!("../../../../../models/protrans-starter.toml")),
        ("paper", include_str!("../../../../../models/protrans-paper.toml")),
        ("fine-tune", include_str!("../../../../../models/protrans-fine-tune.toml")),
        ("rad-dino", include_str!("../../../../../models/protrans-rad-dino.toml")),
        ("medst", include_str!("../../../../../models/protrans-medst.toml")),
    ];

    fn start(config: &mut Config, learn: Learn, progress: Progress) -> nn::Result<(Vocabulary, Tensors)> {
        Protrans::start(config, learn, progress)
    }

    fn own_texts(config: &Config) -> Vec<String> {
        Protrans::prototype_texts(config)
    }

    fn max_tokens(config: &mut Config) -> Option<&mut usize> {
        Some(&mut config.max_tokens)
    }

    fn build(weights: &Weights, config: &Config, vocabulary: &Vocabulary) -> nn::Result<()> {
        Protrans::new(weights, config, vocabulary).map(drop)
    }
}

impl Method for Comparing {
    type Config = Config;
    type Words = Vocabulary;
    type Objective = Lesson;
    type Task<'a> = task::ComparingTask<'a>;
    const ARCHITECTURE: Architecture = Architecture::Protrans;
    const EXAMPLES: &'static str = "row of pairs.csv on two frontal studies";

    fn identity(config: &Config) -> Identity {
        config.identity()
    }

    fn encoder(config: &Config) -> &EncoderConfig {
        &config.encoder
    }

    fn encoder_mut(config: &mut Config) -> &mut EncoderConfig {
        &mut config.encoder
    }

    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool {
        corpus.pairs_among(cases).next().is_some()
    }

    fn task<'a>(model: &Parts<Config>, recipe: &DataRecipe, context: Context<'a>) -> Result<Self::Task<'a>> {
        task::ComparingTask::new(model, recipe, context)
    }

    fn validate(
        model: &Parts<Config>,
        _: &Lesson,
        subset: &Subset,
        context: Context,
    ) -> Result<Vec<(&'static str, f64)>> {
        let outcomes = evaluation::judge(model, subset, context)?;
        let cases: Vec<_> = outcomes.iter().map(|outcome| outcome.as_case(context.corpus)).collect();
        Ok(vec![("macro accuracy", scoring::macro_accuracy(&cases))])
    }

    fn calibrate(model: &mut Parts<Config>, subsets: &[&Subset], context: Context) -> Result<()> {
        model.config.calibration = calibration::fit(model, subsets, context)?;
        Ok(())
    }

    fn score(
        model: &Parts<Config>,
        subset: &Subset,
        assessment: Assessment,
        context: Context,
    ) -> Result<(Vec<Score>, Vec<Value>)> {
        if assessment.probe {
            let comparer = evaluation::comparer(model, context)?;
            return probe::score::<SvmProbe>(subset, context, |_, images| {
                Ok(comparer.progression(images)?.mean(1)?.to_vec2()?)
            });
        }
        evaluation::score(model, subset, context)
    }
}
