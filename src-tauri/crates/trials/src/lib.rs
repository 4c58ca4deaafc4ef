//! Seeded work for the models, on made-up inputs and with no download: to time them, and to check a GPU against the CPU.
//!
//! ```ignore
//! let agreements = check_against_cpu(&device)?;
//! ```

mod agreement;
pub mod benchmark;
mod recipes;
mod samples;
mod trainee;

pub use agreement::{Agreement, Outcome, Subject, check_against_cpu};
