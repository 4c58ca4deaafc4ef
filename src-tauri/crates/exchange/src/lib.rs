//! What passes between Interval and other systems. Knows no SQL, no tensors and no Tauri.
//!
//! ```ignore
//! let text = document.plain_text();
//! ```

pub mod deidentify;
pub mod dicom;
pub mod hl7;
pub mod pacs;
pub mod report;
pub mod tls;
