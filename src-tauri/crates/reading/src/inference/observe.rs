//! What sight says of single films, and which film of a study it takes for the frontal one.

use archive::SeenView;
use nn::ModelFolder;
use sight::{Observation, Observer, Outlines, View};

use super::guards::enforce;
use super::header_refusal;
use super::results::OBSERVATION;
use super::worker::{Ticket, Urgency};
use crate::timeline::Timeline;
use crate::viewing::measure;
use crate::{
    Anatomy, Annotation, Image, ImageId, Inference, JobKind, ModelRole, ObserveOptions, Observed, Result, StudyId, Tool,
};

/// Under this a proposed ratio is stored, once the reader has moved or taken it.
const RATIO_UID: &str = "sight-ratio";

impl Inference {
    /// Reads the study's frontal image, with no history.
    pub async fn observe(&self, study: StudyId, options: &ObserveOptions) -> Result<Observed> {
        let ticket = self.worker.enqueue(JobKind::Observe, study, Urgency::Awaited, 1);
        let model = self.models.model_for(ModelRole::Sight, options.model.as_deref()).await?;
        let timeline = self.settled_timeline(&ticket, study).await?;
        let image = timeline.entry(study)?.image();
        let warnings = Vec::from_iter(enforce(self.refusal_by(&model, &ticket, image).await?, options.force)?);
        Ok(Observed {
            observation: self.observation(&ticket, &model, image).await?,
            model: model.name().to_owned(),
            warnings,
        })
    }

    /// `None` for an image that the guards refuse.
    pub async fn anatomy(&self, image: ImageId) -> Result<Option<Anatomy>> {
        let image = self.archive.image(image).await?;
        let ticket = self.worker.enqueue(JobKind::Observe, image.study, Urgency::Awaited, 1);
        if self.is_switched_off().await? || self.refusal(&ticket, &image).await?.is_some() {
            return Ok(None);
        }
        let outlines =
            self.observation(&ticket, &self.models.model_for(ModelRole::Sight, None).await?, &image).await?.outlines;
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

    /// Each image is read once by each model.
    pub(super) async fn observation(&self, ticket: &Ticket, model: &ModelFolder, image: &Image) -> Result<Observation> {
        if let Some(stored) = self.archive.result(OBSERVATION.of([&image.file], model.hash())).await? {
            return Ok(stored);
        }
        let (folder, file) = (model.clone(), image.file.clone());
        let observing = ticket.run(move |engines| {
            let config = engines.get::<Observer>(&folder)?.config().clone();
            let features = engines.features(&folder, &config.encoder, &file)?;
            let picture = config.classifier.map(|_| engines.picture(&file)).transpose()?;
            let observer = engines.get::<Observer>(&folder)?;
            let opinion = picture.map(|picture| observer.opinion(&picture)).transpose()?.flatten();
            Ok(observer.observe_with(&features, opinion.as_ref())?)
        });
        let observation = observing.await?;
        self.archive.add_result(OBSERVATION.of([&image.file], model.hash()), &observation).await?;
        Ok(observation)
    }

    /// The patient's timeline, once sight has picked the frontal image of each study whose headers do not.
    pub(super) async fn settled_timeline(&self, ticket: &Ticket, study: StudyId) -> Result<Timeline> {
        let (timeline, mut looked) = (Timeline::of(&self.archive, study).await?, false);
        for entry in &timeline.entries {
            let is_silent = |image: &&Image| !matches!(image.details.view.as_deref(), Some("AP" | "PA"));
            if entry.images.len() == 1
                || !is_silent(&entry.image())
                || entry.image().seen_view == Some(SeenView::Frontal)
            {
                continue;
            }
            for image in entry.images.iter().filter(|image| image.seen_view.is_none() && !image.details.lateral) {
                let view = self.seen_view(ticket, image).await?;
                self.archive.set_seen_view(image.id, view).await?;
                looked = true;
                if view == SeenView::Frontal {
                    break;
                }
            }
        }
        if looked { Timeline::of(&self.archive, study).await } else { Ok(timeline) }
    }

    async fn seen_view(&self, ticket: &Ticket, image: &Image) -> Result<SeenView> {
        if self.refusal(ticket, image).await?.is_none() {
            return Ok(SeenView::Frontal);
        }
        let sight = self.models.model_for(ModelRole::Sight, None).await?;
        let is_lateral =
            header_refusal(image).is_none() && self.observation(ticket, &sight, image).await?.view == View::Lateral;
        Ok(if is_lateral { SeenView::Lateral } else { SeenView::Other })
    }
}
