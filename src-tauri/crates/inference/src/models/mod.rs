//! The starters, the models installed in the data folder, and which are in use.

mod health;
mod offers;
mod records;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use archive::{Archive, Settings};
use nn::{Architecture, ModelFolder, ModelRole};
use parking_lot::Mutex;

pub use self::health::ModelHealth;
use self::offers::{installed_name, unknown_source};
pub use self::records::*;
use crate::error::blocking;
use crate::events::Listener;
use crate::kinds::{KINDS, Kind, Starter};
use crate::{Error, ModelEvent, Result};

/// Installs, chooses and opens models. It runs none.
#[derive(Clone)]
pub struct Models {
    pub(crate) archive: Archive,
    pub(crate) listener: Listener,
    /// Opening a model hashes its weights, so each is opened once.
    opened: Arc<Mutex<HashMap<String, ModelFolder>>>,
}

impl Models {
    pub fn new(archive: &Archive, listener: impl Fn(ModelEvent) + Send + Sync + 'static) -> Models {
        let archive = archive.clone().computing_in(nn::Precision::current().cache_suffix());
        Models { archive, listener: Arc::new(listener), opened: Arc::default() }
    }

    /// The starters, then the installed models by name. One whose folder no longer opens is left out.
    pub async fn list(&self) -> Result<Vec<Model>> {
        let settings = self.archive.settings().await?;
        let mut models = Vec::new();
        let starters: Vec<_> = ModelRole::ALL.into_iter().filter_map(starter_name).map(str::to_owned).collect();
        for name in [starters, self.installed_names()?].concat() {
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
        if chosen(model.role(), &self.archive.settings().await?).is_none() {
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
            for file in ModelFolder::FILES.into_iter().filter(|file| folder.join(file).exists()) {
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
        let key = self.open(name).await?.role().key();
        match is_starter(name) {
            true => settings.models.remove(key),
            false => settings.models.insert(key.to_owned(), name.to_owned()),
        };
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
        let (needed, method) = (role.architecture(), role.architecture().key());
        let none = || Error::UnusableModel(format!("No {needed} is installed. Train one with `app train {method}`."));
        let model = self.open(wanted.or(chosen(role, &settings)).ok_or_else(none)?).await?;
        if model.role() != role {
            let does = model.role().task();
            return Err(Error::UnusableModel(format!("The model {:?} {does}. Choose a {needed} model.", model.name())));
        }
        Ok(model)
    }

    /// The model in use if the trainer can teach it, and else the starter.
    pub async fn model_to_fine_tune(&self, role: ModelRole) -> Result<ModelFolder> {
        let in_use = self.model_for(role, None).await?;
        let trainable = in_use.architecture() == role.architecture();
        if trainable { Ok(in_use) } else { self.starter_for(role).await }
    }

    pub(crate) async fn starter_for(&self, role: ModelRole) -> Result<ModelFolder> {
        self.model_for(role, starter_name(role)).await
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

/// The name of the model in use. `None` for a role that has no starter, until a model is chosen for it.
pub fn chosen(role: ModelRole, settings: &Settings) -> Option<&str> {
    settings.models.get(role.key()).map(String::as_str).or(starter_name(role))
}

fn starter_name(role: ModelRole) -> Option<&'static str> {
    KINDS.iter().filter(|kind| kind.architecture.role() == role).find_map(|kind| Some(kind.starter?.name))
}

fn starter(name: &str) -> Option<Starter> {
    KINDS.iter().filter_map(|kind| kind.starter).find(|starter| starter.name == name)
}

fn is_starter(name: &str) -> bool {
    starter(name).is_some()
}

fn check_loads(model: &ModelFolder) -> nn::Result<()> {
    model.check_files()?;
    (Kind::of(model).check)(model)
}

fn not_installed(name: &str) -> Error {
    Error::UnusableModel(format!(
        "No model is called {name:?}. Choose another in Settings; `app model list` shows them."
    ))
}

fn describe(model: &ModelFolder, settings: &Settings) -> Model {
    let role = model.role();
    Model {
        name: model.name().to_owned(),
        role,
        starter: is_starter(model.name()),
        published: model.architecture() == Architecture::Cxrmate,
        in_use: chosen(role, settings) == Some(model.name()),
        card: model.card().to_owned(),
        evaluations: serde_json::from_value(model.scores().clone()).unwrap_or_default(),
        findings: model.identity().findings.clone(),
        follows_plan: model.follows_plan(),
    }
}
