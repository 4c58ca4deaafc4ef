//! What sets one method apart from another, to the trainer.

use dataset::Split;
use nn::{Architecture, EncoderConfig, Identity, ModelFolder, Progress, Tensors, Vocabulary, Weights};
use scoring::Score;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::corpus::{Corpus, Subset};
use crate::extension::Addition;
use crate::feature_cache::FeatureCache;
use crate::predictions::Sample;
use crate::recipe::{BuiltIn, DataRecipe};
use crate::trainer::Task;
use crate::{Assessment, Error, Predictions, Result, Workplace};

/// The data of a run, where it computes, and how it is scored.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub corpus: &'a Corpus,
    pub features: &'a FeatureCache,
    pub place: Workplace<'a>,
    pub assessment: Assessment<'a>,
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
#[derive(Clone)]
pub struct Parts<Config, Words = Vocabulary> {
    pub config: Config,
    pub vocabulary: Words,
    pub tensors: Tensors,
}

pub type PartsOf<M> = Parts<<M as Method>::Config, <M as Method>::Words>;

/// A vocabulary, or `()` for a model that neither reads nor writes text.
pub trait Words: Clone {
    fn of(folder: &ModelFolder) -> nn::Result<Self>;
    fn vocabulary(&mut self) -> Option<&mut Vocabulary>;
}

impl Words for Vocabulary {
    fn of(folder: &ModelFolder) -> nn::Result<Self> {
        folder.vocabulary()
    }

    fn vocabulary(&mut self) -> Option<&mut Vocabulary> {
        Some(self)
    }
}

impl Words for () {
    fn of(_: &ModelFolder) -> nn::Result<Self> {
        Ok(())
    }

    fn vocabulary(&mut self) -> Option<&mut Vocabulary> {
        None
    }
}

pub type Scored = (Vec<Score>, Predictions);
/// Quick scores by name, without intervals.
pub type Metrics = Vec<(&'static str, f64)>;

/// Learns a vocabulary from the training reports.
pub type Learn<'a> = &'a dyn Fn() -> nn::Result<Vocabulary>;

pub trait Method {
    type Config: Clone + Serialize + DeserializeOwned;
    type Words: Words;
    type Objective: Serialize + DeserializeOwned + Sync;
    const ARCHITECTURE: Architecture;
    /// What the method learns from and is scored on, for a message that says it is missing.
    const EXAMPLES: &'static str;

    fn identity(_config: &Self::Config) -> Identity {
        Identity::of(Self::ARCHITECTURE)
    }
    /// Every finding that it learns, whether or not it reports on that.
    fn findings(config: &Self::Config) -> Vec<String> {
        Self::identity(config).findings
    }
    fn encoder(config: &mut Self::Config) -> &mut EncoderConfig;
    /// Rewrites the reports, if the model learns and is scored on another form of them.
    fn clean(_config: &Self::Config, _corpus: &mut Corpus) {}
    /// Whether a tensor is trained. The others are stored as they came.
    fn learns(_tensor: &str) -> bool {
        true
    }
    /// Whether what it learns depends on the companion sight model.
    fn asks_sight(_config: &Self::Config) -> bool {
        false
    }
    fn has_examples(corpus: &Corpus, cases: &[usize]) -> bool;
    fn can_score(corpus: &Corpus, cases: &[usize]) -> bool {
        Self::has_examples(corpus, cases)
    }
    fn task(model: &PartsOf<Self>, recipe: &DataRecipe, context: Context) -> Result<impl Task<Self::Objective>>;
    /// The few quick scores on which a stage picks its best weights.
    fn validate(model: &PartsOf<Self>, stage: &Self::Objective, subset: &Subset, context: Context) -> Result<Metrics>;
    /// Sets what is chosen on validation data after training. What a `former` model had stays, unless enough cases speak
    /// against it.
    fn calibrate(
        _model: &mut PartsOf<Self>,
        _former: Option<&ModelFolder>,
        _subsets: &[&Subset],
        _context: Context,
    ) -> Result<()> {
        Ok(())
    }
    fn score(model: &PartsOf<Self>, subset: &Subset, context: Context) -> Result<Scored>;
    /// One vector for each sample, from a method that has them.
    fn embed(_model: &PartsOf<Self>, _samples: &[Sample], _context: Context) -> Result<Vec<Vec<f32>>> {
        Ok(Vec::new())
    }
}

/// A method whose whole model a recipe describes.
pub trait FromRecipe: Method {
    const RECIPES: BuiltIn;

    /// Leaves out of a new model what its data cannot teach.
    fn suit(_config: &mut Self::Config, _corpus: &Corpus) {}
    /// A new model's vocabulary, which is a published one or else from `learn`, and the tensors that are not drawn.
    fn start(config: &mut Self::Config, learn: Learn, progress: Progress) -> nn::Result<(Self::Words, Tensors)>;
    /// The tensors that a new model takes from its companions.
    fn borrow(_config: &mut Self::Config, _place: Workplace) -> Result<Tensors> {
        Ok(Tensors::new())
    }
    /// Makes room in a finished model for one more finding, after all of [`Method::findings`].
    fn add_finding(model: &mut PartsOf<Self>, addition: Addition) -> Result<()>;
    /// Texts beyond the reports that the vocabulary should spell briefly.
    fn own_texts(_config: &Self::Config) -> Vec<String> {
        Vec::new()
    }
    /// The longest text, in tokens.
    fn max_tokens(_config: &mut Self::Config) -> Option<&mut usize> {
        None
    }
    /// Asks `weights` for each of the model's tensors.
    fn build(weights: &Weights, config: &Self::Config, vocabulary: &Self::Words) -> nn::Result<()>;
}

pub fn nothing<M: Method>(corpus: &Corpus, split: Option<Split>) -> Error {
    let data = corpus.sets.iter().map(|set| set.name.as_str()).collect::<Vec<_>>().join(" with ");
    Error::Nothing {
        data,
        what: M::EXAMPLES,
        split: split.map_or("any split".into(), |split| format!("its `{split}` split")),
    }
}
