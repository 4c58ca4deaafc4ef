use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

/// Why a model could not be loaded or run. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Could not use {path:?}: {cause}. Check that the path exists, is permitted and that the disk has room.")]
    File { path: PathBuf, cause: std::io::Error },
    #[error("The model's {file} is damaged: {cause}. Copy the model folder again, or choose another model.")]
    Damaged { file: &'static str, cause: String },
    #[error("This model has format {found}, and this version of Interval reads up to {known}. Update Interval.")]
    NewerFormat { found: u32, known: u32 },
    #[error("{name} is a {found} model, but a {wanted} model is needed here. Choose another model.")]
    WrongArchitecture { name: String, found: crate::Architecture, wanted: crate::Architecture },
    #[error("The weights lack the tensor `{0}`. Use weights and a config.json from the same training run.")]
    MissingTensor(String),
    #[error("The weights hold an unknown tensor `{0}`. Use weights and a config.json from the same training run.")]
    ExtraTensor(String),
    #[error(
        "The tensor `{name}` has shape {found:?}, not {wanted:?}. Use weights and settings of the same model size."
    )]
    MisshapenTensor { name: String, found: Vec<usize>, wanted: Vec<usize> },
    #[error("The backbone {0}. Check its family, its sizes and its prefix in the recipe.")]
    OtherBackbone(String),
    #[error("Could not read {path:?}: {cause}. Fetch it again, or save its tensors as a safetensors file.")]
    Unreadable { path: PathBuf, cause: String },
    #[error("{0}. Correct that setting in the recipe or the model's config.json.")]
    Setting(String),
    #[error("Could not download {url}: {why}, or copy that file to {path:?} by hand.")]
    Download { url: String, path: PathBuf, why: String },
    #[error(
        "{origin} has the SHA-256 {found}, not the {wanted} that the model or its recipe names. Fetch it again or, to train on other weights, leave the recipe's sha256 empty."
    )]
    Checksum { origin: String, found: String, wanted: String },
    #[error(
        "The model needs {0:?}, which is not there. Copy it from where the model was trained, and name its folder as the `source` in the model's config.json."
    )]
    MissingSource(PathBuf),
    #[error("The language model {0}. Name a Llama or Mistral model, as `transformers` saves it.")]
    LanguageModel(String),
    #[error("Cannot use the device {device}: {cause}. Pass `--device cpu` to go on without it.")]
    Device { device: String, cause: String },
    #[error(
        "The GPU ran out of memory. Close other GPU programs, train on smaller batches, or choose the CPU as the device."
    )]
    OutOfMemory,
    #[error("The stored image features are damaged. Delete the feature cache; they will be computed again.")]
    DamagedFeatures,
    #[error("The model's arithmetic failed: {0}")]
    Tensor(candle_core::Error),
    #[error("The model failed: {0}. Try another model or device.")]
    Panic(String),
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
        move |cause| Error::File { path: path.to_owned(), cause }
    }

    /// Fails with the first of the rules for a setting that does not hold.
    pub fn unless_all<'a>(rules: impl IntoIterator<Item = (bool, &'a str)>) -> Result<()> {
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(Error::Setting(rule.into())))
    }

    pub(crate) fn damaged<E: ToString>(file: &'static str) -> impl Fn(E) -> Error {
        move |cause| Error::Damaged { file, cause: cause.to_string() }
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Error {
        // candle passes the errors of CUDA, cuBLAS, cuRAND and Metal on as text only.
        let signs = ["OUT_OF_MEMORY", "ALLOC_FAILED", "ALLOCATION_FAILED", "Failed to create metal resource"];
        if signs.iter().any(|sign| error.to_string().contains(sign)) {
            Error::OutOfMemory
        } else {
            Error::Tensor(error)
        }
    }
}
