//! The part of a sight model that tells frontal chests from other pictures, on its own.

use std::path::Path;

use dataset::{DataSet, Split};
use nn::{Architecture, ModelFolder};
use serde::Serialize;
use sight::{Config, View};

use crate::companions::Eyes;
use crate::corpus::{Corpus, Subset};
use crate::feature_cache::FeatureCache;
use crate::method::{Context, Parts};
use crate::seeing::LandmarkCases;
use crate::{Error, Result, Workplace};

/// What a sight model made of the views of a data set's frontal studies.
#[derive(Serialize)]
pub struct Screening {
    pub least_likeness: f32,
    pub studies: Vec<Screened>,
}

#[derive(Serialize)]
pub struct Screened {
    pub study: String,
    pub likeness: f32,
    pub refused: bool,
    pub view: View,
}

/// Writes a copy of the companion sight model whose landmarks are of the `train` split of each data set, and whose least likeness is set on
/// the first one's `val`. Returns that likeness.
pub fn fit_guard(data: &[DataSet], out: &Path, place: Workplace) -> Result<f32> {
    let corpus = Corpus::open(data, place)?;
    let held_out = Subset { set: 0, cases: corpus.select(0, Some(Split::Val), usize::MAX) };
    for (split, cases) in [(Split::Train, &corpus.training(0)), (Split::Val, &held_out.cases)] {
        if cases.is_empty() {
            let (data, split) = (corpus.sets[0].name.clone(), format!("its `{split}` split"));
            return Err(Error::Nothing { data, what: "frontal study", split });
        }
    }
    let base = place.companions.sight()?;
    let mut model =
        Parts { config: base.config::<Config>(Architecture::Sight)?, vocabulary: (), tensors: base.tensors()? };
    let cases = LandmarkCases::new(&corpus, &held_out);
    let features = FeatureCache::plain(&corpus, &cases.all(), (&model.config.encoder, &model.tensors), place)?;
    cases.fit(&mut model, &features)?;
    let card = format!(
        "{}\n## Guard\n\nIts landmarks were fitted anew by `app guard fit`, after it was scored.\n",
        base.card()
    );
    ModelFolder::write(
        out,
        (model.config.identity(), &model.config),
        &model.tensors,
        None,
        (base.scores().clone(), &card),
    )?;
    Ok(model.config.view.least_likeness)
}

/// Puts every study that `data` calls frontal before the companion sight model.
pub fn screen(data: &DataSet, place: Workplace) -> Result<Screening> {
    let corpus = Corpus::open(std::slice::from_ref(data), place)?;
    let cases = corpus.select(0, None, usize::MAX);
    let Eyes { observer, features, .. } = Eyes::open(&corpus, &cases, place)?;
    let context = Context { corpus: &corpus, features: &features, place, assessment: Default::default() };
    let studies = context.in_batches("Judging", &cases, |batch| {
        let screened = |(&case, film): (&usize, _)| {
            let sight::Observation { view, likeness, .. } = observer.observe(&film)?;
            Ok(Screened {
                study: corpus.cases[case].study.study_id.clone(),
                likeness,
                refused: view != View::Frontal,
                view,
            })
        };
        batch.iter().zip(features.load_plain(batch)?).map(screened).collect()
    })?;
    Ok(Screening { least_likeness: observer.config().view.least_likeness, studies })
}
