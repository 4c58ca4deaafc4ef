//! Published models that can be installed by name.

use std::cell::Cell;
use std::path::Path;

use nn::Architecture;

use crate::{Error, ModelEvent, ModelOffer, Models, Result};

const HUB_NAME: &str = "aehrc/cxrmate";
const INSTALLED_NAME: &str = "cxrmate";
const MEGABYTE: u64 = 1_000_000;

impl ModelOffer {
    /// The offer with this hub name.
    pub fn named(name: &str) -> Option<ModelOffer> {
        name.eq_ignore_ascii_case(HUB_NAME).then(|| ModelOffer {
            name: HUB_NAME.into(),
            title: Architecture::Cxrmate.to_string(),
            description:
                "Drafts reports from all views of a study and the prior report. Trained by its authors on MIMIC-CXR."
                    .into(),
            megabytes: 450,
            terms: format!("https://huggingface.co/{HUB_NAME}"),
        })
    }
}

/// What a model is called once it is installed, also when it is named as on the hub.
pub(super) fn installed_name(name: &str) -> &str {
    if ModelOffer::named(name).is_some() { INSTALLED_NAME } else { name }
}

pub(super) fn unknown_source(source: &Path) -> Error {
    Error::Invalid(format!(
        "{source:?} is neither a folder nor a published model that Interval can run. Name a model's folder, or {HUB_NAME}."
    ))
}

impl Models {
    /// The published models that are not installed. Asks no server.
    pub async fn offers(&self) -> Result<Vec<ModelOffer>> {
        let installed = self.list().await?.iter().any(|model| model.published);
        Ok(ModelOffer::named(HUB_NAME).filter(|_| !installed).into_iter().collect())
    }

    /// Shows an offer's terms in the user's browser. It takes no address, so the page can open nothing else.
    pub fn open_terms(&self, offer: &str) -> Result<()> {
        let ModelOffer { terms, .. } = ModelOffer::named(offer).ok_or_else(|| unknown_source(offer.as_ref()))?;
        open::that_detached(&terms)
            .map_err(|cause| Error::Invalid(format!("No browser could be started ({cause}). Open {terms} in one.")))
    }

    /// Writes the published model at `origin`, a hub name or a folder, into `folder` as one of ours. Blocks.
    pub(super) fn convert_published(&self, origin: &str, folder: &Path) -> Result<()> {
        let announced = Cell::new(None);
        let progress = |bytes_done: u64, bytes: u64| {
            if announced.replace(Some(bytes_done / MEGABYTE)) != Some(bytes_done / MEGABYTE) || bytes_done == bytes {
                (self.listener)(ModelEvent::Download { bytes_done, bytes });
            }
        };
        let converted = cxrmate::convert(origin, folder, &progress);
        // A download that failed is over too.
        (self.listener)(ModelEvent::Download { bytes_done: 0, bytes: 0 });
        converted.map_err(|error| Error::UnusableModel(error.to_string()))
    }
}
