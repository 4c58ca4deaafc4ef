//! The English of chest reports: one reader, one plain writer, and the checks at signing, which filter what is read.
//!
//! ```ignore
//! let [effusion] = &language::read("Small L eff, larger.")[..] else { panic!() };
//! assert_eq!(language::describe(effusion.entry()), "Small left pleural effusion, larger.");
//! ```

mod checks;
mod pattern;
mod reader;
mod recommendations;
mod sentences;
mod spelling;
mod statement;
mod terms;
mod tokens;
mod writer;

pub use checks::{Mistake, MistakeKind, Sections, StandingItem, Untold, mistakes, reversals, standing_items, untold};
pub use reader::{is_clinical, read, reassures};
pub use recommendations::{Delay, Recommendation, recommendations};
pub use sentences::{COMPARISON_WORDS, compares, is_list_number, sentences, words};
pub use spelling::{Misspelling, is_known_word, is_term, misspellings};
pub use statement::{Basis, Certainty, Statement, affirmed, observations, summary};
pub use terms::{Terms, TermsError};
pub use writer::{NORMAL_IMPRESSION, Report, change_word, compose_report, deny, describe, sentence, summarise};
