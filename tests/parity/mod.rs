//! Our arithmetic against PyTorch's, from stored tensors. `make/` writes them; see docs/contributing.md.

mod backbones;
mod classifier;
mod cxrmate;
mod eight_bit;
mod full_size;
mod hergen;
mod llama;
mod optimizer;
#[path = "../support/outside_data.rs"]
mod outside_data;
mod protrans;
mod published;
mod recipes;
mod reference;
mod text;
