use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

macro_rules! row_id {
    ($($name:ident),*) => {$(
        /// The archive's own key, never reused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(#[ts(type = "number")] pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

row_id!(PatientId, StudyId, ImageId, DraftId, LoopId, ArrivalId, OutboxId, OrderId, UpdateId);
