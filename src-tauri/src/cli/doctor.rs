//! The health of the device, the models and the archive.

use anyhow::{Result, bail};
use archive::Checkup;
use reading::{ModelHealth, Options, Workstation};
use serde::Serialize;
use trials::Agreement;

use super::ArchiveCommand;
use super::output::{Format, PartlyFailed, count, table, word};
use super::progress::Bar;

/// Check the device, the models, the database and every stored image
///
/// On a GPU, it compares the models' outputs and gradients with the CPU's.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app doctor --json\n  app --device cuda doctor")]
pub struct Arguments {
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Health {
    device: String,
    /// Empty on the CPU.
    gpu_checks: Vec<Agreement>,
    models: Vec<ModelHealth>,
    #[serde(flatten)]
    archive: Checkup,
    /// Why there was no archive to check.
    no_archive: Option<String>,
}

/// With no archive, the device and the built-in models are still checked, over an empty one that is thrown away.
pub fn run(Arguments { format }: Arguments, mut options: Options) -> Result<()> {
    let Some(folder) = super::upkeep::missing_archive(&options) else {
        super::on_archive(options.clone(), Examination { format, missing: None })?;
        return options.adopt_terms().map_err(|fault| PartlyFailed(fault.to_string()).into());
    };
    // On a new machine the usual folder is yet to be made. One that was named is mistyped, or its disk is away.
    let is_fault = !folder.exists() && !reading::usual_data_folder().is_ok_and(|usual| usual == folder);
    let state = if folder.exists() { "holds no archive" } else { "does not exist" };
    let finding = format!("The data folder {} {state}, so no archive was checked.", folder.display());
    let scratch = tempfile::tempdir()?;
    options.data_folder = Some(scratch.path().to_owned());
    super::on_archive(options, Examination { format, missing: Some((finding, is_fault)) })
}

struct Examination {
    format: Format,
    /// What to say where there is no archive, and whether that is a fault.
    missing: Option<(String, bool)>,
}

impl ArchiveCommand for Examination {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let compute = workstation.preferences.device().open()?;
        let gpu_checks = if compute.device.is_cpu() { Vec::new() } else { trials::check_against_cpu(&compute.device)? };
        let (models, bar) = (workstation.models.check().await?, Bar::of_files("Checking"));
        let archive = workstation.archive().check(move |done, total| bar.set(done, total)).await?;
        let (no_archive, is_fault) = self.missing.unzip();
        let health = Health { device: compute.description, gpu_checks, models, archive, no_archive };
        self.format.print(&health, || health.describe())?;
        let faults = [
            (is_fault == Some(true), "The data folder does not exist. Check --data-dir, and that its disk is mounted."),
            (
                !health.archive.database.is_empty(),
                "The database is damaged. `app rebuild` makes it anew, with its reports.",
            ),
            (!health.archive.ledger.is_empty(), "The ledger is damaged. `app rebuild` writes it again."),
            (!health.archive.damaged.is_empty(), "Images are damaged. Import their originals again to mend them."),
            (
                health.models.iter().any(|model| model.fault.is_some()),
                "A model is unusable. Add it again, or remove it.",
            ),
            (health.gpu_checks.iter().any(|check| !check.agrees), "The GPU computes wrongly. Pass `--device cpu`."),
        ];
        let faults: Vec<_> = faults.into_iter().filter_map(|(found, message)| found.then_some(message)).collect();
        if !faults.is_empty() {
            bail!(PartlyFailed(faults.join(" ")));
        }
        Ok(())
    }
}

impl Health {
    fn describe(&self) -> String {
        let checks = self.gpu_checks.iter().map(|check| {
            let [outputs, gradients, allowed] =
                [check.output_error, check.gradient_error, check.tolerance].map(|error| format!("{error:.0e}"));
            let verdict = if check.agrees { "agrees" } else { "WRONG" };
            [word(check.subject), word(check.precision), outputs, gradients, allowed, verdict.into()]
        });
        let header = ["AGAINST THE CPU", "PRECISION", "OUTPUTS", "GRADIENTS", "ALLOWED", ""];
        let checks = (!self.gpu_checks.is_empty()).then(|| table(header, checks));
        let models = self.models.iter().map(|model| {
            let state = model.fault.clone().unwrap_or_else(|| "sound".into());
            [model.name.clone(), if model.in_use { "yes" } else { "" }.into(), state]
        });
        let device = Some(format!("The models run on the {}.", self.device));
        let archive = self.no_archive.clone().or_else(|| Some(describe(&self.archive)));
        let parts = [device, checks, Some(table(["MODEL", "IN USE", "STATE"], models)), archive];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}

fn describe(checkup: &Checkup) -> String {
    let mut lines: Vec<_> = checkup.database.iter().map(|fault| format!("database: {fault}")).collect();
    lines.extend(checkup.ledger.iter().map(|sheet| format!("damaged: {}", sheet.display())));
    for image in &checkup.damaged {
        lines.push(format!("damaged: study {}: {}: {}", image.studies.join(", "), image.path.display(), image.reason));
    }
    lines.extend(
        checkup
            .unused
            .iter()
            .map(|path| format!("unused, left by a killed import or a lost database: {}", path.display())),
    );
    if !checkup.unused.is_empty() {
        lines.push("`app rebuild` imports the unused files that are DICOM.".into());
    }
    if checkup.is_sound() {
        lines.push(format!("The database and {} are sound.", count(checkup.files, "image file")));
    }
    lines.join("\n")
}
