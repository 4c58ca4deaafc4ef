use anyhow::Result;
use chrono::NaiveDate;
use reading::{PatientId, Status, WorklistRow, Workstation};
use serde::Serialize;

use super::ArchiveCommand;
use super::output::{Format, table, word};

/// List the studies, each patient's oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app studies --patient 100200 --json")]
pub struct Arguments {
    /// Only the patients with this Patient ID
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Listed {
    study: String,
    patient: PatientId,
    patient_id: Option<String>,
    patient_name: Option<String>,
    study_date: Option<NaiveDate>,
    status: Status,
    issuer: String,
    synthetic: bool,
    conflicted: bool,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let rows = workstation.patients.studies(self.patient.as_deref().map(str::trim)).await?;
        let studies: Vec<_> = rows.into_iter().map(listed).collect();
        self.format.print(&studies, || match &studies[..] {
            [] => "No studies. `app import PATH` adds some, and `app demo` synthetic ones.".into(),
            studies => table(["PATIENT", "ID", "NAME", "DATE", "STATUS", "STUDY", ""], studies.iter().map(cells)),
        })
    }
}

fn listed(WorklistRow { study, patient }: WorklistRow) -> Listed {
    Listed {
        study: study.details.uid,
        patient: patient.id,
        patient_id: patient.identity.identifier,
        patient_name: patient.identity.name,
        study_date: study.details.date,
        status: study.status,
        issuer: patient.identity.issuer,
        synthetic: patient.identity.synthetic,
        conflicted: patient.conflicted,
    }
}

fn cells(listed: &Listed) -> [String; 7] {
    let remarks = [(listed.synthetic, "synthetic"), (listed.conflicted, "shares its ID with another patient")];
    [
        listed.patient.to_string(),
        listed.patient_id.clone().unwrap_or_default(),
        listed.patient_name.clone().unwrap_or_default(),
        listed.study_date.map_or("unknown".into(), |date| date.to_string()),
        word(listed.status),
        listed.study.clone(),
        remarks.iter().filter_map(|&(applies, remark)| applies.then_some(remark)).collect::<Vec<_>>().join("; "),
    ]
}
