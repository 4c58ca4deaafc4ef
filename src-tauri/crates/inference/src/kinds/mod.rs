//! The kinds of model. Each module says how one is built in, checked and run.

mod captioner;
mod cxrmate;
mod hergen;
pub mod protrans;
mod sight;

use std::pin::Pin;

use archive::StudyId;
use nn::{Architecture, ModelFolder};

use crate::{Case, Result, Ticket};

pub(crate) static KINDS: &[Kind] = &[sight::KIND, hergen::KIND, protrans::KIND, captioner::KIND, cxrmate::KIND];

pub(crate) struct Kind {
    pub architecture: Architecture,
    pub starter: Option<Starter>,
    /// Builds the model from its files, on the CPU, and drops it. Downloads nothing.
    pub check: fn(&ModelFolder) -> nn::Result<()>,
    /// For a report model that is not held to the plan while it writes.
    pub write_freely: Option<WriteFreely>,
}

/// A model that is built into the binary.
#[derive(Clone, Copy)]
pub(crate) struct Starter {
    pub name: &'static str,
    pub open: fn() -> nn::Result<ModelFolder>,
}

pub(crate) type WriteFreely = for<'a> fn(
    &'a Ticket,
    &'a ModelFolder,
    &'a Case<'a>,
) -> Pin<Box<dyn Future<Output = Result<FreeText>> + Send + 'a>>;

pub(crate) struct FreeText {
    /// The priors that were read, oldest first.
    pub history: Vec<StudyId>,
    pub draft: nn::Draft,
}

impl Kind {
    pub fn of(model: &ModelFolder) -> &'static Kind {
        KINDS.iter().find(|kind| kind.architecture == model.architecture()).expect("every architecture is in KINDS")
    }
}

/// With no prior to read, a model cannot write that anything has changed or stayed.
fn banned_words(history: &[StudyId]) -> &'static [&'static str] {
    if history.is_empty() { language::COMPARISON_WORDS } else { &[] }
}
