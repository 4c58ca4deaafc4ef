//! The use cases of reading, shared by the window and the command line: import, view, draft, compare and sign.
//! Knows no SQL, no tensors and no Tauri.
//!
//! Each is a type that holds only what it needs. [`Workstation`] opens the archive and hands them out.
//!
//! ```ignore
//! let draft = Workstation::open(Options::default()).await?.inference.draft(study, &DraftOptions::default()).await?;
//! ```

mod activity;
mod analysis;
mod audit_log;
mod blocking;
mod error;
mod export;
mod habits;
mod hl7;
mod import;
mod journal;
mod learning;
mod measuring;
mod pacs;
mod patients;
mod pictures;
mod preferences;
mod reader;
mod report;
mod survey;
mod timeline;
mod tls;
mod viewing;
mod wire;
mod withdrawn_priors;
mod worklist;
mod workstation;

pub use activity::Activity;
pub use analysis::Inference;
pub use audit_log::AuditLog;
pub use error::{Error, Result};
pub use exchange::report::NOTICE;
pub use export::{Exporter, Replacement};
pub use habits::ReaderHabits;
pub use hl7::Hl7;
pub use import::Importer;
pub use inference::Models;
pub use learning::Learning;
pub use pacs::Pacs;
pub use patients::Patients;
pub use preferences::{Preferences, default_data_folder, usual_data_folder};
pub use reader::Reader;
pub use report::Reports;
pub use viewing::{Positions, Viewer};
pub use wire::*;
pub use worklist::SORTED;
pub use workstation::{Options, Workstation};
