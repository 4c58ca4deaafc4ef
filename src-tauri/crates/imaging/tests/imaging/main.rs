mod align;
mod builder;
mod compression;
mod dicomdir;
mod display;
mod expected;
mod headers;
mod limits;
mod mutations;
mod orientation;
#[path = "../../../../../tests/support/outside_data.rs"]
mod outside_data;
mod plain;
mod properties;
mod shutters;
mod structure;
mod subtraction;
mod support;
