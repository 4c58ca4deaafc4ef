use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveDate};
use reading::{ImportRequest, ImportSummary, PictureDetails, Workstation};

use super::output::{Format, PartlyFailed, count, note};
use super::{ArchiveCommand, progress};

/// Copy images, and reports in DICOM SR files, into the archive
///
/// Importing a file again changes nothing. A bad file is reported while the rest go in.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app import /media/cdrom/DICOMDIR ~/export.zip\n  \
                        app import chest.png --patient-id 100200 --date 2024-05-22 --view PA")]
pub struct Import {
    /// Files, folders, a DICOMDIR, a zip, a data set folder or its studies.csv
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Who issued the patient IDs, for data sets and for files that do not say [default: a data set's folder name]
    #[arg(long, value_name = "NAME")]
    issuer: Option<String>,
    /// The patient that plain PNG and JPEG files belong to
    #[arg(long, value_name = "ID")]
    patient_id: Option<String>,
    /// That patient's name, as Family^Given
    #[arg(long, value_name = "NAME", requires = "patient_id")]
    patient_name: Option<String>,
    /// When those pictures were taken, as YYYY-MM-DD [default: unknown]
    #[arg(long, requires = "patient_id", value_parser = iso_date)]
    date: Option<NaiveDate>,
    /// Their view: PA, AP or LATERAL
    #[arg(long, requires = "patient_id")]
    view: Option<String>,
    /// Correct the studies that come again with another date, time, order or report
    #[arg(long)]
    take_corrections: bool,
    #[command(flatten)]
    format: Format,
}

/// Load the synthetic demo patients, then open the window
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app --data-dir /tmp/demo demo")]
pub struct Demo {
    /// Only load them
    #[arg(long)]
    pub no_window: bool,
    /// Load them only into an archive that has no studies
    #[arg(long)]
    if_empty: bool,
    #[command(flatten)]
    format: Format,
}

impl ArchiveCommand for Import {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let Import { paths, issuer, patient_id, patient_name, date, view, take_corrections, format } = self;
        let picture = patient_id.map(|patient_id| PictureDetails { patient_id, patient_name, date, view });
        follow(
            workstation,
            workstation.importer.import(ImportRequest { paths, issuer, picture, take_corrections }),
            format,
        )
        .await
    }
}

impl ArchiveCommand for Demo {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        if self.if_empty && workstation.archive().count_studies().await?.0 > 0 {
            return self
                .format
                .print(&ImportSummary::default(), || "The archive has studies, so no demo was loaded.".into());
        }
        follow(workstation, workstation.importer.load_demo(), self.format).await
    }
}

async fn follow(
    workstation: &Workstation,
    import: impl Future<Output = reading::Result<ImportSummary>>,
    format: Format,
) -> Result<()> {
    let bar = tokio::spawn(progress::show_import(workstation.activity.subscribe()));
    let summary = import.await;
    bar.abort();
    // The bar must be gone before anything is printed.
    let _ = bar.await;
    report(&summary?, format)
}

pub fn report(summary: &ImportSummary, format: Format) -> Result<()> {
    format.print(summary, || describe(summary))?;
    if !summary.unidentified.is_empty() {
        note("--patient-id and --date say whose a PNG or JPEG is.");
    }
    if !summary.corrections.is_empty() {
        note(
            "What differs was not changed. `app corrections` takes it, as does importing again with --take-corrections.",
        );
    }
    if !summary.failed.is_empty() {
        bail!(PartlyFailed(format!("{} could not be imported.", count(summary.failed.len(), "file"))));
    }
    Ok(())
}

fn describe(summary: &ImportSummary) -> String {
    let lists = [
        ("skipped", &summary.skipped),
        ("kept apart", &summary.conflicts),
        ("differs", &summary.corrections),
        ("failed", &summary.failed),
    ];
    let notes = lists
        .iter()
        .flat_map(|(label, notes)| notes.iter().map(move |it| format!("{label}: {}: {}\n", it.path, it.reason)));
    let reports = match summary.reports {
        0 => String::new(),
        reports => format!(" and {}", count(reports as usize, "report")),
    };
    let corrected = match summary.corrected {
        0 => String::new(),
        corrected => format!(" Corrected {corrected}."),
    };
    format!(
        "{}Imported {}{reports}; {} already in the archive, {} skipped, {} failed.{corrected}",
        notes.collect::<String>(),
        count(summary.imported as usize, "image"),
        summary.duplicates,
        summary.skipped.len(),
        summary.failed.len()
    )
}

/// Year first and in full: any other spelling means different days in different countries.
pub fn iso_date(text: &str) -> Result<NaiveDate, &'static str> {
    let spellings = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"];
    let mut readings = spellings.iter().filter_map(|spelling| NaiveDate::parse_from_str(text.trim(), spelling).ok());
    readings.find(|date| (1895..=9999).contains(&date.year())).ok_or("write the date as YYYY-MM-DD, such as 2024-05-22")
}
