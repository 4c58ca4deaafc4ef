//! Where the same anatomy lies on two films.

use archive::{Image, Store};
use imaging::Alignment;
use nn::{Features, ModelFolder};
use protrans::{Overlay, Pair};
use serde_json::json;
use sight::{Observation, Outlines};

use crate::case::digest;
use crate::error::blocking;
use crate::pictures::decode;
use crate::{Error, Result, Ticket};

/// Two films, and how they lie on each other.
struct Placing {
    /// The prior and the current film, where a sight model could read them.
    seen: Option<[Observation; 2]>,
    /// Theirs, or else empty.
    outlines: [Outlines; 2],
    /// By the outlines alone.
    rough: Option<Alignment>,
    found: Option<Alignment>,
}

impl Ticket {
    /// The prior on the current image. `None` when no trustworthy alignment was found.
    pub async fn align(&self, images: [&Image; 2]) -> Result<Option<Alignment>> {
        Ok(self.place(images).await?.found)
    }

    /// Two images as a ProTrans model of `config` reads them. Where alignment fails, the outlines alone lay them on each other.
    pub(crate) async fn films(
        &self,
        model: &ModelFolder,
        config: &protrans::Config,
        images: [&Image; 2],
    ) -> Result<Pair> {
        let features = self.both_features(model, config, images).await?;
        if !config.aligned {
            return Ok(features.into());
        }
        let Placing { seen, outlines, rough, found } = self.place(images).await?;
        let alignment = found.or(rough);
        let across = |film, point| Some(alignment.as_ref()?.over(film).at(point));
        let overlay = Overlay::new(features.each_ref().map(Features::framing), outlines.each_ref(), across);
        Ok(Pair { films: features, overlay: Some(overlay), seen })
    }

    pub(crate) async fn both_features(
        &self,
        model: &ModelFolder,
        config: &protrans::Config,
        [prior, current]: [&Image; 2],
    ) -> Result<[Features; 2]> {
        Ok([self.features(model, &config.encoder, prior).await?, self.features(model, &config.encoder, current).await?])
    }

    async fn place(&self, images: [&Image; 2]) -> Result<Placing> {
        let seen = self.seen(images[0]).await?.zip(self.seen(images[1]).await?);
        place(self.models.archive.store(), images, seen.map(Into::into)).await
    }
}

/// As [`Ticket::align`], by the pixels alone.
pub async fn align_without_model(store: &Store, images: [&Image; 2]) -> Result<Option<Alignment>> {
    Ok(place(store, images, None).await?.found)
}

async fn place(store: &Store, images: [&Image; 2], seen: Option<[Observation; 2]>) -> Result<Placing> {
    let (store, [prior, current]) = (store.clone(), images.map(|image| image.file.clone()));
    blocking(move || {
        let outlines = seen.as_ref().map(|seen| seen.each_ref().map(|it| it.outlines.clone())).unwrap_or_default();
        let corners = outlines[1].corners_with(&outlines[0]);
        let (rough, key) = (Alignment::through(&corners), format!("alignment 2 {}", digest(json!([prior, corners]))));
        let found = store.cached_or(&current, &key, || {
            let picture = |file| decode(&store, file).map(|film| film.picture());
            let pictures = rayon::join(|| picture(&prior), || picture(&current));
            serde_json::to_vec(&imaging::align(&pictures.0?, &pictures.1?, rough.as_ref())).map_err(Error::damaged)
        })?;
        let found = serde_json::from_slice(&found).map_err(Error::damaged)?;
        Ok(Placing { seen, outlines, rough, found })
    })
    .await
}
