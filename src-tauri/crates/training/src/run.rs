//! A whole run of `app train` or `app eval`, for any method.

use dataset::{DataSet, Split};
use nn::{
    Architecture, Backbone, Device, EncoderConfig, Features, ModelFolder, Progress, Standardiser, Tensors, Vocabulary,
    Weights,
};
use scoring::Score;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::card::{self, Provenance};
use crate::checkpoint::{Checkpoint, Position};
use crate::comparing::Comparing;
use crate::corpus::{Corpus, whole_text};
use crate::feature_cache::{FeatureCache, View};
use crate::recipe::{BuiltIn, DataRecipe, Recipe};
use crate::trainer::{Task, Trainer};
use crate::{Assessment, Error, Evaluation, Result, Training, Workplace};

/// Fixed, so that the same predictions always get the same intervals.
pub const BOOTSTRAP_SEED: u64 = 0;

const STANDARDISING_IMAGES: usize = 128;

/// The data of a run, and where it computes.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub corpus: &'a Corpus,
    pub features: &'a FeatureCache,
    pub place: Workplace<'a>,
}

impl Context<'_> {
    /// Runs `work` over `items` a batch at a time, showing progress as `task`, and joins its results.
    pub fn in_batches<I, R>(&self, task: &str, items: &[I], work: impl Fn(&[I]) -> Result<Vec<R>>) -> Result<Vec<R>> {
        let size = if self.place.device.is_cpu() { 16 } else { 128 };
        let mut results = Vec::new();
        for (index, batch) in items.chunks(size).enumerate() {
            results.extend(work(batch)?);
            self.place.monitor.progress(task, (index * size + batch.len()) as u64, items.len() as u64, "");
        }
        Ok(results)
    }
}

/// A model's parts, whether it is in training or came from a folder.
pub struct Parts<Config> {
    pub config: Config,
    pub vocabulary: Vocabulary,
    pub tensors: Tensors,
}

/// Some sorted cases of one data set.
pub struct Subset {
    pub set: usize,
    pub cases: Vec<usize>,
}

impl Subset {
    /// What an image-blind baseline may know: the data set's training cases or, if it has none, these.
    pub fn known_cases(&self, corpus: &Corpus) -> Vec<usize> {
        let training = corpus.select(self.set, Some(Split::Train), usize::MAX);
        if training.is_empty() { self.cases.clone() } else { training }
    }
}

/// Learns a vocabulary from the training reports.
pub type Learn<'a> = &'a dyn Fn() -> nn::Result<Vocabulary>;

/// What sets a method apart, to the trainer.
pub trait Method {
    type Config: Clone + Serialize + DeserializeOwned;
    type Objective: Serialize + DeserializeOwned;
    type Task<'a>: Task<Objective = Self::Objective>;
    const ARCHITECTURE: Architecture;
    /// What the method learns from and is scored on, for a message that says it is missing.
    const EXAMPLES: &'static str;

    fn encoder(config: &Self::Config) -> &EncoderConfig;
    fn encoder_mut(config: &mut Self::Config) -> &mut EncoderConfig;
    /// Rewrites the reports, if the model learns and is scored on another form of them.
    fn clean(_config: &Self::Config, _corpus: &mut Corpus) {}
    /// Whether a tensor is trained. The others are stored as they came.
    fn learns(_tensor: &str) -> bool {
        true
    }
    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool;
    fn task<'a>(model: &Parts<Self::Config>, recipe: &DataRecipe, context: Context<'a>) -> Result<Self::Task<'a>>;
    /// The few quick scores on which a stage picks its best weights.
    fn validate(
        model: &Parts<Self::Config>,
        objective: &Self::Objective,
        subset: &Subset,
        context: Context,
    ) -> Result<Vec<(&'static str, f64)>>;
    /// Sets what is chosen on validation data after training.
    fn calibrate(_model: &mut Parts<Self::Config>, _subsets: &[&Subset], _context: Context) -> Result<()> {
        Ok(())
    }
    /// Every score, and each prediction as JSON.
    fn score(
        model: &Parts<Self::Config>,
        subset: &Subset,
        assessment: Assessment,
        context: Context,
    ) -> Result<(Vec<Score>, Vec<Value>)>;
}

/// A method whose whole model a recipe describes.
pub trait FromRecipe: Method {
    const RECIPES: BuiltIn;

    /// A new model's vocabulary, which is a published one or else from `learn`, and the tensors that are not drawn.
    fn start(config: &mut Self::Config, learn: Learn, progress: Progress) -> nn::Result<(Vocabulary, Tensors)>;
    /// Texts beyond the reports that the vocabulary should spell briefly.
    fn own_texts() -> Vec<String>;
    /// The longest text, in tokens.
    fn max_tokens(config: &mut Self::Config) -> &mut usize;
    /// Asks `weights` for each of the model's tensors.
    fn build(weights: &Weights, config: &Self::Config, vocabulary: &Vocabulary) -> nn::Result<()>;
}

pub fn train<M: FromRecipe>(training: &Training, place: Workplace) -> Result<Vec<Evaluation>> {
    let mut recipe = Recipe::<Option<M::Config>, M::Objective>::read(training.recipe, M::RECIPES, training.settings)?;
    let inherited = training.from.map(|folder| folder.config(M::ARCHITECTURE)).transpose()?;
    let config = inherited.or(recipe.model.take()).ok_or_else(|| Error::Recipe {
        recipe: training.recipe.into(),
        cause: "it has no [model], so it can only fine-tune one. Name that with --from.".into(),
    })?;
    let mut corpus = Corpus::new(training.data);
    M::clean(&config, &mut corpus);
    let validation = validation::<M>(&corpus, &recipe.data)?;
    let mut model = match training.from {
        Some(folder) => continued::<M>(folder, training)?,
        None => new_model::<M>(config, &recipe, &corpus, place)?,
    };
    if let Some(growth) = recipe.growth {
        growth.apply::<M>(&mut model, &corpus, recipe.seed)?;
    }
    recipe.model = Some(model.config.clone());
    fit::<M>(training, &recipe, model, (&corpus, &validation), place)
}

/// Each data set's validation cases. Fails unless there is something both to train and to validate on.
pub fn validation<M: Method>(corpus: &Corpus, recipe: &DataRecipe) -> Result<Vec<Subset>> {
    let validation = (0..corpus.sets.len())
        .map(|set| Subset { set, cases: corpus.select(set, Some(Split::Val), recipe.validation_patients) });
    let validation: Vec<Subset> = validation.filter(|subset| M::has_examples(corpus, &subset.cases)).collect();
    for (split, present) in
        [(Split::Train, M::has_examples(corpus, &corpus.training_cases())), (Split::Val, !validation.is_empty())]
    {
        if !present {
            return Err(nothing::<M>(corpus, Some(split)));
        }
    }
    Ok(validation)
}

/// Trains `model` through the recipe's stages, scores it and writes its folder.
pub fn fit<M: Method>(
    training: &Training,
    recipe: &Recipe<impl Serialize, M::Objective>,
    mut model: Parts<M::Config>,
    (corpus, validation): (&Corpus, &[Subset]),
    place: Workplace,
) -> Result<Vec<Evaluation>> {
    let recipe_text = toml::to_string(recipe)
        .map_err(|cause| Error::Recipe { recipe: training.recipe.into(), cause: cause.to_string() })?;
    let mut checkpoint = starting_checkpoint(training, fingerprint(&recipe_text, corpus, training.from))?;

    // Phantoms differ in pose and exposure as they are, and more of them cost no more than more views.
    let views = |case: usize| if corpus.cases[case].study.synthetic { 1 } else { recipe.data.views };
    let held_out = validation.iter().flat_map(|subset| &subset.cases).map(|&case| (case, 1));
    let training_cases = corpus.training_cases();
    let wanted: Vec<_> = training_cases.iter().map(|&case| (case, views(case))).chain(held_out).collect();
    let learned = model.tensors.extract_if(.., |name, _| M::learns(name)).collect();
    let variables = Weights::trainable(&learned, place.device)?;
    drop(learned);
    model.tensors.extend(Weights::detached(&variables));
    let features = FeatureCache::fill(corpus, &wanted, (M::encoder(&model.config), &model.tensors), place)?;
    features.check_for_leaks(corpus)?;
    let images = features.fingerprint(corpus);
    if *checkpoint.position.image_fingerprint.get_or_insert_with(|| images.clone()) != images {
        return Err(Error::OtherRun(training.out.to_owned()));
    }
    let context = Context { corpus, features: &features, place };

    if training.from.is_none() && Standardiser::is_among(&variables) {
        let spread = training_cases.iter().step_by(training_cases.len().div_ceil(STANDARDISING_IMAGES));
        let sample = features.load(&spread.map(|&case| View::plain(case)).collect::<Vec<_>>())?;
        Standardiser::measure(&variables, &Features::upload(&Features::stack(&sample)?, &Device::Cpu)?)?;
    }
    if !place.device.is_cpu() {
        place.device.set_seed(recipe.seed.wrapping_add(checkpoint.position.log_bytes))?;
    }
    model.tensors.extend(variables.clone());
    let task = M::task(&model, &recipe.data, context)?;
    model.tensors.extend(Weights::detached(&variables));
    let validate = |objective: &M::Objective| {
        let mut scores = Vec::new();
        for subset in validation {
            let named = |(name, score)| (format!("{} {name}", corpus.sets[subset.set].name), score);
            scores.extend(M::validate(&model, objective, subset, context)?.into_iter().map(named));
        }
        Ok(scores)
    };
    Trainer { task: &task, recipe, variables: &variables, validate: &validate, out: training.out, place }
        .run(checkpoint)?;
    if M::encoder(&model.config).trained {
        M::encoder_mut(&mut model.config).sha256 = Backbone::checksum(&model.tensors);
    }

    // The model is for real films, so phantoms calibrate it only where there are none.
    let (synthetic, real): (Vec<_>, Vec<_>) = validation.iter().partition(|subset| corpus.sets[subset.set].synthetic);
    M::calibrate(&mut model, if real.is_empty() { &synthetic } else { &real }, context)?;
    let evaluations = validation
        .iter()
        .map(|subset| Ok(evaluation::<M>(&model, subset, Some(Split::Val), Assessment::default(), context)?.0));
    let evaluations = evaluations.collect::<Result<Vec<_>>>()?;

    let (encoder, tensors) = (M::encoder(&model.config), &model.tensors);
    let provenance = Provenance { training, corpus, encoder, tensors, seed: recipe.seed, credit: &recipe.credit };
    let card = card::write(&provenance, &recipe_text, &evaluations);
    let scores = card::to_json(&evaluations);
    ModelFolder::write(
        training.out,
        (M::ARCHITECTURE, &model.config),
        &model.tensors,
        &model.vocabulary,
        (scores, &card),
    )?;
    let spent = Checkpoint::path(training.out);
    std::fs::remove_file(&spent).map_err(nn::Error::file(&spent))?;
    Ok(evaluations)
}

pub fn evaluate<M: Method>(
    folder: &ModelFolder,
    data: &DataSet,
    split: Option<Split>,
    assessment: Assessment,
    place: Workplace,
) -> Result<(Evaluation, Vec<Value>)> {
    let model = parts_of::<M>(folder)?;
    let mut corpus = Corpus::new(std::slice::from_ref(data));
    M::clean(&model.config, &mut corpus);
    let subset = Subset { set: 0, cases: corpus.select(0, split, usize::MAX) };
    if assessment.probe && !Comparing::has_examples(&corpus, &subset.cases) {
        return Err(nothing::<Comparing>(&corpus, split));
    }
    if !assessment.probe && !M::has_examples(&corpus, &subset.cases) {
        return Err(nothing::<M>(&corpus, split));
    }
    let wanted: Vec<_> = subset.cases.iter().map(|&case| (case, 1)).collect();
    let features = FeatureCache::fill(&corpus, &wanted, (M::encoder(&model.config), &model.tensors), place)?;
    evaluation::<M>(&model, &subset, split, assessment, Context { corpus: &corpus, features: &features, place })
}

fn evaluation<M: Method>(
    model: &Parts<M::Config>,
    subset: &Subset,
    split: Option<Split>,
    assessment: Assessment,
    context: Context,
) -> Result<(Evaluation, Vec<Value>)> {
    let (source, (scores, predictions)) =
        (&context.corpus.sets[subset.set], M::score(model, subset, assessment, context)?);
    let split = split.map_or("all", Split::name).to_owned();
    Ok((
        Evaluation { data: source.name.clone(), split, synthetic: source.synthetic, scores, former: None },
        predictions,
    ))
}

pub fn nothing<M: Method>(corpus: &Corpus, split: Option<Split>) -> Error {
    let data = corpus.sets.iter().map(|set| set.name.as_str()).collect::<Vec<_>>().join(" with ");
    Error::Nothing {
        data,
        what: M::EXAMPLES,
        split: split.map_or("any split".into(), |split| format!("its `{split}` split")),
    }
}

fn parts_of<M: Method>(folder: &ModelFolder) -> Result<Parts<M::Config>> {
    Ok(Parts { config: folder.config(M::ARCHITECTURE)?, vocabulary: folder.vocabulary()?, tensors: folder.tensors()? })
}

/// A model to train further.
pub fn continued<M: Method>(folder: &ModelFolder, training: &Training) -> Result<Parts<M::Config>> {
    if let Some(setting) = training.settings.iter().find(|setting| setting.trim().starts_with("model.")) {
        let cause = format!("with --from the model's own architecture is kept, so leave out `--set {setting}`.");
        return Err(Error::Recipe { recipe: training.recipe.into(), cause });
    }
    parts_of::<M>(folder)
}

fn new_model<M: FromRecipe>(
    mut config: M::Config,
    recipe: &Recipe<Option<M::Config>, M::Objective>,
    corpus: &Corpus,
    place: Workplace,
) -> Result<Parts<M::Config>> {
    let learn = || {
        let reports = corpus.training_cases().into_iter().map(|case| whole_text(&corpus.cases[case].report));
        // Twice, because a piece that is seen only once is not learned.
        let texts: Vec<String> = reports.chain(M::own_texts()).chain(M::own_texts()).collect();
        Vocabulary::learn(&texts, recipe.vocabulary_size.unwrap_or(0))
    };
    let (vocabulary, pretrained) = M::start(&mut config, &learn, &|done, total| place.monitor.download(done, total))?;
    let build = |weights: &Weights| M::build(weights, &config, &vocabulary);
    let mut tensors = Weights::draw(recipe.seed, build)?;
    tensors.extend(pretrained);
    // A backbone of another size is refused now, and not once every image has been encoded.
    Weights::load(tensors.clone(), &nn::Device::Cpu, build)?;
    Ok(Parts { config, vocabulary, tensors })
}

/// Tells one run from another. Paths are left out, so that a run can move with its data to another machine.
fn fingerprint(recipe: &str, corpus: &Corpus, from: Option<&ModelFolder>) -> String {
    let mut hash = Sha256::new().chain_update(recipe).chain_update(from.map_or("", ModelFolder::hash));
    for case in &corpus.cases {
        hash.update(format!(
            "{:?}",
            (&case.study.study_id, case.study.split, &case.study.caption, case.day(), &case.report, &case.findings)
        ));
    }
    corpus.pairs.iter().for_each(|pair| hash.update(format!("{:?}", pair.rows)));
    hex::encode(hash.finalize())
}

fn starting_checkpoint(training: &Training, fingerprint: String) -> Result<Checkpoint> {
    let out = training.out.to_owned();
    match (Checkpoint::load(&out)?, training.resume) {
        (Some(checkpoint), true) if checkpoint.position.fingerprint == fingerprint => Ok(checkpoint),
        (Some(_), true) => Err(Error::OtherRun(out)),
        (Some(_), false) => Err(Error::Occupied(out)),
        (None, resume) if ModelFolder::exists(&out) => {
            Err(if resume { Error::Finished(out) } else { Error::Occupied(out) })
        }
        (None, _) => {
            let position = Position { fingerprint, ..Position::default() };
            Ok(Checkpoint { position, state: Tensors::new(), best: Tensors::new(), optimizer: Tensors::new() })
        }
    }
}
