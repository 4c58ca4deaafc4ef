//! CXRMate (Nicolson et al., 2024, <https://arxiv.org/abs/2307.09758>), from its published weights.
//!
//! A CvT encodes each view of a study. A BERT decoder reads the prior report as its prompt, attends to all views, and
//! writes the findings and the impression. [`convert`] makes a model folder of the published files, once; a
//! [`Drafter`] runs that folder. Nothing here trains.
//!
//! ```ignore
//! let draft = drafter.draft(&Request { views: &[drafter.encode(&picture)?], prior: &prior, banned_words: &[] })?;
//! ```

mod config;
mod convert;
mod drafter;
mod network;
mod picture;
mod prompt;

pub use convert::{ConvertError, convert};
pub use drafter::{Drafter, MAX_VIEWS, Request, View};
pub use picture::centre_square;
pub use prompt::PriorReport;
