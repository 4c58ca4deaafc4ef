//! What the models are given of a patient, and the keys under which their answers are kept.

use archive::{FileHash, Image, PatientId, ReportText, Spacing, StudyId};
use dataset::Projection;
use nn::Input;
use plan::Geometry;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A stored plan of a pair is made anew when one of this many priors changes. No model reads more.
const KEYED_PRIORS: usize = 16;

/// One study.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub study: StudyId,
    /// Never empty. The first is the frontal one, if there is one.
    pub images: &'a [Image],
    /// From any epoch; `None` where the date is unknown.
    pub day: Option<i64>,
    /// What was signed. Unsigned text is never read.
    pub report: Option<&'a ReportText>,
}

/// A study, with the history that may be read.
pub struct Case<'a> {
    pub patient: PatientId,
    pub current: Visit<'a>,
    /// Oldest first.
    pub priors: Vec<Visit<'a>>,
    pub history_withheld: bool,
}

/// Two studies of one patient, each with its own history.
pub struct Pair<'a> {
    pub prior: Case<'a>,
    pub current: Case<'a>,
    /// Where the order is unknown, no direction of change is offered.
    pub is_ordered: bool,
    /// One film is AP and the other PA.
    pub views_differ: bool,
}

/// What a stored draft was made from, so that it can be judged when its model is gone.
#[derive(PartialEq, Serialize, Deserialize)]
struct DraftInputs {
    reads: Vec<Input>,
    digest: String,
}

/// The key of a stored result or a cache entry: a hash of all that it depends on, as JSON.
pub(crate) fn digest(inputs: Value) -> String {
    FileHash::of(inputs.to_string().as_bytes()).to_string()
}

impl<'a> Visit<'a> {
    pub(crate) fn image(&self) -> &'a Image {
        &self.images[0]
    }

    pub(crate) fn geometry(&self) -> Geometry {
        let details = &self.image().details;
        let size = |spacing: Spacing| [spacing.x * f64::from(details.width), spacing.y * f64::from(details.height)];
        Geometry {
            is_pa: details.view.as_deref().and_then(Projection::of) == Some(Projection::Pa),
            millimetres: details.spacing.map(|spacing| size(spacing).map(|side| side as f32)),
        }
    }

    /// A blank line ends a sentence even where the reader left out its full stop.
    pub(crate) fn text(&self) -> Option<String> {
        self.report.map(|report| format!("{}\n\n{}", report.findings, report.impression))
    }

    fn key(&self) -> Value {
        json!([self.study, self.image().file, self.image().details.turn.unwrap_or(0), self.day, self.text()])
    }
}

impl Case<'_> {
    /// Whether a draft with these `inputs` would still be made from the same. Loads no model.
    pub fn is_fresh(&self, inputs: &str) -> bool {
        serde_json::from_str(inputs).is_ok_and(|stored: DraftInputs| self.inputs(&stored.reads) == inputs)
    }

    /// Whether the model of a draft with these `inputs` reads of a prior only its report, and the latest prior has none.
    pub fn skips_latest_prior(&self, inputs: &str) -> bool {
        let reads_no_image = |stored: DraftInputs| !stored.reads.contains(&Input::PriorImages);
        self.priors.last().is_some_and(|it| it.report.is_none())
            && serde_json::from_str(inputs).is_ok_and(reads_no_image)
    }

    /// It takes in every prior, and not only those that a model has room for.
    pub(crate) fn inputs(&self, reads: &[Input]) -> String {
        let views = self.current.images.iter().filter(|_| reads.contains(&Input::EveryView));
        let views: Vec<_> = views.map(|image| &image.file).collect();
        let digest = digest(json!([self.patient, self.history_withheld, self.key(usize::MAX), views]));
        json!(DraftInputs { reads: reads.into(), digest }).to_string()
    }

    /// The study's own report is never read, so signing it changes nothing.
    fn key(&self, most_priors: usize) -> Value {
        let priors = self.priors.iter().rev().take(most_priors).copied();
        [Visit { report: None, ..self.current }].into_iter().chain(priors).map(|visit| visit.key()).collect()
    }
}

impl Pair<'_> {
    pub(crate) fn images(&self) -> [&Image; 2] {
        [self.prior.current.image(), self.current.current.image()]
    }

    pub(crate) fn files(&self) -> [&FileHash; 2] {
        self.images().map(|image| &image.file)
    }

    pub(crate) fn key(&self) -> Value {
        let Pair { prior, current, is_ordered, views_differ } = self;
        json!([prior.key(KEYED_PRIORS), prior.current.text(), current.key(KEYED_PRIORS), is_ordered, views_differ])
    }
}
