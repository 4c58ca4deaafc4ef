//! ProTrans says which way each finding went, and maps where. The plan makes the verdict of that.

use archive::ResultKind;
use nn::{Architecture, Device, ModelFolder, ModelRole};
use protrans::{Comparer, Judgement};

use super::{Kind, Starter};
use crate::{Pair, Result, Ticket};

pub(crate) const KIND: Kind = Kind {
    architecture: Architecture::Protrans,
    starter: Some(Starter { name: "protrans-starter", open: protrans::starter }),
    check: |model| Comparer::load(model, &Device::Cpu).map(drop),
    write_freely: None,
};

const JUDGEMENTS: ResultKind<Vec<Judgement>, 2> = ResultKind::named("judgements");

const STRANGERS: ResultKind<bool, 2> = ResultKind::named("strangers");

/// Rows of values from 0 to 1, covering a whole picture.
pub type Map = Vec<Vec<f32>>;

impl Ticket {
    pub async fn judgements(&self, model: &ModelFolder, pair: &Pair<'_>) -> Result<Vec<Judgement>> {
        let judging = async {
            let films = self.films(model, &model.config(Architecture::Protrans)?, pair.images()).await?;
            let model = model.clone();
            self.run(move |engines| Ok(engines.get(&model, Comparer::load)?.compare(&films)?)).await
        };
        // Sight's outlines start the alignment, and its answers have a say in the probabilities.
        let sight = self.models.model_for(ModelRole::Sight, None).await.ok();
        let models = [model.hash(), sight.as_ref().map_or("", ModelFolder::hash)].concat();
        self.remembered(JUDGEMENTS.of(pair.files(), &models), judging).await
    }

    /// Whether the two films seem to be of different people.
    pub async fn seem_strangers(&self, model: &ModelFolder, pair: &Pair<'_>) -> Result<bool> {
        let judging = async {
            let films = self.both_features(model, &model.config(Architecture::Protrans)?, pair.images()).await?;
            let model = model.clone();
            self.run(move |engines| Ok(engines.get(&model, Comparer::load)?.seem_strangers(&films)?)).await
        };
        self.remembered(STRANGERS.of(pair.files(), model.hash()), judging).await
    }
}
