//! Hanging a study, and the pixels, headers and alignment that the viewports need.

mod devices;
mod lesions;
mod measurements;
mod outlining;
mod overlay;
mod referral;
mod stored_grid;

use archive::{Archive, Drawback, SeenView, Waiting};
use inference::kind_refusal;

pub use self::stored_grid::Positions;
use crate::activity::Announcer;
use crate::pictures::{decode, with_file};
use crate::reader::Reader;
use crate::timeline::Timeline;
use crate::{
    Action, Display, Edges, Error, Hanging, HeaderLine, Image, ImageId, Inference, Pixels, Result, StudyId,
    WindowPreset,
};

const PREVIEW_SIDE: u32 = 1200;

/// Hangs studies, serves their pixels and keeps measurements.
#[derive(Clone)]
pub struct Viewer {
    archive: Archive,
    reader: Reader,
    announcer: Announcer,
    inference: Inference,
}

impl Viewer {
    pub(crate) fn new(archive: &Archive, reader: &Reader, announcer: &Announcer, inference: &Inference) -> Viewer {
        Viewer {
            archive: archive.clone(),
            reader: reader.clone(),
            announcer: announcer.clone(),
            inference: inference.clone(),
        }
    }

    /// Hangs a study for the reader: its jobs go first from now on.
    pub async fn open_study(&self, study: StudyId) -> Result<Hanging> {
        // Before anything that waits: until then, background work for this study would be dropped as outdated.
        self.inference.focus_on(study);
        let hanging = self.hanging(study).await?;
        // A full disk must not keep the reader from the images; the report's first save will tell of it.
        let _ = self.note_viewed(study).await;
        Ok(hanging)
    }

    /// Enters in the audit log that the reader has seen the study or its report.
    pub async fn note_viewed(&self, study: StudyId) -> Result<()> {
        match self.reader.audit(Action::Viewed, study).await {
            // Where no disk at all takes the entry, the patient is still to be cared for.
            Err(Error::Archive(cause)) if cause.is_about_the_disk() => Ok(()),
            noted => noted,
        }
    }

    pub async fn hanging(&self, study: StudyId) -> Result<Hanging> {
        let timeline = match Timeline::of(&self.archive, study).await {
            Err(Error::Archive(cause)) if cause.is_about_the_disk() => Timeline::as_stored(&self.archive, study).await,
            timeline => timeline,
        }?;
        let current = timeline.entry(study)?;
        let view = &current.image().details.view;
        let same_view = timeline.priors(current).rfind(|prior| view.is_some() && prior.image().details.view == *view);
        let same_view_prior = same_view.map(|prior| prior.study.id);
        let earlier = timeline.earlier(current).map(|entry| entry.study.id).collect();
        Ok(Hanging {
            study,
            earlier,
            prior: timeline.latest_prior_of(study)?,
            same_view_prior,
            conflicts: self.archive.conflicting_patients(&timeline.patient).await?,
            merged: self.archive.patients_merged_into(timeline.patient.id).await?,
            questioned: self.archive.questioned_reports(timeline.patient.id).await?,
            compare_with_withdrawn: crate::withdrawn_priors::questioned(&self.archive, &timeline).await?,
            corrections: self
                .archive
                .corrections(Waiting { patient: Some(timeline.patient.id), ..Waiting::default() })
                .await?,
            patient: timeline.patient,
            timeline: timeline.entries,
        })
    }

    /// The one that the study is read on comes first.
    pub async fn images(&self, study: StudyId) -> Result<Vec<Image>> {
        Ok(Timeline::of(&self.archive, study).await?.entry(study)?.images.clone())
    }

    /// Makes `image` the one that hangs and that the models read, so that what they said of another turns stale.
    /// `None` leaves the choice to the rules again.
    pub async fn choose_image(&self, study: StudyId, image: Option<ImageId>) -> Result<()> {
        let images = self.images(study).await?;
        let chosen = image.map(|wanted| match images.iter().find(|image| image.id == wanted) {
            None => Err(Error::Invalid(format!("The study has no image {wanted}. `app images` lists those it has."))),
            Some(image) if image.details.drawback == Some(Drawback::Withdrawn) => {
                Err(Error::Invalid("A rejection note has withdrawn this image. Choose another.".into()))
            }
            Some(image) => Ok(image),
        });
        self.archive.choose_image(study, chosen.transpose()?, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }

    /// `curve` is 0 for the default display, or a [`WindowPreset`]'s.
    pub async fn pixels(&self, image: ImageId, curve: u32) -> Result<Pixels> {
        self.pixels_within(image, curve, u32::MAX).await
    }

    /// As [`Self::pixels`], but averaged down to about what a pane can show, which is several times quicker to send.
    pub async fn preview(&self, image: ImageId, curve: u32) -> Result<Pixels> {
        self.pixels_within(image, curve, PREVIEW_SIDE).await
    }

    async fn pixels_within(&self, image: ImageId, curve: u32, longest_side: u32) -> Result<Pixels> {
        let looks_frontal = looks_frontal(&self.archive.image(image).await?);
        with_file(&self.archive, image, move |store, file| {
            let radiograph = decode(store, file)?.with_overlays();
            let mut viewport = radiograph.for_viewport_with(curve as usize);
            let step = viewport.width.max(viewport.height).div_ceil(longest_side);
            if step > 1 {
                viewport.values = viewport.averaged(step as usize);
            }
            let imaging::Viewport { width, height, values, pixel_aspect, windows } = viewport;
            let windows = windows.into_iter().map(|window| WindowPreset {
                name: window.name,
                center: window.center,
                width: window.width,
                curve: window.curve as u32,
            });
            let orientation = radiograph.header().orientation;
            let edges = orientation.edges.or(looks_frontal.then_some(['R', 'L']));
            let edges = edges.map(|[left, right]| Edges { left, right, assumed: orientation.edges.is_none() });
            let rehung = orientation.turn != imaging::Turn::NONE;
            let display = Display { width, height, step, pixel_aspect, windows: windows.collect(), edges, rehung };
            Ok(Pixels { display, values })
        })
        .await
    }

    /// A PNG.
    pub async fn thumbnail(&self, image: ImageId) -> Result<Vec<u8>> {
        with_file(&self.archive, image, |store, file| Ok(inference::thumbnail(store, file)?)).await
    }

    pub async fn header(&self, image: ImageId) -> Result<Vec<HeaderLine>> {
        with_file(&self.archive, image, |store, file| {
            let attributes = imaging::attributes(&store.read(file).map_err(Error::damaged)?).map_err(Error::damaged)?;
            let line = |attribute: imaging::Attribute| HeaderLine {
                depth: attribute.depth as u32,
                tag: attribute.tag,
                name: attribute.name,
                value: attribute.value,
            };
            Ok(attributes.into_iter().map(line).collect())
        })
        .await
    }
}

/// Nothing that is known of the image speaks against a frontal chest film.
fn looks_frontal(Image { details, seen_view, .. }: &Image) -> bool {
    !details.lateral
        && seen_view.is_none_or(|view| view == SeenView::Frontal)
        && kind_refusal(details.modality.as_deref(), details.body_part.as_deref()).is_none()
}
