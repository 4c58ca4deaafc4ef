//! What the models must not be asked.

use archive::{Drawback, Image, ResultKind, SeenView};
use image::GrayImage;
use nn::{ModelFolder, ModelRole};
use sight::View;

use crate::error::blocking;
use crate::{Error, Models, Result, Ticket, thumbnail};

/// Why the picture is refused, if it is.
const REFUSAL: ResultKind<Option<String>, 1> = ResultKind::named("guard_verdict");

/// Projection radiography, and the two codes under which scanned and converted films arrive.
const RADIOGRAPH_MODALITIES: [&str; 7] = ["CR", "DX", "RG", "DR", "XR", "OT", "SC"];

/// In grey levels of a thumbnail. A radiograph's is some tens.
const LEAST_DEVIATION: f64 = 3.0;
/// Between thumbnail pixels two apart. A radiograph's is above 0.7, and that of noise about 0.
const LEAST_CORRELATION: f64 = 0.4;

const UNLIKE_A_CHEST: &str =
    "The picture does not look like a frontal chest: it may be a lateral view, another body part or no radiograph.";

/// Why, by its header, an image is no frontal chest radiograph. What a header leaves out is not held against it.
pub fn header_refusal(image: &Image) -> Option<String> {
    let (chosen, image) = (image.chosen, &image.details);
    let reason = match image.drawback {
        Some(Drawback::Withdrawn) => Some("A rejection note has withdrawn this image."),
        _ if image.lateral && chosen => Some("The image that was chosen for this study is a lateral view."),
        _ if image.lateral => Some("The study has only lateral views."),
        _ => None,
    };
    kind_refusal(image.modality.as_deref(), image.body_part.as_deref()).or_else(|| reason.map(str::to_owned))
}

/// Why an image or a series is no chest radiograph, in any view.
pub fn kind_refusal(modality: Option<&str>, body_part: Option<&str>) -> Option<String> {
    if let Some(modality) = modality.filter(|modality| !RADIOGRAPH_MODALITIES.contains(modality)) {
        return Some(format!("The modality is {modality}, not a radiograph."));
    }
    body_part
        .filter(|part| imaging::is_other_body_part(part))
        .map(|part| format!("The body part is {part}, not the chest."))
}

fn picture_refusal(thumbnail: &GrayImage) -> Option<&'static str> {
    let greys = thumbnail.as_raw();
    let mean = greys.iter().map(|&grey| f64::from(grey)).sum::<f64>() / greys.len() as f64;
    let covariance = |lag: usize| {
        let products =
            greys.iter().zip(greys.iter().skip(lag)).map(|(&a, &b)| (f64::from(a) - mean) * (f64::from(b) - mean));
        products.sum::<f64>() / greys.len() as f64
    };
    let variance = covariance(0);
    if variance < LEAST_DEVIATION.powi(2) {
        Some("The picture is blank.")
    } else {
        (covariance(2) < LEAST_CORRELATION * variance).then_some("The picture is noise.")
    }
}

impl Ticket {
    /// Why no model should read `image`. Its picture is judged once by the sight model in use.
    pub async fn refusal(&self, image: &Image) -> Result<Option<String>> {
        match header_refusal(image) {
            None => self.refusal_by(&self.models.model_for(ModelRole::Sight, None).await?, image).await,
            refused => Ok(refused),
        }
    }

    pub async fn refusal_by(&self, sight: &ModelFolder, image: &Image) -> Result<Option<String>> {
        if let Some(reason) = header_refusal(image) {
            return Ok(Some(reason));
        }
        let judging = async {
            let reason = match self.emptiness(image).await? {
                None => (self.observation(sight, image).await?.view != View::Frontal).then_some(UNLIKE_A_CHEST),
                empty => empty,
            };
            Ok(reason.map(str::to_owned))
        };
        self.remembered(REFUSAL.of([&image.file], sight.hash()), judging).await
    }

    pub async fn seen_view(&self, image: &Image) -> Result<SeenView> {
        if self.refusal(image).await?.is_none() {
            return Ok(SeenView::Frontal);
        }
        let sight = self.models.model_for(ModelRole::Sight, None).await?;
        let is_lateral =
            header_refusal(image).is_none() && self.observation(&sight, image).await?.view == View::Lateral;
        Ok(if is_lateral { SeenView::Lateral } else { SeenView::Other })
    }

    /// Whether a model may read `image` beside a frontal view. One that its header calls lateral need not look frontal.
    pub(crate) async fn is_chest_view(&self, image: &Image) -> Result<bool> {
        if !image.details.lateral {
            return Ok(self.refusal(image).await?.is_none());
        }
        let mut if_frontal = image.clone();
        if_frontal.details.lateral = false;
        Ok(header_refusal(&if_frontal).is_none() && self.emptiness(image).await?.is_none())
    }

    /// Whether the picture is blank or noise, in words.
    async fn emptiness(&self, image: &Image) -> Result<Option<&'static str>> {
        let (store, file) = (self.models.archive.store().clone(), image.file.clone());
        let png = blocking(move || thumbnail(&store, &file)).await?;
        Ok(picture_refusal(&image::load_from_memory(&png).map_err(Error::damaged)?.into_luma8()))
    }
}

impl Models {
    /// What [`Ticket::refusal`] has said or would say without looking at the picture.
    pub async fn known_refusal(&self, image: &Image) -> Result<Option<String>> {
        // Reporting works without a model.
        let Ok(sight) = self.model_for(ModelRole::Sight, None).await else { return Ok(header_refusal(image)) };
        Ok(header_refusal(image).or(self.archive.result(REFUSAL.of([&image.file], sight.hash())).await?.flatten()))
    }
}
