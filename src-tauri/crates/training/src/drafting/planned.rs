//! Reads held-out series with a plan, the way the viewer does, and measures what the history is worth.

use std::collections::HashMap;

use clinical::{Finding, Progression};
use dataset::Projection;
use hergen::{Config, Observed, PlannedDrafter, Reading, Visit, Wording};
use plan::{Account, Past, Plan, Reported};
use scoring::{Ranked, Rankings, ReportCase, Score, Told, ToldPair, proportion};
use sight::Observation;

use super::evaluation::{History, report_case};
use crate::companions::Eyes;
use crate::comparing::{course, implied};
use crate::corpus::{Case, Subset, spread};
use crate::method::{Context, Metrics, Parts, Scored};
use crate::predictions::{Answer, Sample};
use crate::{Predictions, Result, pairing};

/// Validation words this many studies, to see that the decoder can.
const WORDED_IN_VALIDATION: usize = 96;

/// A subset's patients, each of whose films sight has seen.
pub struct Series<'a> {
    drafter: PlannedDrafter,
    max_studies: usize,
    /// What its plans speak of.
    findings: Vec<Finding>,
    subset: &'a Subset,
    observations: Vec<Observation>,
    context: Context<'a>,
}

pub struct Drafted {
    pub case: usize,
    account: Account,
    plan: Plan,
    wording: Wording,
}

impl Drafted {
    pub fn report_case(&self, context: Context) -> ReportCase {
        report_case(self.case, self.wording.each_ref().map(|it| it.iter().map(|it| it.text.clone()).collect()), context)
    }

    fn states(&self, finding: Finding) -> bool {
        self.plan.entry(finding).is_some_and(|planned| planned.entry.is_present())
    }
}

pub fn validate(model: &Parts<Config>, history: bool, subset: &Subset, context: Context) -> Result<Metrics> {
    let series = Series::new(model, subset, context)?;
    let drafts = series.draft(History::Withheld, &spread(&subset.cases, WORDED_IN_VALIDATION))?;
    let worded = drafts.iter().filter(|it| it.wording.iter().flatten().all(|sentence| !sentence.plain)).count();
    let mut scores = vec![("worded", worded as f64 / drafts.len() as f64)];
    for (name, with_reports) in
        [("AUC with priors", false), ("AUC with their reports", true)].into_iter().filter(|_| history)
    {
        scores.extend(Ranked::macro_auc(&series.refined(History::Own, with_reports)?).map(|auc| (name, auc)));
    }
    Ok(scores)
}

impl<'a> Series<'a> {
    pub fn new(model: &Parts<Config>, subset: &'a Subset, context: Context<'a>) -> Result<Self> {
        let drafter =
            PlannedDrafter::new(&model.config, &model.vocabulary, model.tensors.clone(), context.place.device)?;
        let observations = Eyes::open(context.corpus, &subset.cases, context.place)?.observe(&subset.cases, context)?;
        let (mut findings, max_studies) = (plan::findings(&model.config.findings), model.config.max_studies);
        findings.retain(|&finding| context.assessment.scores(finding));
        Ok(Self { drafter, max_studies, findings, subset, observations, context })
    }

    fn case(&self, case: usize) -> &Case {
        &self.context.corpus.cases[case]
    }

    fn observation(&self, case: usize) -> &Observation {
        &self.observations[self.subset.cases.partition_point(|&other| other < case)]
    }

    /// The studies that have a prior.
    fn follow_ups(&self) -> Vec<usize> {
        self.subset.cases.iter().copied().filter(|&case| self.case(case).priors > 0).collect()
    }

    fn window(&self, last: usize, history: History) -> Vec<[usize; 2]> {
        history.window(last, self.max_studies, self.subset, self.context.corpus)
    }

    fn read(&self, cases: &[usize], history: History, with_reports: bool) -> Result<Vec<Reading>> {
        self.context.in_batches("Reading", cases, |batch| {
            let windows: Vec<Vec<_>> = batch.iter().map(|&last| self.window(last, history)).collect();
            let shown: Vec<_> = windows.iter().flatten().map(|&[_, shown]| shown).collect();
            let reports: Vec<Option<Reported>> =
                shown.iter().map(|&case| with_reports.then(|| self.case(case).reported()).flatten()).collect();
            let features = self.context.features.load_plain(&shown)?;
            let observed =
                windows.iter().flatten().zip(&features).zip(&reports).map(|((&[case, shown], features), report)| {
                    Observed {
                        visit: Visit { features, day: self.case(case).day() },
                        observation: self.observation(shown),
                        geometry: self.case(shown).geometry(),
                        report: report.as_ref(),
                    }
                });
            let observed = &mut observed.into_iter();
            let patients: Vec<Vec<_>> = windows.iter().map(|window| observed.take(window.len()).collect()).collect();
            Ok(self.drafter.account(&patients.iter().map(Vec::as_slice).collect::<Vec<_>>())?)
        })
    }

    /// No prior's report is shown, so that a draft is scored on what the models see.
    pub fn draft(&self, history: History, cases: &[usize]) -> Result<Vec<Drafted>> {
        let prior_of = |last: usize| self.window(last, history).iter().rev().nth(1).map(|&[_, shown]| shown);
        let pairs: Vec<_> = cases.iter().filter_map(|&case| Some([prior_of(case)?, case])).collect();
        let priors = self.read(&pairs.iter().map(|pair| pair[0]).collect::<Vec<_>>(), History::Own, false)?;
        let judged = if pairs.is_empty() { Vec::new() } else { pairing::judge(&pairs, self.context)? };
        let mut pasts = pairs.iter().zip(&priors).zip(&judged).map(|((pair, prior), judged)| {
            let views = pair.map(|case| self.case(case).study.view.as_deref());
            Past { account: &prior.account, report: None, judged, views_differ: Projection::opposed(views).is_some() }
        });
        let planned: Vec<_> = cases
            .iter()
            .zip(self.read(cases, history, false)?)
            .map(|(&case, reading)| {
                (case, Plan::new(&reading.account, prior_of(case).and_then(|_| pasts.next())), reading)
            })
            .collect();
        self.context.in_batches("Drafting", &planned, |batch| {
            let wordings =
                self.drafter.word(&batch.iter().map(|(_, plan, reading)| (reading, plan)).collect::<Vec<_>>())?;
            Ok(batch
                .iter()
                .zip(wordings)
                .map(|((case, plan, reading), wording)| Drafted {
                    case: *case,
                    account: reading.account.clone(),
                    plan: plan.clone(),
                    wording,
                })
                .collect())
        })
    }

    /// Ranks the follow-ups for each finding of a plan. `probability` is given a follow-up's number among them.
    fn ranked(&self, probability: impl Fn(usize, Finding) -> Option<f32>) -> Vec<Ranked> {
        let cases = self.follow_ups();
        let outcome = |finding, (number, &case): (usize, &usize)| {
            (probability(number, finding).unwrap_or(0.0), self.case(case).shows(finding))
        };
        self.findings
            .iter()
            .map(|&finding| Ranked::new(cases.iter().enumerate().map(|it| outcome(finding, it))))
            .collect()
    }

    fn refined(&self, history: History, with_reports: bool) -> Result<Vec<Ranked>> {
        let readings = self.read(&self.follow_ups(), history, with_reports)?;
        Ok(self.ranked(|number, finding| Some(readings[number].account.sighting(finding)?.probability)))
    }

    pub fn score(&self, drafts: &[Drafted]) -> Result<Scored> {
        let predictions = self.predictions(drafts);
        let own = self.plan_scores(drafts, &predictions);
        Ok(([own, self.history_scores()?, self.history_calls()?, self.change_scores(drafts)].concat(), predictions))
    }

    fn predictions(&self, drafts: &[Drafted]) -> Predictions {
        let corpus = self.context.corpus;
        let seen = drafts.iter().take(1).flat_map(|draft| &draft.account.sightings);
        let findings: Vec<_> = seen.map(|sighting| sighting.entry.finding).collect();
        let samples = drafts.iter().map(|draft @ Drafted { case, account, plan, .. }| {
            let probability = |finding| account.sighting(finding).map(|it| it.probability);
            let answers = findings.iter().map(|&it| Answer::planned(it, plan, probability(it), &account.outlines));
            Sample::of_study(*case, answers.collect(), plan.is_normal, corpus)
                .with_texts(&draft.report_case(self.context))
        });
        Predictions::of_studies(findings.iter().map(ToString::to_string).collect(), samples.collect(), corpus)
    }

    fn plan_scores(&self, drafts: &[Drafted], predictions: &Predictions) -> Vec<Score> {
        let patient = |draft: &Drafted| self.case(draft.case).patient();
        let outcomes = |draft: &Drafted| {
            self.findings.iter().map(|&it| (self.case(draft.case).shows(it) == Some(true), draft.states(it))).collect()
        };
        let mut scores = scoring::score_calls(
            "plan",
            &self.findings,
            &drafts.iter().map(|it| (patient(it), outcomes(it))).collect::<Vec<_>>(),
        );
        scores.extend(predictions.statement_scores("plan_"));
        scores.extend(predictions.denial_scores());
        scores.extend(predictions.alarms_on_normal());

        // Labels show a direction only where a finding comes or goes.
        let labelled_way = |case: usize, finding| {
            implied([self.case(case - 1).shows(finding)?, self.case(case).shows(finding)?])
                .filter(|&way| way != Progression::Stable)
        };
        let directions = drafts.iter().flat_map(|draft| {
            draft.plan.entries.iter().filter_map(move |planned| {
                let said = Some(planned.entry.change?.progression()).filter(|way| *way != Progression::Stable)?;
                Some((patient(draft), said == labelled_way(draft.case, planned.entry.finding)?))
            })
        });
        scores.extend(proportion("stated_direction_right", directions, 0.5));

        let written = drafts.iter().filter(|it| it.wording.iter().any(|section| !section.is_empty()));
        let worded = written.map(|it| (patient(it), it.wording.iter().flatten().all(|it| !it.plain)));
        scores.extend(proportion("worded_by_decoder", worded, 1.0));
        scores
    }

    /// Of the drafts that have a prior.
    fn change_scores(&self, drafts: &[Drafted]) -> Vec<Score> {
        let labels: HashMap<_, _> =
            self.context.corpus.pairs_among(&self.subset.cases).map(|(_, it)| (it.cases(), it)).collect();
        let told = drafts.iter().filter(|draft| self.case(draft.case).priors > 0).map(|draft| {
            let pair = [draft.case - 1, draft.case];
            let cases = pair.map(|case| self.case(case));
            let told = |finding| {
                let said = draft.plan.entry(finding).and_then(|planned| Some(planned.entry.change?.progression()));
                Some(Told { truth: course(cases, labels.get(&pair).copied(), finding)?, said })
            };
            ToldPair {
                patient: cases[1].study.patient_id.clone(),
                is_normal: cases.iter().all(|case| case.is_normal()),
                findings: self.findings.iter().copied().filter_map(told).collect(),
            }
        });
        scoring::score_verdicts(&told.collect::<Vec<_>>())
    }

    /// The macro F1 of what is stated of the follow-ups, by this film alone, by a copy of the prior's report, and by the history
    /// with and without its reports. The last one's gains over the first two are paired.
    fn history_calls(&self) -> Result<Vec<Score>> {
        let cases = self.follow_ups();
        let f1 = |name: &str, states: &dyn Fn(usize, Finding) -> bool| {
            let outcomes = cases.iter().enumerate().map(|(number, &case)| {
                let outcome = |&finding| (self.case(case).shows(finding) == Some(true), states(number, finding));
                (self.case(case).patient(), self.findings.iter().map(outcome).collect())
            });
            let score = scoring::score_calls("", &self.findings, &outcomes.collect::<Vec<_>>()).into_iter().next()?;
            Some(score.renamed(format!("history_f1_{name}")))
        };
        let planned = |name: &str, history: History, with_reports: bool| -> Result<_> {
            let readings = self.read(&cases, history, with_reports)?;
            let plans: Vec<_> = readings.iter().map(|reading| Plan::new(&reading.account, None)).collect();
            Ok(f1(name, &|number, finding| plans[number].entry(finding).is_some()))
        };
        let rivals = [
            ("sight_alone", planned("sight_alone", History::Withheld, false)?),
            (
                "copied_report",
                f1("copied_report", &|at, finding| self.case(cases[at] - 1).shows(finding) == Some(true)),
            ),
        ];
        let (priors, own) =
            (planned("priors", History::Own, false)?, planned("priors_and_reports", History::Own, true)?);
        let gains = rivals.iter().filter_map(|(name, rival)| {
            Some(own.as_ref()?.gain_over(rival.as_ref()?)?.renamed(format!("gain_f1_over_{name}")))
        });
        let gains: Vec<_> = gains.collect();
        Ok(rivals.into_iter().map(|(_, score)| score).chain([priors, own]).flatten().chain(gains).collect())
    }

    /// The mean AUC of a plan's findings on the follow-ups, with more and more of the history, and the paired gains.
    fn history_scores(&self) -> Result<Vec<Score>> {
        let cases = self.follow_ups();
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        let seen = |case: usize, finding| Some(self.observation(case).finding(finding)?.probability);
        let averaged = |number: usize, finding| {
            let window: Vec<_> = self
                .window(cases[number], History::Own)
                .into_iter()
                .map(|[case, _]| seen(case, finding))
                .collect::<Option<_>>()?;
            let (now, priors) = window.split_last()?;
            Some(now.midpoint(priors.iter().sum::<f32>() / priors.len().max(1) as f32))
        };
        let readers = [
            ("sight_alone", self.ranked(|number, finding| seen(cases[number], finding))),
            ("sight_averaged", self.ranked(averaged)),
            ("wrong_priors", self.refined(History::Strangers, false)?),
            ("priors", self.refined(History::Own, false)?),
            ("priors_and_reports", self.refined(History::Own, true)?),
        ];
        let rankings = Rankings::new(cases.iter().map(|&case| self.case(case).patient()));
        let [alone, averaged, _, priors, _] = &readers;
        let aucs = readers.iter().map(|(name, ranked)| rankings.macro_auc(&format!("history_auc_{name}"), ranked));
        let rivalries = readers[1..].iter().map(|reader| (reader, alone)).chain([(priors, averaged)]);
        let gains = rivalries
            .map(|((name, own), (rival, other))| rankings.gain(&format!("gain_{name}_over_{rival}"), own, other));
        Ok(aucs.chain(gains).flatten().collect())
    }
}
