//! What the models must not be asked, and what the reader should know when they are.

use archive::Drawback;
use dataset::Projection;
use image::GrayImage;
use nn::ModelFolder;
use sight::View;

use super::results::GUARD_VERDICT;
use super::worker::Ticket;
use crate::timeline::days_between;
use crate::viewing::{thumbnail, with_file};
use crate::{Error, Image, Inference, ModelRole, Patient, Result, StudyId, TimelineEntry, Warning, WarningKind};

/// Projection radiography, and the two codes under which scanned and converted films arrive.
const RADIOGRAPH_MODALITIES: [&str; 7] = ["CR", "DX", "RG", "DR", "XR", "OT", "SC"];
/// Parts of Body Part Examined values that take in the chest, as DICOM and as sites spell them.
const CHEST_WORDS: [&str; 8] = ["CHEST", "THORAX", "TORAX", "LUNG", "HEART", "CXR", "RIB", "MEDIASTIN"];
const OLD_PRIOR_DAYS: i64 = 2 * 365;

/// In grey levels of a thumbnail. A radiograph's is some tens.
const LEAST_DEVIATION: f64 = 3.0;
/// Between thumbnail pixels two apart. A radiograph's is above 0.7, and that of noise about 0.
const LEAST_CORRELATION: f64 = 0.4;

/// Archives of format 1 hold verdicts under this name. They stand until a sight model has looked at the picture.
const GUARD_OF_FORMAT_1: &str = "guard 0bd1615a09516bc6d5ff53f2 0.44747436";

const UNLIKE_A_CHEST: &str =
    "The picture does not look like a frontal chest: it may be a lateral view, another body part or no radiograph.";

/// Why, by its header, an image is no frontal chest radiograph. What a header leaves out is not held against it.
pub(crate) fn header_refusal(image: &Image) -> Option<String> {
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
pub(crate) fn kind_refusal(modality: Option<&str>, body_part: Option<&str>) -> Option<String> {
    let is_chest = |part: &&str| CHEST_WORDS.iter().any(|word| part.contains(word));
    if let Some(modality) = modality.filter(|modality| !RADIOGRAPH_MODALITIES.contains(modality)) {
        return Some(format!("The modality is {modality}, not a radiograph."));
    }
    body_part.filter(|part| !is_chest(part)).map(|part| format!("The body part is {part}, not the chest."))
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

impl Inference {
    /// Why no model should read `image`. Its picture is judged once by the sight model in use, as a step of `ticket`'s job.
    pub(super) async fn refusal(&self, ticket: &Ticket, image: &Image) -> Result<Option<String>> {
        match header_refusal(image) {
            None => self.refusal_by(&self.models.model_for(ModelRole::Sight, None).await?, ticket, image).await,
            refused => Ok(refused),
        }
    }

    pub(super) async fn refusal_by(
        &self,
        sight: &ModelFolder,
        ticket: &Ticket,
        image: &Image,
    ) -> Result<Option<String>> {
        if let Some(reason) = header_refusal(image) {
            return Ok(Some(reason));
        }
        if let Some(verdict) = self.archive.result(GUARD_VERDICT.of([&image.file], sight.hash())).await? {
            return Ok(verdict);
        }
        let verdict = match self.emptiness(image).await? {
            Some(reason) => Some(reason),
            None => (self.observation(ticket, sight, image).await?.view != View::Frontal).then_some(UNLIKE_A_CHEST),
        };
        let verdict = verdict.map(str::to_owned);
        self.archive.add_result(GUARD_VERDICT.of([&image.file], sight.hash()), &verdict).await?;
        Ok(verdict)
    }

    /// Whether a model may read `image` beside a frontal view. One that its header calls lateral need not look frontal.
    pub(super) async fn is_chest_view(&self, ticket: &Ticket, image: &Image) -> Result<bool> {
        if !image.details.lateral {
            return Ok(self.refusal(ticket, image).await?.is_none());
        }
        let mut if_frontal = image.clone();
        if_frontal.details.lateral = false;
        Ok(header_refusal(&if_frontal).is_none() && self.emptiness(image).await?.is_none())
    }

    /// What [`Self::refusal`] has said or would say without looking at the picture.
    pub(super) async fn known_refusal(&self, image: &Image) -> Result<Option<String>> {
        // Reporting works without a model.
        let Ok(sight) = self.models.model_for(ModelRole::Sight, None).await else { return Ok(header_refusal(image)) };
        let judged = self.archive.result(GUARD_VERDICT.of([&image.file], sight.hash())).await?;
        let judged = match judged {
            None => self.archive.result(GUARD_VERDICT.of([&image.file], GUARD_OF_FORMAT_1)).await?,
            judged => judged,
        };
        Ok(header_refusal(image).or(judged.flatten()))
    }

    /// The guard can be wrong, so the reader is told when it kept one of `priors` out of a draft's `history`.
    pub(super) async fn refused_priors_warning(
        &self,
        priors: &[&TimelineEntry],
        history: &[StudyId],
    ) -> Result<Option<Warning>> {
        for prior in priors.iter().rev().filter(|prior| !history.contains(&prior.study.id)) {
            if let Some(reason) = self.known_refusal(prior.image()).await? {
                let message = format!("An earlier study was left out of the history. {reason}");
                return Ok(Some(Warning::new(WarningKind::HistoryIncomplete, message)));
            }
        }
        Ok(None)
    }

    /// Whether the picture is blank or noise, in words.
    async fn emptiness(&self, image: &Image) -> Result<Option<&'static str>> {
        with_file(&self.archive, image.id, |store, file| {
            let thumbnail = image::load_from_memory(&thumbnail(store, file)?).map_err(Error::damaged)?;
            Ok(picture_refusal(&thumbnail.into_luma8()))
        })
        .await
    }
}

/// A refusal is an error, or under `force` a warning.
pub(super) fn enforce(refusal: Option<String>, force: bool) -> Result<Option<Warning>> {
    match refusal {
        Some(reason) if !force => Err(Error::Refused(reason)),
        refusal => Ok(refusal.map(|reason| {
            Warning::new(WarningKind::Forced, format!("{reason} The guard was overridden, so this may mean nothing."))
        })),
    }
}

pub(super) fn identity_warning(patient: &Patient) -> Option<Warning> {
    let message = "Another patient has this ID with another name, birth date or sex. Their studies were not used.";
    patient.conflicted.then(|| Warning::new(WarningKind::IdentityConflict, message))
}

/// The two views, if one is AP and the other PA.
pub(super) fn differing_views(prior: &TimelineEntry, current: &TimelineEntry) -> Option<[&'static str; 2]> {
    Projection::opposed([prior, current].map(|entry| entry.image().details.view.as_deref()))
}

/// What makes two studies hard to compare.
pub(super) fn pair_warnings(prior: &TimelineEntry, current: &TimelineEntry) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if let Some([before, now]) = differing_views(prior, current) {
        let message =
            format!("The prior is {before} and this study is {now}, which alone changes the heart and the bases.");
        warnings.push(Warning::new(WarningKind::ViewsDiffer, message));
    }
    if let Some(days) = days_between(&prior.study, &current.study).filter(|&days| days > OLD_PRIOR_DAYS) {
        let message = format!("The prior is {} years older, so a change may not be recent.", days / 365);
        warnings.push(Warning::new(WarningKind::OldPrior, message));
    }
    warnings
}

impl Warning {
    pub(super) fn new(kind: WarningKind, message: impl Into<String>) -> Warning {
        Warning { kind, message: message.into() }
    }
}
