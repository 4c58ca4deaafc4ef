//! What a model said of each study, beside the truth. The scores of harm, the page and the export all read it.

use std::path::PathBuf;

use clinical::{Finding, Progression};
use dataset::Region;
use plan::{Plan, Reported};
use scoring::{ReportCase, Score, proportion};
use serde_json::Value;
use sight::{Outlines, Polygon};

use crate::corpus::{Case, Corpus};
use crate::seeing::Labels;

/// Patient data, all of it.
#[derive(Debug, Default)]
pub struct Predictions {
    /// Each output beside its reference, as `--predictions` writes it.
    pub lines: Vec<Value>,
    /// Those that the model can state.
    pub(crate) findings: Vec<String>,
    /// What each sample's answers are of: the findings or, for a model of change, the three courses.
    pub(crate) labels: Vec<String>,
    pub(crate) samples: Vec<Sample>,
    /// One for each sample, if they were asked for.
    pub(crate) embeddings: Vec<Vec<f32>>,
    pub(crate) patients: usize,
}

/// One study, or one finding's course over two.
#[derive(Debug)]
pub(crate) struct Sample {
    pub film: Film,
    /// Of a course: the earlier film and the finding.
    pub course: Option<(Film, Finding)>,
    pub patient: String,
    pub is_normal: Option<bool>,
    /// The model calls the whole film normal.
    pub reassures: bool,
    /// The reference report and the draft.
    pub texts: Option<[String; 2]>,
    /// One for each of [`Predictions::labels`].
    pub answers: Vec<Answer>,
}

#[derive(Debug)]
pub(crate) struct Film {
    /// Its number in the corpus that was scored.
    pub case: usize,
    pub study: String,
    pub image: PathBuf,
    pub regions: Vec<Region>,
}

#[derive(Debug)]
pub(crate) struct Answer {
    /// `None` where the data does not say, which is not the same as absent.
    pub truth: Option<bool>,
    /// A model that writes freely has none.
    pub probability: Option<f32>,
    pub said: Said,
    /// Of what is stated.
    pub outlines: Vec<Polygon>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Said {
    /// If only with a hedge.
    Stated,
    Nothing,
    /// Of a course: its opposite was stated.
    Denied,
}

impl Said {
    pub fn of(is_stated: bool, is_denied: bool) -> Said {
        match (is_stated, is_denied) {
            (true, _) => Said::Stated,
            (false, true) => Said::Denied,
            (false, false) => Said::Nothing,
        }
    }
}

impl Answer {
    /// Its truth is filled in by [`Predictions::of_studies`].
    pub fn planned(finding: Finding, plan: &Plan, probability: Option<f32>, chest: &Outlines) -> Answer {
        let stated = plan.entries.iter().filter(|it| it.entry.finding == finding && it.entry.is_present());
        let regions = stated.clone().flat_map(|it| match finding {
            Finding::Cardiomegaly => vec![chest.heart.clone()],
            _ => it.region.clone(),
        });
        let said = Said::of(stated.count() > 0, plan.absent.contains(&finding));
        Answer { truth: None, probability, said, outlines: regions.collect() }
    }
}

impl Film {
    fn of(case: usize, corpus: &Corpus) -> Film {
        let Case { study, boxes, .. } = &corpus.cases[case];
        Film { case, study: study.study_id.clone(), image: study.image.clone(), regions: boxes.clone() }
    }
}

impl Sample {
    pub fn of_study(case: usize, answers: Vec<Answer>, reassures: bool, corpus: &Corpus) -> Sample {
        let known = &corpus.cases[case];
        let (patient, is_normal) = (known.patient().to_owned(), known.findings.as_ref().map(|_| known.is_normal()));
        Sample { film: Film::of(case, corpus), course: None, patient, is_normal, reassures, texts: None, answers }
    }

    /// `outcome` has the truth, what was stated, and each course's probability.
    pub fn of_course(
        [prior, current]: [usize; 2],
        finding: Finding,
        (truth, stated, probabilities): (Progression, Option<Progression>, [f32; 3]),
        corpus: &Corpus,
    ) -> Sample {
        let is_change = |course: Progression| course != Progression::Stable;
        let answers = Progression::ALL.into_iter().zip(probabilities).map(|(course, probability)| Answer {
            truth: Some(course == truth),
            probability: Some(probability),
            said: Said::of(stated == Some(course), is_change(course) && stated.is_some_and(is_change)),
            outlines: Vec::new(),
        });
        let course = Some((Film::of(prior, corpus), finding));
        Sample { course, is_normal: None, ..Sample::of_study(current, answers.collect(), false, corpus) }
    }

    /// Of a draft that follows no plan, and so is read as any report is.
    pub fn of_text(case: usize, draft: &ReportCase, findings: &[Finding], corpus: &Corpus) -> Sample {
        let (affirmed, reported) = (language::affirmed(&draft.predicted), Reported::read(&draft.predicted));
        let answers = findings.iter().map(|&finding| {
            let said = Said::of(affirmed.iter().any(|it| it.is_a(finding)), reported.denies(finding.on_film()));
            Answer { truth: None, probability: None, said, outlines: Vec::new() }
        });
        let reassures = !affirmed.iter().any(|it| it.is_disease()) && language::reassures(&draft.predicted);
        Sample::of_study(case, answers.collect(), reassures, corpus).with_texts(draft)
    }

    pub fn with_texts(self, draft: &ReportCase) -> Sample {
        Sample { texts: Some([draft.reference.clone(), draft.predicted.clone()]), ..self }
    }
}

impl FromIterator<Value> for Predictions {
    fn from_iter<Lines: IntoIterator<Item = Value>>(lines: Lines) -> Self {
        Predictions { lines: lines.into_iter().collect(), ..Predictions::default() }
    }
}

impl Predictions {
    /// Gives each answer its truth.
    pub(crate) fn of_studies(findings: Vec<String>, mut samples: Vec<Sample>, corpus: &Corpus) -> Predictions {
        let labels = Labels::new(findings.iter().map(String::as_str), corpus);
        for sample in &mut samples {
            for (finding, answer) in sample.answers.iter_mut().enumerate() {
                answer.truth = labels.own(&corpus.cases[sample.film.case], finding).map(|label| label.present);
            }
        }
        Predictions { labels: findings.clone(), findings, samples, ..Predictions::default() }
    }

    pub(crate) fn of_courses(findings: &[Finding], samples: Vec<Sample>) -> Predictions {
        let (findings, labels) = (findings.iter().map(ToString::to_string), Progression::ALL.map(|it| it.to_string()));
        Predictions { findings: findings.collect(), labels: labels.into(), samples, ..Predictions::default() }
    }

    /// Each finding's sensitivity and false alarms, under names that start with `prefix`.
    pub(crate) fn statement_scores(&self, prefix: &str) -> Vec<Score> {
        let each = self.labels.iter().enumerate().flat_map(|(at, finding)| {
            let names = ["sensitivity", "false_alarms"].map(|name| format!("{prefix}{name}_{finding}"));
            by_truth(names, &self.rows(&[at], Said::Stated))
        });
        each.collect()
    }

    /// How often findings are denied and films are called normal, rightly and wrongly.
    pub(crate) fn denial_scores(&self) -> Vec<Score> {
        let names = |suffix: &str| ["present", "absent"].map(|truth| format!("denied_when_{truth}{suffix}"));
        // Pooled over the findings that every model has, so that models can be compared by it.
        let common = plan::findings(&[]);
        let is_common = |&at: &usize| self.labels[at].parse().is_ok_and(|it: Finding| common.contains(&it.on_film()));
        let pooled: Vec<_> = (0..self.labels.len()).filter(is_common).collect();
        let mut scores = Vec::from_iter(by_truth(names(""), &self.rows(&pooled, Said::Denied)));
        for (at, finding) in self.labels.iter().enumerate() {
            scores.extend(by_truth(names(&format!("_{finding}")), &self.rows(&[at], Said::Denied)));
        }
        let conclusions = self.by_film(|sample| sample.reassures);
        scores.extend(by_truth(["reassured_when_ill", "reassured_when_well"].map(str::to_owned), &conclusions));
        scores
    }

    pub(crate) fn alarms_on_normal(&self) -> Option<Score> {
        let alarms = self.by_film(|sample| sample.answers.iter().any(|answer| answer.said == Said::Stated));
        share("alarms_on_normal", false, &alarms)
    }

    fn rows(&self, labels: &[usize], said: Said) -> Vec<Row<'_>> {
        let answers =
            self.samples.iter().flat_map(|sample| labels.iter().map(move |&at| (sample, &sample.answers[at])));
        let row = |(sample, answer)| Row::of(sample, answer, said);
        answers.filter_map(row).collect()
    }

    /// A row's truth is that the film is ill.
    fn by_film(&self, is_said: impl Fn(&Sample) -> bool) -> Vec<Row<'_>> {
        let known = self.samples.iter().filter_map(|sample| Some((sample, !sample.is_normal?)));
        known.map(|(sample, truth)| Row { patient: &sample.patient, truth, is_said: is_said(sample) }).collect()
    }
}

struct Row<'a> {
    patient: &'a str,
    truth: bool,
    is_said: bool,
}

impl<'a> Row<'a> {
    fn of(sample: &'a Sample, answer: &Answer, said: Said) -> Option<Self> {
        Some(Row { patient: &sample.patient, truth: answer.truth?, is_said: answer.said == said })
    }
}

/// How often something is said where the truth holds, and where it does not.
fn by_truth([holds, fails]: [String; 2], rows: &[Row]) -> impl Iterator<Item = Score> + use<> {
    [share(&holds, true, rows), share(&fails, false, rows)].into_iter().flatten()
}

/// Blind, it would be said of the rows with that `truth` as often as of any.
fn share(name: &str, truth: bool, rows: &[Row]) -> Option<Score> {
    let blind = rows.iter().filter(|row| row.is_said).count() as f64 / rows.len() as f64;
    proportion(name, rows.iter().filter(|row| row.truth == truth).map(|row| (row.patient, row.is_said)), blind)
}
