mod checks;
mod compose;
mod dictated;
mod handover;
mod iu_xray;
#[path = "../../../../../tests/support/outside_data.rs"]
mod outside_data;
mod planted;
mod reader;
mod sentences;
mod spelling;
mod wording;

use language::{Mistake, Sections, StandingItem, Untold};

fn mistakes(today: [&str; 2], prior: Option<[&str; 2]>) -> Vec<Mistake> {
    language::mistakes(&Sections::read(today), &Sections::read(prior.unwrap_or_default()))
}

fn untold(today: [&str; 2], prior: Option<[&str; 2]>) -> Vec<Untold> {
    language::untold(&Sections::read(today), &Sections::read(prior.unwrap_or_default()))
}

fn standing_items(prior: [&str; 2], today: &str) -> Vec<StandingItem> {
    language::standing_items(&Sections::read(prior), &Sections::read([today, ""]))
}
