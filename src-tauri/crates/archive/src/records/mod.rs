//! What the archive stores and returns. The window receives these records as they are.

mod hl7;
mod ids;
mod loops;
mod pacs;
mod preferences;
mod report;
mod report_search;
mod study;
mod triage;

pub use hl7::*;
pub use ids::*;
pub use loops::*;
pub use pacs::*;
pub use preferences::*;
pub use report::*;
pub use report_search::*;
pub use study::*;
pub use triage::*;
