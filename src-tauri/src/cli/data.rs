//! What `--data` names: data set folders, or the archive.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use dataset::{DataSet, Review};
use reading::{ModelRole, Options, TrainingData};
use training::Companions;

use super::output::{count, note};
use super::with_workstation;

#[derive(clap::Args)]
pub struct Choice {
    /// With --data archive, also take the reports that were a draft accepted whole and unchanged
    #[arg(long)]
    include_accepted: bool,
    /// A table of radiologists' corrections, which outrank the data sets' labels: study_id, and a column for each finding
    #[arg(long, value_name = "FILE")]
    reviewed: Option<PathBuf>,
}

pub struct Data {
    pub sets: Vec<DataSet>,
    /// If the archive is among them.
    pub archive: Option<TrainingData>,
    /// What is derived from the archive's images stays in the data folder, where deleting a patient reaches it.
    pub feature_cache: PathBuf,
}

impl Data {
    pub fn open(names: &[PathBuf], choice: &Choice, role: ModelRole, options: &Options) -> Result<Data> {
        let mut data = Data { sets: Vec::new(), archive: None, feature_cache: training::feature_cache_folder() };
        for name in names {
            if name.as_os_str() == DataSet::ARCHIVE {
                data.add_archive(choice, role, options)?;
            } else {
                data.sets.push(DataSet::open(name)?);
            }
        }
        ensure!(data.archive.is_some() || !choice.include_accepted, "--include-accepted goes with --data archive.");
        if let Some(path) = &choice.reviewed {
            let review = Review::open(path)?;
            let reviewed: usize = data.sets.iter_mut().map(|set| review.correct(set)).sum();
            ensure!(reviewed > 0, "{} names no study of this data. Check its `study_id` column.", path.display());
            note(format!("{} corrects {}.", path.display(), count(reviewed, "film")));
        }
        Ok(data)
    }

    fn add_archive(&mut self, choice: &Choice, role: ModelRole, options: &Options) -> Result<()> {
        let ((set, summary), folder) = with_workstation(options.clone(), async |workstation| {
            let folder = workstation.archive().store().training_folder()?;
            Ok((workstation.learning.training_set(role, choice.include_accepted).await?, folder))
        })?;
        let noun = match role {
            ModelRole::Report => "report",
            ModelRole::Sight => "read film",
            ModelRole::Change | ModelRole::Caption => "change",
        };
        let (examples, [train, val, test]) = (count(summary.examples as usize, noun), summary.patients);
        note(format!("The archive has {examples}. Their patients: {train} train, {val} val, {test} test."));
        for (reason, reports) in &summary.left_out {
            note(format!("Left out: {} {reason}.", count(*reports as usize, "report")));
        }
        self.sets.push(set);
        (self.archive, self.feature_cache) = (Some(summary), folder);
        Ok(())
    }

    /// The trainer's remedies are for tables, and the archive has none to edit.
    pub fn explain(&self, error: training::Error) -> anyhow::Error {
        let is_stored = |image: &Path| {
            let archive = self.sets.iter().filter(|set| set.name == DataSet::ARCHIVE);
            archive.flat_map(|set| &set.studies).any(|study| study.image == image)
        };
        match error {
            error if self.archive.is_none() => error.into(),
            _ if !self.feature_cache.exists() => anyhow!("A patient was deleted during the run. Start it anew."),
            training::Error::Image { path, cause } if is_stored(&path) => {
                reading::Error::DamagedImage(cause.to_string()).into()
            }
            training::Error::Nothing { data, what, split } if data == DataSet::ARCHIVE => {
                anyhow!("The archive has no {what} in {split}. Sign or import more reports, or confirm more verdicts.")
            }
            error => error.into(),
        }
    }
}

/// The sight and change models in use, or the sight model that is `wanted`. No data folder is made just to learn that
/// they are the starters.
pub fn companions(wanted: Option<&str>, options: Options) -> Result<Companions> {
    let folder = options.data_folder.clone().map_or_else(reading::default_data_folder, Ok);
    if wanted.is_none() && !folder.is_ok_and(|folder| archive::exists(&folder)) {
        return Ok(Companions::default());
    }
    with_workstation(options, async |workstation| {
        let sight = workstation.models.model_for(ModelRole::Sight, wanted).await?;
        Ok(Companions { sight: Some(sight), change: workstation.models.model_for(ModelRole::Change, None).await.ok() })
    })
}
