//! Training and scoring HERGen.

mod calibration;
mod cleaning;
mod evaluation;
mod examples;
mod planned;
mod task;

use hergen::{Config, Hergen};
use nn::{Architecture, EncoderConfig, Identity, ModelFolder, Progress, Tensors, Vocabulary, Weights};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::corpus::{Corpus, Subset};
use crate::extension::Addition;
use crate::method::{Context, FromRecipe, Learn, Method, Metrics, Parts, Scored};
use crate::predictions::Sample;
use crate::recipe::{BuiltIn, DataRecipe};
use crate::trainer::Task;
use evaluation::{History, draft_cases};

pub struct HergenTrainer;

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

impl FromRecipe for HergenTrainer {
    const RECIPES: BuiltIn = &[
        ("starter", include_str!("../../../../../models/hergen-starter.toml")),
        ("paper", include_str!("../../../../../models/hergen-paper.toml")),
        ("fine-tune", include_str!("../../../../../models/hergen-fine-tune.toml")),
        ("add-finding", include_str!("../../../../../models/hergen-add-finding.toml")),
        ("cxrmate", include_str!("../../../../../models/hergen-cxrmate.toml")),
        ("cvt2distilgpt2", include_str!("../../../../../models/hergen-cvt2distilgpt2.toml")),
    ];

    fn start(config: &mut Config, learn: Learn, progress: Progress) -> nn::Result<(Vocabulary, Tensors)> {
        Hergen::start(config, learn, progress)
    }

    fn add_finding(model: &mut Parts<Config>, addition: Addition) -> Result<()> {
        let Addition { corpus, seed, place, .. } = addition;
        let finding = addition.listed(&model.config.findings)?;
        if !model.config.follows_plan() {
            if !corpus.training_cases().iter().any(|&case| corpus.cases[case].shows(finding) == Some(true)) {
                return Err(addition.refusal("no training study has it. `app dataset check` lists what they have."));
            }
        } else if finding != finding.on_film() {
            return Err(addition.refusal(format!("a draft words it as {}.", finding.on_film())));
        } else if !place.companions.sight()?.identity().findings.iter().any(|it| it == finding.name()) {
            return Err(addition
                .refusal("the sight model does not see it. Add it there first, and name that model with --sight."));
        }
        Ok(Hergen::add_finding(&mut model.config, (&model.vocabulary, &mut model.tensors), finding, seed)?)
    }

    fn own_texts(config: &Config) -> Vec<String> {
        let pieces = plan::every_piece(&config.findings).into_iter().flatten().filter(|_| config.follows_plan());
        pieces.flat_map(|piece| [piece.prompt(), piece.plain_wording()]).collect()
    }

    fn max_tokens(config: &mut Config) -> Option<&mut usize> {
        Some(&mut config.max_tokens)
    }

    fn build(weights: &Weights, config: &Config, vocabulary: &Vocabulary) -> nn::Result<()> {
        Hergen::new(weights, config, vocabulary).map(drop)
    }
}

impl Method for HergenTrainer {
    type Config = Config;
    type Words = Vocabulary;
    type Objective = Curriculum;
    const ARCHITECTURE: Architecture = Architecture::Hergen;
    const EXAMPLES: &'static str = "frontal study with a report or labels";

    fn identity(config: &Config) -> Identity {
        config.identity()
    }

    fn encoder(config: &mut Config) -> &mut EncoderConfig {
        &mut config.encoder
    }

    fn clean(config: &Config, corpus: &mut Corpus) {
        if let Some(benchmark) = config.benchmark {
            cleaning::clean(corpus, benchmark);
        }
    }

    fn asks_sight(config: &Config) -> bool {
        config.follows_plan()
    }

    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool {
        cases.iter().any(|&case| corpus.cases[case].has_report())
    }

    fn task(model: &Parts<Config>, recipe: &DataRecipe, context: Context) -> Result<impl Task<Self::Objective>> {
        task::DraftingTask::new(model, recipe, context)
    }

    fn validate(model: &Parts<Config>, stage: &Curriculum, subset: &Subset, context: Context) -> Result<Metrics> {
        if model.config.follows_plan() && matches!(stage.judge_by, Judge::Findings) {
            return planned::validate(model, stage.history, subset, context);
        }
        let cases = draft_cases(model, subset, if stage.history { History::Own } else { History::Withheld }, context)?;
        Ok(match stage.judge_by {
            Judge::Bleu4 => vec![("BLEU-4", scoring::bleu4(&cases))],
            Judge::Findings => {
                let comparisons = stage.history.then(|| scoring::comparison_accuracy("", &cases)).flatten();
                let comparisons = comparisons.map(|score| ("comparisons", score.value));
                std::iter::once(("finding F1", scoring::finding_f1(&cases))).chain(comparisons).collect()
            }
        })
    }

    fn calibrate(
        model: &mut Parts<Config>,
        former: Option<&ModelFolder>,
        subsets: &[&Subset],
        context: Context,
    ) -> Result<()> {
        // A plan's operating point is sight's.
        let is_free = model.config.benchmark.is_none() && !model.config.follows_plan();
        if is_free { calibration::calibrate(model, former.is_some(), subsets, context) } else { Ok(()) }
    }

    fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Scored> {
        if context.assessment.probe {
            evaluation::probe(model, subset, context)
        } else {
            evaluation::score(model, subset, context)
        }
    }

    fn embed(model: &Parts<Config>, samples: &[Sample], context: Context) -> Result<Vec<Vec<f32>>> {
        crate::export::embed_series(model, samples, context)
    }
}
