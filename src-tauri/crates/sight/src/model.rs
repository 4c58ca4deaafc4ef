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
/// The log-odds that an outline takes in a cell whose map is at zero.
pub(crate) const UNMARKED: f32 = -4.0;

/// Two trunks, because findings need heavy dropout and outlines need every detail.
pub struct Sight {
    pub(crate) config: Config,
    backbone: Option<Backbone>,
    /// What the two trunks read has passed it.
    pub(crate) standardiser: Standardiser,
    pub(crate) disease: Trunk,
    local: Linear,
    /// Where each finding tends to lie: (findings, cells).
    places: Tensor,
    /// For maps of one cell a patch that no outline taught.
    blur: Option<Blur>,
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
    /// (images, findings, cells), each of which is a mask once [`UNMARKED`] is added.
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
        let per_patch = config.mask_cells.max(1).pow(2);
        Ok(Self {
            config: config.clone(),
            backbone: Backbone::within(weights, encoder)?,
            standardiser: Standardiser::new(weights, encoder.feature_width())?,
            disease: Trunk::new(&disease.at("trunk"), config.disease, encoder)?,
            local: Linear::scaled(&disease.at("local"), config.disease.width, findings * per_patch, 0.5)?,
            places: disease.take("places", (findings, encoder.patches() * per_patch), Init::Constant(0.0))?,
            blur: (config.mask_cells == 0).then(|| Blur::new(encoder.grid(), weights.device())).transpose()?,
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

    /// What the losses read of a batch: the features themselves or, where the encoder learns, what it makes of the squares.
    pub fn features(&self, images: &Tensor) -> Result<Tensor> {
        self.backbone.as_ref().map_or(Ok(images.clone()), |backbone| backbone.forward(images))
    }

    pub(crate) fn disease(&self, standardised: &Tensor, pass: &Pass) -> Result<Disease> {
        let patches = self.disease.forward(standardised, pass)?; // (images, patches, width)
        let local = self.spread(&self.local.forward(&patches)?, self.config.mask_cells.max(1))?.flatten_from(2)?;
        let local = self.blur.as_ref().map_or(Ok(local.clone()), |blur| blur.forward(&local))?;
        let maps = (local.broadcast_add(&self.places)? * GAIN)?;
        let peaks = (log_sum_exp(&maps)?.squeeze(2)? - (maps.dim(2)? as f64).ln())?;
        let scores = ((peaks + self.diffuse.forward(&mean_patch(&patches)?)?)? + RARE)?;
        let air = (self.air.forward(&patches)? * GAIN)?; // (images, patches, 2)
        Ok(Disease { scores, maps, opacity: (air.get_on_dim(2, 0)? + RARE)?, lung: air.get_on_dim(2, 1)? })
    }

    pub(crate) fn anatomy(&self, standardised: &Tensor, pass: &Pass) -> Result<Anatomy> {
        let patches = self.anatomy.forward(standardised, pass)?; // (images, patches, width)
        Ok(Anatomy {
            masks: self.spread(&(self.masks.forward(&patches)? * GAIN)?, CELLS_PER_PATCH)?,
            views: (self.view.forward(&mean_patch(&patches)?)? * GAIN)?,
        })
    }

    /// Lays out each patch's `side` by `side` cells: (images, patches, masks * side * side) to (images, masks, cells, cells).
    fn spread(&self, values: &Tensor, side: usize) -> Result<Tensor> {
        let ((images, _, width), grid) = (values.dims3()?, self.config.encoder.grid());
        let masks = width / side.pow(2);
        let cells = values.reshape(&[images, grid, grid, masks, side, side])?;
        let rows = cells.permute([0, 3, 1, 4, 2, 5])?; // (images, masks, grid, side, grid, side)
        Ok(rows.reshape((images, masks, grid * side, grid * side))?)
    }
}
