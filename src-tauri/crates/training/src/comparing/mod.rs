//! Training and scoring ProTrans.

mod calibration;
mod evaluation;
mod examples;
mod graded;
mod made;
mod network;
mod outlined;
mod persons;
mod subtraction;
mod task;

use nn::{Architecture, EncoderConfig, Identity, ModelFolder, Progress, Tensors, Vocabulary, Weights, as_part};
use protrans::{Config, Objective, PersonHead, Protrans};
use serde::{Deserialize, Serialize};
use sight::LentTrunk;

use crate::corpus::{Corpus, Subset};
use crate::extension::Addition;
use crate::method::{Context, FromRecipe, Learn, Method, Metrics, Parts, Scored};
use crate::predictions::Sample;
use crate::probe::{self, SvmProbe};
use crate::recipe::{BuiltIn, DataRecipe};
use crate::trainer::Task;
use crate::{Result, Workplace};
pub use examples::{course, implied};

pub struct ProtransTrainer;

/// What a stage minimises, and on which pairs. The recipes in `models/` explain each setting.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageObjective {
    losses: Objective,
    /// The weight of the loss that holds a finished model near its start.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    hold: f64,
    momentum: f64,
    cross_patient_share: f64,
    twin_share: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    made_share: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    quiet_share: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    graded_by_sight: bool,
    /// Each pair's prior always comes first.
    #[serde(default)]
    keep_order: bool,
}

impl FromRecipe for ProtransTrainer {
    const RECIPES: BuiltIn = &[
        ("starter", include_str!("../../../../../models/protrans-starter.toml")),
        ("paper", include_str!("../../../../../models/protrans-paper.toml")),
        ("fine-tune", include_str!("../../../../../models/protrans-fine-tune.toml")),
        ("add-finding", include_str!("../../../../../models/protrans-add-finding.toml")),
        ("rad-dino", include_str!("../../../../../models/protrans-rad-dino.toml")),
        ("medst", include_str!("../../../../../models/protrans-medst.toml")),
    ];

    fn start(config: &mut Config, learn: Learn, progress: Progress) -> nn::Result<(Vocabulary, Tensors)> {
        // Alignment starts from a second encoder's outlines, which a new model with a backbone of its own goes without.
        config.aligned &= !config.encoder.trained;
        Protrans::start(config, learn, progress)
    }

    fn borrow(config: &mut Config, place: Workplace) -> Result<Tensors> {
        if !config.borrow_sight {
            return Ok(Tensors::new());
        }
        let Some((trunk, tensors)) = LentTrunk::of(&place.companions.sight()?, &config.encoder)? else {
            place.monitor.note(
                "The sight model reads another encoder, so nothing is borrowed and the films are not aligned. \
                 Name one that fits with --sight.",
            );
            // Its outlines would take a second encoder, which a run on one's own backbone has never needed.
            config.aligned = false;
            return Ok(Tensors::new());
        };
        // Dropping other channels on each film would drown the difference between them.
        config.sight = Some(sight::TrunkConfig { channel_dropout: 0.0, ..trunk });
        Ok(as_part(Protrans::BORROWED, tensors))
    }

    /// A finding is only a text to this model, so it needs no new tensor.
    fn add_finding(model: &mut Parts<Config>, addition: Addition) -> Result<()> {
        const LEAST_ROWS: usize = 10;
        let (finding, corpus) = (addition.listed(&model.config.findings)?, addition.corpus);
        let cases = corpus.training_cases();
        let further = outlined::further_pairs(corpus, &cases, &[finding]);
        let pairs = corpus.pairs_among(&cases).map(|(_, pair)| pair).chain(&further);
        let rows = pairs.flat_map(|pair| &pair.rows).filter(|row| row.finding == finding).count();
        if rows < LEAST_ROWS {
            return Err(addition.refusal(format!(
                "it takes {LEAST_ROWS} training pairs with a row or outlines of it, and there are {rows}. Add rows to pairs.csv."
            )));
        }
        model.config.findings.push(finding);
        Ok(())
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

impl Method for ProtransTrainer {
    type Config = Config;
    type Words = Vocabulary;
    type Objective = StageObjective;
    const ARCHITECTURE: Architecture = Architecture::Protrans;
    const EXAMPLES: &'static str = "row of pairs.csv on two frontal studies";

    fn identity(config: &Config) -> Identity {
        config.identity()
    }

    fn encoder(config: &mut Config) -> &mut EncoderConfig {
        &mut config.encoder
    }

    fn learns(tensor: &str) -> bool {
        !matches!(tensor.split('.').next(), Some(Protrans::BORROWED | PersonHead::PART))
    }

    fn asks_sight(config: &Config) -> bool {
        config.aligned || config.sight.is_some()
    }

    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool {
        corpus.pairs_among(cases).next().is_some()
    }

    fn task(model: &Parts<Config>, recipe: &DataRecipe, context: Context) -> Result<impl Task<Self::Objective>> {
        task::ComparingTask::new(model, recipe, context)
    }

    fn validate(model: &Parts<Config>, _: &StageObjective, subset: &Subset, context: Context) -> Result<Metrics> {
        Ok(vec![("macro accuracy", evaluation::macro_accuracy(model, subset, context)?)])
    }

    fn calibrate(
        model: &mut Parts<Config>,
        former: Option<&ModelFolder>,
        subsets: &[&Subset],
        context: Context,
    ) -> Result<()> {
        model.config.calibration = calibration::fit(model, former.is_some(), subsets, context)?;
        persons::fit(model, subsets, context)
    }

    fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Scored> {
        if context.assessment.probe {
            let comparer = evaluation::comparer(model, context)?;
            return probe::score::<SvmProbe>(subset, model.config.aligned, context, |_, images| {
                Ok(comparer.progression(images)?.mean(1)?.to_vec2()?)
            });
        }
        evaluation::score(model, subset, context)
    }

    fn embed(model: &Parts<Config>, samples: &[Sample], context: Context) -> Result<Vec<Vec<f32>>> {
        crate::export::embed_pairs(&evaluation::comparer(model, context)?, samples, context)
    }
}
