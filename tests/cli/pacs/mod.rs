//! `app pacs` against a real Orthanc and DCMTK's tools, which `scripts/test` installs.

mod attachments;
mod credentials;
mod day;
mod failures;
mod fetching;
mod moving;
mod network;
mod orthanc;
mod prefetching;
mod receiving;
mod round_trip;
mod sending;
mod tls;
mod workstations;

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::json;

pub use self::network::free_port;
use self::network::{Relay, web_server};
use self::orthanc::{Orthanc, PASSWORD, TOKEN, USER};
pub use self::receiving::Service;
use super::*;

const CURRENT: &str = "2.25.3";

/// Killed when dropped, so that a failing test leaves nothing running.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl App {
    /// Writes a phantom's chest X-ray as the one image of the study `2.25.NUMBER` of patient 7, then sets `changes`.
    fn film(&self, number: u32, date: &str, changes: &[&str]) -> String {
        if !self.path("phantom").exists() {
            let options = phantoms::Options { patients: 1, seed: 1, size: 224 };
            phantoms::write_data_set(&self.path("phantom"), &options, &|_| ()).unwrap();
        }
        let phantom = dataset::DataSet::open(&self.path("phantom")).unwrap().studies.remove(0).image;
        let (_, film) = tempfile::Builder::new().suffix(".dcm").tempfile_in(self.root.path()).unwrap().keep().unwrap();
        fs::copy(phantom, &film).unwrap();
        let (study, date) = (format!("StudyInstanceUID=2.25.{number}"), format!("StudyDate={date}"));
        let patient = ["PatientID=7", "IssuerOfPatientID=NORTH", "PatientBirthDate=19500101"];
        let name = ["SpecificCharacterSet=ISO_IR 192", "PatientName=Synthetic^Älma"];
        let all = [&[study.as_str(), &date][..], &patient, &name, changes].concat();
        let mut dcmodify = Command::new("dcmodify");
        dcmodify.args(["--no-backup", "--gen-ser-uid", "--gen-inst-uid"]).args(all.iter().flat_map(|set| ["-i", set]));
        expect(0, dcmodify.arg(&film));
        film.display().to_string()
    }

    /// Adds the server `pacs`, with `secret` on standard input. Later commands have that in their environment.
    fn add_server(&self, status: i32, address: &str, flags: &[&str], secret: &str) -> Output {
        let mut input = tempfile::NamedTempFile::new().unwrap();
        writeln!(input, "{secret}").unwrap();
        let mut command = self.command(&[&["pacs", "add", "pacs", address], flags].concat());
        fs::write(self.path("secret"), secret).unwrap();
        expect(status, command.env_remove(SECRET_VARIABLE).stdin(input.reopen().unwrap()))
    }

    fn sign_as_normal(&self, study: &str) {
        self.run(
            0,
            &["report", "sign", study, "--findings", "Clear lungs.", "--impression", "Normal.", "--acknowledge"],
        );
    }

    fn uids(&self) -> Vec<String> {
        column(&self.studies().into(), "study")
    }
}

fn column(rows: &Value, name: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn says(message: impl Into<Value>, part: &str) {
    let message = message.into();
    assert!(message.as_str().is_some_and(|message| message.contains(part)), "{part:?} is not in {message}");
}

/// DCMTK's sender.
fn storescu(calling: &str, called: &str, port: u16, arguments: &[&str]) -> Output {
    let mut command = Command::new("storescu");
    command.args(["--verbose", "--required", "-aet", calling, "-aec", called, "127.0.0.1", &port.to_string()]);
    command.args(arguments).env("TCP_NODELAY", "1").output().unwrap()
}
