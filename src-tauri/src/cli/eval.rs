use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use dataset::Split;
use nn::ModelFolder;
use reading::Options;
use training::Assessment;

use super::data::{Choice, Data, companions};
use super::output::Format;
use super::progress::Bar;
use super::train::Method;
use super::with_workstation;
use super::workshop::Workshop;

/// Score a model on a data set
///
/// Each score has a 95% interval and stands beside what a guess that never sees the image would score.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app eval hergen --data phantoms --split test")]
pub struct Arguments {
    method: Method,
    /// A data set folder, or `archive` for what readers have signed and confirmed
    #[arg(long, value_name = "DIR|archive")]
    data: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// train, val, test or all
    #[arg(long, value_name = "NAME")]
    split: Part,
    /// A model folder or an installed model's name [default: the one in use]
    #[arg(long)]
    model: Option<String>,
    /// The sight model under a HERGen model that follows a plan [default: the one in use]
    #[arg(long, value_name = "MODEL")]
    sight: Option<String>,
    /// Write each prediction beside its reference, as JSON lines; and beside FILE, the texts as outside scorers read them
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Also score by the labels that CheXbert gave to the table that --predictions wrote
    #[arg(long, value_name = "FILE", conflicts_with = "probe")]
    chexbert: Option<PathBuf>,
    /// Score one section of each drafted report [default: both together]
    #[arg(long, conflicts_with_all = ["probe", "record"])]
    section: Option<Section>,
    /// Score the paper's classifier on the frozen model's view of each pair: a linear layer for hergen, an SVM for protrans
    #[arg(long, conflicts_with = "record")]
    probe: bool,
    /// Put the scores into the card of the model folder that --model names
    #[arg(long, requires = "model")]
    record: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Section {
    Findings,
    Impression,
}

impl Arguments {
    fn assessment(&self) -> Result<Assessment<'_>, clap::Error> {
        let misfit = match self.method {
            Method::Sight | Method::Protrans | Method::Captioner if self.section.is_some() => {
                Some("only hergen writes sections. Leave out --section.")
            }
            Method::Protrans if self.chexbert.is_some() => Some("protrans writes no text. Leave out --chexbert."),
            Method::Sight if self.chexbert.is_some() => Some("sight writes no text. Leave out --chexbert."),
            Method::Sight if self.probe => Some("sight has no probe. Leave out --probe."),
            Method::Captioner if self.probe => Some("a captioner has no probe. Probe its protrans model."),
            _ => None,
        };
        let section = self.section.map(|section| match section {
            Section::Findings => training::Section::Findings,
            Section::Impression => training::Section::Impression,
        });
        let (export, chexbert) = (self.predictions.as_deref(), self.chexbert.as_deref());
        misfit.map_or(Ok(Assessment { probe: self.probe, section, export, chexbert }), |cause| {
            Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{cause}\n")))
        })
    }
}

/// One split, or all of them.
#[derive(Clone, Copy)]
struct Part(Option<Split>);

impl std::str::FromStr for Part {
    type Err = clinical::UnknownWord;

    fn from_str(name: &str) -> Result<Part, Self::Err> {
        Ok(Part(if name.eq_ignore_ascii_case("all") { None } else { Some(name.parse()?) }))
    }
}

pub fn run(arguments: &Arguments, options: Options) -> Result<()> {
    options.adopt_terms()?;
    let assessment = arguments.assessment().unwrap_or_else(|wrong_usage| wrong_usage.exit());
    let compute = options.device.unwrap_or_default().open()?;
    let role = nn::Architecture::from(arguments.method).role();
    let data = Data::open(std::slice::from_ref(&arguments.data), &arguments.choice, role, &options)?;
    let companions = &companions(arguments.sight.as_deref(), options.clone())?;
    let wanted = arguments.model.as_deref();
    let record_in = wanted.filter(|_| arguments.record).map(Path::new);
    let model = with_workstation(options, async |workstation| {
        let model = workstation.models.model_for(role, wanted).await?;
        ensure!(
            record_in.is_none_or(|folder| ModelFolder::open(folder).is_ok_and(|it| it.hash() == model.hash())),
            "--record changes a model's files, so give --model the path of its folder, such as ./{}.",
            model.name()
        );
        if data.archive.is_some() && arguments.predictions.is_some() {
            workstation.archive().audit_predictions(&workstation.reader.name().await?).await?;
        }
        Ok(model)
    })?;

    let bar = Bar::of_tasks();
    let mut workshop = Workshop { compute, feature_cache: &data.feature_cache, monitor: &bar, companions };
    let (evaluation, predictions) = workshop
        .run(|place, _| training::evaluate(&model, &data.sets[0], arguments.split.0, assessment, place))
        .map_err(|error| data.explain(error))?;
    drop(bar);
    if let Some(path) = &arguments.predictions {
        nn::write_atomically(path, predictions.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes())?;
    }
    if let Some(folder) = record_in {
        training::record(folder, &evaluation)?;
    }
    arguments.format.print(&evaluation, || evaluation.to_string())
}
