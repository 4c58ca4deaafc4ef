//! A whole run of `app train` or `app eval`, for any method.

use dataset::{DataSet, Split};
use nn::{Backbone, Device, Features, ModelFolder, Standardiser, Tensors, Vocabulary, Weights};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::card::{self, Provenance};
use crate::checkpoint::{Checkpoint, Position};
use crate::comparing::ProtransTrainer;
use crate::corpus::{Case, Corpus, Subset, spread, whole_text};
use crate::feature_cache::FeatureCache;
use crate::method::{Context, FromRecipe, Method, Parts, PartsOf, Words, nothing};
use crate::recipe::{DataRecipe, Recipe};
use crate::trainer::Trainer;
use crate::{Assessment, Error, Evaluation, Predictions, Result, Results, Training, Workplace};
use crate::{entries, extension, forecast, inert, left_out};

const STANDARDISING_IMAGES: usize = 128;
const CASES_DESCRIBED_AT_ONCE: usize = 16_384;

pub fn train<M: FromRecipe>(training: &Training, place: Workplace) -> Result<Vec<Results>> {
    let mut recipe = Recipe::<Option<M::Config>, M::Objective>::read(training.recipe, M::RECIPES, training.settings)?;
    let inherited = training.from.map(|folder| folder.config(M::ARCHITECTURE)).transpose()?;
    let config = inherited.or(recipe.model.take()).ok_or_else(|| Error::Recipe {
        recipe: training.recipe.into(),
        cause: "it has no [model], so it can only fine-tune one. Name that with --from.".into(),
    })?;
    let mut corpus = Corpus::open(training.data, place)?;
    M::clean(&config, &mut corpus);
    let validation = validation::<M>(&corpus, &recipe.data)?;
    recipe.stages.iter_mut().for_each(|stage| stage.lengthen(corpus.training_cases().len()));
    let mut model = match training.from {
        Some(folder) => continued::<M>(folder, training)?,
        None => new_model::<M>(config, &recipe, &corpus, place)?,
    };
    if training.from.is_some() {
        extension::apply::<M>(&mut recipe, &mut model, &corpus, place)?;
    }
    if let Some(growth) = recipe.growth {
        growth.apply::<M>(&mut model, &corpus, recipe.seed)?;
    }
    recipe.model = Some(model.config.clone());
    fit::<M>(training, &recipe, model, (&corpus, &validation), place)
}

/// Each data set's validation cases. Fails unless there is something both to train and to validate on.
pub fn validation<M: Method>(corpus: &Corpus, recipe: &DataRecipe) -> Result<Vec<Subset>> {
    let validation = (0..corpus.sets.len())
        .map(|set| Subset { set, cases: corpus.scored(set, Some(Split::Val), recipe.validation_patients) });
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
    mut model: PartsOf<M>,
    (corpus, validation): (&Corpus, &[Subset]),
    place: Workplace,
) -> Result<Vec<Results>> {
    let recipe_text = toml::to_string(recipe)
        .map_err(|cause| Error::Recipe { recipe: training.recipe.into(), cause: cause.to_string() })?;
    let (rank, ranks, batches) = (place.ranks.rank(), place.ranks.count(), recipe.optimizer.accumulation);
    if !batches.is_multiple_of(ranks) {
        return Err(Error::UnevenRanks { ranks, batches });
    }
    let sight = M::asks_sight(&model.config).then(|| place.companions.sight()).transpose()?;
    let mut checkpoint =
        starting_checkpoint(training, fingerprint(&recipe_text, corpus, [training.from, sight.as_ref()]))?;

    // Phantoms differ in pose and exposure as they are, and more of them cost no more than more views.
    let views = |case: usize| match &corpus.cases[case] {
        case if case.study.synthetic => 1,
        case => recipe.data.outlined_views.filter(|_| corpus.sets[case.set].outlined).unwrap_or(recipe.data.views),
    };
    let held_out = validation.iter().flat_map(|subset| &subset.cases).map(|&case| (case, 1));
    let training_cases = corpus.training_cases();
    let wanted: Vec<_> = training_cases.iter().map(|&case| (case, views(case))).chain(held_out).collect();
    let encoder = M::encoder(&mut model.config).clone();
    let learns = |name: &String| M::learns(name) && !encoder.is_frozen(name) && !recipe.extension.kept.contains(name);
    let learned = model.tensors.extract_if(.., |name, _| learns(name)).collect();
    inert::check(recipe, training, corpus, &learned)?;
    let left_out = left_out::of_training(training.data, corpus, M::ARCHITECTURE, &M::findings(&model.config));
    left_out.iter().for_each(|line| place.monitor.note(line));
    let variables = Weights::trainable(&learned, place.device)?;
    drop(learned);
    model.tensors.extend(Weights::detached(&variables));
    forecast::weights((&model.tensors, &variables), &recipe.stages, training.out, place.monitor);
    if ranks > 1 {
        // Each rank encodes its share, and waits for the others'. Where they have one cache, nothing is then left to do.
        let share: Vec<_> = wanted.iter().copied().skip(rank).step_by(ranks).collect();
        FeatureCache::fill(corpus, &share, (&encoder, &model.tensors), place)?;
        place.ranks.all(&())?;
    }
    let features = FeatureCache::fill(corpus, &wanted, (&encoder, &model.tensors), place)?;
    features.check_for_leaks(corpus)?;
    let images = features.fingerprint(corpus);
    if *checkpoint.position.image_fingerprint.get_or_insert_with(|| images.clone()) != images {
        return Err(Error::OtherRun(training.out.to_owned()));
    }
    let context = Context { corpus, features: &features, place, assessment: Assessment::default() };

    if training.from.is_none() && Standardiser::is_among(&variables) {
        let sample = features.load_plain(&spread(&training_cases, STANDARDISING_IMAGES))?;
        Standardiser::measure(&variables, &Features::batch(&sample, &Device::Cpu)?)?;
    }
    if !place.device.is_cpu() {
        place
            .device
            .set_seed(recipe.seed.wrapping_add(checkpoint.position.log_bytes).wrapping_add((rank as u64) << 48))?;
    }
    let learning =
        Parts { tensors: model.tensors.clone().into_iter().chain(variables.clone()).collect(), ..model.clone() };
    let task = M::task(&learning, &recipe.data, context)?;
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
    if !place.ranks.leads() {
        return Ok(Vec::new());
    }
    if encoder.trained {
        M::encoder(&mut model.config).sha256 = Backbone::checksum(&model.tensors);
    }

    // The model is for real films, so phantoms calibrate it only where there are none.
    let (synthetic, real): (Vec<_>, Vec<_>) = validation.iter().partition(|subset| corpus.any_synthetic(&subset.cases));
    M::calibrate(&mut model, training.from, if real.is_empty() { &synthetic } else { &real }, context)?;
    let name = training.out.file_name().unwrap_or_default().to_string_lossy();
    let scored = validation.iter().map(|subset| evaluation::<M>(&model, subset, Some(Split::Val), context));
    let results = scored.map(|scored| Ok(Results::of(&name, scored?))).collect::<Result<Vec<_>>>()?;
    let evaluations: Vec<_> = results.iter().map(|results| results.evaluation.clone()).collect();

    let (encoder, tensors) = (&encoder, &model.tensors);
    let identity = M::identity(&model.config);
    let provenance = Provenance {
        training,
        identity: &identity,
        corpus,
        encoder,
        tensors,
        sight: sight.as_ref(),
        data_hash: &fingerprint(&images, corpus, [None; 2]),
        left_out: &left_out,
    };
    let card = card::write(&provenance, recipe, &model.config, &evaluations)?;
    ModelFolder::write(
        training.out,
        (identity, &model.config),
        &model.tensors,
        model.vocabulary.vocabulary().as_deref(),
        (json!(evaluations), &card),
    )?;
    let spent = Checkpoint::path(training.out);
    std::fs::remove_file(&spent).map_err(nn::Error::file(&spent))?;
    Ok(results)
}

pub fn evaluate<M: Method>(
    folder: &ModelFolder,
    data: &DataSet,
    split: Option<Split>,
    assessment: Assessment,
    place: Workplace,
) -> Result<(Evaluation, Predictions)> {
    let mut model = parts_of::<M>(folder)?;
    let mut corpus = Corpus::open(std::slice::from_ref(data), place)?;
    M::clean(&model.config, &mut corpus);
    let subset = Subset { set: 0, cases: corpus.scored(0, split, usize::MAX) };
    if assessment.probe && !ProtransTrainer::has_examples(&corpus, &subset.cases) {
        return Err(nothing::<ProtransTrainer>(&corpus, split));
    }
    if !assessment.probe && !M::can_score(&corpus, &subset.cases) {
        return Err(nothing::<M>(&corpus, split));
    }
    if let Some(warning) = left_out::of_scoring(&corpus, &subset.cases).filter(|_| !assessment.probe) {
        place.monitor.note(&warning);
    }
    let features = FeatureCache::plain(&corpus, &subset.cases, (M::encoder(&mut model.config), &model.tensors), place)?;
    evaluation::<M>(&model, &subset, split, Context { corpus: &corpus, features: &features, place, assessment })
}

fn evaluation<M: Method>(
    model: &PartsOf<M>,
    subset: &Subset,
    split: Option<Split>,
    context: Context,
) -> Result<(Evaluation, Predictions)> {
    let (Context { corpus, .. }, (scores, mut predictions)) = (context, M::score(model, subset, context)?);
    predictions.patients = subset.cases.iter().filter(|&&case| corpus.cases[case].priors == 0).count();
    if context.assessment.embed {
        predictions.embeddings = M::embed(model, &predictions.samples, context)?;
    }
    let (data, split) = (corpus.sets[subset.set].name.clone(), split.map_or("all", Split::name).to_owned());
    Ok((
        Evaluation { data, split, synthetic: corpus.any_synthetic(&subset.cases), scores, baseline: None },
        predictions,
    ))
}

fn parts_of<M: Method>(folder: &ModelFolder) -> Result<PartsOf<M>> {
    Ok(Parts { config: folder.config(M::ARCHITECTURE)?, vocabulary: Words::of(folder)?, tensors: folder.tensors()? })
}

/// A model to train further.
pub fn continued<M: Method>(folder: &ModelFolder, training: &Training) -> Result<PartsOf<M>> {
    if let Some(setting) = training.settings.iter().find(|setting| setting.trim().starts_with("model.")) {
        let cause = format!(
            "with --from the model's own architecture is kept, so leave out `--set {setting}`. To extend it, use --add-finding or --encoder-blocks."
        );
        return Err(Error::Recipe { recipe: training.recipe.into(), cause });
    }
    parts_of::<M>(folder)
}

fn new_model<M: FromRecipe>(
    mut config: M::Config,
    recipe: &Recipe<Option<M::Config>, M::Objective>,
    corpus: &Corpus,
    place: Workplace,
) -> Result<PartsOf<M>> {
    M::suit(&mut config, corpus);
    let own_texts = M::own_texts(&config);
    let learn = || {
        let reports = corpus.training_cases().into_iter().map(|case| whole_text(&corpus.cases[case].report));
        // Twice, because a piece that is seen only once is not learned.
        let texts: Vec<String> = reports.chain(own_texts.clone()).chain(own_texts.clone()).collect();
        let size = recipe.vocabulary_size.unwrap_or(0);
        let learn = || Vocabulary::learn(&texts, size)?.to_json();
        let json = entries::of_texts(place.feature_cache, &format!("vocabulary of {size}"), &texts, learn)?;
        Vocabulary::from_json(json.as_bytes())
    };
    let (vocabulary, pretrained) = M::start(&mut config, &learn, &|done, total| place.monitor.download(done, total))?;
    let borrowed = M::borrow(&mut config, place)?;
    let build = |weights: &Weights| M::build(weights, &config, &vocabulary);
    let mut tensors = Weights::draw(recipe.seed, build)?;
    tensors.extend(pretrained.into_iter().chain(borrowed));
    // A backbone of another size is refused now, and not once every image has been encoded.
    Weights::load(tensors.clone(), &nn::Device::Cpu, build)?;
    Ok(Parts { config, vocabulary, tensors })
}

/// Tells one run from another. Paths are left out, so that a run can move with its data to another machine.
fn fingerprint(recipe: &str, corpus: &Corpus, models: [Option<&ModelFolder>; 2]) -> String {
    let mut hash = Sha256::new().chain_update(recipe);
    models.into_iter().flatten().for_each(|model| hash.update(model.hash()));
    let describe = |case @ Case { study, report, findings, .. }: &Case| {
        let texts = [&study.study_id, &study.caption, &report.findings, &report.impression];
        let reviewed = [&study.confirmed, &study.ruled_out, &study.unconfirmed];
        json!([texts, study.split.name(), case.day(), findings, reviewed]).to_string()
    };
    for cases in corpus.cases.chunks(CASES_DESCRIBED_AT_ONCE) {
        cases.par_iter().map(describe).collect::<Vec<_>>().iter().for_each(|described| hash.update(described));
    }
    for row in corpus.pairs.iter().flat_map(|pair| &pair.rows) {
        hash.update(json!([row.prior, row.current, row.finding, row.progression, row.position]).to_string());
    }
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
