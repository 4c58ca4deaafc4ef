use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use archive::Archive;
use inference::{DeviceChoice, Worker, chosen};

use crate::{Error, ModelRole, Models, Result, Settings};

const APPLICATION: &str = "Interval";
const TEXT_SIZES: std::ops::RangeInclusive<u32> = 50..=300;

/// The folder chosen in the settings, or else the platform's folder for application data.
pub fn default_data_folder() -> Result<PathBuf> {
    if let Some(chosen) = chosen_folder_file().ok().and_then(|file| fs::read_to_string(file).ok()) {
        return Ok(chosen.trim_end_matches(['\r', '\n']).into());
    }
    usual_data_folder()
}

/// The platform's, whatever the window has chosen.
pub fn usual_data_folder() -> Result<PathBuf> {
    Ok(dirs::data_local_dir().ok_or_else(no_home)?.join(APPLICATION))
}

/// The one setting that cannot be kept in the archive.
fn chosen_folder_file() -> Result<PathBuf> {
    Ok(config_folder()?.join("data-folder"))
}

/// The user's own, whichever archive they open.
pub(crate) fn config_folder() -> Result<PathBuf> {
    Ok(dirs::config_dir().ok_or_else(no_home)?.join(APPLICATION))
}

fn no_home() -> Error {
    Error::Invalid("This account has no home folder. Name a data folder with --data-dir.".into())
}

/// The settings.
#[derive(Clone)]
pub struct Preferences {
    archive: Archive,
    models: Models,
    worker: Arc<Worker>,
}

impl Preferences {
    pub(crate) fn new(archive: &Archive, models: &Models, worker: &Arc<Worker>) -> Preferences {
        Preferences { archive: archive.clone(), models: models.clone(), worker: worker.clone() }
    }

    pub async fn settings(&self) -> Result<Settings> {
        Ok(self.archive.settings().await?)
    }

    pub async fn save_settings(&self, settings: &Settings) -> Result<()> {
        let device = settings.device.parse::<DeviceChoice>().map_err(|error| Error::Invalid(error.to_string()))?;
        if !TEXT_SIZES.contains(&settings.text_size) {
            let (least, most) = TEXT_SIZES.into_inner();
            return Err(Error::Invalid(format!("The text size must be from {least}% to {most}%.")));
        }
        let before = self.settings().await?;
        for role in ModelRole::ALL {
            if chosen(role, settings).is_some_and(|name| Some(name) != chosen(role, &before)) {
                self.models.model_for(role, chosen(role, settings)).await?;
            }
        }
        self.archive.save_settings(settings).await?;
        if settings.device != before.device {
            self.worker.placement().choose(device);
        }
        Ok(())
    }

    /// As the command line or else the settings name it.
    pub fn device(&self) -> DeviceChoice {
        self.worker.placement().choice()
    }

    /// Takes effect at the next start, and moves nothing.
    pub fn choose_data_folder(&self, folder: &Path) -> Result<()> {
        let Some(folder) = folder.to_str().filter(|_| folder.is_absolute() && folder.is_dir()) else {
            return Err(Error::Invalid(format!("{folder:?} is not a folder. Choose one that exists.")));
        };
        tempfile::tempfile_in(folder).map_err(Error::at(folder.as_ref()))?;
        let file = chosen_folder_file()?;
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&file, folder))
            .map_err(Error::at(&file))
    }
}
