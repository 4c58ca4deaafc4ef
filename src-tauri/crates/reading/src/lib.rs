//! The use cases of reading, shared by the window and the command line: import, view, draft, compare and sign.
//! Knows no SQL and no Tauri.
//!
//! Each is a type that holds only what it needs. [`Workstation`] opens the archive and hands them out.

mod activity;
mod blocking;
mod error;
mod export;
mod habits;
mod import;
mod inference;
mod learning;
mod models;
mod pacs;
mod patients;
mod preferences;
mod reader;
mod report;
mod timeline;
mod viewing;
mod wire;
mod worklist;
mod workstation;

pub use activity::Activity;
pub use error::{Error, Result};
pub use exchange::report::NOTICE;
pub use export::{Exporter, Replacement};
pub use habits::ReaderHabits;
pub use import::Importer;
pub use inference::Inference;
pub use learning::Learning;
pub use models::{ModelHealth, Models};
pub use pacs::Pacs;
pub use patients::Patients;
pub use preferences::{Preferences, default_data_folder, usual_data_folder};
pub use report::Reports;
pub use viewing::{Positions, Viewer};
pub use wire::*;
pub use workstation::{Options, Workstation};
