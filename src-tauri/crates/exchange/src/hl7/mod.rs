//! HL7 v2 over MLLP: orders and changes of patients in, results out.

mod acknowledgement;
mod charset;
mod message;
mod mllp;
mod requests;
mod segment;

pub use acknowledgement::{Condition, Header, Refusal};
pub use message::Message;
pub use mllp::{Connection, Error, check_address, receive};
pub use requests::{Echo, Identifier, Order, OrderControl, Person, Request};
pub(crate) use segment::{Segment, Value, timestamp};

/// One end of an interface, as a message's header names it.
#[derive(Clone, Debug, Default)]
pub struct Party {
    pub application: String,
    pub facility: String,
}
