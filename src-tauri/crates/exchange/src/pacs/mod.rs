//! Talks to a PACS, by DICOM's own protocol (PS3.7 and PS3.8) or by DICOMweb (PS3.18). Every call blocks.

mod address;
mod association;
mod dimse;
mod error;
mod https;
mod link;
mod message;
mod multipart;
mod query;
mod storage;
mod web;

pub use address::{Address, AeTitle};
pub use dimse::{Dimse, Retrieval, is_film};
pub use error::{Error, Result};
pub use imaging::Listing;
pub use query::{Matches, Query};
pub use storage::{Arrival, Refusal, Sink, receive};
pub use web::{Credentials, Web};

use crate::dicom::Instance;

pub trait Pacs: Send + Sync {
    /// Proves that the server answers, and lets us in.
    fn test(&self) -> Result<()>;

    fn find_studies(&self, query: &Query) -> Result<Matches>;

    fn find_series(&self, study_uid: &str) -> Result<Vec<Listing>>;

    /// Hands the study's objects to `sink` one by one, so that what came before an error is kept. Returns how
    /// many the server says that it sent.
    fn retrieve(&self, study_uid: &str, sink: &mut Sink, watch: &dyn Watch) -> Result<Option<u32>>;

    /// Succeeds when the server has the object, whether or not it had it before.
    fn store(&self, instance: &Instance) -> Result<()>;
}

/// Whoever waits for a retrieval. It is asked several times a second.
pub trait Watch {
    fn is_cancelled(&self) -> bool;

    /// Grows as the objects of a C-MOVE come in, which they do by another connection.
    fn arrivals(&self) -> u32;
}

/// A UID goes into a URL, or into a query where an empty one would match every study.
fn checked_uid(uid: &str) -> Result<&str> {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    match uid.len() <= 64 && uid.split('.').all(is_number) {
        true => Ok(uid),
        false => Err(Error::Invalid(format!("{uid:?} is not a DICOM UID, which has only digits and dots."))),
    }
}
