//! Installs the models, runs them on one worker, and keeps what they say. No tensor leaves this crate.
//!
//! ```ignore
//! let ticket = worker.enqueue(JobKind::Observe, image.study, Urgency::Awaited);
//! let observation = ticket.observation(&models.model_for(ModelRole::Sight, None).await?, &image).await?;
//! ```

mod alignment;
mod case;
mod drafting;
mod engines;
mod error;
mod events;
mod guard;
mod kinds;
mod models;
mod pictures;
mod placement;
mod planning;
mod worker;

pub use alignment::align_without_model;
pub use case::{Case, Pair, Visit};
pub use drafting::Drafter;
pub use error::{Error, Result};
pub use events::{Job, JobKind, ModelEvent};
pub use guard::{header_refusal, kind_refusal};
pub use kinds::protrans::Map;
pub use models::*;
pub use nn::{DeviceChoice, ModelRole};
pub use pictures::thumbnail;
pub use planning::{PairPlan, PlanRow, Planners, TrackedFinding};
pub use protrans::Judgement;
pub use sight::{Level, Observation, Outlines, Part, Polygon, SeenFinding};
pub use worker::{Ticket, Urgency, Worker};
