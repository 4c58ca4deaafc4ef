//! Layers, fused kernels, backbones, beam search and model folders: all that the models share.
//!
//! This crate knows no SQL, DICOM or Tauri. Every layer has one implementation, for training and for use.
//!
//! ```ignore
//! let folder = ModelFolder::open(Path::new("models/sight-starter"))?;
//! ```

mod beam;
mod continuation;
mod convolution;
mod decoder;
mod device;
mod error;
mod folder;
mod framing;
mod identity;
pub mod kernels;
mod layers;
mod llama;
mod local_backbone;
pub mod losses;
mod optimizer;
pub mod patch_maps;
mod precision;
mod published;
mod report;
mod standardiser;
mod tensor_file;
mod text_encoder;
mod transformer;
mod vision;
mod vocabulary;
mod weights;

pub use beam::{BeamSearch, Generated, Rules};
pub use candle_core::Device;
pub use continuation::Continuation;
pub use decoder::{Decoder, Decoding};
pub use device::{Compute, DeviceChoice, ModelFailure, Proof, autoreleasing, cuda_companion};
pub use error::{Error, Result};
pub use folder::{ModelFiles, ModelFolder, write_atomically};
pub use framing::{Framing, Jitter};
pub use identity::{Architecture, Identity, Input, ModelRole};
pub use kernels::MASKED;
pub use layers::{Embedding, Frozen, LayerNorm, Linear, Mlp, Pass};
pub use llama::LanguageModel;
pub use optimizer::{AdamW, Gradients};
pub use precision::Precision;
pub use published::{Import, Progress, Published};
pub use report::{Draft, Sentence};
pub use standardiser::Standardiser;
pub use tensor_file::TensorFile;
pub use text_encoder::{TextEncoder, Words};
pub use transformer::{Attention, Block, BlockStyle, Stack, StackConfig};
pub use vision::{Backbone, EncoderConfig, Family, Features, ImageEncoder, Reduced, StageConfig, square};
pub use vocabulary::Vocabulary;
pub use weights::{Init, Tensors, Weights, as_part, part_of};

/// For `skip_serializing_if`: a setting that a model does not use stays out of its files, and out of a run's fingerprint.
pub fn is_default<T: Default + PartialEq>(setting: &T) -> bool {
    *setting == T::default()
}
