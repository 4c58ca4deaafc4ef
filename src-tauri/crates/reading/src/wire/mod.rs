//! What the window and the command line send and receive, beside the archive's own records.

mod department;
mod events;
mod export;
mod hl7;
mod import;
mod learning;
mod models;
mod pacs;
mod report;
mod viewing;
mod worklist;

pub use archive::records::*;
pub use department::*;
pub use events::*;
pub use export::*;
pub use hl7::*;
pub use import::*;
pub use inference::{Job, JobKind, Map, Model, ModelHealth, ModelOffer, ModelRole, Outcome, PlanRow, TrackedFinding};
pub use learning::*;
pub use models::*;
pub use pacs::*;
pub use report::*;
pub use viewing::*;
pub use worklist::*;
