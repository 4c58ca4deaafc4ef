//! Data set folders: `studies.csv` with optional `pairs.csv`, `boxes.csv` and `regions.csv`, read as people save them.
//!
//! This crate knows tables and words. It never opens an image.
//!
//! ```ignore
//! let studies = DataSet::open(folder)?.studies;
//! ```

mod check;
pub mod convert;
mod data_set;
mod dates;
mod error;
mod finder;
mod observation;
mod projection;
mod read;
mod region;
mod review;
mod sample;
mod splits;
mod table;
mod write;

pub use check::{Check, SplitCounts, check};
pub use data_set::{DataSet, Pair, Study};
pub use error::Error;
pub use projection::Projection;
pub use region::Region;
pub use review::Review;
pub use splits::Split;
pub use table::{Row, Table};
pub use write::{inert, write_table};
