//! The model card: what a model learned from, how it scored, and what it cannot do.

mod in_words;
mod repeating;

use std::path::Path;

use dataset::DataSet;
use nn::{Architecture, EncoderConfig, Identity, Input, ModelFolder, Tensors};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::corpus::Corpus;
use crate::recipe::Recipe;
use crate::{Error, Evaluation, Result, Training};

const DATA_HEADING: &str = "\n## Training data\n";
const SCORES_HEADING: &str = "\n## Scores\n";
const CREDIT_HEADING: &str = "\n## Credit\n";
const INHERITED_CREDIT: &str = "Of the model that it started from:\n\n";
const PATIENT_TEXT: &str = "**This model has learned from an archive's patients, and may contain patient text.** Its weights and its\n\
    vocabulary can repeat names and findings, even of patients who were since deleted. Guard it as you guard the archive.\n";

pub(crate) struct Provenance<'a> {
    pub training: &'a Training<'a>,
    pub identity: &'a Identity,
    pub corpus: &'a Corpus,
    pub encoder: &'a EncoderConfig,
    pub tensors: &'a Tensors,
    /// The companion, if the run asked it anything.
    pub sight: Option<&'a ModelFolder>,
    pub data_hash: &'a str,
    pub left_out: &'a [String],
}

/// Returns the card, and puts the recipe that it prints into the run's folder. `config` is the finished model's.
pub(crate) fn write(
    provenance: &Provenance,
    recipe: &Recipe<impl Serialize, impl Serialize>,
    config: &impl Serialize,
    evaluations: &[Evaluation],
) -> Result<String> {
    let Provenance { training, identity, corpus, left_out, .. } = provenance;
    // By way of text, so that an `f32` keeps its short spelling.
    let config: Value = serde_json::to_string(config)
        .and_then(|text| serde_json::from_str(&text))
        .map_err(|cause| Error::Recipe { recipe: training.recipe.into(), cause: cause.to_string() })?;
    let (purpose, limit) = match training.architecture {
        Architecture::Sight => (
            "says what one chest X-ray shows: findings and their outlines, how opaque each lung zone is, the outlines\n\
             of lungs and heart, and the view",
            "A probability is that of the label in the first data set. A finding is ruled out where about 3 in 100 of its\n  \
             validation cases would be too. Zone opacity was taught by inserted opacities and film-level labels, and no\n  \
             radiologist graded it. Tubes, lines and bones are not assessed.",
        ),
        Architecture::Hergen if identity.inputs.contains(&Input::Plan) => (
            "refines a sight model's findings with a patient's earlier studies, and words the plan that is made of them",
            "A draft is only as right as the sight model under it, and denies only what that rules out. A\n  \
             decoder can repeat its training text, so a model trained on real reports may contain patient text: share it\n  \
             only as you would share those reports.",
        ),
        Architecture::Hergen | Architecture::Cxrmate => (
            "drafts a chest X-ray report from a study and its earlier ones",
            "A draft that denies a finding does not rule it out. A decoder can repeat its training text, so a model\n  \
             trained on real reports may contain patient text: share it only as you would share those reports.",
        ),
        Architecture::Protrans => (
            "judges how each of its findings changed between two chest X-rays, and maps where",
            "`absent` does not rule a finding out. A map is a similarity to a text, not a segmentation. Tubes, lines\n  \
             and bones are not assessed.",
        ),
        Architecture::Captioner => (
            "words what changed between two chest X-rays. Only its projector was trained: its ProTrans model and the\n\
             language model that the recipe names are frozen, and the latter is not in this folder",
            "A caption reads fluently whether or not it is true, and only the findings of the plan are checked. A captioner\n  \
             trained on written captions may repeat them: share it only as you would share those.",
        ),
    };
    let data: String = (0..corpus.sets.len()).map(|set| data_row(corpus, set)).collect();
    let inherited = training.from.map_or("", ModelFolder::card);
    let confidential = inherited.contains(PATIENT_TEXT) || corpus.sets.iter().any(|set| set.name == DataSet::ARCHIVE);
    Ok(format!(
        "# {architecture} model\n\n\
         It {purpose}. **For research only; not a medical device.**\n\
         {warning}\
         {findings}{in_words}{DATA_HEADING}\n\
         | Data set | Images | Patients | Studies | Labelled pairs | Reports |\n| --- | --- | ---: | ---: | ---: | --- |\n{data}\
         {left_out}{credit}{scores}\n\
         ## Limits\n\n\
         - It knows only the data above. Other hospitals, machines and patients will score differently.\n\
         - Scores on synthetic patients show that the method works, and say nothing about real ones.\n\
         - {limit}\n\n\
         {repeating}",
        architecture = if identity.architecture == Architecture::Sight {
            "Sight".into()
        } else {
            identity.architecture.to_string()
        },
        findings = if identity.findings.is_empty() {
            String::new()
        } else {
            format!("\nIts findings: {}.\n", identity.findings.join(", "))
        },
        warning = if confidential { format!("\n{PATIENT_TEXT}") } else { String::new() },
        credit = credit_section(&recipe.credit, inherited),
        in_words = in_words::sections(identity, &config, evaluations),
        left_out = left_out.iter().map(|line| format!("\n{line}\n")).collect::<String>(),
        scores = scores_section(evaluations),
        repeating = repeating::section(provenance, recipe, &config)?,
    ))
}

/// A model that is trained further goes on owing what its start owed.
fn credit_section(own: &str, inherited_card: &str) -> String {
    let inherited = split_at_section(inherited_card, CREDIT_HEADING)[1].trim();
    let lead = if inherited.is_empty() || inherited.starts_with(INHERITED_CREDIT) { "" } else { INHERITED_CREDIT };
    let credit = format!("{}\n\n{lead}{inherited}", own.trim()).trim().to_owned();
    if credit.is_empty() { credit } else { format!("{CREDIT_HEADING}\n{credit}\n") }
}

/// What comes before a section's heading, its body, and the later sections.
fn split_at_section<'a>(card: &'a str, heading: &str) -> [&'a str; 3] {
    let (before, rest) = card.split_once(heading).unwrap_or((card, ""));
    let (body, after) = rest.split_at(rest.find("\n## ").unwrap_or(rest.len()));
    [before, body, after]
}

fn data_row(corpus: &Corpus, set: usize) -> String {
    let (source, cases) = (&corpus.sets[set], corpus.training(set));
    let patients = cases.iter().filter(|&&case| corpus.cases[case].priors == 0).count();
    let kind = match (source.synthetic, corpus.any_synthetic(&cases)) {
        (true, _) => "synthetic",
        (false, true) => "real and synthetic",
        (false, false) => "real",
    };
    let reports = match cases.iter().any(|&case| corpus.cases[case].has_report()) {
        true if source.composed || source.synthetic => "composed from labels",
        true => "as written",
        false => "none",
    };
    format!(
        "| {} | {kind} | {patients} | {} | {} | {reports} |\n",
        source.name,
        cases.len(),
        corpus.pairs_among(&cases).count()
    )
}

fn scores_section(evaluations: &[Evaluation]) -> String {
    let tables: String = evaluations.iter().map(|evaluation| format!("\n{evaluation}")).collect();
    format!(
        "{SCORES_HEADING}\n\
         Measured by `app eval`. Intervals are by bootstrap over patients. The image-blind column is what a guess that never\n\
         sees the image scores. A `val` split chose the weights and the calibration, so its scores are optimistic.\n\
         Those of `train` or `all` may be of the very patients that the model learned from.\n{tables}"
    )
}

/// Puts `evaluation` into the model folder's card and `config.json`, in place of any on the same data set.
pub fn record(folder: &Path, evaluation: &Evaluation) -> Result<()> {
    let model = ModelFolder::open(folder)?;
    let mut evaluations = Vec::<Evaluation>::deserialize(model.scores()).unwrap_or_default();
    match evaluations.iter_mut().find(|earlier| earlier.data == evaluation.data) {
        Some(earlier) => *earlier = evaluation.clone(),
        None => evaluations.push(evaluation.clone()),
    }
    let [before, _, after] = split_at_section(model.card(), SCORES_HEADING);
    let config: Value = model.config(model.architecture())?;
    let before = match before.split_once(DATA_HEADING) {
        Some((opening, data)) => {
            let lead = opening.split("\n## ").next().unwrap_or_default();
            format!("{lead}{}{DATA_HEADING}{data}", in_words::sections(model.identity(), &config, &evaluations))
        }
        None => before.to_owned(),
    };
    let card = format!("{before}{}{after}", scores_section(&evaluations));
    Ok(ModelFolder::write(
        folder,
        (model.identity().clone(), &config),
        &model.tensors()?,
        model.has_words().then(|| model.vocabulary()).transpose()?.as_ref(),
        (json!(evaluations), &card),
    )?)
}
