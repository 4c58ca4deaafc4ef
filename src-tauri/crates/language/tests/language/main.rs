mod checks;
mod compose;
mod dictated;
mod iu_xray;
#[path = "../../../../../tests/support/outside_data.rs"]
mod outside_data;
mod planted;
mod reader;
mod sentences;
mod wording;
