use archive::Order;
use serde::Serialize;
use ts_rs::TS;

use crate::PacsActivity;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Orders {
    /// Those that need a reader first, then the newest.
    pub orders: Vec<Order>,
    /// Further orders match.
    pub more: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Hl7Status {
    /// The address on which this process listens.
    pub listening: Option<String>,
    /// Of this process, newest first.
    pub activity: Vec<PacsActivity>,
    /// How many orders and updates of patients wait for a reader.
    pub doubts: u32,
}
