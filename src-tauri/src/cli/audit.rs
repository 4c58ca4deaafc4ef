use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use reading::{AuditFilter, Workstation};

use super::ArchiveCommand;
use super::output::{Format, moment, table, word};

/// List who viewed, drafted, signed, exported or deleted what, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app audit --patient 100200 --from 2025-01-01 --out audit.csv")]
pub struct Arguments {
    /// Only the entries on this Patient ID, and on those merged with it
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Only those of this account, or of readers whose name has this in it
    #[arg(long, value_name = "READER")]
    by: Option<String>,
    /// The first day
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<NaiveDate>,
    /// The last day
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<NaiveDate>,
    /// How many entries
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// Write all the entries to this CSV file
    #[arg(long, value_name = "FILE", conflicts_with = "limit")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let Arguments { patient, by, from, to, limit, out, format } = self;
        let filter = AuditFilter { patient: patient.unwrap_or_default(), reader: by.unwrap_or_default(), from, to };
        if let Some(out) = out {
            let entries = workstation.audit_log.export(&filter, &out).await?;
            let said = || format!("Wrote {entries} of the log's entries to {}.", out.display());
            return format.print(&serde_json::json!({ "entries": entries }), said);
        }
        let entries = workstation.audit_log.entries(&filter, 0, limit).await?;
        let rows = entries.iter().cloned().map(|entry| {
            let [account, patient, study] =
                [entry.account, entry.patient_identifier, entry.study_uid].map(Option::unwrap_or_default);
            let action = word(entry.action) + &entry.detail.map(|detail| format!(" {detail}")).unwrap_or_default();
            [moment(entry.at), entry.actor, account, action, patient, study]
        });
        format.print(&entries, || table(["WHEN", "WHO", "ACCOUNT", "ACTION", "PATIENT ID", "STUDY"], rows))
    }
}
