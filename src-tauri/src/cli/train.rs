use std::path::PathBuf;

use anyhow::{Result, bail};
use dataset::DataSet;
use nn::{Architecture, ModelFolder};
use reading::Options;
use serde_json::json;
use training::{Monitor, Ranks, Training};

use super::data::{Choice, Data, companions};
use super::output::{Format, note};
use super::progress::{Bar, on_ctrl_c};
use super::results::{PageChoice, summary};
use super::supervised::Supervised;
use super::with_workstation;
use super::workshop::Workshop;

const FINE_TUNE: &str = "fine-tune";
const ADD_FINDING: &str = "add-finding";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Method {
    /// Says what one film shows
    Sight,
    /// Drafts reports
    Hergen,
    /// Judges and maps progression
    Protrans,
    /// Words the change that a ProTrans model sees, through a frozen language model
    Captioner,
}

impl From<Method> for Architecture {
    fn from(method: Method) -> Architecture {
        match method {
            Method::Sight => Architecture::Sight,
            Method::Hergen => Architecture::Hergen,
            Method::Protrans => Architecture::Protrans,
            Method::Captioner => Architecture::Captioner,
        }
    }
}

/// Train a model, or fine-tune one
///
/// Ctrl-C saves a checkpoint, and --resume goes on from it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  app train sight --data nih --data anatomy --out my-sight
  app train hergen --data phantoms --out my-drafter
  app train hergen --data archive --out our-drafter
  app train sight --data archive --out our-sight
  app train sight --data ward --add-finding fibrosis --out ward-sight
  app train protrans --data ward --recipe fine-tune --from protrans-starter --set stages.site.steps=300 --out ward-comparer")]
pub struct Arguments {
    method: Method,
    /// A data set folder, or `archive` for what readers have signed and confirmed; repeat it to train on several
    #[arg(long, required = true, value_name = "DIR|archive")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// `starter`, `paper`, `fine-tune`, `add-finding`, `cxrmate` or `cvt2distilgpt2` (hergen), `rad-dino` or `medst` (protrans), `outlines` (sight), or a TOML file [default: starter; add-finding with --add-finding; on the archive or with --encoder-blocks, fine-tune from the model in use]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<String>,
    /// Change one setting of the recipe; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// The folder for the model, its card and the run's metrics
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Start from this model folder or installed model; for a new captioner, the ProTrans model that it reads
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    /// Teach the model a finding that it lacks, as the data's labels name it; repeatable [default of --from: the model in use]
    #[arg(long = "add-finding", value_name = "NAME")]
    added_findings: Vec<String>,
    /// Let the last N blocks of the model's image encoder learn too [default of --from: the model in use]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    encoder_blocks: Option<u16>,
    /// The sight model that a HERGen model refines, and that outlines films without masks for a new sight model [default: the one in use]
    #[arg(long, value_name = "MODEL")]
    sight: Option<String>,
    /// Go on from the checkpoint in --out
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    page: PageChoice,
    #[arg(long, hide = true)]
    supervised: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(arguments: &Arguments, ranks: &dyn Ranks, options: Options) -> Result<()> {
    options.adopt_terms()?;
    let Arguments { method, out, resume, format, .. } = arguments;
    let settings = &arguments.all_settings();
    let monitor: Box<dyn Monitor> = match arguments.supervised {
        _ if !ranks.leads() => Box::new(()),
        true => Box::new(Supervised::start(out)),
        false => Box::new(Bar::of_tasks()),
    };
    let compute = options.device.unwrap_or_default().open()?;
    let data = Data::open(&arguments.data, &arguments.choice, Architecture::from(*method).role(), &options)?;
    if let Some(shortfall) = data.archive.as_ref().and_then(|archive| archive.shortfall.clone()) {
        bail!(shortfall);
    }
    let companions = &companions(arguments.sight.as_deref(), options.clone())?;
    let subject = (Architecture::from(*method).key(), std::path::absolute(out)?);
    let page = ranks.leads().then(|| arguments.page.reserve(subject, Some(out), &data, (*format, &options)));
    let page = page.transpose()?.flatten();
    let Start { recipe, from, baseline } = Start::choose(arguments, data.archive.is_some(), ranks, options)?;
    let (architecture, from) = ((*method).into(), from.as_ref());
    let training = Training { architecture, data: &data.sets, recipe, settings, out, from, resume: *resume };
    on_ctrl_c(|| ())?;
    crate::memory::stop_when_short();
    match ranks.count() {
        1 => note(format!("Training on the {}.", compute.description)),
        count => note(format!("Rank {} of {count} is training on the {}.", ranks.rank(), compute.description)),
    }
    let mut workshop = Workshop { compute, feature_cache: &data.feature_cache, monitor: &*monitor, companions };
    let mut results = workshop
        .run_among(ranks, |place, again| training::train(&Training { resume: *resume || again, ..training }, place))
        .map_err(|error| data.explain(error))?;
    if !ranks.leads() {
        return Ok(());
    }
    if let Some(baseline) = &baseline {
        let site = data.sets.iter().find(|set| set.name == DataSet::ARCHIVE).unwrap_or(&data.sets[0]);
        let compared = workshop.run(|place, _| training::compare(out, baseline, site, place));
        match compared.map_err(|error| data.explain(error))? {
            Some(tested) => results.push(tested),
            None => {
                note(format!("{} has no test patients, so the new model was not compared with the former.", site.name))
            }
        }
    }
    drop(monitor);
    let evaluations: Vec<_> = results.iter().map(|results| results.evaluation.clone()).collect();
    let shown = results.remove(evaluations.iter().position(|it| it.baseline.is_some()).unwrap_or(0));
    // The model is whole by now, so a page that cannot be written does not fail the run.
    let page = page.filter(|page| {
        let written = page.write(&shown, &results, Some(out)).map_err(|error| data.explain(error));
        written.inspect_err(|error| note(format!("Warning: there is no page. {error}"))).is_ok()
    });
    format.print(&json!({"model": out.to_string_lossy(), "evaluations": evaluations}), || {
        let kept = training::kept_step(out).unwrap_or_default();
        format!("Wrote {}. {kept}\n{}", out.display(), summary(&shown, page.as_ref()))
    })
}

impl Arguments {
    /// `--add-finding` and `--encoder-blocks` stand for keys of the recipe.
    fn all_settings(&self) -> Vec<String> {
        let findings = Some(&self.added_findings).filter(|names| !names.is_empty());
        let findings = findings.map(|names| format!("extension.findings={}", json!(names)));
        let blocks = self.encoder_blocks.map(|blocks| format!("extension.encoder_blocks={blocks}"));
        findings.into_iter().chain(blocks).chain(self.settings.iter().cloned()).collect()
    }
}

/// What a run starts from, and the model that it has to beat.
struct Start<'a> {
    recipe: &'a str,
    from: Option<ModelFolder>,
    baseline: Option<ModelFolder>,
}

impl Start<'_> {
    fn choose<'a>(
        arguments: &'a Arguments,
        on_archive: bool,
        ranks: &dyn Ranks,
        options: Options,
    ) -> Result<Start<'a>> {
        let Arguments { method, recipe, from, .. } = arguments;
        // A captioner's --from is the ProTrans model that it reads.
        let has_baseline = !matches!(method, Method::Captioner);
        let adds = !arguments.added_findings.is_empty();
        let extends = adds || arguments.encoder_blocks.is_some();
        if extends && !has_baseline {
            bail!("A captioner learns only to word. Give --add-finding or --encoder-blocks to its ProTrans model.");
        }
        let replaces = (on_archive || extends) && has_baseline;
        let fine_tuning = if adds { ADD_FINDING } else { FINE_TUNE };
        let recipe = recipe.as_deref().unwrap_or(if replaces { fine_tuning } else { "starter" });
        if !on_archive && !extends && from.is_none() {
            return Ok(Start { recipe, from: None, baseline: None });
        }
        with_workstation(options, async |workstation| {
            if on_archive && ranks.leads() {
                workstation.archive().audit_training(&workstation.reader.name().await?).await?;
            }
            let base = match from {
                Some(name) => Some(workstation.models.open(name).await?),
                None if replaces => {
                    Some(workstation.models.model_to_fine_tune(Architecture::from(*method).role()).await?)
                }
                None => None,
            };
            let continues = from.is_some() || extends || recipe == FINE_TUNE;
            Ok(Start { recipe, from: base.clone().filter(|_| continues), baseline: base.filter(|_| has_baseline) })
        })
    }
}
