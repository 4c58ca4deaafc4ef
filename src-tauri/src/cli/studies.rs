use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use reading::{PatientId, Status, Suspicion, WorklistEntry, WorklistOrder, WorklistQuery, Workstation};
use serde::Serialize;

use super::ArchiveCommand;
use super::output::{Format, note, table, word};
use super::progress::Bar;

/// The most of an indication that a line of the table shows.
const INDICATION_LETTERS: usize = 40;

/// List the studies, each patient's oldest first, or the worklist
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app studies --patient 100200 --json\n  app studies --worklist suspicion")]
pub struct Arguments {
    /// Only the patients with this Patient ID
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// List the first thousand studies that await a final report, in the order in which the window offers them
    #[arg(long, value_name = "ORDER", conflicts_with = "patient", num_args = 0..=1, default_missing_value = "date")]
    worklist: Option<Order>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Order {
    /// Urgent studies, and then the newest
    Date,
    /// Urgent studies, a possible pneumothorax, and then the likeliest to be abnormal; runs the models
    Suspicion,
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
    urgent: bool,
    ward: Option<String>,
    referrer: Option<String>,
    indication: Option<String>,
    waiting_since: Option<DateTime<Utc>>,
    is_prior: bool,
    suspicion: Option<Suspicion>,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let patients = &workstation.patients;
        let entries = match self.worklist {
            None => patients.entries(patients.studies(self.patient.as_deref().map(str::trim)).await?).await?,
            Some(order) => worklist(workstation, order).await?,
        };
        let studies: Vec<_> = entries.into_iter().map(listed).collect();
        let header = ["PATIENT", "ID", "NAME", "DATE", "STATUS", "STUDY", "WARD", "WAITING", "INDICATION", ""];
        self.format.print(&studies, || match &studies[..] {
            [] if self.worklist.is_some() => "No study awaits a final report.".into(),
            [] => "No studies. `app import PATH` adds some, and `app demo` synthetic ones.".into(),
            studies => table(header, studies.iter().map(cells)),
        })
    }
}

async fn worklist(workstation: &Workstation, order: Order) -> Result<Vec<WorklistEntry>> {
    if order == Order::Suspicion {
        let bar = Bar::of_files("Assessing");
        workstation.inference.assess_unread(|done, total| bar.set(done, total)).await?;
        drop(bar);
        note("A film low on this list may still be abnormal.");
    }
    let order = if order == Order::Suspicion { WorklistOrder::Suspicion } else { WorklistOrder::Date };
    let query = WorklistQuery { limit: Some(reading::SORTED), ..WorklistQuery::default() };
    let mut rows = workstation.patients.worklist_in(order, &query).await?.rows;
    rows.retain(|row| !row.study.status.is_final());
    Ok(rows)
}

fn listed(WorklistEntry { study, patient, waiting_since, suspicion, is_prior }: WorklistEntry) -> Listed {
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
        urgent: study.details.urgent,
        ward: study.details.ward,
        referrer: study.details.referrer,
        indication: study.details.indication,
        waiting_since,
        is_prior,
        suspicion,
    }
}

fn cells(listed: &Listed) -> [String; 10] {
    let remarks = [
        (listed.urgent && !listed.status.is_final(), "urgent"),
        (listed.is_prior, "fetched as a prior"),
        (listed.synthetic, "synthetic"),
        (listed.conflicted, "shares its ID with another patient"),
    ];
    let suspicion = match &listed.suspicion {
        Some(Suspicion::Critical { finding, .. }) => Some(format!("possible {finding}")),
        Some(Suspicion::NotAssessed { .. }) => Some("not assessed".into()),
        _ => None,
    };
    let remarks = remarks.iter().filter(|(applies, _)| *applies).map(|(_, remark)| remark.to_string());
    let indication = listed.indication.as_deref().unwrap_or_default();
    [
        listed.patient.to_string(),
        listed.patient_id.clone().unwrap_or_default(),
        listed.patient_name.clone().unwrap_or_default(),
        listed.study_date.map_or("unknown".into(), |date| date.to_string()),
        word(listed.status),
        listed.study.clone(),
        listed.ward.clone().unwrap_or_default(),
        listed.waiting_since.map(waited).unwrap_or_default(),
        console::truncate_str(indication, INDICATION_LETTERS, "…").into_owned(),
        suspicion.into_iter().chain(remarks).collect::<Vec<_>>().join("; "),
    ]
}

fn waited(since: DateTime<Utc>) -> String {
    match (Utc::now() - since).num_minutes().max(0) {
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h", minutes / 60),
        minutes => format!("{} d", minutes / 1440),
    }
}
