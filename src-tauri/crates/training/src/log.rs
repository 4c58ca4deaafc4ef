//! What a run writes as it goes: `metrics.jsonl`, the same numbers for TensorBoard, and a picture of them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::checkpoint::Position;
use crate::{Result, curves, events};

const LINES: &str = "metrics.jsonl";
const EVENTS: &str = "events.out.tfevents.interval";

pub struct Log {
    folder: PathBuf,
    lines: File,
    events: File,
}

impl Log {
    /// Drops what was written after `position`, since those steps are about to be taken again.
    pub fn open(folder: &Path, position: &mut Position) -> Result<Log> {
        let open = |name: &str, length: &mut u64, start: &[u8]| {
            let path = folder.join(name);
            let mut open = || -> io::Result<File> {
                fs::create_dir_all(folder)?;
                let mut file = files::open_at_end(&path)?;
                // A file that was deleted or cut short since the checkpoint starts anew.
                if *length == 0 || file.metadata()?.len() < *length {
                    files::shorten(&mut file, 0)?;
                    file.write_all(start)?;
                    *length = start.len() as u64;
                }
                files::shorten(&mut file, *length).map(|()| file)
            };
            open().map_err(nn::Error::file(&path))
        };
        let lines = open(LINES, &mut position.log_bytes, &[])?;
        Ok(Log {
            folder: folder.to_owned(),
            lines,
            events: open(EVENTS, &mut position.event_bytes, &events::header())?,
        })
    }

    pub fn write(&mut self, line: &Value, position: &mut Position) -> Result<()> {
        let (text, event) = (format!("{line}\n"), events::scalars(line["step"].as_u64().unwrap_or(0), &tagged(line)));
        self.lines.write_all(text.as_bytes()).map_err(nn::Error::file(&self.folder.join(LINES)))?;
        self.events.write_all(&event).map_err(nn::Error::file(&self.folder.join(EVENTS)))?;
        position.log_bytes += text.len() as u64;
        position.event_bytes += event.len() as u64;
        if line["validation"].is_object() { curves::draw(&self.folder.join(LINES)) } else { Ok(()) }
    }
}

/// Each stage counts its steps anew, and so has tags of its own.
fn tagged(line: &Value) -> Vec<(String, f64)> {
    let stage = line["stage"].as_str().unwrap_or_default();
    let mut numbers = Vec::new();
    for (key, value) in line.as_object().into_iter().flatten().filter(|(key, _)| *key != "step") {
        numbers.extend(value.as_f64().map(|number| (format!("{stage}/{key}"), number)));
        let inner = value.as_object().into_iter().flatten();
        numbers.extend(inner.filter_map(|(name, value)| Some((format!("{stage}/{key}/{name}"), value.as_f64()?))));
    }
    numbers
}

/// Says which step's weights the finished run in `folder` kept.
pub fn kept_step(folder: &Path) -> Option<String> {
    let text = fs::read_to_string(folder.join(LINES)).ok()?;
    let last: Value = serde_json::from_str(text.lines().last()?).ok()?;
    let (kept, steps, stage) = (last["kept_step"].as_u64()?, last["step"].as_u64()?, last["stage"].as_str()?);
    Some(format!("It has the weights of step {kept} of {steps} (stage: {stage})."))
}
