#[path = "../../../../../tests/support/outside_data.rs"]
mod outside_data;

mod cxrmate;
mod desk;
mod devices;
mod export;
mod findings;
mod format_1;
mod guard;
mod habits;
mod hanging;
mod histories;
mod identity;
mod import;
mod import_order;
mod inference;
mod learning;
mod lesions;
mod operations;
mod plan;
mod received;
mod report;
mod right_picture;
mod sending;
mod server;
mod viewing;
mod zips;
