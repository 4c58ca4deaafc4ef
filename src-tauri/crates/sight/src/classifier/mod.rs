//! A published classifier, whose findings and maps take the place of sight's own. Outlines, zones and the view stay sight's.
//! `scripts/convert_torchxrayvision.py` writes such a model.

mod densenet;
mod picture;

use candle_core::{Device, Tensor};
use image::GrayImage;
use nn::patch_maps::{cell_centres, sample};
use nn::{Framing, Result, Weights};
use serde::{Deserialize, Serialize};

use self::densenet::DenseNet;
use crate::ClassifierConfig;

/// Cells of a map along the picture's long side.
const MAP_CELLS: usize = 32;

pub struct Classifier {
    network: DenseNet,
    image_size: usize,
    device: Device,
}

/// What a classifier made of one picture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opinion {
    /// For each finding, the last layer's answer on each cell of the picture's central square: (findings, cells).
    logits: Vec<Vec<f32>>,
}

impl Classifier {
    /// The part of a sight model's tensors that is its classifier.
    pub const PART: &str = "classifier";

    pub fn new(weights: &Weights, config: &ClassifierConfig) -> Result<Self> {
        let (image_size, device) = (config.image_size, weights.device().clone());
        Ok(Self { network: DenseNet::new(weights, config)?, image_size, device })
    }

    /// The picture as the network reads it: (size, size), from -1024 to 1024.
    pub fn square(&self, picture: &GrayImage) -> Result<Tensor> {
        let size = self.image_size;
        Ok(Tensor::from_vec(picture::central_square(picture, size), (size, size), &self.device)?)
    }

    pub fn read(&self, picture: &GrayImage) -> Result<Opinion> {
        Ok(Opinion { logits: self.network.forward(&self.square(picture)?)?.to_vec2()? })
    }
}

impl Opinion {
    /// The last layer is linear, so its answer on the mean cell is the mean of its answers.
    pub fn scores(&self) -> Vec<f32> {
        self.logits.iter().map(|cells| cells.iter().sum::<f32>() / cells.len() as f32).collect()
    }

    /// Each finding's logits as rows that cover the picture. What the central square leaves out is as cold as its coldest cell.
    pub(crate) fn maps(&self, framing: Framing) -> Vec<Vec<Vec<f32>>> {
        let (size, short) = (framing.scaled_to(MAP_CELLS), framing.width.min(framing.height) as f32);
        let in_square = |[x, y]: [f32; 2]| {
            [(x, framing.width), (y, framing.height)].map(|(at, side)| 0.5 + (at - 0.5) * side as f32 / short)
        };
        let map = |logits: &Vec<f32>| {
            let coldest = logits.iter().copied().fold(f32::MAX, f32::min);
            let at = |point: [f32; 2]| match point.iter().all(|at| (0.0..=1.0).contains(at)) {
                true => sample(logits, point),
                false => coldest,
            };
            let cells: Vec<f32> = cell_centres(size).map(in_square).map(at).collect();
            cells.chunks(size[0]).map(<[f32]>::to_vec).collect()
        };
        self.logits.iter().map(map).collect()
    }
}
