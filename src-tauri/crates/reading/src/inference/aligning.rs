//! Where the same anatomy lies on two films.

use archive::{FileHash, Store};
use imaging::Alignment;
use nn::{Features, ModelFolder};
use protrans::{Overlay, Pair};
use sight::Outlines;

use super::worker::{Ticket, Urgency};
use crate::blocking::blocking;
use crate::viewing::decode;
use crate::{Aligned, Error, Image, ImageId, Inference, JobKind, ModelRole, Result, StudyId};

const FAILED: &str = "The films could not be aligned: they do not agree well enough after any plausible warp. \
    In the window, align them by clicking a few points.";

/// Two films, and how they lie on each other.
struct Placing {
    /// The prior's and the current film's. Empty without a sight model.
    outlines: [Outlines; 2],
    /// By the outlines alone.
    rough: Option<Alignment>,
    found: Option<Alignment>,
}

pub(super) struct Films {
    features: [Features; 2],
    overlay: Option<Overlay>,
}

impl Films {
    pub fn pair(&self) -> Pair<'_> {
        Pair { films: self.features.each_ref(), overlay: self.overlay.as_ref() }
    }
}

impl Inference {
    /// `None` when no trustworthy alignment was found.
    pub async fn align(&self, prior: ImageId, current: ImageId) -> Result<Option<Alignment>> {
        let (prior, current) = (self.archive.image(prior).await?, self.archive.image(current).await?);
        let ticket = self.worker.enqueue(JobKind::Compare, current.study, Urgency::Awaited, 1);
        if self.is_switched_off().await? {
            return Ok(self.place_from([&prior, &current], Default::default()).await?.found);
        }
        Ok(self.place(&ticket, [&prior, &current]).await?.found)
    }

    /// Aligns the images that the models read of two studies of one patient.
    pub async fn align_studies(&self, prior: StudyId, current: StudyId) -> Result<Aligned> {
        self.shared_timeline(prior, current).await?;
        let ticket = self.worker.enqueue(JobKind::Compare, current, Urgency::Awaited, 1);
        let timeline = self.settled_timeline(&ticket, current).await?;
        let (prior, current) = (timeline.entry(prior)?, timeline.entry(current)?);
        let alignment = self.place(&ticket, [prior.image(), current.image()]).await?.found;
        let cautions = super::guards::identity_warning(&timeline.patient).map(|warning| warning.message);
        let warnings = alignment.is_none().then(|| FAILED.to_owned()).into_iter().chain(cautions).collect();
        Ok(Aligned { images: [prior.image().id, current.image().id], alignment, warnings })
    }

    /// Two images as a ProTrans model of `config` reads them. Where alignment fails, the outlines alone lay them on each other.
    pub(super) async fn films(
        &self,
        ticket: &Ticket,
        (model, config): (&ModelFolder, &protrans::Config),
        images: [&Image; 2],
    ) -> Result<Films> {
        let features = [
            ticket.features(model, &config.encoder, images[0]).await?,
            ticket.features(model, &config.encoder, images[1]).await?,
        ];
        if !config.aligned {
            return Ok(Films { features, overlay: None });
        }
        let Placing { outlines, rough, found } = self.place(ticket, images).await?;
        let alignment = found.or(rough);
        let across = |film, point| Some(alignment.as_ref()?.over(film).at(point));
        let overlay = Overlay::new(features.each_ref().map(Features::framing), outlines.each_ref(), across);
        Ok(Films { features, overlay: Some(overlay) })
    }

    async fn place(&self, ticket: &Ticket, images: [&Image; 2]) -> Result<Placing> {
        let outlines = [self.outlines(ticket, images[0]).await?, self.outlines(ticket, images[1]).await?];
        self.place_from(images, outlines).await
    }

    async fn place_from(&self, images: [&Image; 2], outlines: [Outlines; 2]) -> Result<Placing> {
        let corners = outlines[1].corners_with(&outlines[0]);
        let rough = Alignment::through(&corners);
        let (store, files, start) = (self.archive.store().clone(), images.map(|it| it.file.clone()), rough.clone());
        let key = format!("alignment 2 {}", FileHash::of(format!("{} {corners:?}", files[0]).as_bytes()));
        let found = blocking(move || alignment(&store, &key, &files, start.as_ref())).await?;
        Ok(Placing { outlines, rough, found })
    }

    /// Viewing works without a model, so a sight that cannot be had or run leaves them empty.
    pub(super) async fn outlines(&self, ticket: &Ticket, image: &Image) -> Result<Outlines> {
        let Ok(sight) = self.models.model_for(ModelRole::Sight, None).await else { return Ok(Outlines::default()) };
        match self.observation(ticket, &sight, image).await {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            seen => Ok(seen.map(|seen| seen.outlines).unwrap_or_default()),
        }
    }
}

fn alignment(
    store: &Store,
    key: &str,
    [prior, current]: &[FileHash; 2],
    start: Option<&Alignment>,
) -> Result<Option<Alignment>> {
    if let Some(cached) = store.cached(current, key).and_then(|json| serde_json::from_slice(&json).ok()) {
        return Ok(cached);
    }
    let picture = |file| decode(store, file).map(|film| film.picture());
    let pictures = rayon::join(|| picture(prior), || picture(current));
    let found = imaging::align(&pictures.0?, &pictures.1?, start);
    store.cache(current, key, &serde_json::to_vec(&found).map_err(Error::damaged)?);
    Ok(found)
}
