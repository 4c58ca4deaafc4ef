//! Training and scoring HERGen.

mod calibration;
mod cleaning;
mod evaluation;
mod task;

use hergen::{Config, Hergen};
use nn::{Architecture, EncoderConfig, Progress, Tensors, Vocabulary, Weights};
use scoring::Score;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::corpus::Corpus;
use crate::recipe::{BuiltIn, DataRecipe};
use crate::run::{Context, FromRecipe, Learn, Method, Parts, Subset};
use crate::{Assessment, Result};
use evaluation::{History, draft_cases};

pub struct Drafting;

/// One stage of the curriculum. The recipes in `models/` explain each setting.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curriculum {
    history: bool,
    alignment: f64,
    labels: f64,
    temperature: f64,
    drop_blind_comparisons: bool,
    /// Every timeline keeps its dates and its earliest studies.
    #[serde(default)]
    whole_timelines: bool,
    judge_by: Judge,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Judge {
    Findings,
    Bleu4,
}

impl FromRecipe for Drafting {
    const RECIPES: BuiltIn = &[
        ("starter", include_str!("../../../../../models/hergen-starter.toml")),
        ("paper", include_str!("../../../../../models/hergen-paper.toml")),
        ("fine-tune", include_str!("../../../../../models/hergen-fine-tune.toml")),
        ("cxrmate", include_str!("../../../../../models/hergen-cxrmate.toml")),
        ("cvt2distilgpt2", include_str!("../../../../../models/hergen-cvt2distilgpt2.toml")),
    ];

    fn start(config: &mut Config, learn: Learn, progress: Progress) -> nn::Result<(Vocabulary, Tensors)> {
        Hergen::start(config, learn, progress)
    }

    fn own_texts() -> Vec<String> {
        Vec::new()
    }

    fn max_tokens(config: &mut Config) -> &mut usize {
        &mut config.max_tokens
    }

    fn build(weights: &Weights, config: &Config, vocabulary: &Vocabulary) -> nn::Result<()> {
        Hergen::new(weights, config, vocabulary).map(drop)
    }
}

impl Method for Drafting {
    type Config = Config;
    type Objective = Curriculum;
    type Task<'a> = task::DraftingTask<'a>;
    const ARCHITECTURE: Architecture = Architecture::Hergen;
    const EXAMPLES: &'static str = "frontal study with a report or labels";

    fn encoder(config: &Config) -> &EncoderConfig {
        &config.encoder
    }

    fn encoder_mut(config: &mut Config) -> &mut EncoderConfig {
        &mut config.encoder
    }

    fn clean(config: &Config, corpus: &mut Corpus) {
        if let Some(benchmark) = config.benchmark {
            cleaning::clean(corpus, benchmark);
        }
    }

    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool {
        cases.iter().any(|&case| corpus.cases[case].has_report())
    }

    fn task<'a>(model: &Parts<Config>, recipe: &DataRecipe, context: Context<'a>) -> Result<Self::Task<'a>> {
        task::DraftingTask::new(model, recipe, context)
    }

    fn validate(
        model: &Parts<Config>,
        stage: &Curriculum,
        subset: &Subset,
        context: Context,
    ) -> Result<Vec<(&'static str, f64)>> {
        let cases = draft_cases(model, subset, if stage.history { History::Own } else { History::Withheld }, context)?;
        Ok(match stage.judge_by {
            Judge::Bleu4 => vec![("BLEU-4", scoring::bleu4(&cases))],
            Judge::Findings => {
                let comparisons = stage.history.then(|| scoring::comparison_accuracy("", &cases, 0)).flatten();
                let comparisons = comparisons.map(|score| ("comparisons", score.value));
                std::iter::once(("finding F1", scoring::finding_f1(&cases))).chain(comparisons).collect()
            }
        })
    }

    fn calibrate(model: &mut Parts<Config>, subsets: &[&Subset], context: Context) -> Result<()> {
        if model.config.benchmark.is_some() { Ok(()) } else { calibration::calibrate(model, subsets, context) }
    }

    fn score(
        model: &Parts<Config>,
        subset: &Subset,
        assessment: Assessment,
        context: Context,
    ) -> Result<(Vec<Score>, Vec<Value>)> {
        if assessment.probe {
            evaluation::probe(model, subset, context)
        } else {
            evaluation::score(model, subset, assessment, context)
        }
    }
}
