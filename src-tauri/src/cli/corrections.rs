use anyhow::{Result, ensure};
use reading::{Correction, Workstation};

use super::ArchiveCommand;
use super::output::{Format, table};

/// List, take or dismiss what studies were sent again with
///
/// A study that comes again with another date, time, order or report stays as it is until the correction is taken.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app corrections\n  app corrections 1.2.3 --take")]
pub struct Arguments {
    /// Only this study's
    study: Option<String>,
    /// Correct the study
    #[arg(long, requires = "study")]
    take: bool,
    /// Keep the study as it is
    #[arg(long, requires = "study", conflicts_with = "take")]
    dismiss: bool,
    #[command(flatten)]
    format: Format,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let patients = &workstation.patients;
        let study = match &self.study {
            Some(name) => Some(patients.find_study(name).await?),
            None => None,
        };
        let (corrections, end) = match study.filter(|_| self.take || self.dismiss) {
            None => (patients.corrections(study).await?, "`app corrections STUDY --take` or `--dismiss` settles them."),
            Some(study) => {
                let settled = patients.settle_corrections(study, self.take).await?;
                ensure!(!settled.is_empty(), "No correction waits for this study. `app corrections` lists them.");
                (settled, if self.take { "Taken." } else { "Dismissed." })
            }
        };
        let cells = |it: &Correction| [it.study_uid.clone(), it.what.to_string(), it.stored.clone(), it.resent.clone()];
        self.format.print(&corrections, || match &corrections[..] {
            [] => "No correction is waiting.".into(),
            some => {
                format!("{}\n{end}", table(["STUDY", "WHAT", "IN THE ARCHIVE", "SENT AGAIN"], some.iter().map(cells)))
            }
        })
    }
}
