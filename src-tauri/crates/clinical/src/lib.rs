//! What Interval knows about chests: one table of findings and devices, and the words for place and change.
//!
//! ```ignore
//! let finding: Finding = "Pleural Effusion".parse()?;
//! assert_eq!((finding.name(), finding.row().site), ("effusion", Site::Pleura));
//! ```

mod entry;
mod finding;
mod table;
mod words;

pub use entry::{Change, Entry, Extent, Progression, Side, Zone, Zones};
pub use finding::{Gravity, Kind, Observation, Row, Site};
pub use table::Finding;
pub use words::{UnknownWord, folded, look_up};
