use imaging::Alignment;
use inference::{Urgency, align_without_model};

use super::warnings::identity_warning;
use crate::{Aligned, ImageId, Inference, JobKind, Result, StudyId};

const FAILED: &str = "The films could not be aligned: they do not agree well enough after any plausible warp. \
    In the window, align them by clicking a few points.";

impl Inference {
    /// `None` when no trustworthy alignment was found.
    pub async fn align(&self, prior: ImageId, current: ImageId) -> Result<Option<Alignment>> {
        let (prior, current) = (self.archive.image(prior).await?, self.archive.image(current).await?);
        if self.is_switched_off().await? {
            return Ok(align_without_model(self.archive.store(), [&prior, &current]).await?);
        }
        Ok(self.worker.enqueue(JobKind::Compare, current.study, Urgency::Awaited).align([&prior, &current]).await?)
    }

    /// Aligns the images that the models read of two studies of one patient.
    pub async fn align_studies(&self, prior: StudyId, current: StudyId) -> Result<Aligned> {
        self.shared_timeline(prior, current).await?;
        let ticket = self.worker.enqueue(JobKind::Compare, current, Urgency::Awaited);
        let timeline = self.settled_timeline(&ticket, current).await?;
        let images = [timeline.entry(prior)?.image(), timeline.entry(current)?.image()];
        let alignment = ticket.align(images).await?;
        let cautions = identity_warning(&timeline.patient).map(|warning| warning.message);
        let warnings = alignment.is_none().then(|| FAILED.to_owned()).into_iter().chain(cautions).collect();
        Ok(Aligned { images: images.map(|image| image.id), alignment, warnings })
    }
}
