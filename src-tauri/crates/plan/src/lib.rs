//! The one account of a study, which its draft and its Change panel both follow.
//!
//! Sight's observation, refined by the history, is a film's [`Account`]. With the prior's account, its signed report and
//! ProTrans's probabilities, that becomes a [`Plan`]. The plan falls into [`Piece`]s, each of which prompts the decoder
//! and judges what it wrote.
//!
//! ```ignore
//! let plan = Plan::new(&Account::new(&observation, geometry, &config.findings, |_| 0.0), None);
//! ```

mod account;
mod change;
mod dispute;
mod entry;
pub mod extent;
mod lexicon;
mod objection;
mod piece;
mod plan;
mod reported;
mod teaching;
mod unlisted;

pub use account::{Account, Geometry, Sighting};
pub use change::{Judged, Past};
pub use entry::{findings, is_hedged, listed, pruned};
pub use piece::{Heart, Piece, RATIO};
pub use plan::{Plan, Planned};
pub use reported::{Reported, repeats};
pub use teaching::{every_piece, pieces_of};
pub use unlisted::Unlisted;
