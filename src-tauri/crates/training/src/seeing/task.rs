//! Sight's training batches.

use candle_core::Tensor;
use clinical::Finding;
use dataset::{DataSet, Split};
use nn::losses::Term;
use nn::{Features, Pass, Weights};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use sight::{ABNORMAL, Config, Drawn, Labelled, Observer, Sight, Start, View, logit};

use super::added::new_findings;
use super::calibration::Sample;
use super::labels::Labels;
use super::{Model, SightTrainer, StageObjective, is_trained};
use crate::Result;
use crate::corpus::{Case, Corpus, spread};
use crate::method::{Context, nothing};
use crate::recipe::{DataRecipe, Stage};
use crate::sampling::Sampler;
use crate::shown::Shown;
use crate::trainer::Task;

/// Of a batch of practice films, the share that are training films as they are, so that the sick count as frontal too.
const UNALTERED_SHARE: f64 = 0.15;
/// A phantom's labels are certain, so its scores are taught to lie this much further out than a real film's would.
const SYNTHETIC_MARGIN: f32 = 3.0;
/// How many training films show where a finished model's scores lie.
const SURVEYED: usize = 1000;

pub struct SeeingTask<'a> {
    model: Sight,
    /// A finished model as it was before this run, unless all that it knew is frozen.
    start: Option<Sight>,
    config: Config,
    labels: Labels<'a>,
    labelled: Option<Sampler>,
    /// Those of them that radiologists outlined, and their further share of a batch.
    outlined: (Option<Sampler>, f64),
    practice: Vec<(Features, Drawn)>,
    /// By data set.
    prevalences: Vec<Prevalence>,
    context: Context<'a>,
}

pub struct Batch {
    labelled: Option<(Tensor, Vec<Labelled>)>,
    drawn: Option<(Tensor, Vec<Drawn>)>,
}

/// How much commoner each finding is in a data set than in the first that has it, in log-odds; see [`Labelled::excess`].
struct Prevalence {
    /// `None` where the set never has a finding.
    findings: Vec<Option<f32>>,
    opaque: f32,
}

impl<'a> SeeingTask<'a> {
    pub fn new(model: &Model, recipe: &DataRecipe, context: Context<'a>) -> Result<Self> {
        let (config, corpus) = (&model.config, context.corpus);
        let new = new_findings(config);
        let classes = |case: &Case| match new.is_empty() {
            true => Vec::from_iter(case.findings.iter().flatten().map(|&finding| finding as usize)),
            false => (0..new.len()).filter(|&at| case.shows_label(&new[at]) == Some(true)).collect(),
        };
        let labelled = corpus.training_cases().into_iter().filter_map(|index| {
            let case = &corpus.cases[index];
            case.is_labelled().then(|| (index, case.study.synthetic, classes(case)))
        });
        let labelled: Vec<_> = labelled.collect();
        let outlined = labelled.iter().filter(|(case, ..)| corpus.is_outlined(*case)).cloned();
        let (outlined, labels) = (Sampler::new(outlined, recipe), Labels::learned(config, corpus));
        let (labelled, practice) =
            (Sampler::new(labelled.into_iter(), recipe), recipe.practice.make(&config.encoder, context)?);
        if labelled.is_none() && practice.is_empty() {
            return Err(nothing::<SightTrainer>(corpus, Some(Split::Train)));
        }
        let load = |tensors| Weights::load(tensors, context.place.device, |weights| Sight::new(weights, config));
        let excess_of = |(at, _)| excess(corpus, |case| Some(labels.standing(case, at)?.present));
        let mut findings: Vec<_> = config.learned().enumerate().map(excess_of).collect();
        let mut start = None;
        if is_trained(config) {
            let copies = Weights::copies(&model.tensors)?;
            let observer = Observer::new(config, copies.clone(), context.place.device)?;
            for (by_set, offset) in findings.iter_mut().zip(offsets(&observer, context)?) {
                by_set.iter_mut().for_each(|excess| *excess = excess.map(|excess| excess + offset));
            }
            let moves = model.tensors.iter().any(|(name, tensor)| name.starts_with("disease.") && tensor.is_variable());
            start = moves.then(|| load(copies)).transpose()?;
        }
        let prevalences = excess(corpus, is_opaque).into_iter().enumerate().map(|(set, opaque)| Prevalence {
            findings: findings.iter().map(|by_set| by_set[set]).collect(),
            opaque: opaque.unwrap_or(0.0),
        });
        Ok(Self {
            model: load(model.tensors.clone())?,
            start,
            config: config.clone(),
            labels,
            labelled,
            outlined: (outlined, recipe.outlined_share),
            practice,
            prevalences: prevalences.collect(),
            context,
        })
    }

    fn labels(&self, shown: &Shown, with_sides: bool) -> Labelled {
        let (case, learned) = (shown.case, self.config.learned());
        let reported = with_sides.then(|| case.reported()).flatten();
        let side = |name: &str| {
            let finding: Finding = name.parse().ok().filter(|&it| it != Finding::Cardiomegaly)?;
            reported.as_ref()?.described(finding.on_film())?.side.filter(|_| case.shows(finding) == Some(true))
        };
        let Prevalence { findings, opaque } = &self.prevalences[case.set];
        let (cells, is_outlined) = (self.config.mask_side(), self.context.corpus.sets[case.set].outlined);
        let present: Vec<_> = (0..findings.len()).map(|at| Some(self.labels.standing(case, at)?.present)).collect();
        // Where only some lesions are outlined, an empty mask for every other film would drown them.
        let is_archive = self.context.corpus.sets[case.set].name == DataSet::ARCHIVE;
        let is_rejected = |name: &str| is_archive && case.study.ruled_out.iter().any(|it| it.name() == name);
        let mask = |(name, present): (&str, &Option<bool>)| match present {
            _ if self.config.mask_cells == 0 || name == ABNORMAL => None,
            Some(false) => (is_outlined || is_rejected(name)).then(|| vec![0.0; cells * cells]),
            _ => shown.mask(name, cells),
        };
        let masks: Vec<_> = learned.clone().zip(&present).map(mask).collect();
        let region = |(name, mask): (&str, &Option<_>)| mask.is_none().then(|| shown.patch_weights(name, cells))?;
        let margin = |present: Option<bool>| match present.filter(|_| case.study.synthetic && !is_trained(&self.config))
        {
            Some(true) => -SYNTHETIC_MARGIN,
            Some(false) => SYNTHETIC_MARGIN,
            None => 0.0,
        };
        Labelled {
            excess: findings
                .iter()
                .zip(&present)
                .map(|(excess, present)| excess.unwrap_or(0.0) + margin(*present))
                .collect(),
            present,
            sides: learned.clone().map(side).collect(),
            regions: learned.zip(&masks).map(region).collect(),
            masks,
            opaque: is_opaque(case),
            opaque_excess: *opaque,
        }
    }
}

/// An effusion or a mass whitens a lung too, but a label does not say how much.
fn is_opaque(case: &Case) -> Option<bool> {
    let is_opaque = [Finding::Opacity, Finding::Edema].iter().any(|&finding| case.shows(finding) == Some(true));
    (is_opaque || case.is_normal()).then_some(is_opaque)
}

/// For each data set; see [`Prevalence`]. Phantoms are in no danger of passing for real films, so they have no excess.
fn excess(corpus: &Corpus, shows: impl Fn(&Case) -> Option<bool>) -> Vec<Option<f32>> {
    let odds = |set: usize| {
        let known: Vec<_> = corpus.training(set).into_iter().filter_map(|case| shows(&corpus.cases[case])).collect();
        let positives = known.iter().filter(|present| **present).count();
        (positives > 0).then(|| logit(positives as f32 / (known.len() + 1) as f32))
    };
    let odds: Vec<_> = corpus.sets.iter().enumerate().map(|(index, set)| (set.synthetic, odds(index))).collect();
    let natural = odds.iter().find_map(|&(synthetic, odds)| odds.filter(|_| !synthetic));
    odds.iter().map(|&(synthetic, odds)| Some(odds? - natural.filter(|_| !synthetic).or(odds)?)).collect()
}

/// What each of a finished model's scores needs to fit the prevalence of the first data set with labels. It is added for the
/// model, whose few steps should go to telling films apart, and which is calibrated afterwards.
fn offsets(observer: &Observer, context: Context) -> Result<Vec<f32>> {
    let known = &context.corpus.cases;
    let mut cases: Vec<_> = context.corpus.training_cases().into_iter().filter(|&it| known[it].is_labelled()).collect();
    let first_set = cases.first().map(|&case| known[case].set);
    cases.retain(|&case| Some(known[case].set) == first_set);
    let cases = spread(&cases, SURVEYED);
    let scores =
        context.in_batches("Observing", &cases, |it| Ok(observer.scores(&context.features.load_plain(it)?)?))?;
    let offset = |(index, name): (usize, &str)| {
        let film = |(&case, scores): (&usize, &Vec<f32>)| Some((scores[index], known[case].shows_label(name)?, false));
        let films: Vec<_> = cases.iter().zip(&scores).filter_map(film).collect();
        let prevalence = (films.iter().filter(|film| film.1).count() as f32 + 0.5) / (films.len() + 1) as f32;
        if films.is_empty() { 0.0 } else { Sample { name, films, prevalence }.at_scale(1.0).bias }
    };
    Ok(observer.config().learned().enumerate().map(offset).collect())
}

impl Task<StageObjective> for SeeingTask<'_> {
    type Batch = Batch;

    fn batch(&self, stage: &Stage<StageObjective>, generator: &mut ChaCha8Rng) -> Result<Batch> {
        let (Context { corpus, features, .. }, losses) = (self.context, stage.objective.losses);
        let mut batch = Batch { labelled: None, drawn: None };
        if let Some(sampler) =
            self.labelled.as_ref().filter(|_| losses.findings + losses.boxes + losses.masks + losses.opaque_films > 0.0)
        {
            let (outlined, share) = &self.outlined;
            let mut draw = || {
                let sampler = outlined.as_ref().filter(|_| generator.random_bool(*share)).unwrap_or(sampler);
                features.any_view(sampler.draw(generator), generator)
            };
            let views: Vec<_> = (0..stage.batch).map(|_| draw()).collect();
            let films = features.inputs(&views)?;
            let labels = views.iter().zip(&films).map(|(&view, film)| {
                self.labels(
                    &Shown { case: &corpus.cases[view.case], framing: film.framing(), jitter: features.jitter(view) },
                    losses.sides > 0.0,
                )
            });
            batch.labelled = Some((Features::stack(&films)?, labels.collect()));
        }
        let mut drawn = Vec::new();
        for _ in 0..stage.objective.practice_batch {
            match self.labelled.as_ref().filter(|_| generator.random_bool(UNALTERED_SHARE)) {
                Some(sampler) => {
                    let film = features.inputs(&[features.any_view(sampler.draw(generator), generator)])?.remove(0);
                    drawn.push((film, Drawn { view: View::Frontal, masks: [const { None }; 3], opacity: None }));
                }
                None => drawn.extend(self.practice.choose(generator).cloned()),
            }
        }
        let (films, drawn): (Vec<_>, Vec<_>) = drawn.into_iter().unzip();
        batch.drawn = (!films.is_empty()).then(|| Features::stack(&films)).transpose()?.map(|films| (films, drawn));
        Ok(batch)
    }

    fn loss(&self, batch: &Batch, StageObjective { losses, .. }: &StageObjective, pass: &Pass) -> Result<Vec<Term>> {
        let (device, mut terms) = (self.context.place.device, Vec::new());
        if let Some((films, labels)) = &batch.labelled {
            let films = Features::upload(films, device)?;
            let start = self.start.as_ref().filter(|_| losses.start > 0.0);
            let former = start.map(|start| start.features(&films)).transpose()?;
            let findings = self.config.learned().count() - new_findings(&self.config).len();
            let start = start.zip(former.as_ref()).map(|(model, features)| Start { model, features, findings });
            terms.extend(self.model.labelled_loss(&self.model.features(&films)?, labels, (losses, start), pass)?);
        }
        if let Some((films, drawn)) = &batch.drawn {
            terms.extend(self.model.drawn_loss(
                &self.model.features(&Features::upload(films, device)?)?,
                drawn,
                losses,
                pass,
            )?);
        }
        if terms.is_empty() { Err(nothing::<SightTrainer>(self.context.corpus, Some(Split::Train))) } else { Ok(terms) }
    }
}
