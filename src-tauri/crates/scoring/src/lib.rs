//! Scores drafts and progression verdicts against the truth.
//!
//! Every [`Score`] has a bootstrap interval by patient and stands beside what can be reached without the image.
//!
//! ```ignore
//! let scores = scoring::score_reports(&cases, &config.findings, constant_report);
//! ```

mod bootstrap;
mod chexbert;
mod confusion;
mod evaluation;
mod measures;
mod model_comparison;
mod operating_point;
mod overlap;
mod pairs;
mod ranking;
mod reports;
mod scoreboard;
mod text;
mod verdicts;
mod word_counts;

pub use bootstrap::{Score, mean_over_seeds, proportion, quotient};
pub use chexbert::{ChexbertLabels, write_chexbert_input};
pub use confusion::score_calls;
pub use evaluation::{Baseline, Evaluation};
pub use model_comparison::{Gain, ModelComparison, Outcome};
pub use operating_point::balance;
pub use overlap::{constant_report, most_typical};
pub use pairs::{PairCase, gains_over, macro_accuracy, score_pairs};
pub use ranking::{Ranked, Rankings};
pub use reports::{ReportCase, Tally, bleu4, comparison_accuracy, finding_f1, score_reports, tally_findings};
pub use scoreboard::{Contender, ENOUGH_CASES, FindingRows, KnownTo, Row, Scoreboard, Standing, capitalised, in_words};
pub use text::{spaced_tokens, tokens};
pub use verdicts::{Told, ToldPair, score_verdicts};
pub use word_counts::WordCounts;
