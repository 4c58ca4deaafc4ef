//! What sight says of single films, and which film of a study it takes for the frontal one.

use archive::SeenView;
use inference::{Observation, Outlines, Ticket, Urgency};

use super::warnings::enforce;
use crate::measuring::measure;
use crate::timeline::Timeline;
use crate::{
    Anatomy, Annotation, Image, ImageId, Inference, JobKind, ModelRole, ObserveOptions, Observed, Result, StudyId, Tool,
};

/// Under this a proposed ratio is stored, once the reader has moved or taken it.
const RATIO_UID: &str = "sight-ratio";

impl Inference {
    /// Reads the study's frontal image, with no history.
    pub async fn observe(&self, study: StudyId, options: &ObserveOptions) -> Result<Observed> {
        let ticket = self.worker.enqueue(JobKind::Observe, study, Urgency::Awaited);
        let model = self.models.model_for(ModelRole::Sight, options.model.as_deref()).await?;
        let timeline = self.settled_timeline(&ticket, study).await?;
        let image = timeline.entry(study)?.image();
        let warnings = Vec::from_iter(enforce(ticket.refusal_by(&model, image).await?, options.force)?);
        Ok(Observed { observation: ticket.observation(&model, image).await?, model: model.name().to_owned(), warnings })
    }

    /// `None` for an image that the guards refuse.
    pub async fn anatomy(&self, image: ImageId) -> Result<Option<Anatomy>> {
        let image = self.archive.image(image).await?;
        let Some(Observation { outlines, .. }) = self.observe_for_viewer(&image).await? else { return Ok(None) };
        let in_pixels = |[x, y]: [f32; 2]| {
            [f64::from(x) * f64::from(image.details.width), f64::from(y) * f64::from(image.details.height)]
        };
        let ratio = outlines.ratio_points().map(|points| {
            let (uid, points) = (RATIO_UID.to_owned(), points.map(in_pixels).into());
            measure(Annotation { uid, tool: Tool::CardiothoracicRatio, points, label: String::new() }, &image.details)
        });
        let Outlines { right_lung, left_lung, heart } = outlines;
        Ok(Some(Anatomy { right_lung, left_lung, heart, ratio: ratio.transpose()? }))
    }

    /// `None` where the reader has switched the models off, or the guards refuse.
    pub(crate) async fn observe_for_viewer(&self, image: &Image) -> Result<Option<Observation>> {
        let ticket = self.worker.enqueue(JobKind::Observe, image.study, Urgency::Awaited);
        if self.is_switched_off().await? || ticket.refusal(image).await?.is_some() {
            return Ok(None);
        }
        Ok(Some(ticket.observation(&self.models.model_for(ModelRole::Sight, None).await?, image).await?))
    }

    /// The patient's timeline, once sight has picked the frontal image of each study that has several. A header can be wrong.
    pub(super) async fn settled_timeline(&self, ticket: &Ticket, study: StudyId) -> Result<Timeline> {
        let (timeline, mut looked) = (Timeline::of(&self.archive, study).await?, false);
        for entry in &timeline.entries {
            if entry.images.iter().filter(|image| !image.details.lateral).count() < 2
                || entry.image().seen_view == Some(SeenView::Frontal)
            {
                continue;
            }
            for image in entry.images.iter().filter(|image| image.seen_view.is_none() && !image.details.lateral) {
                let view = ticket.seen_view(image).await?;
                self.archive.set_seen_view(image.id, view).await?;
                looked = true;
                if view == SeenView::Frontal {
                    break;
                }
            }
        }
        if looked { Timeline::of(&self.archive, study).await } else { Ok(timeline) }
    }
}
