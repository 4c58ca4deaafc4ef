//! A model as it is stored: `config.json`, `model.safetensors` and the card, `README.md`. A model that reads or writes
//! text also has `tokenizer.json`, and one whose text encoder has a vocabulary of its own `text_tokenizer.json`. One on a
//! frozen backbone from a local folder has a copy of that backbone's file.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Architecture, Error, Identity, Input, ModelRole, Result, TensorFile, Tensors, Vocabulary, local_backbone};

const FORMAT_VERSION: u32 = 2;
const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const TOKENIZER: &str = "tokenizer.json";
const TEXT_TOKENIZER: &str = "text_tokenizer.json";
const CARD: &str = "README.md";

/// The contents of a model folder's files.
pub struct ModelFiles {
    pub config: Cow<'static, [u8]>,
    pub weights: TensorFile,
    pub tokenizer: Option<Cow<'static, [u8]>>,
    pub text_tokenizer: Option<Cow<'static, [u8]>>,
    pub card: Cow<'static, str>,
}

/// The [`ModelFiles`] of a folder, given relative to the calling source file, built into the binary.
#[macro_export]
macro_rules! embed_model {
    ($folder:literal) => {
        $crate::ModelFiles {
            tokenizer: Some(include_bytes!(concat!($folder, "/tokenizer.json")).as_slice().into()),
            ..$crate::embed_model!($folder, wordless)
        }
    };
    ($folder:literal, wordless) => {
        $crate::ModelFiles {
            config: include_bytes!(concat!($folder, "/config.json")).as_slice().into(),
            weights: include_bytes!(concat!($folder, "/model.safetensors")).as_slice().into(),
            tokenizer: None,
            text_tokenizer: None,
            card: include_str!(concat!($folder, "/README.md")).into(),
        }
    };
}

#[derive(Serialize, Deserialize)]
struct Config {
    format_version: u32,
    #[serde(flatten)]
    identity: Identity,
    /// Format 1 has none.
    #[serde(default)]
    weights_sha256: Option<String>,
    model: Value,
    scores: Value,
}

#[derive(Deserialize)]
struct ConfigOfFormat1 {
    architecture: Architecture,
    model: Value,
    scores: Value,
}

impl ConfigOfFormat1 {
    /// It names no findings. These are the ones that its architecture had, in the order of the tensors.
    fn converted(self) -> Config {
        let Self { architecture, model, scores } = self;
        let findings = match architecture {
            Architecture::Hergen => "atelectasis cardiomegaly consolidation edema effusion pneumonia pneumothorax",
            Architecture::Protrans => "consolidation edema effusion pneumonia pneumothorax",
            _ => "",
        };
        let identity = Identity::of(architecture).with_findings(findings.split_whitespace());
        Config { format_version: FORMAT_VERSION, identity, weights_sha256: None, model, scores }
    }
}

impl Config {
    fn read(json: &[u8]) -> Result<Self> {
        // The version is read alone first: a newer format may differ in anything else.
        #[derive(Deserialize)]
        struct Version {
            format_version: u32,
        }
        let Version { format_version } = serde_json::from_slice(json).map_err(Error::damaged(CONFIG))?;
        match format_version {
            ..=1 => serde_json::from_slice(json).map(ConfigOfFormat1::converted),
            FORMAT_VERSION => serde_json::from_slice(json),
            found => return Err(Error::NewerFormat { found, known: FORMAT_VERSION }),
        }
        .map_err(Error::damaged(CONFIG))
    }
}

#[derive(Clone)]
pub struct ModelFolder(Arc<Contents>);

struct Contents {
    name: String,
    hash: String,
    config: Config,
    files: ModelFiles,
}

impl ModelFolder {
    /// Every file that a model may have. A training run's folder holds others too.
    pub const FILES: [&str; 7] =
        [CONFIG, WEIGHTS, TOKENIZER, TEXT_TOKENIZER, CARD, local_backbone::SAFETENSORS, local_backbone::PYTORCH];

    pub fn open(folder: &Path) -> Result<Self> {
        let read = |name: &str| {
            let path = folder.join(name);
            std::fs::read(&path).map_err(Error::file(&path))
        };
        let optional = |name: &str| folder.join(name).exists().then(|| read(name).map(Cow::from)).transpose();
        let files = ModelFiles {
            config: read(CONFIG)?.into(),
            weights: TensorFile::open(&folder.join(WEIGHTS))?,
            tokenizer: optional(TOKENIZER)?,
            text_tokenizer: optional(TEXT_TOKENIZER)?,
            card: String::from_utf8_lossy(&read(CARD)?).into_owned().into(),
        };
        let folder = folder.canonicalize().map_err(Error::file(folder))?;
        Self::read(&folder.file_name().unwrap_or_default().to_string_lossy(), files, Some(&folder))
    }

    pub fn embedded(name: &str, files: ModelFiles) -> Result<Self> {
        Self::read(name, files, None)
    }

    fn read(name: &str, files: ModelFiles, path: Option<&Path>) -> Result<Self> {
        let mut config = Config::read(&files.config)?;
        path.iter().for_each(|folder| local_backbone::locate(&mut config.model, folder));
        let mut hash = Sha256::new().chain_update(&files.config);
        match &config.weights_sha256 {
            Some(expected) => check_weights(&files.weights, expected)?,
            None => files.weights.add_to(&mut hash).map_err(Error::damaged(WEIGHTS))?,
        }
        let hash = hex::encode(hash.chain_update(files.tokenizer.as_deref().unwrap_or_default()).finalize());
        Ok(Self(Arc::new(Contents { name: name.to_owned(), hash, config, files })))
    }

    /// Writes a model folder. `config.json` comes last, so a new folder is never a model before it is whole.
    pub fn write(
        folder: &Path,
        (identity, model): (Identity, &impl Serialize),
        tensors: &Tensors,
        vocabulary: Option<&Vocabulary>,
        (scores, card): (Value, &str),
    ) -> Result<()> {
        // By way of text, so that an `f32` keeps its short spelling.
        let model = serde_json::to_string(model).and_then(|text| serde_json::from_str(&text));
        let mut model = model.map_err(Error::damaged(CONFIG))?;
        local_backbone::take_along(&mut model, folder)?;
        let weights = safetensors::serialize(tensors, None).map_err(Error::damaged(WEIGHTS))?;
        let weights_sha256 = Some(hex::encode(Sha256::digest(&weights)));
        let config = Config { format_version: FORMAT_VERSION, identity, weights_sha256, model, scores };
        let config = serde_json::to_string_pretty(&config).map_err(Error::damaged(CONFIG))? + "\n";
        // New scores leave the weights as they are. Those are open, and Windows cannot on every disk replace an open file.
        if !std::fs::read(folder.join(WEIGHTS)).is_ok_and(|present| present == weights) {
            write_atomically(&folder.join(WEIGHTS), &weights)?;
        }
        let vocabularies = std::iter::successors(vocabulary, |first| first.second.as_deref());
        for (name, vocabulary) in [TOKENIZER, TEXT_TOKENIZER].into_iter().zip(vocabularies) {
            write_atomically(&folder.join(name), vocabulary.to_json()?.as_bytes())?;
        }
        write_atomically(&folder.join(CARD), card.as_bytes())?;
        write_atomically(&folder.join(CONFIG), config.as_bytes())
    }

    /// Whether `folder` holds a model as `transformers` saves it, whose config.json is none of ours.
    pub fn is_published(folder: &Path) -> bool {
        let config =
            std::fs::read(folder.join(CONFIG)).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok());
        config.is_some_and(|config| config.get("model_type").is_some())
    }

    /// Whether `folder` already holds a model.
    pub fn exists(folder: &Path) -> bool {
        folder.join(CONFIG).exists()
    }

    /// Fails if the model needs a file of a local folder that is not there, as one from another machine may.
    pub fn check_files(&self) -> Result<()> {
        local_backbone::check(&self.0.config.model)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Changes whenever the model's output could.
    pub fn hash(&self) -> &str {
        &self.0.hash
    }

    /// The model card, in Markdown.
    pub fn card(&self) -> &str {
        &self.0.files.card
    }

    pub fn architecture(&self) -> Architecture {
        self.identity().architecture
    }

    pub fn role(&self) -> ModelRole {
        self.identity().role
    }

    pub fn follows_plan(&self) -> bool {
        self.identity().inputs.contains(&Input::Plan)
    }

    pub fn identity(&self) -> &Identity {
        &self.0.config.identity
    }

    /// Whether it has a [`ModelFolder::vocabulary`].
    pub fn has_words(&self) -> bool {
        self.0.files.tokenizer.is_some()
    }

    /// What the trainer measured: `[{"data", "split", "synthetic", "scores": [..]}]`.
    pub fn scores(&self) -> &Value {
        &self.0.config.scores
    }

    /// The settings of a model that must have the architecture `wanted`.
    pub fn config<C: DeserializeOwned>(&self, wanted: Architecture) -> Result<C> {
        if self.architecture() != wanted {
            return Err(Error::WrongArchitecture { name: self.name().to_owned(), found: self.architecture(), wanted });
        }
        C::deserialize(&self.0.config.model).map_err(Error::damaged(CONFIG))
    }

    pub fn tensors(&self) -> Result<Tensors> {
        self.tensors_of(|_| true)
    }

    /// Reads the values of the `wanted` parts alone; see [`TensorFile::tensors`]. A tensor's name starts with its part.
    pub fn tensors_of(&self, wanted: impl Fn(&str) -> bool) -> Result<Tensors> {
        let is_wanted = |name: &str| name.split('.').next().is_some_and(&wanted);
        self.0.files.weights.tensors(is_wanted).map_err(Error::damaged(WEIGHTS))
    }

    pub fn vocabulary(&self) -> Result<Vocabulary> {
        let ModelFiles { tokenizer, text_tokenizer, .. } = &self.0.files;
        let tokenizer = tokenizer.as_deref().ok_or_else(|| Error::damaged(TOKENIZER)("it is missing"))?;
        let mut vocabulary = Vocabulary::from_json(tokenizer)?;
        vocabulary.second = text_tokenizer.as_deref().map(Vocabulary::from_json).transpose()?.map(Box::new);
        Ok(vocabulary)
    }
}

fn check_weights(weights: &TensorFile, expected: &str) -> Result<()> {
    let mut found = Sha256::new();
    weights.add_to(&mut found).map_err(Error::damaged(WEIGHTS))?;
    match hex::encode(found.finalize()) == expected {
        true => Ok(()),
        false => Err(Error::damaged(WEIGHTS)("its checksum is not the `weights_sha256` of config.json")),
    }
}

/// Replaces `path` in one step, so that a kill or a full disk leaves the old file whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Made like any other file, because a temporary one would be readable by its owner alone.
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        files::persist(file, path)
    };
    write().map_err(Error::file(path))
}
