//! Scores a model, or several seeds of one, and compares them with others on the same patients.

use std::path::Path;

use dataset::{DataSet, Split};
use nn::{Architecture, ModelFolder};
use scoring::{Baseline, Contender, Evaluation, ModelComparison, Score, Scoreboard, mean_over_seeds};

use crate::{Assessment, Error, Predictions, Result, Workplace, evaluate, record};

/// An evaluation, with the predictions that it rests on.
#[derive(Debug)]
pub struct Results {
    pub evaluation: Evaluation,
    pub(crate) new: Side,
    pub(crate) former: Option<Side>,
}

/// One model, or several seeds.
#[derive(Debug)]
pub(crate) struct Side {
    pub name: String,
    /// Those that all of its runs know.
    findings: Vec<String>,
    /// Never empty.
    pub runs: Vec<Predictions>,
}

impl Results {
    pub(crate) fn of(model: &str, (evaluation, predictions): (Evaluation, Predictions)) -> Results {
        Results { evaluation, new: Side::new(model.to_owned(), vec![predictions]), former: None }
    }

    /// Of the first seed.
    pub fn predictions(&self) -> &Predictions {
        &self.new.runs[0]
    }

    pub fn scoreboard(&self) -> Scoreboard<'_> {
        let former = self.former.as_ref().zip(self.evaluation.baseline.as_ref());
        let former = former.map(|(side, baseline)| side.contender(&baseline.scores));
        Scoreboard::new(self.new.contender(&self.evaluation.scores), former, self.predictions().patients)
    }

    /// Says what was scored on what.
    pub fn title(&self) -> String {
        let Evaluation { data, split, synthetic, .. } = &self.evaluation;
        let former = self.former.as_ref().map_or(String::new(), |former| format!(" against {}", former.title()));
        let (patients, kind) = (self.predictions().patients, if *synthetic { "synthetic" } else { "real" });
        let noun = if patients == 1 { "patient" } else { "patients" };
        let split = if split == "all" { "all splits".into() } else { format!("{split} split") };
        format!("{}{former}, on {patients} {kind} {noun} of {data} ({split})", self.new.title())
    }
}

impl Side {
    fn new(name: String, runs: Vec<Predictions>) -> Side {
        let mut findings = runs[0].findings.clone();
        findings.retain(|finding| runs.iter().all(|run| run.findings.contains(finding)));
        Side { name, findings, runs }
    }

    fn contender<'a>(&'a self, scores: &'a [Score]) -> Contender<'a> {
        Contender { scores, findings: &self.findings }
    }

    fn title(&self) -> String {
        if self.runs.len() == 1 {
            self.name.clone()
        } else {
            format!("the mean of {} seeds ({})", self.runs.len(), self.name)
        }
    }
}

/// Scores `models`, which are seeds of one recipe, on one split or on all. If there are `former` ones, it compares the two
/// means. `models` must not be empty.
pub fn assess(
    (models, former): (&[ModelFolder], &[ModelFolder]),
    data: &DataSet,
    split: Option<Split>,
    assessment: Assessment,
    place: Workplace,
) -> Result<Results> {
    let all: Vec<_> = models.iter().chain(former).collect();
    let side = |models: &[ModelFolder], assessment: Assessment, stream: u64| {
        let scored = models.iter().map(|model| evaluate_among(&all, model, data, split, assessment, place));
        let (evaluations, runs): (Vec<_>, Vec<_>) = scored.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let scores = mean_over_seeds(&evaluations.iter().map(|it| &it.scores[..]).collect::<Vec<_>>(), stream);
        let name = models.iter().map(ModelFolder::name).collect::<Vec<_>>().join(", ");
        Ok::<_, Error>(
            evaluations.into_iter().next().map(|first| (Evaluation { scores, ..first }, Side::new(name, runs))),
        )
    };
    let (mut evaluation, new) = side(models, assessment, 0)?.expect("a model is given");
    let (baseline, former) = side(former, Assessment { export: None, embed: false, ..assessment }, 1)?.unzip();
    let others = || new.runs.iter().chain(former.iter().flat_map(|side| &side.runs));
    if others().any(|other| !studies(other).eq(studies(&new.runs[0]))) {
        return Err(Error::Unpaired);
    }
    evaluation.baseline = baseline.zip(former.as_ref()).map(|(Evaluation { scores, .. }, side)| Baseline {
        model: side.name.clone(),
        patients: new.runs[0].patients,
        scores,
        comparison: None,
    });
    let mut results = Results { evaluation, new, former };
    let comparison = ModelComparison::new(&results.scoreboard());
    if let Some(baseline) = &mut results.evaluation.baseline {
        baseline.comparison = Some(comparison);
    }
    Ok(results)
}

/// A mean over findings is taken over those that `all` the models know, since an easy new one would pass for a gain.
fn evaluate_among(
    all: &[&ModelFolder],
    model: &ModelFolder,
    data: &DataSet,
    split: Option<Split>,
    assessment: Assessment,
    place: Workplace,
) -> Result<(Evaluation, Predictions)> {
    let (mut evaluation, predictions) = evaluate(model, data, split, assessment, place)?;
    // The other models' means, and the probes', are over fixed findings.
    let pools = |it: &&ModelFolder| it.architecture() == Architecture::Protrans || it.follows_plan();
    let mut shared = predictions.findings.clone();
    shared.retain(|finding| all.iter().all(|other| !knows_alone(model, other, finding)));
    if shared.len() < predictions.findings.len() && all.iter().all(pools) {
        let assessment = Assessment { only: Some(&shared), section: assessment.section, ..Assessment::default() };
        let fair = evaluate(model, data, split, assessment, place)?.0.scores;
        for score in &mut evaluation.scores {
            if let Some(fair) = fair.iter().find(|it| it.name == score.name) {
                score.clone_from(fair);
            }
        }
    }
    Ok((evaluation, predictions))
}

fn knows_alone(model: &ModelFolder, other: &ModelFolder, finding: &String) -> bool {
    model.identity().findings.contains(finding) && !other.identity().findings.contains(finding)
}

/// Those that were drafted or observed. Models of change may know different findings, and so differ in their courses.
fn studies(predictions: &Predictions) -> impl Iterator<Item = &str> {
    predictions.samples.iter().filter(|sample| sample.course.is_none()).map(|sample| sample.film.study.as_str())
}

/// Scores the model in `folder` and the `baseline` on the same test patients, and records both in the first one's card. `None`
/// if no test patient has anything to score.
pub fn compare(folder: &Path, baseline: &ModelFolder, data: &DataSet, place: Workplace) -> Result<Option<Results>> {
    let sides = (&[ModelFolder::open(folder)?][..], std::slice::from_ref(baseline));
    let results = match assess(sides, data, Some(Split::Test), Assessment::default(), place) {
        Err(Error::Nothing { .. }) => return Ok(None),
        scored => scored?,
    };
    record(folder, &results.evaluation)?;
    Ok(Some(results))
}
