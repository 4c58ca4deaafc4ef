use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clinical::Finding;
use reading::{
    Deidentified, DeidentifyRequest, ExportFormat, ExportRequest, PatientId, StudyId, TrackedFinding, Workstation,
};
use serde_json::json;

use super::output::{Format, PartlyFailed, count};

/// Print the report as text, or write it or its change map to a file, and note that in the audit log
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app report export p17-01 > report.txt\n  \
                        app report export p17-01 --out report.pdf\n  \
                        app report export p17-01 --format sr --out report.dcm\n  \
                        app report export p17-01 --format map-dicom --finding effusion --out map.dcm")]
pub struct Report {
    /// A Study Instance UID, or a data set's study_id
    pub study: String,
    /// [default: by the name of --out; else text]
    #[arg(long = "format", value_name = "FORMAT")]
    kind: Option<Kind>,
    /// The file to write, in place of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The study that a map compares with [default: the latest prior]
    #[arg(long, value_name = "STUDY")]
    prior: Option<String>,
    /// The finding that a map shows [default: the one that changed most]
    #[arg(long)]
    finding: Option<Finding>,
    /// Override the image guards for a map
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Plain text
    Text,
    /// PDF, with key images and measurements
    Pdf,
    /// DICOM structured report
    Sr,
    /// That PDF as a DICOM object
    DicomPdf,
    /// FHIR R4 DiagnosticReport, as JSON
    Fhir,
    /// Prior and current with a change map
    MapPng,
    /// That picture as a DICOM Secondary Capture in the study
    MapDicom,
}

impl Report {
    pub async fn run(&self, workstation: &Workstation, study: StudyId, output: Format) -> Result<()> {
        let format = self.format()?;
        let is_map = matches!(format, ExportFormat::MapPng | ExportFormat::MapDicom);
        if !is_map && (self.prior.is_some() || self.finding.is_some() || self.force) {
            bail!("--prior, --finding and --force are for maps. Add --format map-png or --format map-dicom.");
        }
        let prior = match &self.prior {
            Some(prior) => Some(workstation.patients.find_study(prior).await?),
            None => None,
        };
        let request =
            ExportRequest { study, format, prior, finding: self.finding.map(TrackedFinding), force: self.force };
        if let Some(out) = &self.out {
            workstation.exporter.export_to_file(&request, out).await?;
            let written = json!({ "study": self.study, "format": format, "path": out.to_string_lossy() });
            return output.print(&written, || format!("Wrote {}.", out.display()));
        }
        match format {
            ExportFormat::Text => {
                let text = workstation.exporter.export_report(study).await?;
                output.print(&json!({ "study": self.study, "text": text }), || text.clone())
            }
            _ if format != ExportFormat::Fhir && (output.json || io::stdout().is_terminal()) => {
                bail!("This format is not text. Name a file for it with --out.")
            }
            _ => Ok(io::stdout().write_all(&workstation.exporter.export(&request).await?)?),
        }
    }

    fn format(&self) -> Result<ExportFormat> {
        let extension = self.out.as_deref().and_then(Path::extension).map(|it| it.to_string_lossy().to_lowercase());
        Ok(match (self.kind, extension.as_deref()) {
            (Some(Kind::Text), _) | (None, None | Some("txt")) => ExportFormat::Text,
            (Some(Kind::Pdf), _) | (None, Some("pdf")) => ExportFormat::Pdf,
            (Some(Kind::Fhir), _) | (None, Some("json")) => ExportFormat::Fhir,
            (Some(Kind::MapPng), _) | (None, Some("png")) => ExportFormat::MapPng,
            (Some(Kind::Sr), _) => ExportFormat::Sr,
            (Some(Kind::DicomPdf), _) => ExportFormat::DicomPdf,
            (Some(Kind::MapDicom), _) => ExportFormat::MapDicom,
            (None, Some(other)) => bail!(
                "A .{other} file does not say which format you want. Add --format with text, pdf, sr, dicom-pdf, \
                 fhir, map-png or map-dicom."
            ),
        })
    }
}

/// Write patients out as a de-identified data set
///
/// Text that is found in the pixels is blacked out. Faint text can be missed, and a report can tell a life, so look
/// through the set before you share it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app patient export 3 7 --out ~/sets/teaching\n  \
                        app patient export --all --no-reports --out ~/sets/images")]
pub struct Patients {
    /// As in the PATIENT column of `app studies`
    #[arg(value_name = "PATIENT", required_unless_present = "all")]
    patients: Vec<i64>,
    /// Every patient in the archive
    #[arg(long, conflicts_with = "patients")]
    all: bool,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Leave the reports' text out
    #[arg(long)]
    no_reports: bool,
    /// Keep words that are not English, and with them names that only a report's text holds
    #[arg(long, conflicts_with = "no_reports")]
    keep_unknown_words: bool,
}

impl Patients {
    pub async fn run(self, workstation: &Workstation, output: Format) -> Result<()> {
        let patients = match self.all {
            true => workstation.patients.studies(None).await?.iter().map(|row| row.patient.id).collect(),
            false => self.patients.into_iter().map(PatientId).collect(),
        };
        let request = DeidentifyRequest {
            patients,
            folder: self.out,
            reports: !self.no_reports,
            keeps_unknown_words: self.keep_unknown_words,
        };
        let summary = workstation.exporter.export_deidentified(&request).await?;
        output.print(&summary, || describe(&summary, &request.folder))?;
        if !summary.left_out.is_empty() {
            bail!(PartlyFailed(format!("{} could not be exported.", count(summary.left_out.len(), "image"))));
        }
        Ok(())
    }
}

fn describe(summary: &Deidentified, folder: &Path) -> String {
    let left_out = summary.left_out.iter().map(|it| format!("left out: an image of {}: {}\n", it.study, it.reason));
    let warnings = summary.warnings.iter().map(|warning| format!("\nWarning: {warning}"));
    format!(
        "{}Wrote {} with {} and {} to {}. Text is blacked out in {}.{}",
        left_out.collect::<String>(),
        count(summary.patients as usize, "patient"),
        count(summary.images as usize, "image"),
        count(summary.reports as usize, "report"),
        folder.display(),
        count(summary.blacked_out as usize, "image"),
        warnings.collect::<String>()
    )
}
