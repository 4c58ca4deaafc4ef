use protrans::Captioner;

use super::guards::enforce;
use super::results::{CAPTION, pair};
use super::worker::Urgency;
use crate::timeline::order;
use crate::{Caption, Inference, JobKind, ModelRole, Result, StudyId};

impl Inference {
    /// What the captioner in use says of a pair. It is apart from [`Self::compare`] so that verdicts never wait
    /// for a language model. `None` without a captioner, and where the order is unknown, since a caption has a direction.
    pub async fn caption(&self, prior: StudyId, current: StudyId, force: bool) -> Result<Option<Caption>> {
        let timeline = self.shared_timeline(prior, current).await?;
        let (prior, current) = (timeline.entry(prior)?, timeline.entry(current)?);
        if ModelRole::Caption.chosen(&self.archive.settings().await?).is_none()
            || order(&prior.study, &current.study).is_none()
        {
            return Ok(None);
        }
        let ticket = self.worker.enqueue(JobKind::Compare, current.study.id, Urgency::Awaited, 1);
        for entry in [current, prior] {
            enforce(self.refusal(&ticket, entry.image()).await?, force)?;
        }
        let model = self.models.model_for(ModelRole::Caption, None).await?;
        let (pair, name) = (pair(prior, current), model.name().to_owned());
        if let Some(text) = self.archive.result(CAPTION.of(pair, model.hash())).await? {
            return Ok(Some(Caption { text, model: name }));
        }
        let folder = model.clone();
        let config = ticket.run(move |engines| Ok(engines.get::<Captioner>(&folder)?.config().clone())).await?;
        let (films, folder) =
            (self.films(&ticket, (&model, &config), [prior.image(), current.image()]).await?, model.clone());
        let text = ticket
            .run(move |engines| Ok(engines.get::<Captioner>(&folder)?.caption(&[films.pair()])?.remove(0)))
            .await?;
        self.archive.add_result(CAPTION.of(pair, model.hash()), &text).await?;
        Ok(Some(Caption { text, model: name }))
    }
}
