use candle_core::Tensor;
use nn::patch_maps::{Blur, log_sum_exp, mean_patch};
use nn::{Backbone, Error, Init, Linear, Pass, Progress, Result, Standardiser, Tensors, Weights, as_part};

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
    pub(crate) disease: Head,
    /// One for each of [`Config::added_findings`], so that learning one changes no other finding.
    added: Vec<Head>,
    /// For maps of one cell a patch that no outline taught.
    blur: Option<Blur>,
    air: Linear,
    anatomy: Trunk,
    masks: Linear,
    view: Linear,
    pub(crate) landmarks: Landmarks,
    pub(crate) classifier: Option<Classifier>,
}

/// From a film's features to the maps and scores of some findings.
pub(crate) struct Head {
    pub trunk: Trunk,
    local: Linear,
    /// Where each finding tends to lie: (findings, cells).
    places: Tensor,
    /// Reads the mean over the patches, for what shows all over the chest.
    diffuse: Linear,
}

impl Head {
    fn new(weights: &Weights, config: &Config, findings: usize) -> Result<Self> {
        let (width, per_patch) = (config.disease.width, config.mask_cells.max(1).pow(2));
        Ok(Self {
            trunk: Trunk::new(&weights.at("trunk"), config.disease, &config.encoder)?,
            local: Linear::scaled(&weights.at("local"), width, findings * per_patch, 0.5)?,
            places: weights.take("places", (findings, config.encoder.patches() * per_patch), Init::Constant(0.0))?,
            diffuse: Linear::scaled(&weights.at("diffuse"), width, findings, 0.5)?,
        })
    }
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
        let (encoder, findings) = (&config.encoder, config.findings.len() + config.further_findings.len());
        let (disease, anatomy) = (weights.at("disease"), weights.at("anatomy"));
        let cells = Part::ALL.len() * CELLS_PER_PATCH.pow(2);
        let added = (0..config.added_findings.len()).map(|at| Head::new(&weights.at("added").at(at), config, 1));
        Ok(Self {
            config: config.clone(),
            backbone: Backbone::within(weights, encoder)?,
            standardiser: Standardiser::new(weights, encoder.feature_width())?,
            disease: Head::new(&disease, config, findings)?,
            added: added.collect::<Result<_>>()?,
            blur: (config.mask_cells == 0).then(|| Blur::new(encoder.grid(), weights.device())).transpose()?,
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

    /// Gives a finished model a head for `finding`. That starts as a copy of the trunk under the other findings and, for
    /// one of [`Config::further_findings`], takes over what the model has learned of it.
    pub fn add_finding(config: &mut Config, tensors: &mut Tensors, finding: &str, seed: u64) -> Result<()> {
        let mut head = Weights::draw(seed, |weights| Head::new(weights, config, 1))?;
        let further = config.further_findings.iter().position(|it| it == finding);
        for (name, own) in &mut head {
            let key = format!("disease.{name}");
            let shared = tensors.get_mut(&key).ok_or(Error::MissingTensor(key))?;
            if name.starts_with("trunk.") {
                *own = shared.copy()?;
            } else if let Some(at) = further {
                let rows = own.dim(0)?;
                let first = (config.findings.len() + at) * rows;
                let others = (0..shared.dim(0)?).filter(|row| !(first..first + rows).contains(row));
                let others = Tensor::from_iter(others.map(|row| row as u32), shared.device())?;
                *own =
                    shared.index_select(&Tensor::arange(first as u32, (first + rows) as u32, shared.device())?, 0)?;
                *shared = shared.index_select(&others, 0)?;
            }
        }
        tensors.extend(as_part(&format!("added.{}", config.added_findings.len()), head));
        config.further_findings.retain(|it| it != finding);
        config.calibration.remove(finding);
        config.added_findings.push(finding.to_owned());
        Ok(())
    }

    /// What the losses read of a batch: the features themselves or, where the encoder learns, what it makes of the squares.
    pub fn features(&self, images: &Tensor) -> Result<Tensor> {
        self.backbone.as_ref().map_or(Ok(images.clone()), |backbone| backbone.forward(images))
    }

    pub(crate) fn disease(&self, standardised: &Tensor, pass: &Pass) -> Result<Disease> {
        let patches = self.disease.trunk.forward(standardised, pass)?; // (images, patches, width)
        let (mut scores, mut maps) = self.findings(&self.disease, &patches)?;
        for head in &self.added {
            let (score, map) = self.findings(head, &head.trunk.forward(standardised, pass)?)?;
            (scores, maps) = (Tensor::cat(&[scores, score], 1)?, Tensor::cat(&[maps, map], 1)?.contiguous()?);
        }
        let air = (self.air.forward(&patches)? * GAIN)?; // (images, patches, 2)
        Ok(Disease { scores, maps, opacity: (air.get_on_dim(2, 0)? + RARE)?, lung: air.get_on_dim(2, 1)? })
    }

    /// A head's scores and maps, as in [`Disease`]. `patches`: (images, patches, width), from its trunk.
    fn findings(&self, head: &Head, patches: &Tensor) -> Result<(Tensor, Tensor)> {
        let local = self.spread(&head.local.forward(patches)?, self.config.mask_cells.max(1))?.flatten_from(2)?;
        let local = self.blur.as_ref().map_or(Ok(local.clone()), |blur| blur.forward(&local))?;
        let maps = (local.broadcast_add(&head.places)? * GAIN)?;
        let peaks = (log_sum_exp(&maps)?.squeeze(2)? - (maps.dim(2)? as f64).ln())?;
        Ok((((peaks + head.diffuse.forward(&mean_patch(patches)?)?)? + RARE)?, maps))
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
