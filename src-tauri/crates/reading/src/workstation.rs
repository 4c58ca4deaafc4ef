use std::path::PathBuf;
use std::sync::Arc;

use archive::Archive;
use inference::Worker;

use crate::activity::Announcer;
use crate::learning::Trainer;
use crate::reader::Reader;
use crate::{
    Activity, AuditLog, Error, Exporter, Hl7, ImportSummary, Importer, Inference, Learning, Models, Pacs, Patients,
    Preferences, ReaderHabits, Reports, Result, Viewer, default_data_folder,
};

/// Each overrides a setting for one run.
#[derive(Clone, Default)]
pub struct Options {
    pub data_folder: Option<PathBuf>,
    pub device: Option<inference::DeviceChoice>,
    pub reader: Option<String>,
}

impl Options {
    /// Has reports read with the site's own terms too, where the data folder holds some.
    pub fn adopt_terms(&self) -> Result<()> {
        language::Terms::adopt(&self.folder()?.join("terms.toml")).map_err(|fault| Error::Invalid(fault.to_string()))
    }

    pub fn folder(&self) -> Result<PathBuf> {
        self.data_folder.clone().map_or_else(default_data_folder, Ok)
    }
}

/// The use cases over one archive and one model worker. Clones share both.
#[derive(Clone)]
pub struct Workstation {
    archive: Archive,
    pub activity: Activity,
    pub audit_log: AuditLog,
    pub exporter: Exporter,
    pub hl7: Hl7,
    pub importer: Importer,
    pub inference: Inference,
    pub learning: Learning,
    pub models: Models,
    pub pacs: Pacs,
    pub habits: ReaderHabits,
    pub patients: Patients,
    pub preferences: Preferences,
    pub reader: Reader,
    pub reports: Reports,
    pub viewer: Viewer,
}

impl Workstation {
    /// Loads no model: that waits for the first request that no cache can answer.
    pub async fn open(options: Options) -> Result<Workstation> {
        options.adopt_terms()?;
        Workstation::open_without_terms(options).await
    }

    /// For work that reads no report's words, which a fault in the site's terms must not stop.
    pub async fn open_without_terms(options: Options) -> Result<Workstation> {
        Workstation::over(Archive::open(&options.folder()?).await?, options).await
    }

    /// Opens an archive whose database may be lost or damaged, brings back what the ledger has, and imports every stored
    /// file that is still unnamed.
    /// `follow` is handed the events first.
    pub async fn rebuild(options: Options, follow: impl FnOnce(&Activity)) -> Result<(Workstation, ImportSummary)> {
        let folder = options.folder()?;
        if !archive::exists(&folder) {
            return Err(Error::Invalid(format!("{folder:?} holds no archive to rebuild. Check --data-dir.")));
        }
        let actor = options.reader.clone().unwrap_or_else(crate::reader::login_name);
        let (archive, recovered) = Archive::open_to_rebuild(&folder, &actor).await?;
        let workstation = Workstation::over(archive, options).await?;
        follow(&workstation.activity);
        let summary = workstation.importer.finish_rebuild(recovered).await?;
        Ok((workstation, summary))
    }

    async fn over(archive: Archive, options: Options) -> Result<Workstation> {
        match archive.part_strangers(crate::patients::named_in_header).await {
            // It is tried again at the next start.
            Err(error) if error.is_about_the_disk() => {}
            parted => parted?,
        }
        match archive.fill_referrals(crate::survey::ward_and_referrer).await {
            Err(error) if error.is_about_the_disk() => {}
            filled => filled?,
        }
        let device = match options.device {
            Some(device) => device,
            None => archive.settings().await?.device.parse().unwrap_or_default(),
        };
        let reader = Reader::new(&archive, options.reader);
        let announcer = Announcer::new(&archive).await?;
        let listening = announcer.clone();
        let models = Models::new(&archive, move |event| listening.emit(event.into()));
        let worker = Arc::new(Worker::start(device, &models));
        let trainer = Arc::new(Trainer::new(options.device));

        let importer = Importer::new(&archive, &announcer, &reader);
        let inference = Inference::new(&archive, &reader, &models, &worker);
        let exporter = Exporter::new(&archive, &reader, &inference);
        let hl7 = Hl7::new(&archive, &reader, &announcer);
        Ok(Workstation {
            activity: Activity::new(&archive, &announcer, &worker),
            audit_log: AuditLog::new(&archive, &reader),
            learning: Learning::new(&archive, &reader, &models, &trainer),
            pacs: Pacs::new(&archive, &reader, &announcer, &importer, &inference, &exporter, &hl7),
            habits: ReaderHabits::new(&archive, &reader),
            patients: Patients::new(&archive, &reader, &announcer, &worker, &trainer),
            preferences: Preferences::new(&archive, &models, &worker),
            reports: Reports::new(&archive, &reader, &announcer, &inference),
            viewer: Viewer::new(&archive, &reader, &announcer, &inference),
            exporter,
            hl7,
            importer,
            inference,
            models,
            reader,
            archive,
        })
    }

    /// For upkeep that is no part of reading: backups and checks.
    pub fn archive(&self) -> &Archive {
        &self.archive
    }
}
