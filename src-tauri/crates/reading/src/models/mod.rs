//! The starters, the models installed in the data folder, and which are in use.

mod health;
mod offers;
mod roles;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use archive::Archive;
use nn::{Architecture, ModelFolder};
use parking_lot::Mutex;

pub use self::health::ModelHealth;
use self::offers::{installed_name, unknown_source};
pub(crate) use self::roles::{Role, is_starter};
use self::roles::{starter, starters};
use crate::activity::Announcer;
use crate::blocking::blocking;
use crate::{Error, Model, ModelOffer, ModelRole, Result, Settings};

/// A training run's folder also holds checkpoints, which are not installed.
const MODEL_FILES: [&str; 5] =
    ["config.json", "model.safetensors", "tokenizer.json", "text_tokenizer.json", "README.md"];

/// Installs, chooses and opens models. It runs none.
#[derive(Clone)]
pub struct Models {
    archive: Archive,
    announcer: Announcer,
    /// Opening a model hashes its weights, so each is opened once.
    opened: Arc<Mutex<HashMap<String, ModelFolder>>>,
}

impl Models {
    pub(crate) fn new(archive: &Archive, announcer: &Announcer) -> Models {
        Models { archive: archive.clone(), announcer: announcer.clone(), opened: Arc::default() }
    }

    /// The starters, then the installed models by name. One whose folder no longer opens is left out.
    pub async fn list(&self) -> Result<Vec<Model>> {
        let settings = self.archive.settings().await?;
        let mut models = Vec::new();
        let names: Vec<_> = starters().map(|starter| starter.name.to_owned()).chain(self.installed_names()?).collect();
        for name in names {
            models.extend(self.open(&name).await.ok().map(|model| describe(&model, &settings)));
        }
        Ok(models)
    }

    /// Checks a model and copies it into the data folder, under its folder's name. `source` may also hold a published
    /// model's files, or be an offer's name, which is downloaded. A first captioner goes into use.
    pub async fn add(&self, source: &Path) -> Result<Model> {
        let (source, models) = (source.to_owned(), self.clone());
        let name = blocking(move || {
            // Made aside first, so that half a model is never installed.
            let scratch = models.archive.store().scratch_folder()?;
            let name = models.stage(&source, scratch.path())?;
            let target = models.archive.models_folder()?.join(&name);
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
        let model = self.open(&name.await?).await?;
        if ModelRole::of(&model).chosen(&self.archive.settings().await?).is_none() {
            self.choose(model.name()).await?;
        }
        Ok(describe(&model, &self.archive.settings().await?))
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

    pub async fn choose(&self, name: &str) -> Result<()> {
        let name = installed_name(name);
        if !is_starter(name) {
            self.installed_folder(name)?.ok_or_else(|| not_installed(name))?;
        }
        let mut settings = self.archive.settings().await?;
        ModelRole::of(&self.open(name).await?).choose(name, &mut settings);
        Ok(self.archive.save_settings(&settings).await?)
    }

    /// If it was in use, the starter takes over.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let name = installed_name(name);
        if is_starter(name) {
            return Err(Error::Invalid(
                "A starter model is built in and cannot be removed. Use another instead.".into(),
            ));
        }
        let folder = self.installed_folder(name)?.ok_or_else(|| not_installed(name))?;
        let mut settings = self.archive.settings().await?;
        settings.models.retain(|_, chosen| chosen != name);
        self.archive.save_settings(&settings).await?;
        self.opened.lock().remove(name);
        fs::remove_dir_all(&folder).map_err(Error::at(&folder))
    }

    /// `wanted` is an installed model's name or a folder; without it, the model in use.
    pub async fn model_for(&self, role: ModelRole, wanted: Option<&str>) -> Result<ModelFolder> {
        let settings = self.archive.settings().await?;
        let Role { architecture: needed, method, .. } = role.details();
        let none = || Error::UnusableModel(format!("No {needed} is installed. Train one with `app train {method}`."));
        let model = self.open(wanted.or(role.chosen(&settings)).ok_or_else(none)?).await?;
        if ModelRole::of(&model) != role {
            let does = ModelRole::of(&model).task();
            return Err(Error::UnusableModel(format!("The model {:?} {does}. Choose a {needed} model.", model.name())));
        }
        Ok(model)
    }

    /// The model in use if the trainer can teach it, and else the starter.
    pub async fn model_to_fine_tune(&self, role: ModelRole) -> Result<ModelFolder> {
        let in_use = self.model_for(role, None).await?;
        let trainable = in_use.architecture() == role.details().architecture;
        if trainable { Ok(in_use) } else { self.starter_for(role).await }
    }

    pub(crate) async fn starter_for(&self, role: ModelRole) -> Result<ModelFolder> {
        self.model_for(role, role.starter_name()).await
    }

    /// A model of any role, by an installed one's name or a folder.
    pub async fn open(&self, name: &str) -> Result<ModelFolder> {
        let name = installed_name(name);
        if let Some(model) = self.opened.lock().get(name) {
            return Ok(model.clone());
        }
        let (installed, wanted) = (self.installed_folder(name)?, name.to_owned());
        let model = blocking(move || match (starter(&wanted), installed) {
            (Some(starter), _) => Ok((starter.open)()?),
            (None, Some(folder)) => Ok(ModelFolder::open(&folder)?),
            _ if ModelFolder::is_published(wanted.as_ref()) => Err(Error::UnusableModel(format!(
                "{wanted:?} holds a model as it was published. Install it first, with `app model add`."
            ))),
            _ if Path::new(&wanted).is_dir() => Ok(ModelFolder::open(wanted.as_ref())?),
            _ => Err(not_installed(&wanted)),
        });
        let model = model.await?;
        self.opened.lock().insert(name.to_owned(), model.clone());
        Ok(model)
    }

    fn installed_names(&self) -> Result<Vec<String>> {
        let folder = self.archive.models_folder()?;
        // It cannot be made on a disk that is full or read-only.
        if !folder.exists() {
            return Ok(Vec::new());
        }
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
fn check_loads(model: &ModelFolder) -> nn::Result<()> {
    let device = &nn::Device::Cpu;
    match model.architecture() {
        Architecture::Sight => sight::Observer::load(model, device).map(drop),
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
        findings: model.identity().findings.clone(),
        follows_plan: follows_plan(model),
    }
}

pub(crate) fn follows_plan(model: &ModelFolder) -> bool {
    model.identity().inputs.contains(&nn::Input::Plan)
}
