//! ProTrans says which way each finding went, and maps where. The plan makes the verdict of that.

use archive::ResultKind;
use clinical::{Finding, Progression};
use nn::{Architecture, Device, ModelFolder};
use protrans::{Comparer, FindingChange};
use serde::{Deserialize, Serialize};

use super::{Kind, Starter};
use crate::{Pair, Result, Ticket};

pub(crate) const KIND: Kind = Kind {
    architecture: Architecture::Protrans,
    starter: Some(Starter { name: "protrans-starter", open: protrans::starter }),
    check: |model| Comparer::load(model, &Device::Cpu).map(drop),
    write_freely: None,
};

const JUDGEMENTS: ResultKind<Vec<Judgement>, 2> = ResultKind::named("judgements");

/// Rows of values from 0 to 1, covering a whole picture.
pub type Map = Vec<Vec<f32>>;

/// The model's evidence on one finding of a pair. Arrays of three are in the order of `Progression::ALL`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Judgement {
    pub finding: Finding,
    /// What it is sure enough to say, if the finding is there.
    pub(crate) stated: Option<Progression>,
    pub probabilities: [f32; 3],
    pub in_prior: f32,
    pub in_current: f32,
    pub maps: [Map; 3],
    pub prior_maps: [Map; 3],
}

impl Ticket {
    pub async fn judgements(&self, model: &ModelFolder, pair: &Pair<'_>) -> Result<Vec<Judgement>> {
        let judging = async {
            let films = self.films(model, &model.config(Architecture::Protrans)?, pair.images()).await?;
            let model = model.clone();
            let changes =
                self.run(move |engines| Ok(engines.get(&model, Comparer::load)?.compare(films.pair())?)).await?;
            let judgement = |change| {
                let FindingChange { finding, stated, probabilities, in_prior, in_current, maps, prior_maps, .. } =
                    change;
                Judgement { finding, stated, probabilities, in_prior, in_current, maps, prior_maps }
            };
            Ok(changes.into_iter().map(judgement).collect())
        };
        self.remembered(JUDGEMENTS.of(pair.files(), model.hash()), judging).await
    }
}
