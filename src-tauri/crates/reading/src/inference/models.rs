//! The starters, the models installed in the data folder, and which are in use.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use nn::{Architecture, ModelFolder};
use parking_lot::Mutex;

use super::offers::{installed_name, unknown_source};
use crate::workstation::blocking;
use crate::{Error, Model, ModelOffer, ModelRole, Result, Settings, Workstation};

const REPORT_STARTER: &str = "hergen-starter";
const CHANGE_STARTER: &str = "protrans-starter";
/// A training run's folder also holds checkpoints, which are not installed.
const MODEL_FILES: [&str; 5] =
    ["config.json", "model.safetensors", "tokenizer.json", "text_tokenizer.json", "README.md"];

/// Opening a model hashes its weights, so each is opened once.
pub(crate) type OpenedModels = Mutex<HashMap<String, ModelFolder>>;

pub(super) fn is_starter(name: &str) -> bool {
    matches!(name, REPORT_STARTER | CHANGE_STARTER)
}

impl ModelRole {
    fn of(model: &ModelFolder) -> ModelRole {
        match model.architecture() {
            Architecture::Hergen | Architecture::Cxrmate => ModelRole::Report,
            Architecture::Protrans => ModelRole::Change,
            Architecture::Captioner => ModelRole::Caption,
        }
    }

    pub fn task(self) -> &'static str {
        match self {
            ModelRole::Report => "drafts reports",
            ModelRole::Change => "judges change",
            ModelRole::Caption => "captions change",
        }
    }

    /// The name of the model in use. There is no starter for captions.
    pub(crate) fn chosen(self, settings: &Settings) -> Option<&str> {
        match self {
            ModelRole::Report => settings.report_model.as_deref().or(Some(REPORT_STARTER)),
            ModelRole::Change => settings.change_model.as_deref().or(Some(CHANGE_STARTER)),
            ModelRole::Caption => settings.caption_model.as_deref(),
        }
    }
}

impl Workstation {
    /// The starters, then the installed models by name. One whose folder no longer opens is left out.
    pub async fn models(&self) -> Result<Vec<Model>> {
        let settings = self.settings().await?;
        let mut models = Vec::new();
        for name in [REPORT_STARTER, CHANGE_STARTER].map(str::to_owned).into_iter().chain(self.installed_names()?) {
            models.extend(self.open_model(&name).await.ok().map(|model| describe(&model, &settings)));
        }
        Ok(models)
    }

    /// Checks a model and copies it into the data folder, under its folder's name. `source` may also hold a published
    /// model's files, or be an offer's name, which is downloaded. A first captioner goes into use.
    pub async fn add_model(&self, source: &Path) -> Result<Model> {
        let (source, station) = (source.to_owned(), self.clone());
        let name = blocking(move || {
            // Made aside first, so that half a model is never installed.
            let scratch = station.archive.store().scratch_folder()?;
            let name = station.stage(&source, scratch.path())?;
            let target = station.archive.models_folder()?.join(&name);
            let hash = |folder: &Path| ModelFolder::open(folder).ok().map(|model| model.hash().to_owned());
            if hash(&target).is_some_and(|installed| Some(installed) == hash(scratch.path())) {
                return Ok(name);
            }
            if is_starter(&name) || target.exists() {
                return Err(Error::Invalid(format!(
                    "A model is already called {name:?}. Remove that one, or rename this one's folder."
                )));
            }
            fs::rename(scratch.path(), &target).map_err(Error::at(&target))?;
            Ok(name)
        });
        let model = self.open_model(&name.await?).await?;
        if ModelRole::of(&model).chosen(&self.settings().await?).is_none() {
            self.use_model(model.name()).await?;
        }
        Ok(describe(&model, &self.settings().await?))
    }

    /// Puts the files of the model at `source` into the folder `scratch`, and returns its name. Blocks.
    fn stage(&self, source: &Path, scratch: &Path) -> Result<String> {
        if !source.is_dir() {
            let offer = source.to_str().and_then(ModelOffer::named).ok_or_else(|| unknown_source(source))?;
            self.convert_published(&offer.name, scratch)?;
            return Ok(installed_name(&offer.name).to_owned());
        }
        let folder = source.canonicalize().map_err(Error::at(source))?;
        if ModelFolder::is_published(&folder) {
            self.convert_published(&folder.to_string_lossy(), scratch)?;
        } else {
            check_loads(&ModelFolder::open(source)?)?;
            for file in MODEL_FILES.into_iter().filter(|file| folder.join(file).exists()) {
                fs::copy(folder.join(file), scratch.join(file)).map_err(Error::at(self.archive.folder()))?;
            }
        }
        Ok(folder.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    pub async fn use_model(&self, name: &str) -> Result<()> {
        let name = installed_name(name);
        if !is_starter(name) {
            self.installed_folder(name)?.ok_or_else(|| not_installed(name))?;
        }
        let mut settings = self.settings().await?;
        let chosen = Some(name.to_owned()).filter(|name| !is_starter(name));
        match ModelRole::of(&self.open_model(name).await?) {
            ModelRole::Report => settings.report_model = chosen,
            ModelRole::Change => settings.change_model = chosen,
            ModelRole::Caption => settings.caption_model = chosen,
        }
        Ok(self.archive.save_settings(&settings).await?)
    }

    /// If it was in use, the starter takes over.
    pub async fn remove_model(&self, name: &str) -> Result<()> {
        let name = installed_name(name);
        if is_starter(name) {
            return Err(Error::Invalid(
                "A starter model is built in and cannot be removed. Use another instead.".into(),
            ));
        }
        let folder = self.installed_folder(name)?.ok_or_else(|| not_installed(name))?;
        let mut settings = self.settings().await?;
        for chosen in [&mut settings.report_model, &mut settings.change_model, &mut settings.caption_model] {
            chosen.take_if(|chosen| chosen == name);
        }
        self.archive.save_settings(&settings).await?;
        self.opened_models.lock().remove(name);
        fs::remove_dir_all(&folder).map_err(Error::at(&folder))
    }

    /// `wanted` is an installed model's name or a folder; without it, the model in use.
    pub async fn model_for(&self, role: ModelRole, wanted: Option<&str>) -> Result<ModelFolder> {
        let settings = self.settings().await?;
        let none = || Error::UnusableModel("No captioner is installed. Train one with `app train captioner`.".into());
        let model = self.open_model(wanted.or(role.chosen(&settings)).ok_or_else(none)?).await?;
        if ModelRole::of(&model) != role {
            let does = ModelRole::of(&model).task();
            let needed = match role {
                ModelRole::Report => Architecture::Hergen,
                ModelRole::Change => Architecture::Protrans,
                ModelRole::Caption => Architecture::Captioner,
            };
            return Err(Error::UnusableModel(format!("The model {:?} {does}. Choose a {needed} model.", model.name())));
        }
        Ok(model)
    }

    /// The model in use if the trainer can teach it, and else the starter.
    pub async fn model_to_fine_tune(&self, role: ModelRole) -> Result<ModelFolder> {
        let in_use = self.model_for(role, None).await?;
        let trainable = matches!(in_use.architecture(), Architecture::Hergen | Architecture::Protrans);
        if trainable { Ok(in_use) } else { self.model_for(role, role.chosen(&Settings::default())).await }
    }

    /// A model of any role, by an installed one's name or a folder.
    pub async fn open_model(&self, name: &str) -> Result<ModelFolder> {
        let name = installed_name(name);
        if let Some(model) = self.opened_models.lock().get(name) {
            return Ok(model.clone());
        }
        let (installed, wanted) = (self.installed_folder(name)?, name.to_owned());
        let model = blocking(move || match (wanted.as_str(), installed) {
            (REPORT_STARTER, _) => Ok(hergen::starter()?),
            (CHANGE_STARTER, _) => Ok(protrans::starter()?),
            (_, Some(folder)) => Ok(ModelFolder::open(&folder)?),
            (folder, None) if ModelFolder::is_published(folder.as_ref()) => Err(Error::UnusableModel(format!(
                "{folder:?} holds a model as it was published. Install it first, with `app model add`."
            ))),
            (folder, None) if Path::new(folder).is_dir() => Ok(ModelFolder::open(folder.as_ref())?),
            (name, None) => Err(not_installed(name)),
        });
        let model = model.await?;
        self.opened_models.lock().insert(name.to_owned(), model.clone());
        Ok(model)
    }

    pub(super) fn installed_names(&self) -> Result<Vec<String>> {
        let folder = self.archive.models_folder()?;
        let entries = fs::read_dir(&folder).map_err(Error::at(&folder))?;
        let mut names: Vec<_> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        Ok(names)
    }

    /// Matches against the listing, so that no name can lead out of the models' folder.
    fn installed_folder(&self, name: &str) -> Result<Option<PathBuf>> {
        let folder = self.archive.models_folder()?.join(name);
        Ok(self.installed_names()?.iter().any(|installed| installed == name).then_some(folder))
    }
}

/// Builds the model from its files, on the CPU, and drops it.
pub(super) fn check_loads(model: &ModelFolder) -> nn::Result<()> {
    let device = &nn::Device::Cpu;
    match model.architecture() {
        Architecture::Hergen => hergen::Drafter::load(model, device).map(drop),
        Architecture::Cxrmate => cxrmate::Drafter::load(model, device).map(drop),
        Architecture::Protrans => protrans::Comparer::load(model, device).map(drop),
        Architecture::Captioner => protrans::Projector::load(model, device).map(drop),
    }
}

fn not_installed(name: &str) -> Error {
    Error::UnusableModel(format!(
        "No model is called {name:?}. Choose another in Settings; `app model list` shows them."
    ))
}

fn describe(model: &ModelFolder, settings: &Settings) -> Model {
    let role = ModelRole::of(model);
    Model {
        name: model.name().to_owned(),
        role,
        starter: is_starter(model.name()),
        published: model.architecture() == Architecture::Cxrmate,
        in_use: role.chosen(settings) == Some(model.name()),
        card: model.card().to_owned(),
        evaluations: serde_json::from_value(model.scores().clone()).unwrap_or_default(),
    }
}
