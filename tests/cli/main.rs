//! The real binary, run as a user runs it. Tests that need a Unix shell, DCMTK or the other judges are left out on Windows.

mod accounts;
mod alignment;
mod archive;
mod assessment;
mod captioning;
mod corrections;
mod damage;
mod data_sets;
#[cfg(unix)]
mod deidentified;
mod discs;
#[cfg(unix)]
mod disks;
mod doctor;
mod download;
mod durability;
mod evaluating;
#[cfg(unix)]
mod exports;
#[cfg(unix)]
mod field;
mod format_2;
#[cfg(all(target_os = "linux", not(feature = "cuda")))]
mod gpu;
#[cfg(unix)]
mod hl7;
mod hospital_network;
mod judges;
mod learning;
mod loops;
#[cfg(unix)]
mod memory;
mod model_formats;
mod models;
#[path = "../support/outside_data.rs"]
mod outside_data;
#[cfg(unix)]
mod pacs;
mod paths;
mod persons;
mod precision;
#[cfg(unix)]
#[path = "../support/python.rs"]
mod python;
#[cfg(target_os = "linux")]
mod ranks;
#[cfg(unix)]
mod rebuilding;
#[cfg(unix)]
mod received_reports;
mod reports;
mod usage;
mod vocabulary;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// Of the server called `pacs`.
const SECRET_VARIABLE: &str = "INTERVAL_PACS_SECRET_PACS";

/// A working folder, with the data folder inside it.
struct App {
    root: TempDir,
}

impl App {
    fn new() -> App {
        App { root: TempDir::new().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root.path()).env("INTERVAL_DATA_DIR", self.path("data")).env("USER", "reader1");
        command.env("INTERVAL_CACHE_DIR", self.path("cache")).env("XDG_CONFIG_HOME", self.path("config"));
        // Never the user's own key store: there is none here unless a test starts one.
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("bus").display()));
        command.envs(fs::read_to_string(self.path("secret")).map(|secret| (SECRET_VARIABLE, secret)));
        command
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_app"));
        command.args(arguments);
        command
    }

    fn run(&self, status: i32, arguments: &[&str]) -> Output {
        expect(status, &mut self.command(arguments))
    }

    fn text(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.run(0, arguments).stdout).unwrap()
    }

    fn json(&self, status: i32, arguments: &[&str]) -> Value {
        serde_json::from_slice(&self.run(status, &[arguments, &["--json"]].concat()).stdout).unwrap()
    }

    fn error(&self, status: i32, arguments: &[&str]) -> String {
        String::from_utf8(self.run(status, arguments).stderr).unwrap()
    }

    /// Writes the data set `name`: one patient with the studies `NAME-0` and on, each with a picture of its own.
    fn write_set(&self, name: &str, studies: u32) {
        fs::create_dir(self.path(name)).unwrap();
        let mut table = "patient_id,study_id,image,order\n".to_owned();
        for study in 0..studies {
            let mut picture = image::GrayImage::from_fn(32, 32, |x, y| [(x * 4 + y * 2) as u8].into());
            let label = format!("{name} {study}");
            (*picture)[..label.len()].copy_from_slice(label.as_bytes());
            picture.save(self.path(&format!("{name}/{study}.png"))).unwrap();
            table += &format!("{name},{name}-{study},{study}.png,{study}\n");
        }
        fs::write(self.path(&format!("{name}/studies.csv")), table).unwrap();
    }

    fn import_set(&self, name: &str, studies: u32) {
        self.write_set(name, studies);
        assert_eq!(self.json(0, &["import", name])["imported"], studies);
    }

    fn sign(&self, study: &str, findings: &str, more: &[&str]) {
        let text = ["--findings", findings, "--impression", "Small nodule.", "--acknowledge"];
        self.run(0, &[&["report", "sign", study], &text[..], more].concat());
    }

    fn studies(&self) -> Vec<Value> {
        serde_json::from_value(self.json(0, &["studies"])).unwrap()
    }
}

fn expect(status: i32, command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

fn in_repository(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}

/// One of the synthetic DICOM files.
fn case(name: &str) -> String {
    in_repository(&format!("src-tauri/crates/imaging/tests/cases/{name}"))
}
