use candle_core::Tensor;
use nn::patch_maps::{Blur, log_sum_exp, mean_patch};
use nn::{Backbone, Init, Linear, Pass, Progress, Result, Standardiser, Tensors, Weights};

use crate::trunk::Trunk;
use crate::{Classifier, Config, Landmarks, Part, View};

/// Each patch is outlined at this many cells a side.
pub const CELLS_PER_PATCH: usize = 4;
/// Lets maps and masks grow steep at the learning rate of the other layers.
const GAIN: f64 = 3.0;
/// Most patches are clear, and most labels absent.
const RARE: f64 = -3.0;

/// Two trunks, because findings need heavy dropout and outlines need every detail.
pub struct Sight {
    pub(crate) config: Config,
    /// What the two trunks read has passed it.
    pub(crate) standardiser: Standardiser,
    disease: Trunk,
    local: Linear,
    /// Where each finding tends to lie: (findings, patches).
    places: Tensor,
    blur: Blur,
    /// Reads the mean over the patches, for what shows all over the chest.
    diffuse: Linear,
    air: Linear,
    anatomy: Trunk,
    masks: Linear,
    view: Linear,
    pub(crate) landmarks: Landmarks,
    pub(crate) classifier: Option<Classifier>,
}

/// Logits of what is wrong.
pub(crate) struct Disease {
    /// (images, findings)
    pub scores: Tensor,
    /// (images, findings, patches)
    pub maps: Tensor,
    /// How much of its air each patch has lost: (images, patches).
    pub opacity: Tensor,
    /// Whether a patch is lung, which confines a film-level label's lesson on opacity: (images, patches).
    pub lung: Tensor,
}

/// Logits of what is where.
pub(crate) struct Anatomy {
    /// (images, parts, cells, cells)
    pub masks: Tensor,
    /// (images, views)
    pub views: Tensor,
}

impl Sight {
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        config.check()?;
        let (encoder, findings) = (&config.encoder, config.learned().count());
        let (disease, anatomy) = (weights.at("disease"), weights.at("anatomy"));
        let cells = Part::ALL.len() * CELLS_PER_PATCH.pow(2);
        Ok(Self {
            config: config.clone(),
            standardiser: Standardiser::new(weights, encoder.feature_width())?,
            disease: Trunk::new(&disease.at("trunk"), config.disease, encoder)?,
            local: Linear::scaled(&disease.at("local"), config.disease.width, findings, 0.5)?,
            places: disease.take("places", (findings, encoder.patches()), Init::Constant(0.0))?,
            blur: Blur::new(encoder.grid(), weights.device())?,
            diffuse: Linear::scaled(&disease.at("diffuse"), config.disease.width, findings, 0.5)?,
            air: Linear::scaled(&disease.at("air"), config.disease.width, 2, 0.5)?,
            anatomy: Trunk::new(&anatomy.at("trunk"), config.anatomy, encoder)?,
            masks: Linear::scaled(&anatomy.at("masks"), config.anatomy.width, cells, 0.5)?,
            view: Linear::new(&anatomy.at("view"), config.anatomy.width, View::ALL.len())?,
            landmarks: Landmarks::new(&weights.at(Landmarks::PART), encoder)?,
            classifier: config
                .classifier
                .as_ref()
                .map(|it| Classifier::new(&weights.at(Classifier::PART), it))
                .transpose()?,
        })
    }

    /// Pins a new model's encoder.
    pub fn start(config: &mut Config, progress: Progress) -> Result<Tensors> {
        config.check()?;
        Backbone::start(&mut config.encoder, progress)
    }

    pub(crate) fn disease(&self, standardised: &Tensor, pass: &Pass) -> Result<Disease> {
        let patches = self.disease.forward(standardised, pass)?; // (images, patches, width)
        let local = self.blur.forward(&self.local.forward(&patches)?.transpose(1, 2)?)?;
        let maps = (local.broadcast_add(&self.places)? * GAIN)?;
        let peaks = (log_sum_exp(&maps)?.squeeze(2)? - (self.config.encoder.patches() as f64).ln())?;
        let scores = ((peaks + self.diffuse.forward(&mean_patch(&patches)?)?)? + RARE)?;
        let air = (self.air.forward(&patches)? * GAIN)?; // (images, patches, 2)
        Ok(Disease { scores, maps, opacity: (air.get_on_dim(2, 0)? + RARE)?, lung: air.get_on_dim(2, 1)? })
    }

    pub(crate) fn anatomy(&self, standardised: &Tensor, pass: &Pass) -> Result<Anatomy> {
        let patches = self.anatomy.forward(standardised, pass)?; // (images, patches, width)
        let (images, grid, side) = (patches.dim(0)?, self.config.encoder.grid(), CELLS_PER_PATCH);
        let cells =
            (self.masks.forward(&patches)? * GAIN)?.reshape(&[images, grid, grid, Part::ALL.len(), side, side])?;
        let rows = cells.permute([0, 3, 1, 4, 2, 5])?; // (images, parts, grid, side, grid, side)
        Ok(Anatomy {
            masks: rows.reshape((images, Part::ALL.len(), grid * side, grid * side))?,
            views: (self.view.forward(&mean_patch(&patches)?)? * GAIN)?,
        })
    }
}
