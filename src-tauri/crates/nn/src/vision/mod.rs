//! Pictures to patch features, through a published backbone that is frozen or trained with the model.

mod config;
mod cvt;
mod features;
mod reduced;
mod vit;

use candle_core::{DType, Device, Tensor};
use image::GrayImage;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

pub use config::{EncoderConfig, Family, StageConfig};
pub use features::Features;
pub use reduced::{Reduced, square};

use crate::kernels::{among_workers, computing_on};
use crate::layers::Frozen;
use crate::weights::{as_part, part_of};
use crate::{Error, Framing, Jitter, ModelFolder, Precision, Progress, Result, Tensors, Weights};
use cvt::Cvt;
use vit::Vit;

pub struct Backbone(Network);

#[expect(clippy::large_enum_variant, reason = "a model has one")]
enum Network {
    Cvt(Cvt),
    Vit(Vit),
}

impl Backbone {
    /// The part of a model's tensors that is its trained backbone.
    pub const PART: &str = "encoder";

    pub fn new(weights: &Weights, config: &EncoderConfig) -> Result<Self> {
        config.check()?;
        Ok(Self(match config.family {
            Family::Cvt | Family::OriginalCvt => Network::Cvt(Cvt::new(weights, config)?),
            _ => Network::Vit(Vit::new(weights, config)?),
        }))
    }

    /// The backbone among a model's `weights`, which hold none if it is frozen.
    pub fn within(weights: &Weights, config: &EncoderConfig) -> Result<Option<Self>> {
        config.trained.then(|| Self::new(&weights.at(Self::PART), config)).transpose()
    }

    /// Turns published tensors into those that [`Backbone::new`] asks for.
    pub fn import(published: Tensors, config: &EncoderConfig) -> Result<Tensors> {
        match config.family {
            Family::Cvt => cvt::import(published, config),
            Family::OriginalCvt => cvt::import(cvt::from_original_names(published), config),
            _ => vit::import(published, config),
        }
    }

    /// The backbone's tensors before any training, downloaded if the cache lacks them.
    fn pretrained(config: &EncoderConfig, progress: Progress) -> Result<Tensors> {
        config.check()?;
        match config.is_random() {
            // The seed is fixed because a frozen backbone is not stored.
            true => Weights::draw(0, |weights| Self::new(weights, config)),
            false => Self::import(config.published().tensors(progress)?, config),
        }
    }

    /// Starts a new model: pins its encoder, and returns the backbone's tensors if the model is to hold them.
    pub fn start(config: &mut EncoderConfig, progress: Progress) -> Result<Tensors> {
        config.pin(progress)?;
        Ok(if config.trained { as_part(Self::PART, Self::pretrained(config, progress)?) } else { Tensors::new() })
    }

    /// Lets the last `blocks` of those that a finished model runs learn. A frozen backbone joins the model's `tensors`.
    pub fn unfreeze(
        config: &mut EncoderConfig,
        tensors: &mut Tensors,
        blocks: usize,
        progress: Progress,
    ) -> Result<()> {
        let depth = config.feature_layers.iter().copied().max().unwrap_or(0);
        Error::unless_all([
            (!config.family.is_cvt(), "A CvT learns as a whole, so it takes no encoder_blocks"),
            (blocks <= depth, &format!("The model runs {depth} blocks, so encoder_blocks may be {depth} at most")),
        ])?;
        if !config.trained {
            tensors.extend(as_part(Self::PART, Self::pretrained(config, progress)?));
            // It is no longer needed, and a path would mean nothing elsewhere.
            if std::path::Path::new(&config.source).is_absolute() {
                config.source = ".".into();
            }
        }
        // Later blocks are never run.
        let unused: Vec<_> = (depth..config.layers).map(|block| format!("{}.blocks.{block}.", Self::PART)).collect();
        tensors.retain(|name, _| !unused.iter().any(|block| name.starts_with(block)));
        (config.trained, config.layers, config.frozen_layers) = (true, depth, depth - blocks);
        Ok(())
    }

    /// The checksum of the backbone among a model's `tensors`.
    pub fn checksum(tensors: &Tensors) -> String {
        let values = part_of(tensors, Self::PART).into_values().map(|tensor| safetensors::View::data(&tensor).to_vec());
        hex::encode(values.fold(Sha256::new(), Digest::chain_update).finalize())
    }

    /// `squares`: (images, size, size) in 0..1. Returns (images, patches, feature_width).
    pub fn forward(&self, squares: &Tensor) -> Result<Tensor> {
        match &self.0 {
            Network::Cvt(network) => network.forward(squares),
            Network::Vit(network) => network.forward(squares),
        }
    }
}

pub struct ImageEncoder {
    image_size: usize,
    backbone: Backbone,
    device: Device,
}

impl ImageEncoder {
    /// The encoder of a stored model, whose other parts stay on disk.
    pub fn of(model: &ModelFolder, config: &EncoderConfig, device: &Device, progress: Progress) -> Result<Self> {
        let tensors = model.tensors_of(|part| part == Backbone::PART)?;
        Self::unfrozen(config, &tensors, device, progress)?.frozen()
    }

    /// The encoder of the model that has `config` and `tensors`. A trained backbone is among those tensors, and shares
    /// their storage; a frozen one is downloaded if the cache lacks it.
    pub fn load(config: &EncoderConfig, tensors: &Tensors, device: &Device, progress: Progress) -> Result<Self> {
        let encoder = Self::unfrozen(config, tensors, device, progress)?;
        if config.trained { Ok(encoder) } else { encoder.frozen() }
    }

    /// Like [`ImageEncoder::load`], but with every weight left as it is.
    fn unfrozen(config: &EncoderConfig, tensors: &Tensors, device: &Device, progress: Progress) -> Result<Self> {
        let own =
            if config.trained { part_of(tensors, Backbone::PART) } else { Backbone::pretrained(config, progress)? };
        let backbone = Weights::load(own, device, |weights| Backbone::new(weights, config))?;
        Ok(Self { image_size: config.image_size, backbone, device: device.clone() })
    }

    /// Lays out the weights for the CPU. A CvT stays in `f32`: no trained one was at hand to show that 8 bits serve it.
    fn frozen(mut self) -> Result<Self> {
        among_workers(|| match &mut self.backbone.0 {
            _ if !self.device.is_cpu() => Ok(()),
            Network::Cvt(network) => network.freeze(Frozen::Floats),
            Network::Vit(network) => network.freeze(Precision::current()),
        })?;
        Ok(self)
    }

    pub fn encode(&self, picture: &GrayImage) -> Result<Features> {
        Ok(self.encode_batch(&[(picture, Framing::collimated(picture))])?.remove(0))
    }

    pub fn encode_batch(&self, pictures: &[(&GrayImage, Framing)]) -> Result<Vec<Features>> {
        let squared =
            |&(picture, framing): &(_, Framing)| (square(picture, framing, self.image_size, &Jitter::NONE), framing);
        self.encode_squares(&pictures.par_iter().map(squared).collect::<Vec<_>>())
    }

    /// Each is what [`square`] gives, the one preprocessing path for training and for use, with its picture's size.
    pub fn encode_squares(&self, squares: &[(Vec<f32>, Framing)]) -> Result<Vec<Features>> {
        let values = squares.iter().map(|(values, _)| &values[..]).collect::<Vec<_>>().concat();
        let batch = Tensor::from_vec(values, (squares.len(), self.image_size, self.image_size), &self.device)?;
        let batch = computing_on(&self.device, || self.backbone.forward(&batch))?;
        let batch = batch.to_dtype(DType::F16)?.to_device(&Device::Cpu)?; // (images, patches, feature_width)
        let features = |(index, &(_, framing))| Ok(Features { tokens: batch.get(index)?, framing });
        squares.iter().enumerate().map(features).collect()
    }
}
