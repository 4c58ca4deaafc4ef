//! Sight says what one film shows.

use archive::{Image, ResultKind};
use nn::{Architecture, Device, ModelFolder, ModelRole};
use sight::{Observation, Observer};

use super::{Kind, Starter};
use crate::{Error, Result, Ticket};

pub const KIND: Kind = Kind {
    architecture: Architecture::Sight,
    starter: Some(Starter { name: "sight-starter", open: sight::starter }),
    check: |model| Observer::load(model, &Device::Cpu).map(drop),
    write_freely: None,
};

const OBSERVATION: ResultKind<Observation, 1> = ResultKind::named("observation");

impl Ticket {
    /// Each image is read once by each model.
    pub async fn observation(&self, model: &ModelFolder, image: &Image) -> Result<Observation> {
        let (folder, file) = (model.clone(), image.file.clone());
        let observing = self.run(move |engines| {
            let config = engines.get(&folder, Observer::load)?.config().clone();
            let features = engines.features(&folder, &config.encoder, &file)?;
            let picture = config.classifier.map(|_| engines.picture(&file)).transpose()?;
            let observer = engines.get(&folder, Observer::load)?;
            let opinion = picture.map(|picture| observer.opinion(&picture)).transpose()?.flatten();
            Ok(observer.observe_with(&features, opinion.as_ref())?)
        });
        self.remembered(OBSERVATION.of([&image.file], model.hash()), observing).await
    }

    /// By the model in use. Viewing works without one, so a sight that cannot be had or run gives `None`.
    pub(crate) async fn seen(&self, image: &Image) -> Result<Option<Observation>> {
        let Ok(sight) = self.models.model_for(ModelRole::Sight, None).await else { return Ok(None) };
        match self.observation(&sight, image).await {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            seen => Ok(seen.ok()),
        }
    }
}
