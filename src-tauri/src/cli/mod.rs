//! The command line. Results go to stdout, progress and errors to stderr.

mod align;
mod audit;
mod bench;
mod compare;
mod completions;
mod corrections;
mod data;
mod dataset;
mod doctor;
mod draft;
mod each_study;
mod eval;
mod export;
mod guard;
mod hand_over;
mod hl7;
mod images;
mod import;
mod loops;
mod model;
#[cfg(feature = "mpi")]
mod mpi;
mod observe;
mod output;
mod pacs;
mod patient;
mod progress;
mod ranks;
mod readers;
mod render;
mod report;
mod report_search;
mod results;
mod studies;
mod supervised;
mod tls;
mod train;
mod upkeep;
mod versions;
mod workshop;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use reading::{Options, Workstation};
use tokio::runtime::Runtime;

use self::output::Format;

/// Reads chest X-rays against their priors. For research; not a medical device.
///
/// With no command, opens the window.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  app import ~/xrays && app")]
struct Cli {
    /// The archive's folder [default: the platform's folder for application data]
    #[arg(long, global = true, env = "INTERVAL_DATA_DIR", value_name = "DIR", help_heading = "Global options")]
    data_dir: Option<PathBuf>,
    /// Where the models run: auto, cpu, cuda[:N] or metal [default: as in the settings; auto for train and eval]
    #[arg(long, global = true, help_heading = "Global options")]
    device: Option<nn::DeviceChoice>,
    /// full, reduced (8 bits in decoders and large encoders on a CPU, bfloat16 and TF32 on CUDA), or lowest (small encoders too)
    #[arg(long, global = true, env = "INTERVAL_PRECISION", default_value = "reduced", help_heading = "Global options")]
    precision: nn::Precision,
    /// The name that signs and stands in the audit log, beside the account [default: the account's name]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Global options")]
    reader: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Demo(import::Demo),
    Import(import::Import),
    Studies(studies::Arguments),
    Images(images::Arguments),
    Corrections(corrections::Arguments),
    Render(render::Arguments),
    Observe(observe::Arguments),
    Align(align::Arguments),
    Draft(draft::Arguments),
    Compare(compare::Arguments),
    Report(report::Arguments),
    Calls(loops::Calls),
    FollowUps(loops::FollowUps),
    Pacs(pacs::Arguments),
    Hl7(hl7::Arguments),
    Patient(patient::Arguments),
    Model(model::Arguments),
    Train(train::Arguments),
    Eval(eval::Arguments),
    /// Check, convert or generate a data set
    #[command(subcommand, after_help = "Example:\n  app dataset check ~/sets/ward")]
    Dataset(dataset::Command),
    /// Measure or fit the check that a picture is a frontal chest radiograph
    #[command(subcommand, after_help = "Example:\n  app guard check ~/sets/ward")]
    Guard(guard::Command),
    Readers(readers::Arguments),
    Audit(audit::Arguments),
    Backup(upkeep::Backup),
    Restore(upkeep::Restore),
    Rebuild(upkeep::Rebuild),
    Doctor(doctor::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    Bench(bench::Arguments),
}

impl Command {
    fn may_run_models(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Demo(_)
                | Observe(_)
                | Align(_)
                | Draft(_)
                | Compare(_)
                | Report(_)
                | Pacs(_)
                | Train(_)
                | Eval(_)
                | Guard(_)
                | Doctor(_)
                | Bench(_)
        )
    }
}

/// Every command, flag and help text.
pub fn definition() -> clap::Command {
    Cli::command()
}

/// Shows the window, and returns when it closes.
type OpenWindow = fn(Options) -> Result<()>;

pub fn main(open_window: OpenWindow) -> ExitCode {
    let matches = definition().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match Format::of(&matches).reporting_failure(run(cli, open_window)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::FAILURE,
        Err(error) => {
            output::note(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli, open_window: OpenWindow) -> Result<()> {
    if cli.command.as_ref().is_none_or(Command::may_run_models) {
        hand_over::to_cuda(cli.device)?;
    }
    cli.precision.apply();
    let options = Options { data_folder: cli.data_dir, device: cli.device, reader: cli.reader };
    let Some(command) = cli.command else { return open_window(options) };
    match command {
        Command::Demo(demo) if demo.no_window => on_archive(options, demo),
        Command::Demo(demo) => on_archive(options.clone(), demo).and_then(|()| open_window(options)),
        Command::Import(command) => on_archive(options, command),
        Command::Studies(command) => on_archive(options, command),
        Command::Images(command) => on_archive(options, command),
        Command::Corrections(command) => on_archive(options, command),
        Command::Completions(arguments) => completions::run(&arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Observe(command) => on_archive(options, command),
        Command::Align(command) => on_archive(options, command),
        Command::Draft(command) => on_archive(options, command),
        Command::Compare(command) => on_archive(options, command),
        Command::Report(command) => on_archive(options, command),
        Command::Calls(command) => on_archive(options, command),
        Command::FollowUps(command) => on_archive(options, command),
        Command::Pacs(command) => on_archive(options, command),
        Command::Hl7(command) => on_archive(options, command),
        Command::Patient(command) => on_archive(options, command),
        Command::Model(command) => on_archive(options, command),
        Command::Train(arguments) => ranks::among_ranks(options, |ranks, it| train::run(&arguments, ranks, it)),
        Command::Eval(arguments) => eval::run(&arguments, options),
        Command::Dataset(command) => dataset::run(command),
        Command::Guard(command) => guard::run(command, options),
        Command::Readers(command) => on_archive(options, command),
        Command::Audit(command) => on_archive(options, command),
        Command::Backup(command) => upkeep::back_up(command, options),
        Command::Restore(arguments) => upkeep::restore(&arguments, options.data_folder),
        Command::Rebuild(arguments) => upkeep::rebuild(&arguments, options),
        Command::Doctor(command) => doctor::run(command, options),
        Command::Bench(arguments) => bench::run(&arguments, options.device.unwrap_or_default()),
    }
}

/// A command that needs the archive.
trait ArchiveCommand {
    async fn run(self, workstation: &Workstation) -> Result<()>;

    /// Only such a command is stopped by a fault in the site's terms.
    fn reads_reports(&self) -> bool {
        true
    }
}

fn on_archive(options: Options, command: impl ArchiveCommand) -> Result<()> {
    if command.reads_reports() {
        options.adopt_terms()?;
    }
    with_workstation(options, async |workstation| command.run(workstation).await)
}

/// The caller adopts the site's terms, if it needs them.
fn with_workstation<T>(options: Options, work: impl AsyncFnOnce(&Workstation) -> Result<T>) -> Result<T> {
    Runtime::new()?.block_on(async {
        let workstation = Workstation::open_without_terms(options).await?;
        if let Some(cause) = workstation.archive().unwritable() {
            output::note(format!("Warning: the archive is open only for reading. {cause}"));
        }
        tokio::spawn(progress::show_models(workstation.activity.subscribe()));
        let result = work(&workstation).await;
        workstation.archive().close().await;
        result
    })
}
