//! A captioner words the change that a ProTrans sees, through a language model.

use archive::ResultKind;
use nn::{Architecture, Device, ModelFolder};
use protrans::{Captioner, CaptionerConfig, Projector};

use super::Kind;
use crate::{ModelEvent, Pair, Result, Ticket};

pub const KIND: Kind = Kind {
    architecture: Architecture::Captioner,
    starter: None,
    check: |model| Projector::load(model, &Device::Cpu).map(drop),
    write_freely: None,
};

const CAPTION: ResultKind<String, 2> = ResultKind::named("caption");

impl Ticket {
    /// As the model wrote it. [`crate::PairPlan::objections`] reads it against the plan.
    pub async fn caption(&self, model: &ModelFolder, pair: &Pair<'_>) -> Result<String> {
        let writing = async {
            let config: CaptionerConfig = model.config(Architecture::Captioner)?;
            let (films, model) = (self.films(model, &config.protrans, pair.images()).await?, model.clone());
            let listener = self.models.listener.clone();
            let writing = self.run(move |engines| {
                let progress = |bytes_done, bytes| listener(ModelEvent::Download { bytes_done, bytes });
                let captioner = engines.get(&model, |model, device| Captioner::load(model, device, &progress))?;
                Ok(captioner.caption(std::slice::from_ref(&films))?.remove(0))
            });
            writing.await
        };
        self.remembered(CAPTION.of(pair.files(), model.hash()), writing).await
    }
}
