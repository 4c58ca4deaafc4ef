//! Runs `app train` for the window. It is a process of its own, so that its crash, or its end for want of memory, costs
//! the run and nothing else. It lives for as long as its standard input is open, and so never outlives the window.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};

use parking_lot::Mutex;
use serde::Deserialize;

use crate::blocking::blocking;
use crate::{Error, Learning, ModelRole, Result, TrainingProgress, TrainingRequest, TrainingRun, TrainingState};

const STEPS: std::ops::RangeInclusive<u32> = 1..=100_000;

pub(crate) struct Trainer {
    /// Overrides the settings' device.
    device: Option<inference::DeviceChoice>,
    latest: Mutex<Option<Supervised>>,
}

struct Supervised {
    run: TrainingRun,
    /// Taken to cancel the run.
    lifeline: Option<ChildStdin>,
}

/// A line that the trainer prints.
#[derive(Deserialize)]
#[serde(untagged)]
enum News {
    Progress(TrainingProgress),
    Losses { step: u32, losses: Losses },
    Validation { step: u32, validation: BTreeMap<String, f64> },
    Failure { error: String },
}

#[derive(Deserialize)]
struct Losses {
    loss: f64,
}

impl Trainer {
    pub fn new(device: Option<inference::DeviceChoice>) -> Trainer {
        Trainer { device, latest: Mutex::default() }
    }

    pub fn cancel(&self) {
        if let Some(latest) = &mut *self.latest.lock() {
            latest.lifeline = None;
        }
    }

    fn start(&self, model: &str, role: ModelRole, command: &mut Command) -> Result<Child> {
        let mut latest = self.latest.lock();
        if latest.as_ref().is_some_and(|it| matches!(it.run.state, TrainingState::Running(_))) {
            return Err(Error::Invalid("A model is already being trained. Wait for it, or cancel it.".into()));
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
        let state = TrainingState::Running(TrainingProgress { task: "Starting".into(), done: 0, total: 0 });
        let run = TrainingRun { model: model.to_owned(), role, state, losses: Vec::new(), validation: Vec::new() };
        *latest = Some(Supervised { run, lifeline: child.stdin.take() });
        Ok(child)
    }

    /// Blocks until the process has ended.
    fn follow(&self, mut child: Child) -> Result<()> {
        let mut failure = None;
        let lines = child.stdout.take().into_iter().flat_map(|output| BufReader::new(output).lines());
        for news in lines.map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok()) {
            let Some(Supervised { run, .. }) = &mut *self.latest.lock() else { continue };
            match news {
                News::Progress(progress) => run.state = TrainingState::Running(progress),
                News::Losses { step, losses } => run.losses.push((step, losses.loss)),
                News::Validation { step, validation } => {
                    run.validation.extend(validation.values().map(|&it| (step, it)))
                }
                News::Failure { error } => failure = Some(error),
            }
        }
        let status = child.wait().map_err(cannot_run)?;
        if self.latest.lock().as_ref().is_none_or(|latest| latest.lifeline.is_none()) {
            return Err(Error::Cancelled);
        }
        let crash = || {
            format!("Training broke off ({status}), perhaps for want of memory. Close other programs and start again.")
        };
        if status.success() { Ok(()) } else { Err(Error::Invalid(failure.unwrap_or_else(crash))) }
    }

    fn end(&self, outcome: Result<()>) {
        if let Some(latest) = &mut *self.latest.lock() {
            latest.run.state = match outcome {
                Ok(()) => TrainingState::Finished,
                Err(Error::Cancelled) => TrainingState::Cancelled,
                Err(error) => TrainingState::Failed { message: error.to_string() },
            };
        }
    }
}

impl Learning {
    /// Starts to fine-tune the model in use on the archive. The new one is installed when it is done, but not used.
    pub async fn start_training(&self, request: TrainingRequest) -> Result<()> {
        let architecture = request.role.architecture();
        let method = architecture.key();
        if request.role == ModelRole::Caption {
            return Err(Error::Invalid(format!("Train a {architecture} with `app train {method}`.")));
        }
        if request.steps.is_some_and(|steps| !STEPS.contains(&steps)) {
            return Err(Error::Invalid(format!("Give from {} to {} steps.", STEPS.start(), STEPS.end())));
        }
        let (name, runs) = (self.unused_name(method)?, self.archive.store().training_folder()?);
        let scratch = tempfile::tempdir_in(&runs).map_err(Error::at(&runs))?;
        let out = scratch.path().join(&name);
        let child = self.trainer.start(&name, request.role, &mut self.command(method, request, &out).await?)?;
        let (models, trainer) = (self.models.clone(), self.trainer.clone());
        tokio::spawn(async move {
            let following = trainer.clone();
            let outcome = match blocking(move || following.follow(child)).await {
                Ok(()) => models.add(&out).await.map(drop).map_err(Error::from),
                failed => failed,
            };
            drop(scratch);
            trainer.end(outcome);
        });
        Ok(())
    }

    pub fn training_run(&self) -> Option<TrainingRun> {
        self.trainer.latest.lock().as_ref().map(|latest| latest.run.clone())
    }

    /// Nothing of the run is kept.
    pub fn cancel_training(&self) {
        self.trainer.cancel();
    }

    async fn command(&self, method: &str, request: TrainingRequest, out: &Path) -> Result<Command> {
        let device = self.trainer.device.map_or(self.archive.settings().await?.device, |device| device.to_string());
        let mut command = Command::new(std::env::current_exe().map_err(cannot_run)?);
        command.args(["train", method, "--data=archive", "--json", "--supervised", "--device", &device]);
        command.arg("--out").arg(out).arg("--data-dir").arg(self.archive.folder());
        command.arg(format!("--reader={}", self.reader.name().await?));
        command.args(request.steps.map(|steps| format!("--set=stages.site.steps={steps}")));
        command.args(request.include_accepted.then_some("--include-accepted"));
        // One core stays the reader's, unless they have chosen a number.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        command.envs(
            std::env::var_os("RAYON_NUM_THREADS")
                .is_none()
                .then(|| ("RAYON_NUM_THREADS", (cores - 1).max(1).to_string())),
        );
        Ok(command)
    }

    fn unused_name(&self, method: &str) -> Result<String> {
        let (models, stem) = (self.archive.models_folder()?, format!("{method}-{}", chrono::Local::now().date_naive()));
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        Ok(names.find(|name| !models.join(name).exists()).expect("numbers do not run out"))
    }
}

fn cannot_run(cause: std::io::Error) -> Error {
    Error::Invalid(format!("The trainer cannot be run: {cause}. Restart Interval and try again."))
}
