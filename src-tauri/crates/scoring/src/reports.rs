//! The scores of drafted reports.

use std::collections::HashMap;

use crate::bootstrap::{Bootstrap, mean, share, totals};
use crate::confusion::{self, PER_LABEL};
use crate::overlap::{self, BLEU_ORDERS};
use crate::{Score, tokens};
use clinical::{Change, Finding};
use language::{affirmed, observations, summary};

/// One study's draft beside its reference report.
#[derive(Clone, Debug)]
pub struct ReportCase {
    pub patient: String,
    pub reference: String,
    pub predicted: String,
    /// The data set's labels. Without them, the findings are read from the reference.
    pub truth: Option<Vec<Finding>>,
}

/// Macro F1 over the headline findings that some case has. Quick enough for early stopping.
pub fn finding_f1(cases: &[ReportCase]) -> f64 {
    let rows = finding_counts(cases, Finding::headline());
    totals(&rows).and_then(|sums| confusion::macro_average(&sums, confusion::f1)).unwrap_or(0.0)
}

/// How drafts fared on one finding, in cases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub found: f64,
    pub missed: f64,
    pub false_alarms: f64,
}

/// One for each of `findings`.
pub fn tally_findings(cases: &[ReportCase], findings: &[Finding]) -> Vec<Tally> {
    let sums =
        totals(&finding_counts(cases, findings.iter().copied())).unwrap_or(vec![0.0; PER_LABEL * findings.len()]);
    let tally = |&[found, present, said]: &[f64; PER_LABEL]| Tally {
        found,
        missed: present - found,
        false_alarms: said - found,
    };
    sums.as_chunks().0.iter().map(tally).collect()
}

/// Corpus BLEU-4. Quick enough for early stopping.
pub fn bleu4(cases: &[ReportCase]) -> f64 {
    let rows: Vec<_> =
        cases.iter().map(|it| overlap::bleu_counts(&tokens(&it.reference), &tokens(&it.predicted))).collect();
    totals(&rows).map_or(0.0, |sums| overlap::bleu(&sums, BLEU_ORDERS))
}

/// Every report metric that is defined on `cases`. `constant_report` is what an image-blind model would always say.
/// Each headline finding is scored, and each further one of those that the model `knows`.
pub fn score_reports(cases: &[ReportCase], knows: &[Finding], constant_report: &str) -> Vec<Score> {
    let bootstrap = bootstrap(cases);
    let labelled: Vec<_> = cases.iter().map(|it| (observations(&it.reference), observations(&it.predicted))).collect();
    let mut scores = score_findings(cases, knows, &bootstrap);
    scores.extend(comparison_accuracy("comparison_accuracy", cases));
    scores.extend(confusion::score_observations("observation", &bootstrap, &labelled, &observations(constant_report)));
    scores.extend(score_overlap(cases, constant_report, &bootstrap));
    scores.extend(distinct_reports(cases, &bootstrap));
    scores
}

/// Of the changes that the references state, the share that the drafts state alike. `None` if they state none.
///
/// The baseline always states the commonest change.
pub fn comparison_accuracy(name: &str, cases: &[ReportCase]) -> Option<Score> {
    let changes = |text| {
        let headline = summary(text).into_iter().filter(|it| it.finding.row().is_headline);
        headline.filter_map(|it| Some((it.finding, it.change?))).collect::<Vec<_>>()
    };
    let mut stated = Vec::new();
    let mut rows = Vec::new();
    for case in cases {
        let (reference, predicted) = (changes(&case.reference), changes(&case.predicted));
        rows.push([
            reference.iter().filter(|change| predicted.contains(change)).count() as f64,
            reference.len() as f64,
        ]);
        stated.extend(reference.into_iter().map(|(_, change)| change));
    }
    let commonest = Change::ALL.map(|change| stated.iter().filter(|&&it| it == change).count()).into_iter().max()?;
    Some(bootstrap(cases).estimate(&rows, share)?.named(name, commonest as f64 / stated.len() as f64, stated.len()))
}

pub(crate) fn bootstrap(cases: &[ReportCase]) -> Bootstrap {
    Bootstrap::new(cases.iter().map(|case| case.patient.as_str()))
}

fn finding_counts(cases: &[ReportCase], findings: impl Iterator<Item = Finding> + Clone) -> Vec<Vec<f64>> {
    let counts = |case: &ReportCase| {
        let (truth, said) =
            (case.truth.clone().unwrap_or_else(|| affirmed(&case.reference)), affirmed(&case.predicted));
        let has = |named: &[Finding], finding| named.iter().any(|it| it.is_a(finding));
        confusion::counts(findings.clone().map(|finding| (has(&truth, finding), has(&said, finding))))
    };
    cases.iter().map(counts).collect()
}

fn score_findings(cases: &[ReportCase], knows: &[Finding], bootstrap: &Bootstrap) -> Vec<Score> {
    let further = knows.iter().copied().filter(|&known| !Finding::headline().any(|finding| finding.is_a(known)));
    let findings = Finding::headline().chain(further);
    let rows = finding_counts(cases, findings.clone());
    let headline =
        |sums: &[f64]| confusion::macro_average(&sums[..PER_LABEL * Finding::headline().count()], confusion::f1);
    let overall =
        bootstrap.estimate(&rows, headline).zip(confusion::always_yes(&rows).and_then(|sums| headline(&sums)));
    let overall = overall.map(|(it, baseline)| it.named("finding_macro_f1", baseline, cases.len()));
    overall
        .into_iter()
        .chain(confusion::score_each("", &["f1", "sensitivity", "precision"], findings, &rows, bootstrap))
        .collect()
}

/// One case's overlap: BLEU's counts, and the metrics that are averaged over cases.
struct Overlap {
    bleu: overlap::BleuCounts,
    averaged: [f64; 3],
}

impl Overlap {
    const AVERAGED: [&str; 3] = ["meteor", "rouge_l", "temporal_f1"];

    fn new(reference: &str, draft: &str) -> Overlap {
        let temporal = overlap::temporal_f1(reference, draft);
        let (reference, draft) = (tokens(reference), tokens(draft));
        let averaged = [overlap::meteor(&reference, &draft), overlap::rouge_l(&reference, &draft), temporal];
        Overlap { bleu: overlap::bleu_counts(&reference, &draft), averaged }
    }
}

fn score_overlap(cases: &[ReportCase], constant_report: &str, bootstrap: &Bootstrap) -> Vec<Score> {
    let drafted: Vec<_> = cases.iter().map(|case| Overlap::new(&case.reference, &case.predicted)).collect();
    let blind: Vec<_> = cases.iter().map(|case| Overlap::new(&case.reference, constant_report)).collect();
    let bleu_rows = |overlaps: &[Overlap]| overlaps.iter().map(|overlap| overlap.bleu).collect::<Vec<_>>();
    let bleu = (1..=BLEU_ORDERS).filter_map(|order| {
        let baseline = overlap::bleu(&totals(&bleu_rows(&blind))?, order);
        let estimate = bootstrap.estimate(&bleu_rows(&drafted), |sums| Some(overlap::bleu(sums, order)))?;
        Some(estimate.named(format!("bleu_{order}"), baseline, cases.len()))
    });
    let averaged = Overlap::AVERAGED.into_iter().enumerate().filter_map(|(index, name)| {
        let baseline = mean(blind.iter().map(|overlap| overlap.averaged[index]))?;
        let rows: Vec<_> = drafted.iter().map(|overlap| [overlap.averaged[index], 1.0]).collect();
        Some(bootstrap.estimate(&rows, share)?.named(name, baseline, cases.len()))
    });
    bleu.chain(averaged).collect()
}

fn distinct_reports(cases: &[ReportCase], bootstrap: &Bootstrap) -> Option<Score> {
    let mut first_case = HashMap::new();
    let kinds =
        cases.iter().enumerate().map(|(index, case)| *first_case.entry(tokens(&case.predicted)).or_insert(index));
    Some(bootstrap.distinct(&kinds.collect::<Vec<_>>())?.named("distinct_reports", 1.0, cases.len()))
}
