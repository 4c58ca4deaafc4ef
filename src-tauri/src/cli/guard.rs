//! `app guard`: the check that a picture is a frontal chest radiograph.

use std::path::{Path, PathBuf};

use anyhow::Result;
use dataset::DataSet;
use reading::Options;
use serde_json::json;
use training::Workplace;

use super::data::companions;
use super::output::{Format, count};
use super::progress::Bar;
use super::workshop::Workshop;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the studies of a data set whose pictures would be refused
    #[command(after_help = "Example:\n  app guard check ~/sets/ward")]
    Check {
        /// A data set folder
        #[arg(value_name = "DIR")]
        data: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Write a copy of the sight model in use whose idea of a chest is fitted to these data sets
    #[command(after_help = "Example:\n  app guard fit --data nih --data phantoms --out our-sight")]
    Fit {
        /// A data set of frontal chests; repeatable. The first should be real: it sets the threshold
        #[arg(long, required = true, value_name = "DIR")]
        data: Vec<PathBuf>,
        /// The folder to write
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        format: Format,
    },
}

pub fn run(command: Command, options: Options) -> Result<()> {
    match command {
        Command::Check { data, format } => check(&data, options, format),
        Command::Fit { data, out, format } => fit(&data, &out, options, format),
    }
}

fn check(data: &Path, options: Options, format: Format) -> Result<()> {
    let data = DataSet::open(data)?;
    let screening = with_workplace(options, |place| training::screen(&data, place))?;
    format.print(&screening, || {
        let refused = screening.studies.iter().filter(|study| study.refused);
        let lines: Vec<_> = refused.map(|it| format!("{}: likeness {:.3}\n", it.study, it.likeness)).collect();
        let (all, least) = (count(screening.studies.len(), "picture"), screening.least_likeness);
        format!("{}Refused {} of {all}, for their view or a likeness under {least:.3}.", lines.concat(), lines.len())
    })
}

fn fit(data: &[PathBuf], out: &Path, options: Options, format: Format) -> Result<()> {
    let data = data.iter().map(|folder| DataSet::open(folder)).collect::<Result<Vec<_>, _>>()?;
    let least = with_workplace(options, |place| training::fit_guard(&data, out, place))?;
    format.print(&json!({"guard": out.to_string_lossy(), "least_likeness": least}), || {
        format!("Wrote {}, which refuses a likeness under {least:.3}.", out.display())
    })
}

fn with_workplace<T>(options: Options, work: impl Fn(Workplace) -> training::Result<T>) -> Result<T> {
    let (compute, feature_cache, bar) =
        (options.device.unwrap_or_default().open()?, training::feature_cache_folder(), Bar::of_tasks());
    let companions = &companions(None, options)?;
    Ok(Workshop { compute, feature_cache: &feature_cache, monitor: &bar, companions }.run(|place, _| work(place))?)
}
