use anyhow::Result;
use reading::{NOTICE, ObserveOptions, Workstation};
use serde::Serialize;
use sight::{Level, Observation, View};

use super::ArchiveCommand;
use super::each_study::each_study;
use super::output::{Format, table};

/// Say what each study's frontal film shows, with no history
///
/// Findings and their places, how opaque each lung zone is, the cardiothoracic ratio and the view. --json adds maps and outlines.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app observe SYN-DEMO-1-4 --json")]
pub struct Arguments {
    /// Study Instance UIDs, or a data set's study_ids
    #[arg(required = true, value_name = "STUDY")]
    studies: Vec<String>,
    /// A model folder or an installed model's name [default: the one in use]
    #[arg(long)]
    model: Option<String>,
    /// Override the image guards
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Line {
    study: String,
    model: String,
    warnings: Vec<String>,
    #[serde(flatten)]
    observation: Observation,
}

impl ArchiveCommand for Arguments {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        let options = ObserveOptions { model: self.model, force: self.force };
        let observe = async |study: &str| {
            let found = workstation.patients.find_study(study).await?;
            let mut seen = workstation.inference.observe(found, &options).await?;
            workstation.viewer.onto_stored_grid(found, &mut seen.observation).await?;
            let warnings = seen.warnings.into_iter().map(|warning| warning.message).collect();
            Ok(Line { study: study.to_owned(), model: seen.model, warnings, observation: seen.observation })
        };
        each_study(&self.studies, self.format, "observed", observe, describe).await
    }
}

fn describe(Line { study, model, warnings, observation: seen }: &Line) -> String {
    let rows = seen.findings.iter().map(|it| {
        let place = [it.side.map(|side| side.name()), it.zone.map(|zone| zone.name())]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        let (call, place) = match it.level {
            Level::Present => ("present", place.join(" ")),
            Level::Possible => ("possible", place.join(" ")),
            Level::NotRuledOut => ("not ruled out", String::new()),
            Level::RuledOut => ("ruled out", String::new()),
        };
        [it.finding.clone(), call.to_owned(), place, format!("{:.2}", it.probability)]
    });
    let abnormal = seen.abnormal.map(|it| {
        let call = if it.ruled_out { "ruled out" } else { "not ruled out" };
        ["anything abnormal".to_owned(), call.to_owned(), String::new(), format!("{:.2}", it.probability)]
    });
    let view = match seen.view {
        View::Frontal => "frontal",
        View::Lateral => "lateral",
        View::Other => "no frontal or lateral chest",
    };
    let [right, left] =
        [seen.opacity.right, seen.opacity.left].map(|zones| zones.map(|it| format!("{it:.2}")).join(" "));
    let ratio = seen.cardiothoracic_ratio.map_or("not found".to_owned(), |ratio| format!("{ratio:.2}"));
    let warnings: String = warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
    format!(
        "{study}: {view}\n{}\nOpacity of the upper, middle and lower zones: right {right}, left {left}\n\
         Cardiothoracic ratio: {ratio}\n{warnings}Observed by the model {model}. {NOTICE}",
        table(["FINDING", "CALL", "PLACE", "PROBABILITY"], rows.chain(abnormal))
    )
}
