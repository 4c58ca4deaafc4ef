#[path = "../../../../../tests/support/outside_data.rs"]
mod outside_data;

mod cxrmate;
mod desk;
mod export;
mod format_1;
mod guard;
mod import;
mod inference;
mod learning;
mod plan;
mod report;
mod viewing;
mod zips;
