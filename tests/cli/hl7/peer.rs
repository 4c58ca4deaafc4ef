//! A RIS made of python-hl7, which `scripts/test` installs. Whatever Interval says to it must pass hl7apy's strict validation.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

fn peer() -> Command {
    let mut command = Command::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("../python/bin/python"));
    command.arg(in_repository("tests/support/hl7_peer.py"));
    command
}

/// With each field under its name, such as `MSA-1`, the whole as `raw`, and a result's text as `lines`.
fn valid(json: &str) -> Value {
    let message: Value = serde_json::from_str(json).unwrap();
    assert_eq!(message["fault"], Value::Null, "{}", message["raw"]);
    message
}

/// A version 2.5.1 message from the application `RIS`. `kind` is its MSH-9.
pub fn message(kind: &str, control_id: &str, segments: &[&str]) -> String {
    let header = format!("MSH|^~\\&|RIS|NORTH|INTERVAL||20250101120000||{kind}|{control_id}|P|2.5.1");
    [&[header.as_str()], segments].concat().join("\r") + "\r"
}

/// Sends the messages over one connection, and returns their acknowledgements.
pub fn send(port: u16, messages: &[impl AsRef<[u8]>]) -> Vec<Value> {
    send_with(0, &[], port, messages)
}

/// `flags` are the peer's own, for TLS, and `status` is what it must exit with.
pub fn send_with(status: i32, flags: &[String], port: u16, messages: &[impl AsRef<[u8]>]) -> Vec<Value> {
    let (folder, mut command) = (TempDir::new().unwrap(), peer());
    command.arg("send").args(flags).arg(port.to_string());
    for (number, message) in messages.iter().enumerate() {
        let file = folder.path().join(number.to_string());
        fs::write(&file, message).unwrap();
        command.arg(file);
    }
    String::from_utf8(expect(status, &mut command).stdout).unwrap().lines().map(valid).collect()
}

#[derive(Clone, Copy)]
pub enum Answer {
    Accept,
    /// `AE`, for an unknown patient.
    Refuse,
    /// `AA`, with another control ID.
    AcceptAnother,
    HangUp,
    /// Keeps the sender waiting.
    Nothing,
}

/// Keeps each result on the disk before it answers. Killed when dropped.
pub struct Ris {
    pub port: u16,
    flags: Vec<String>,
    folder: TempDir,
    running: Option<(Running, Receiver<String>)>,
}

impl Ris {
    pub fn start() -> Ris {
        Ris::start_with(Vec::new())
    }

    /// `flags` are the peer's own, for TLS.
    pub fn start_with(flags: Vec<String>) -> Ris {
        let mut ris = Ris { port: free_port(), flags, folder: TempDir::new().unwrap(), running: None };
        ris.answer(Answer::Accept);
        ris.restart();
        ris
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// From the next message on.
    pub fn answer(&self, answer: Answer) {
        let word = match answer {
            Answer::Accept => "AA",
            Answer::Refuse => "AE",
            Answer::AcceptAnother => "another",
            Answer::HangUp => "hang up",
            Answer::Nothing => "nothing",
        };
        fs::write(self.folder.path().join("next"), word).unwrap();
        fs::rename(self.folder.path().join("next"), self.folder.path().join("answer")).unwrap();
    }

    pub fn kill(&mut self) {
        self.running = None;
    }

    /// On the same port, with all that it has received.
    pub fn restart(&mut self) {
        self.kill();
        let mut command = peer();
        command.args(["receive", &self.port.to_string()]).arg(self.folder.path()).args(&self.flags);
        let mut running = Running(command.stdout(Stdio::piped()).spawn().expect("scripts/test installs python-hl7"));
        let (output, (sender, lines)) = (BufReader::new(running.0.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        assert_eq!(lines.recv_timeout(PATIENCE).unwrap(), "listening");
        self.running = Some((running, lines));
    }

    /// Every message that has come, oldest first, with how it was answered as `answer`.
    pub fn results(&self) -> Vec<Value> {
        let files =
            (0..).map_while(|number| fs::read_to_string(self.folder.path().join(format!("{number}.json"))).ok());
        files.map(|json| valid(&json)).collect()
    }

    /// Until so many messages have come in all.
    pub fn wait_for(&self, count: usize) -> Vec<Value> {
        while self.results().len() < count {
            self.running.as_ref().unwrap().1.recv_timeout(PATIENCE).expect("a result comes");
        }
        self.results()
    }
}
