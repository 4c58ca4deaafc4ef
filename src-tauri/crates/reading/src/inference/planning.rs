//! The one account of a study, from which its draft, its verdicts and its courses are all read.

use std::collections::HashMap;
use std::fmt::Write;

use archive::{Archive, FileHash};
use dataset::{Finding, Progression};
use hergen::{Drafter, Observed, Reading, Visit};
use nn::ModelFolder;
use plan::{Account, Entry, GRAVEST_FIRST, Past, Plan, Reported};
use sight::{Call, Outlines, Part};

use super::drafting::{Case, day, signed_text};
use super::guards::differing_views;
use super::results::{Judgement, PAIR_PLAN, pair};
use super::worker::Ticket;
use crate::models::follows_plan;
use crate::timeline::{Timeline, order};
use crate::{
    BodyPart, Inference, ModelRole, Place, PlanRow, Result, Status, StudyId, Subject, TimelineEntry, TrackedFinding,
    Verdict,
};

/// A stored plan of a pair is made anew when one of this many priors changes. No model reads more.
const KEYED_PRIORS: usize = 16;

/// Ends a sentence even where the reader left out its full stop, so that no denial reaches into an addendum.
const PARAGRAPH: &str = "\n\n";

/// The models that make a plan.
pub(super) struct Planners {
    pub sight: ModelFolder,
    pub report: ModelFolder,
    /// Without it, no change is told.
    pub change: Option<ModelFolder>,
}

/// A patient's timeline, with what has been signed.
pub(super) struct Chart<'a> {
    pub timeline: &'a Timeline,
    reports: HashMap<StudyId, String>,
}

/// One study as the models have read it.
pub(super) struct Read<'a> {
    pub reading: Reading,
    pub outlines: Outlines,
    /// The priors that were read with it, oldest first.
    pub history: Vec<&'a TimelineEntry>,
}

/// What is known of the study that a plan compares with.
pub(super) struct Before {
    account: Account,
    report: Option<Reported>,
    judgements: Vec<Judgement>,
    judged: Vec<(Finding, Option<Progression>)>,
    views_differ: bool,
}

impl<'a> Chart<'a> {
    pub async fn of(archive: &Archive, timeline: &'a Timeline) -> Result<Chart<'a>> {
        let mut reports = HashMap::new();
        for entry in
            timeline.entries.iter().filter(|entry| !matches!(entry.study.status, Status::Unread | Status::Draft))
        {
            let signed = signed_text(archive, entry, PARAGRAPH).await?;
            reports.extend(signed.map(|report| (entry.study.id, report.findings + PARAGRAPH + &report.impression)));
        }
        Ok(Chart { timeline, reports })
    }

    /// A line for each of `studies`, which changes with its image, its date and its signed report.
    pub fn describe(&self, studies: &[&TimelineEntry]) -> String {
        studies.iter().fold(String::new(), |mut text, entry| {
            let _ = write!(text, "\n{} {:?} {:?}", entry.image().file, day(entry), self.reports.get(&entry.study.id));
            text
        })
    }

    fn report(&self, entry: &TimelineEntry) -> Option<Reported> {
        self.reports.get(&entry.study.id).map(|text| Reported::read(text))
    }
}

impl Planners {
    pub fn hash(&self) -> String {
        let change = self.change.as_ref().map_or("", ModelFolder::hash);
        FileHash::of([self.sight.hash(), self.report.hash(), change].concat().as_bytes()).to_string()
    }

    fn pair_key(&self, chart: &Chart, prior: &TimelineEntry, current: &TimelineEntry) -> String {
        let history =
            |entry| chart.describe(&chart.timeline.priors(entry).rev().take(KEYED_PRIORS).collect::<Vec<_>>());
        let facts = (order(&prior.study, &current.study), day(current), differing_views(prior, current));
        let text =
            format!("2 {} {facts:?} {}|{}|{}", self.hash(), history(prior), chart.describe(&[prior]), history(current));
        FileHash::of(text.as_bytes()).to_string()
    }
}

impl Before {
    pub fn past(&self) -> Past<'_> {
        Past {
            account: &self.account,
            report: self.report.as_ref(),
            judged: &self.judged,
            views_differ: self.views_differ,
        }
    }
}

impl Inference {
    /// `report` with the sight and change models in use.
    pub(super) async fn planners(&self, report: &ModelFolder) -> Result<Planners> {
        let sight = self.models.model_for(ModelRole::Sight, None).await?;
        Ok(Planners {
            sight,
            report: report.clone(),
            change: self.models.model_for(ModelRole::Change, None).await.ok(),
        })
    }

    /// `None` where the report model in use follows no plan, or cannot be had: comparing works without it.
    pub(super) async fn planners_in_use(&self) -> Option<Planners> {
        let report = self.models.model_for(ModelRole::Report, None).await.ok().filter(follows_plan)?;
        self.planners(&report).await.ok()
    }

    /// Sight's observation of the case's study, refined by its history and the signed reports of that.
    pub(super) async fn read<'a>(
        &self,
        ticket: &Ticket,
        models: &Planners,
        chart: &Chart<'_>,
        case: &Case<'a>,
    ) -> Result<Read<'a>> {
        let (mut history, features) = self.window(ticket, &models.report, case).await?;
        let mut studies = Vec::new();
        for (entry, features) in history.iter().zip(features) {
            let report = chart.report(entry).filter(|_| entry.study.id != case.current.study.id);
            studies.push((features, day(entry), self.observation(ticket, &models.sight, entry.image()).await?, report));
        }
        let outlines = studies.last().map(|(_, _, observation, _)| observation.outlines.clone()).unwrap_or_default();
        let folder = models.report.clone();
        let reading = ticket.run(move |engines| {
            let studies = studies.iter().map(|(features, day, observation, report)| Observed {
                visit: Visit { features, day: *day },
                observation,
                report: report.as_ref(),
            });
            Ok(engines.get::<Drafter>(&folder)?.account(&[&studies.collect::<Vec<_>>()])?.remove(0))
        });
        history.pop();
        Ok(Read { reading: reading.await?, outlines, history })
    }

    /// The prior is read with its own history, so its account is the one that its own draft gave.
    pub(super) async fn before(
        &self,
        ticket: &Ticket,
        models: &Planners,
        chart: &Chart<'_>,
        [prior, current]: [&TimelineEntry; 2],
    ) -> Result<Before> {
        let account = self.read(ticket, models, chart, &Case::new(chart.timeline, prior, false)).await?.reading.account;
        let judgements = match &models.change {
            Some(model) => self.judgements(ticket, model, prior, current).await?,
            None => Vec::new(),
        };
        // Where the order is unknown, no direction of change is offered.
        let judged = judgements.iter().filter(|_| order(&prior.study, &current.study).is_some());
        let judged = judged.map(|judgement| (judgement.finding, judgement.stated())).collect();
        Ok(Before {
            account,
            report: chart.report(prior),
            judgements,
            judged,
            views_differ: differing_views(prior, current).is_some(),
        })
    }

    /// Runs no model.
    pub(super) async fn known_pair_plan(
        &self,
        models: &Planners,
        chart: &Chart<'_>,
        [prior, current]: [&TimelineEntry; 2],
    ) -> Result<Option<Vec<PlanRow>>> {
        Ok(self.archive.result(PAIR_PLAN.of(pair(prior, current), &models.pair_key(chart, prior, current))).await?)
    }

    pub(super) async fn pair_plan(
        &self,
        ticket: &Ticket,
        models: &Planners,
        chart: &Chart<'_>,
        studies @ [_, current]: [&TimelineEntry; 2],
    ) -> Result<Vec<PlanRow>> {
        if let Some(rows) = self.known_pair_plan(models, chart, studies).await? {
            return Ok(rows);
        }
        let now = self.read(ticket, models, chart, &Case::new(chart.timeline, current, false)).await?;
        let before = self.before(ticket, models, chart, studies).await?;
        self.keep_pair_plan(models, chart, studies, (&before, &now)).await
    }

    pub(super) async fn keep_pair_plan(
        &self,
        models: &Planners,
        chart: &Chart<'_>,
        [prior, current]: [&TimelineEntry; 2],
        (before, now): (&Before, &Read<'_>),
    ) -> Result<Vec<PlanRow>> {
        let rows = rows(before, now);
        self.archive
            .add_result(PAIR_PLAN.of(pair(prior, current), &models.pair_key(chart, prior, current)), &rows)
            .await?;
        Ok(rows)
    }
}

fn rows(before: &Before, now: &Read) -> Vec<PlanRow> {
    let (past, account) = (before.past(), &now.reading.account);
    let plan = Plan::new(account, Some(past));
    let unstated = GRAVEST_FIRST.into_iter().filter(|&finding| plan.entry(finding).is_none());
    let row = |finding: Finding| {
        let (planned, probability) =
            (plan.entry(finding), |account: &Account| Some(account.sighting(finding)?.probability));
        let (in_prior, in_current) = (past.shown(finding).is_some(), account.call(finding) == Call::Present);
        let verdict = match planned.and_then(|planned| planned.entry.change).map(|change| change.progression()) {
            Some(Progression::Improved) => Verdict::Improved,
            Some(Progression::Stable) => Verdict::Stable,
            Some(Progression::Worsened) => Verdict::Worsened,
            None if in_prior || in_current => Verdict::Uncertain,
            None => Verdict::Absent,
        };
        // Its own name, where the model judges it under that.
        let rank = |it: &Judgement| f32::from(it.finding == finding) + it.in_prior.max(it.in_current);
        let judged = before.judgements.iter().filter(|judgement| judgement.finding.on_film() == finding);
        Some(PlanRow {
            finding,
            verdict,
            in_prior,
            in_current,
            probabilities: [probability(past.account)?, probability(account)?],
            subject: planned.map(|it| subject(Some(it.entry), &it.places, &now.outlines)).unwrap_or_default(),
            judged_as: judged.max_by(|a, b| rank(a).total_cmp(&rank(b))).map(|it| TrackedFinding(it.finding)),
        })
    };
    plan.entries.iter().map(|planned| planned.entry.finding).chain(unstated).filter_map(row).collect()
}

pub(super) fn subject(entry: Option<Entry>, places: &[sight::Place], outlines: &Outlines) -> Subject {
    let place = |&sight::Place { part, from, to }: &sight::Place| {
        let part = match part {
            Part::RightLung => BodyPart::RightLung,
            Part::LeftLung => BodyPart::LeftLung,
            Part::Heart => BodyPart::Heart,
        };
        Place { part, from, to }
    };
    Subject {
        finding: entry.map(|entry| entry.finding.to_string()),
        side: entry.and_then(|entry| Some(entry.side?.to_string())),
        zone: entry.and_then(|entry| Some(entry.zone?.single()?.to_string())),
        change: entry.and_then(|entry| Some(entry.change?.name().to_owned())),
        region: places.iter().map(|&place| outlines.region(place)).filter(|polygon| !polygon.is_empty()).collect(),
        places: places.iter().map(place).collect(),
    }
}

impl Judgement {
    /// The row of `plan` whose verdict takes the place of this one's. Of consolidation and pneumonia, one that ProTrans
    /// does not see stays absent while the other stands for the opacity.
    pub(super) fn row<'a>(&self, plan: &'a [PlanRow]) -> Option<&'a PlanRow> {
        let row = plan.iter().find(|row| row.finding == self.finding.on_film())?;
        (row.judged_as == Some(TrackedFinding(self.finding)) || self.verdict != Verdict::Absent).then_some(row)
    }
}
