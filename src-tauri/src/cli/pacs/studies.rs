use anyhow::{Result, bail};
use chrono::NaiveDate;
use reading::{FetchState, Fetched, PacsQuery, PacsStudy, Workstation};
use serde::Serialize;

use crate::cli::import::iso_date;
use crate::cli::output::{Format, PartlyFailed, count, table, word};
use crate::cli::progress::{is_interrupted, on_ctrl_c};

/// List a server's studies, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app pacs search ward --patient-id 100200\n  \
                        app pacs search ward --name \"Sample, A\" --from 2024-01-01")]
pub struct Search {
    pub server: String,
    /// The whole Patient ID
    #[arg(long, value_name = "ID")]
    patient_id: Option<String>,
    /// The start of the family name; after a comma, that of the given name
    #[arg(long)]
    name: Option<String>,
    /// The whole accession number
    #[arg(long, value_name = "NUMBER")]
    accession: Option<String>,
    /// The first study date, as YYYY-MM-DD
    #[arg(long, value_name = "DATE", value_parser = iso_date)]
    from: Option<NaiveDate>,
    /// The last study date
    #[arg(long, value_name = "DATE", value_parser = iso_date)]
    to: Option<NaiveDate>,
    /// List at most this many [default: 200]
    #[arg(long, value_name = "COUNT")]
    limit: Option<u32>,
}

/// Copy studies from a server into the archive
///
/// Fetching a study again adds only what is missing. Ctrl-C cancels, and keeps what has come.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app pacs fetch ward 1.2.3 --priors")]
pub struct Fetch {
    pub server: String,
    /// Study Instance UIDs, as `app pacs search` lists them
    #[arg(required = true, value_name = "UID")]
    studies: Vec<String>,
    /// Also fetch each one's priors
    #[arg(long)]
    priors: bool,
}

/// Fetch the earlier chest X-rays of a study's patient
///
/// A study under the same ID with another issuer, birth date or name is listed and left on the server.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app pacs priors ward 1.2.3 --count 10")]
pub struct Priors {
    pub server: String,
    /// A study in the archive
    study: String,
    /// How many of the latest [default: 5]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
}

#[derive(Serialize)]
struct Listed {
    study: String,
    study_date: Option<NaiveDate>,
    accession: Option<String>,
    description: Option<String>,
    modalities: Vec<String>,
    patient_id: Option<String>,
    issuer: String,
    patient_name: Option<String>,
    birth_date: Option<NaiveDate>,
    instances: Option<u32>,
    images_here: u32,
}

#[derive(Serialize)]
struct Found {
    studies: Vec<Listed>,
    more: bool,
}

impl Search {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        let Search { server, patient_id, name, accession, from, to, limit } = self;
        let [patient_id, patient_name, accession] = [patient_id, name, accession].map(Option::unwrap_or_default);
        let query = PacsQuery { patient_id, patient_name, accession, from, to, limit };
        let found = workstation.pacs.search(&server, query).await?;
        let found = Found { studies: found.studies.into_iter().map(listed).collect(), more: found.more };
        format.print(&found, || {
            let header = ["ID", "NAME", "BORN", "DATE", "MODALITY", "DESCRIPTION", "STUDY", ""];
            let list = match &found.studies[..] {
                [] => "No study matches.".to_owned(),
                studies => table(header, studies.iter().map(cells)),
            };
            list + if found.more { "\nThe list was cut short. Narrow the search, or raise --limit." } else { "" }
        })
    }
}

fn listed(PacsStudy { patient, study, modalities, instances, images_here }: PacsStudy) -> Listed {
    Listed {
        study: study.uid,
        study_date: study.date,
        accession: study.accession,
        description: study.description,
        modalities,
        patient_id: patient.identifier,
        issuer: patient.issuer,
        patient_name: patient.name,
        birth_date: patient.birth_date,
        instances,
        images_here,
    }
}

fn cells(listed: &Listed) -> [String; 8] {
    let day = |date: Option<NaiveDate>| date.map_or("unknown".into(), |date| date.to_string());
    [
        listed.patient_id.clone().unwrap_or_default(),
        listed.patient_name.clone().unwrap_or_default(),
        day(listed.birth_date),
        day(listed.study_date),
        listed.modalities.join(" "),
        listed.description.clone().unwrap_or_default(),
        listed.study.clone(),
        if listed.images_here > 0 { "in the archive" } else { "" }.into(),
    ]
}

impl Fetch {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        cancel_on_ctrl_c(workstation)?;
        let mut all = reading::Priors::default();
        for uid in &self.studies {
            if is_interrupted() {
                print(&all, format)?;
                bail!(PartlyFailed(format!("Cancelled before {uid}.")));
            }
            let fetched = workstation.pacs.fetch_study(&self.server, uid).await?;
            let study = fetched.study.filter(|_| self.priors && fetched.state == FetchState::Complete);
            all.fetched.push(fetched);
            let Some(study) = study else { continue };
            match workstation.pacs.fetch_priors(&self.server, study, None).await {
                Ok(priors) => {
                    all.fetched.extend(priors.fetched);
                    all.left_out.extend(priors.left_out);
                    all.more |= priors.more;
                }
                Err(error) => {
                    print(&all, format)?;
                    bail!(PartlyFailed(format!("The priors of {uid} were not fetched. {error}")));
                }
            }
        }
        print(&all, format)
    }
}

impl Priors {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        let study = workstation.patients.find_study(&self.study).await?;
        cancel_on_ctrl_c(workstation)?;
        print(&workstation.pacs.fetch_priors(&self.server, study, self.count).await?, format)
    }
}

pub async fn pending(workstation: &Workstation, format: Format) -> Result<()> {
    let requests = workstation.pacs.status().await?.priors;
    let cells = |request: &reading::PriorRequest| {
        [
            request.server.clone(),
            request.patient_identifier.clone().unwrap_or_default(),
            request.study_uid.clone(),
            if request.done { "incomplete" } else { "waiting" }.into(),
            request.problem.clone().unwrap_or_default(),
        ]
    };
    format.print(&requests, || match &requests[..] {
        [] => "No study is waiting for its priors.".into(),
        requests => table(["SERVER", "ID", "STUDY", "PRIORS", ""], requests.iter().map(cells)),
    })
}

fn cancel_on_ctrl_c(workstation: &Workstation) -> Result<()> {
    let pacs = workstation.pacs.clone();
    Ok(on_ctrl_c(move || pacs.cancel_fetch(None))?)
}

fn print(all: &reading::Priors, format: Format) -> Result<()> {
    format.print(all, || {
        let left_out = all.left_out.iter().map(|study| format!("{}: left out. {}\n", study.study_uid, study.reason));
        let end = match (all.more, all.fetched.is_empty()) {
            (true, _) => "The server has still earlier studies. `app pacs priors --count` fetches more.",
            (false, true) => "The server has no earlier chest X-ray of this patient.",
            (false, false) => "",
        };
        all.fetched.iter().map(describe).chain(left_out).collect::<String>() + end
    })?;
    match all.fetched.iter().filter(|fetched| fetched.state != FetchState::Complete).count() {
        0 => Ok(()),
        failed => bail!(PartlyFailed(format!("{failed} of {} did not come whole.", all.fetched.len()))),
    }
}

fn describe(Fetched { study_uid, state, imported, problem, corrections, skipped, .. }: &Fetched) -> String {
    let line = format!("{study_uid}: {}, {}.", word(state), count(*imported as usize, "new image"));
    let remedy = (!corrections.is_empty()).then(|| "`app corrections` takes or dismisses what differs.".to_owned());
    let skipped = skipped.iter().map(|reason| format!("Skipped: {reason}"));
    let remarks =
        problem.iter().cloned().chain(skipped).chain(corrections.iter().map(ToString::to_string)).chain(remedy);
    remarks.fold(line, |line, remark| format!("{line} {remark}")) + "\n"
}
