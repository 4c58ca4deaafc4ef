//! Pairs of cases as a ProTrans model reads them: each film's features and, for an aligned model, their overlay.

use imaging::Alignment;
use nn::{Backbone, Features};
use plan::Judged;
use protrans::{Comparer, Judgement, Overlay, Pair};
use rayon::prelude::*;
use sight::Observation;

use crate::Result;
use crate::companions::Eyes;
use crate::corpus::distinct;
use crate::feature_cache::{FeatureCache, View, picture};
use crate::method::Context;

pub struct Pairing<'a> {
    /// Alignment starts from its outlines. `None` for a model that is not aligned.
    pub eyes: Option<Eyes>,
    context: Context<'a>,
}

impl<'a> Pairing<'a> {
    /// Aligns whichever of `pairs` never were. The cases of `others` may be paired later.
    pub fn open(aligned: bool, pairs: &[[usize; 2]], others: &[usize], context: Context<'a>) -> Result<Self> {
        let cases = distinct(pairs.iter().flatten().chain(others).copied());
        let pairing =
            Self { eyes: aligned.then(|| Eyes::open(context.corpus, &cases, context.place)).transpose()?, context };
        if let Some(eyes) = &pairing.eyes {
            pairing.each("Outlining", &cases, |&case| eyes.glance(case).map(drop))?;
            pairing.each("Aligning", pairs, |&pair| pairing.found(pair).map(drop))?;
        }
        Ok(pairing)
    }

    fn each<I: Sync>(&self, task: &str, items: &[I], work: impl Fn(&I) -> Result<()> + Sync) -> Result<Vec<()>> {
        self.context.in_batches(task, items, |batch| {
            self.context.place.stop_if_interrupted()?;
            batch.par_iter().map(&work).collect()
        })
    }

    /// Sight's observations of both cases, without their maps.
    pub fn glances(&self, cases: [usize; 2]) -> Result<Option<[Observation; 2]>> {
        self.eyes.as_ref().map(|eyes| eyes.glances(cases)).transpose()
    }

    /// The alignment by image detail. Two patients' ribs have nothing in common, so strangers get none.
    pub fn found(&self, cases @ [prior, current]: [usize; 2]) -> Result<Option<Alignment>> {
        let all = &self.context.corpus.cases;
        let is_one_patient = prior.abs_diff(current) <= all[prior.max(current)].priors;
        let Some(eyes) = self.eyes.as_ref().filter(|_| is_one_patient && prior != current) else { return Ok(None) };
        if prior > current {
            return Ok(self.found([current, prior])?.map(Alignment::swapped));
        }
        eyes.features.remembered(&format!("alignment 3 from {}", eyes.hash), &cases, || {
            let start = rough(&eyes.glances(cases)?);
            Ok(imaging::align(&picture(&all[prior].study.image)?, &picture(&all[current].study.image)?, start.as_ref()))
        })
    }

    /// `films` are what `views` look like to the model.
    pub fn overlaid(&self, views: [View; 2], films: [Features; 2]) -> Result<Pair> {
        let cases = views.map(|view| view.case);
        let Some(seen) = self.glances(cases)? else { return Ok(films.into()) };
        let alignment = self.found(cases)?.or_else(|| rough(&seen));
        let (framings, outlines) = (films.each_ref().map(Features::framing), seen.each_ref().map(|it| &it.outlines));
        let mut overlay =
            Overlay::new(framings, outlines, |film, point| Some(alignment.as_ref()?.over(film).at(point)));
        if views.iter().any(|view| view.number > 0) {
            overlay = overlay.jittered(views.map(|view| self.context.features.jitter(view)));
        }
        Ok(Pair { films, overlay: Some(overlay), seen: Some(seen) })
    }

    pub fn load(&self, pairs: &[[View; 2]]) -> Result<Vec<Pair>> {
        let films = self.context.features.load(pairs.as_flattened())?;
        pairs.par_iter().zip(films.as_chunks().0).map(|(&views, films)| self.overlaid(views, films.clone())).collect()
    }

    pub fn load_plain(&self, pairs: impl IntoIterator<Item = [usize; 2]>) -> Result<Vec<Pair>> {
        self.load(&pairs.into_iter().map(|cases| cases.map(View::plain)).collect::<Vec<_>>())
    }
}

fn rough([prior, current]: &[Observation; 2]) -> Option<Alignment> {
    Alignment::through(&current.outlines.corners_with(&prior.outlines))
}

/// The companion ProTrans model's word on each finding. `pairs` are a prior and a current case each.
pub fn judge(pairs: &[[usize; 2]], context: Context) -> Result<Vec<Vec<Judged>>> {
    let Context { corpus, place, .. } = context;
    let folder = place.companions.change.clone().map_or_else(protrans::starter, Ok)?;
    let comparer = Comparer::load(&folder, place.device)?;
    let (config, backbone) = (comparer.config(), folder.tensors_of(|part| part == Backbone::PART)?);
    let features = FeatureCache::plain(corpus, &distinct(pairs.concat()), (&config.encoder, &backbone), place)?;
    let pairing = Pairing::open(config.aligned, pairs, &[], Context { features: &features, ..context })?;
    context.in_batches("Comparing", pairs, |batch| {
        let evidence = comparer.weigh(&pairing.load_plain(batch.iter().copied())?)?;
        let judged = |evidence| {
            let Judgement { finding, stated, worsening_side, .. } = comparer.judge_without_maps(evidence);
            Judged { finding, way: stated, worsening_side }
        };
        Ok(evidence.iter().map(|findings| findings.iter().map(judged).collect()).collect())
    })
}
