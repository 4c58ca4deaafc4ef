use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use dataset::Split;
use nn::ModelFolder;
use reading::Options;
use serde_json::json;
use training::Assessment;

use super::data::{Choice, Data, companions};
use super::output::Format;
use super::progress::Bar;
use super::results::{PageChoice, summary, whereabouts};
use super::train::Method;
use super::with_workstation;
use super::workshop::Workshop;

/// Score a model on a data set, or compare two
///
/// Each score has a 95% interval and stands beside what a guess that never sees the image would score.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  app eval hergen --data phantoms --split test
  app eval sight --data ward --split test --model our-sight --against sight-starter --page ward.html
  app eval hergen --data ward --split test --model new-1 --model new-2 --against old-1 --against old-2")]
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
    /// A model folder or an installed model's name; repeat it to average over seeds [default: the one in use]
    #[arg(long)]
    model: Vec<String>,
    /// The former model, to compare with on the same patients; repeat it to average over seeds
    #[arg(long, value_name = "MODEL", conflicts_with = "chexbert")]
    against: Vec<String>,
    /// The sight model under a HERGen model that follows a plan [default: the one in use]
    #[arg(long, value_name = "MODEL")]
    sight: Option<String>,
    /// Write each prediction beside its reference, as JSON lines; and beside FILE, the texts as outside scorers read them
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Write the model's embeddings and probabilities, with their study IDs, as safetensors
    #[arg(long, value_name = "FILE", conflicts_with = "probe")]
    tensors: Option<PathBuf>,
    #[command(flatten)]
    page: PageChoice,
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
        let has_outputs =
            self.record || [&self.predictions, &self.tensors, &self.chexbert].iter().any(|it| it.is_some());
        let misfit = match self.method {
            _ if self.model.len() > 1 && has_outputs => {
                Some("--predictions, --tensors, --chexbert and --record are for one model. Give --model once.")
            }
            Method::Captioner if self.tensors.is_some() => {
                Some("a captioner has no embeddings. Export its protrans model's.")
            }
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
        misfit.map_or(
            Ok(Assessment { probe: self.probe, section, export, only: None, embed: self.tensors.is_some(), chexbert }),
            |cause| Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{cause}\n"))),
        )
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
    let record_in = arguments.model.first().filter(|_| arguments.record).map(Path::new);
    let exports = [&arguments.predictions, &arguments.tensors, &arguments.page.page].iter().any(|it| it.is_some());
    let (models, former) = with_workstation(options.clone(), async |workstation| {
        let mut sides = [Vec::new(), Vec::new()];
        for (side, names) in sides.iter_mut().zip([&arguments.model, &arguments.against]) {
            for name in names {
                side.push(workstation.models.model_for(role, Some(name)).await?);
            }
        }
        let [mut models, former] = sides;
        if models.is_empty() {
            models.push(workstation.models.model_for(role, None).await?);
        }
        ensure!(
            record_in.is_none_or(|folder| ModelFolder::open(folder).is_ok_and(|it| it.hash() == models[0].hash())),
            "--record changes a model's files, so give --model the path of its folder, such as ./{}.",
            models[0].name()
        );
        if data.archive.is_some() && exports {
            workstation.archive().audit_predictions(&workstation.reader.name().await?).await?;
        }
        Ok((models, former))
    })?;
    let (split, hashes) =
        (arguments.split.0, [&models, &former].map(|side| Vec::from_iter(side.iter().map(ModelFolder::hash))));
    let subject = (hashes, std::path::absolute(&arguments.data)?, split.map(Split::name), arguments.probe);
    let name = nn::Architecture::from(arguments.method).key();
    let page = arguments.page.reserve((name, subject), None, &data, (arguments.format, &options))?;

    let bar = Bar::of_tasks();
    let mut workshop = Workshop { compute, feature_cache: &data.feature_cache, monitor: &bar, companions };
    let results = workshop
        .run(|place, _| training::assess((&models, &former), &data.sets[0], split, assessment, place))
        .map_err(|error| data.explain(error))?;
    drop(bar);
    let (evaluation, predictions) = (&results.evaluation, results.predictions());
    if let Some(path) = &arguments.predictions {
        nn::write_atomically(
            path,
            predictions.lines.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes(),
        )?;
    }
    if let Some(path) = &arguments.tensors {
        nn::write_atomically(path, &predictions.to_safetensors()?)?;
    }
    if let Some(folder) = record_in {
        training::record(folder, evaluation)?;
    }
    if let Some(page) = &page {
        page.write(&results, &[], None).map_err(|error| data.explain(error))?;
    }
    let mut printed = json!(evaluation);
    if evaluation.baseline.is_some() {
        printed["differences"] = json!(evaluation.differences());
    }
    arguments.format.print(&printed, || match evaluation.baseline {
        Some(_) => summary(&results, page.as_ref()),
        None => format!("{evaluation}\n{}", page.as_ref().map(whereabouts).unwrap_or_default()),
    })
}
