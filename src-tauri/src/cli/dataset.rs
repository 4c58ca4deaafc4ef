//! `app dataset`: checks, converts and generates data set folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clinical::{Finding, Progression};
use dataset::convert::{Converted, Source};
use dataset::{Check, DataSet, Split, SplitCounts};
use serde_json::json;

use super::output::{Format, PartlyFailed, count, table};
use super::progress::Bar;

/// More than this many faults of one kind are counted, and listed only in the JSON.
const FAULTS_SHOWN: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report missing images, patients in two splits and class balance
    #[command(after_help = "Example:\n  app dataset check phantoms")]
    Check {
        /// A data set folder, or its studies.csv
        #[arg(value_name = "DIR")]
        data: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Write the tables for a published data set; its images stay where they are
    #[command(subcommand, after_help = "Example:\n  app dataset convert r2gen annotation.json --out iu")]
    Convert(Layout),
    /// Write the tables for a random part of a data set; its images stay where they are
    #[command(after_help = "Example:\n  app dataset sample nih-outlined --films 400 --out ward")]
    Sample {
        /// A data set folder, or its studies.csv
        #[arg(value_name = "DIR")]
        data: PathBuf,
        /// How many studies: a half of them for training, and a quarter each for validation and testing
        #[arg(long, value_name = "N")]
        films: usize,
        /// The same seed gives the same patients
        #[arg(long, value_name = "S", default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        to: Destination,
    },
    /// Write synthetic chest X-ray series with reports, change labels and boxes
    #[command(after_help = "Example:\n  app dataset phantoms --out phantoms --patients 100 --seed 1")]
    Phantoms {
        /// How many patients, each with a series of studies
        #[arg(long, value_name = "N", default_value_t = 100)]
        patients: usize,
        /// The same seed gives the same patients
        #[arg(long, value_name = "S", default_value_t = 0)]
        seed: u64,
        /// Pixels on the long side of each image
        #[arg(long, value_name = "PX", default_value_t = 384)]
        size: u32,
        #[command(flatten)]
        to: Destination,
    },
}

#[derive(clap::Subcommand)]
pub enum Layout {
    /// MIMIC-CXR-JPG: one frontal image of each study that has Findings
    #[command(after_help = "Example:\n  app dataset convert mimic-cxr mimic-cxr-jpg --reports reports --out mimic")]
    MimicCxr {
        /// The folder with files/ and mimic-cxr-2.0.0-metadata.csv.gz
        mimic: PathBuf,
        /// MIMIC-CXR's reports, unzipped
        #[arg(long, value_name = "DIR")]
        reports: PathBuf,
        /// Keep only patients with two or more studies
        #[arg(long)]
        longitudinal: bool,
        #[command(flatten)]
        to: Destination,
    },
    /// Chest ImaGenome's comparisons, without the patients of MS-CXR-T
    #[command(
        after_help = "Example:\n  app dataset convert imagenome graphs --mimic jpg --reports txt --ms-cxr-t t.csv --out pairs"
    )]
    Imagenome {
        /// silver_dataset/scene_graph.zip, unzipped
        scene_graphs: PathBuf,
        /// The folder of MIMIC-CXR-JPG
        #[arg(long, value_name = "DIR")]
        mimic: PathBuf,
        /// MIMIC-CXR's reports, unzipped
        #[arg(long, value_name = "DIR")]
        reports: PathBuf,
        /// MS-CXR-T's table for temporal image classification
        #[arg(long, value_name = "FILE")]
        ms_cxr_t: PathBuf,
        #[command(flatten)]
        to: Destination,
    },
    /// MS-CXR-T's progression labels
    #[command(after_help = "Example:\n  app dataset convert ms-cxr-t labels.csv --mimic mimic-cxr-jpg --out ms-cxr-t")]
    MsCxrT {
        /// Its table for temporal image classification
        table: PathBuf,
        /// The folder of MIMIC-CXR-JPG
        #[arg(long, value_name = "DIR")]
        mimic: PathBuf,
        #[command(flatten)]
        to: Destination,
    },
    /// ICG-CXR's pairs with their descriptions of change
    #[command(after_help = "Example:\n  app dataset convert icg icg-cxr-v1 --out icg")]
    Icg {
        /// The unzipped download
        folder: PathBuf,
        #[command(flatten)]
        to: Destination,
    },
    /// An annotation.json as R2Gen reads it
    #[command(after_help = "Example:\n  app dataset convert r2gen annotation.json --images pictures --out iu")]
    R2gen {
        /// The annotation.json file
        annotation: PathBuf,
        /// Where its image paths start [default: images/ beside it]
        #[arg(long, value_name = "DIR")]
        images: Option<PathBuf>,
        #[command(flatten)]
        to: Destination,
    },
}

#[derive(clap::Args)]
pub struct Destination {
    /// The data set folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Layout {
    fn into_source(self) -> (Source, Destination) {
        match self {
            Layout::MimicCxr { mimic, reports, longitudinal, to } => {
                (Source::Mimic { mimic, reports, longitudinal }, to)
            }
            Layout::Imagenome { scene_graphs, mimic, reports, ms_cxr_t, to } => {
                (Source::Imagenome { scene_graphs, mimic, reports, ms_cxr_t }, to)
            }
            Layout::MsCxrT { table, mimic, to } => (Source::MsCxrT { table, mimic }, to),
            Layout::Icg { folder, to } => (Source::Icg { folder }, to),
            Layout::R2gen { annotation, images, to } => {
                let images = images.unwrap_or_else(|| annotation.with_file_name("images"));
                (Source::R2gen { annotation, images }, to)
            }
        }
    }
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Check { data, format } => check(&data, format),
        Command::Convert(layout) => convert(layout),
        Command::Sample { data, films, seed, to } => sample(&data, films, seed, &to),
        Command::Phantoms { patients, seed, size, to } => {
            write_phantoms(&phantoms::Options { patients, seed, size }, &to)
        }
    }
}

fn check(data: &Path, format: Format) -> Result<()> {
    let check = dataset::check(data)?;
    format.print(&check, || {
        let missing: Vec<_> = check.missing_images.iter().map(|image| image.display().to_string()).collect();
        let faults = [("missing image", &missing), ("error", &check.errors), ("warning", &check.warnings)];
        format!("{}\n\n{}", balance(&check), faults.map(|(kind, lines)| listed(kind, lines)).concat())
    })?;
    if !check.passed() {
        let (missing, errors) =
            (count(check.missing_images.len(), "missing image"), count(check.errors.len(), "error"));
        return Err(PartlyFailed(format!("The data set has {missing} and {errors}. Mend them before training.")).into());
    }
    Ok(())
}

/// One column for each split.
fn balance(check: &Check) -> String {
    let row = |name: String, cell: &dyn Fn(&SplitCounts) -> String| {
        let [train, val, test] = Split::ALL.map(|split| cell(&check.splits[&split]));
        [name, train, val, test]
    };
    let mut rows = vec![
        row("patients".into(), &|split| split.patients.to_string()),
        row("studies".into(), &|split| split.studies.to_string()),
        row("  with a prior".into(), &|split| split.with_prior.to_string()),
        row("  with a report".into(), &|split| split.with_report.to_string()),
    ];
    for it in Finding::ALL.into_iter().filter(|it| check.splits.values().any(|split| split.findings.contains_key(it))) {
        rows.push(row(format!("  labelled {it}"), &|split| split.findings.get(&it).unwrap_or(&0).to_string()));
    }
    for it in BTreeSet::from_iter(check.splits.values().flat_map(|split| split.other_labels.keys())) {
        rows.push(row(format!("  other label: {it}"), &|split| split.other_labels.get(it).unwrap_or(&0).to_string()));
    }
    rows.push(row("boxes".into(), &|split| split.boxes.to_string()));
    rows.push(row("  with an outline".into(), &|split| split.outlines.to_string()));
    let paired: Vec<_> =
        Finding::ALL.into_iter().filter(|it| check.splits.values().any(|split| split.pairs.contains_key(it))).collect();
    if !paired.is_empty() {
        rows.push(row("pairs: improved/stable/worsened".into(), &|_| String::new()));
    }
    rows.extend(paired.into_iter().map(|finding| {
        row(format!("  {finding}"), &|split| {
            Progression::ALL.map(|class| split.pairs.get(&finding).map_or(0, |it| it[&class]).to_string()).join("/")
        })
    }));
    table(["", "train", "val", "test"], rows.into_iter())
}

fn listed(kind: &str, lines: &[String]) -> String {
    let shown = lines.iter().take(FAULTS_SHOWN).map(|line| format!("{kind}: {line}\n"));
    let rest = lines.len().saturating_sub(FAULTS_SHOWN);
    shown.chain((rest > 0).then(|| format!("... and {rest} more; --json lists them all.\n"))).collect()
}

fn convert(layout: Layout) -> Result<()> {
    let (source, to) = layout.into_source();
    let bar = Bar::of_files("Converting");
    let Converted { set, left_out } = dataset::convert::convert(&source, &to.out, &|done, total| bar.set(done, total))?;
    drop(bar);
    let (patients, studies, pairs) = (set.timelines(None).len(), set.studies.len(), set.pairs.len());
    to.format.print(&json!({ "patients": patients, "studies": studies, "pairs": pairs, "left_out": left_out }), || {
        let written = format!("Wrote {} (patients: {patients}, studies: {studies}, pairs: {pairs}).", to.out.display());
        left_out.iter().fold(written, |text, (what, number)| format!("{text}\nLeft out {what}: {number}"))
    })
}

fn sample(data: &Path, films: usize, seed: u64, to: &Destination) -> Result<()> {
    let out = to.out.display();
    ensure!(!to.out.join("studies.csv").exists(), "{out} already holds a data set. Choose another --out.");
    ensure!(films >= 4, "A sample needs a film for each split. Pass --films 4 or more.");
    let set = DataSet::open(data)?.sample(films, seed, &to.out)?;
    set.write_tables()?;
    let [train, val, test] = Split::ALL.map(|split| set.studies.iter().filter(|it| it.split == split).count());
    to.format.print(&json!({ "studies": { "train": train, "val": val, "test": test } }), || {
        format!("Wrote {} to {out}: {train} train, {val} val, {test} test.", count(set.studies.len(), "film"))
    })
}

fn write_phantoms(options: &phantoms::Options, to: &Destination) -> Result<()> {
    let bar = Bar::new("Rendering {wide_bar} {pos}/{len} patients, {eta} left");
    phantoms::write_data_set(&to.out, options, &|done| bar.set(done, options.patients))?;
    drop(bar);
    to.format.print(&json!({ "patients": options.patients }), || {
        format!("Wrote {} to {}.", count(options.patients, "synthetic patient"), to.out.display())
    })
}
