//! Progress bars on stderr. They hide themselves when it is no terminal.

use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reading::Event;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use training::Monitor;

use super::output::note;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Vanishes when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn of_files(doing: &str) -> Bar {
        Bar::new(&format!("{doing} {{wide_bar}} {{pos}}/{{len}} files, {{eta}} left"))
    }

    /// For a training run or an evaluation, whose tasks take it over in turn.
    pub fn of_tasks() -> Bar {
        Bar::new("{prefix} {wide_bar} {pos}/{len} {msg}, {eta} left")
    }

    pub fn new(template: &str) -> Bar {
        let style = ProgressStyle::with_template(template).expect("a valid template");
        Bar(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn set(&self, done: usize, total: usize) {
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
    }
}

impl Monitor for Bar {
    fn progress(&self, task: &str, done: u64, total: u64, remark: &str) {
        let other_task = self.0.prefix() != task;
        self.0.set_prefix(task.to_owned());
        self.0.set_message(remark.to_owned());
        self.set(done as usize, total as usize);
        if other_task {
            self.0.reset_eta();
        }
    }

    fn download(&self, done: u64, total: u64) {
        self.progress("Downloading model weights", done / 1_000_000, total / 1_000_000, "MB");
    }

    fn note(&self, line: &str) {
        self.0.suspend(|| note(line));
    }

    fn interrupted(&self) -> bool {
        is_interrupted()
    }
}

/// The first Ctrl-C asks a run to save and stop, and calls `stop`; a second one ends the process at once.
pub fn on_ctrl_c(stop: impl Fn() + Send + 'static) -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(move || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
        stop();
    })
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Never returns while the workstation is open, and clears its bar when dropped.
pub async fn show_import(mut events: Receiver<Event>) {
    let bar = Bar::of_files("Importing");
    while let Some(event) = next(&mut events).await {
        if let Event::ImportProgress { done, total } = event {
            bar.set(done as usize, total as usize);
        }
    }
}

/// Shows downloads, and a GPU that was given up.
pub async fn show_models(mut events: Receiver<Event>) {
    let mut bar = None;
    while let Some(event) = next(&mut events).await {
        match event {
            Event::Download { bytes_done, bytes } if bytes_done < bytes => {
                let bar = bar.get_or_insert_with(|| {
                    note(format!("Downloading model weights ({} MB). This happens once.", bytes / 1_000_000));
                    Bar::new("{wide_bar} {bytes}/{total_bytes}, {eta} left")
                });
                bar.set(bytes_done as usize, bytes as usize);
            }
            Event::LeftGpu { notice } => note(format!("Warning: {notice}")),
            _ => bar = None,
        }
    }
}

async fn next(events: &mut Receiver<Event>) -> Option<Event> {
    loop {
        match events.recv().await {
            Err(RecvError::Lagged(_)) => continue,
            received => return received.ok(),
        }
    }
}
