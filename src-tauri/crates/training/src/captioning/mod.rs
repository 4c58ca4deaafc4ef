//! Training and scoring ProTrans's captioner.

mod captions;
mod task;

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use nn::{Architecture, EncoderConfig, LanguageModel};
use protrans::{Captioner, CaptionerConfig, Captioning, Projector};
use scoring::ReportCase;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::corpus::{Corpus, Subset};
use crate::method::{Context, Method, Metrics, Parts, Scored};
use crate::pairing::Pairing;
use crate::recipe::{BuiltIn, DataRecipe, Recipe};
use crate::run;
use crate::trainer::Task;
use crate::{Result, Results, Training, Workplace};
use captions::{Captioned, captioned};

const RECIPES: BuiltIn = &[
    ("starter", include_str!("../../../../../models/captioner-starter.toml")),
    ("paper", include_str!("../../../../../models/captioner-paper.toml")),
];

pub struct CaptionerTrainer;

/// How a stage picks its best weights. The recipes in `models/` explain it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageObjective {
    judge_by: Judge,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Judge {
    Likelihood,
    Bleu4,
}

/// A captioner's settings, with the one copy of its language model that training and validation share.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Config {
    stored: CaptionerConfig,
    #[serde(skip)]
    language: Rc<OnceCell<Arc<LanguageModel>>>,
}

/// `training.from` is a captioner to train further, or the ProTrans model under a new one; by default the starter.
pub fn train(training: &Training, place: Workplace) -> Result<Vec<Results>> {
    let mut recipe = Recipe::<Captioning, StageObjective>::read(training.recipe, RECIPES, training.settings)?;
    let corpus = Corpus::open(training.data, place)?;
    let validation = run::validation::<CaptionerTrainer>(&corpus, &recipe.data)?;
    let base = training.from.cloned().map_or_else(protrans::starter, Ok)?;
    let model = if base.architecture() == Architecture::Captioner {
        run::continued::<CaptionerTrainer>(&base, training)?
    } else {
        let protrans = base.config(Architecture::Protrans)?;
        // A folder must be found again from wherever the model is used.
        let source = &mut recipe.model.language_model.source;
        if let Ok(folder) = Path::new(source).canonicalize() {
            *source = folder.display().to_string();
        }
        let language = load_language_model(&recipe.model, place)?;
        let stored = CaptionerConfig { protrans, captioning: recipe.model.clone(), language_width: language.width() };
        let tensors = base.tensors()?.into_iter().chain(Projector::draw(&stored, recipe.seed)?).collect();
        Parts { config: Config { stored, language: Rc::new(language.into()) }, vocabulary: base.vocabulary()?, tensors }
    };
    recipe.model = model.config.stored.captioning.clone();
    run::fit::<CaptionerTrainer>(
        &Training { from: Some(&base), ..*training },
        &recipe,
        model,
        (&corpus, &validation),
        place,
    )
}

fn load_language_model(settings: &Captioning, place: Workplace) -> Result<Arc<LanguageModel>> {
    Ok(settings.load_language_model(place.device, &|done, total| place.monitor.download(done, total))?)
}

fn captioner(Parts { config, vocabulary, tensors }: &Parts<Config>, place: Workplace) -> Result<Captioner> {
    let language =
        config.language.get().cloned().map_or_else(|| load_language_model(&config.stored.captioning, place), Ok)?;
    let projector = Projector::new(&config.stored, vocabulary, tensors.clone(), place.device)?;
    Ok(Captioner::new(projector, config.language.get_or_init(|| language).clone())?)
}

fn pairing<'a>(captioner: &Captioner, pairs: &[Captioned], context: Context<'a>) -> Result<Pairing<'a>> {
    Pairing::open(captioner.config().aligned, &pairs.iter().map(|pair| pair.cases).collect::<Vec<_>>(), &[], context)
}

fn describe(captioner: &Captioner, pairs: &[Captioned], context: Context) -> Result<Vec<ReportCase>> {
    let pairing = pairing(captioner, pairs, context)?;
    let captions = context.in_batches("Captioning", pairs, |batch| {
        Ok(captioner.caption(&pairing.load_plain(batch.iter().map(|pair| pair.cases))?)?)
    })?;
    let case = |(pair, predicted): (&Captioned, String)| {
        let patient = context.corpus.cases[pair.cases[1]].study.patient_id.clone();
        ReportCase { patient, reference: pair.caption.clone(), predicted, truth: None }
    };
    Ok(pairs.iter().zip(captions).map(case).collect())
}

impl Method for CaptionerTrainer {
    type Config = Config;
    type Words = nn::Vocabulary;
    type Objective = StageObjective;
    const ARCHITECTURE: Architecture = Architecture::Captioner;
    const EXAMPLES: &'static str = "later frontal study with a caption or a row of pairs.csv";

    fn encoder(config: &mut Config) -> &mut EncoderConfig {
        &mut config.stored.protrans.encoder
    }

    fn learns(tensor: &str) -> bool {
        Projector::owns(tensor)
    }

    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool {
        !captioned(corpus, cases).is_empty()
    }

    fn task(model: &Parts<Config>, recipe: &DataRecipe, context: Context) -> Result<impl Task<Self::Objective>> {
        task::CaptioningTask::new(captioner(model, context.place)?, recipe, context)
    }

    fn validate(
        model: &Parts<Config>,
        objective: &StageObjective,
        subset: &Subset,
        context: Context,
    ) -> Result<Metrics> {
        let (captioner, pairs) = (captioner(model, context.place)?, captioned(context.corpus, &subset.cases));
        Ok(vec![match objective.judge_by {
            Judge::Bleu4 => ("BLEU-4", scoring::bleu4(&describe(&captioner, &pairs, context)?)),
            Judge::Likelihood => {
                let pairing = pairing(&captioner, &pairs, context)?;
                let losses = context.in_batches("Validating", &pairs, |batch| {
                    let captions: Vec<_> = batch.iter().map(|pair| pair.caption.as_str()).collect();
                    let loaded = pairing.load_plain(batch.iter().map(|pair| pair.cases))?;
                    let loss = captioner.loss(&loaded, &captions)?;
                    Ok(vec![f64::from(loss.to_scalar::<f32>()?) * batch.len() as f64])
                })?;
                ("token probability", (-losses.iter().sum::<f64>() / pairs.len() as f64).exp())
            }
        }])
    }

    fn score(model: &Parts<Config>, subset: &Subset, context: Context) -> Result<Scored> {
        let (corpus, pairs) = (context.corpus, captioned(context.corpus, &subset.cases));
        let cases = describe(&captioner(model, context.place)?, &pairs, context)?;
        let training = captioned(corpus, &corpus.training(subset.set));
        let known: Vec<_> =
            if training.is_empty() { &pairs } else { &training }.iter().map(|pair| pair.caption.clone()).collect();
        let predictions = pairs.iter().zip(&cases).map(|(pair, case)| {
            let [prior, current] = pair.cases.map(|case| &corpus.cases[case].study.study_id);
            json!({"prior": prior, "current": current, "reference": case.reference, "prediction": case.predicted})
        });
        Ok((context.assessment.score_texts(&cases, &[], &known)?, predictions.collect()))
    }
}
