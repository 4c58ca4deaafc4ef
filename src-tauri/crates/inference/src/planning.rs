//! The one account of a study, from which its draft, its verdicts and its courses are all read.

use archive::{BodyPart, Place, ResultKind, StudyId, Subject, Verdict};
use clinical::{Entry, Finding, Progression};
use hergen::{Observed, PlannedDrafter, Reading};
use nn::{Architecture, ModelFolder, ModelRole};
use plan::{Judged, Past, Plan, Planned, Reported, Sighting};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sight::{Level, Outlines, Part, Polygon};
use ts_rs::TS;

use crate::case::digest;
use crate::{Case, Judgement, Models, Pair, Result, Ticket};

/// Its model hash takes in every model and both histories.
const PAIR_PLAN: ResultKind<PairPlan, 2> = ResultKind::named("pair_plan");

/// The models that make a plan.
pub struct Planners {
    sight: ModelFolder,
    /// A planned HERGen, which refines sight by the earlier studies.
    pub(crate) history: ModelFolder,
    /// Without it, no change is told.
    change: Option<ModelFolder>,
}

/// One study as the models have read it.
pub(crate) struct Read {
    pub reading: Reading,
    pub outlines: Outlines,
    /// The priors that were read with it, oldest first.
    pub history: Vec<StudyId>,
}

/// A study's plan against one prior.
#[derive(Serialize, Deserialize)]
pub struct PairPlan {
    pub(crate) plan: Plan,
    pub rows: Vec<PlanRow>,
    /// Narrower names for a row's finding, such as pneumonia for an opacity, that ProTrans sees on neither film.
    unseen_names: Vec<Finding>,
}

/// A finding whose change is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(type = "string")]
pub struct TrackedFinding(pub clinical::Finding);

/// One finding of a plan: what is stated first, the gravest leading, and then the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PlanRow {
    #[ts(type = "string")]
    pub finding: clinical::Finding,
    pub verdict: Verdict,
    /// Whether the prior and the current study show it.
    pub in_prior: bool,
    pub in_current: bool,
    /// What the models can say of it on the current study.
    #[ts(type = r#""ruled_out" | "not_ruled_out" | "possible" | "present""#)]
    pub level: Level,
    /// Its probability on each of the two, and 0 for a prior that there is not.
    pub probabilities: [f32; 2],
    /// The share of the chest that its outlines are expected to cover on each.
    pub coverages: [f32; 2],
    /// Empty unless the draft has a sentence on it, or it is possible.
    pub subject: Subject,
    /// Where one side worsened and the other improved, the verdict and the subject are the first's, and this is the second.
    pub other_side: Option<Subject>,
    /// The finding under which ProTrans maps it, and a reader's verdict on it is kept.
    pub judged_as: Option<TrackedFinding>,
}

impl Planners {
    pub(crate) fn hashes(&self) -> [&str; 3] {
        [self.sight.hash(), self.history.hash(), self.change.as_ref().map_or("", ModelFolder::hash)]
    }

    /// What their plans speak of, the gravest first.
    pub fn findings(&self) -> Vec<Finding> {
        let added =
            self.sight.config(Architecture::Sight).map(|it: sight::Config| it.added_findings).unwrap_or_default();
        let names = self.history.identity().findings.iter().chain(&added);
        plan::findings(&names.filter_map(|name| plan::listed(name)).collect::<Vec<_>>())
    }

    fn key(&self, pair: &Pair) -> String {
        digest(json!([self.hashes(), pair.key(), language::Terms::site_text()]))
    }
}

impl PairPlan {
    pub fn row(&self, finding: Finding) -> Option<&PlanRow> {
        self.rows.iter().find(|row| row.finding == finding.on_film())
    }

    /// The only verdict that the models give. An opacity's is not passed on to a name that nothing speaks for.
    pub fn verdict(&self, finding: Finding) -> Verdict {
        match self.row(finding).map(|row| row.verdict) {
            Some(verdict) if verdict == Verdict::Absent || !self.unseen_names.contains(&finding) => verdict,
            _ => Verdict::Uncertain,
        }
    }

    pub fn objections(&self, caption: &str) -> Vec<String> {
        self.plan.disputes_of_caption(caption)
    }
}

impl Models {
    /// The models in use, or `change` in the place of one. Where the report model follows no plan or cannot be had, the
    /// starter reads the history.
    pub async fn planners(&self, change: Option<&str>) -> Result<Planners> {
        let history = match self.model_for(ModelRole::Report, None).await.ok().filter(ModelFolder::follows_plan) {
            Some(planned) => planned,
            None => self.starter_for(ModelRole::Report).await?,
        };
        let sight = self.model_for(ModelRole::Sight, None).await?;
        Ok(Planners { sight, history, change: self.model_for(ModelRole::Change, change).await.ok() })
    }

    /// Runs no model.
    pub async fn known_plan(&self, planners: &Planners, pair: &Pair<'_>) -> Result<Option<PairPlan>> {
        Ok(self.archive.result(PAIR_PLAN.of(pair.files(), &planners.key(pair))).await?)
    }
}

impl Ticket {
    pub async fn plan(&self, planners: &Planners, pair: &Pair<'_>) -> Result<PairPlan> {
        if let Some(known) = self.models.known_plan(planners, pair).await? {
            return Ok(known);
        }
        let planned = self.plan_against_prior(planners, pair, &self.read(planners, &pair.current).await?).await?;
        self.keep_plan(planners, pair, &planned).await?;
        Ok(planned)
    }

    /// The rows of a study that is compared with nothing. Its history is still read, as it is for its draft.
    pub async fn rows_alone(&self, planners: &Planners, case: &Case<'_>) -> Result<Vec<PlanRow>> {
        let now = self.read(planners, case).await?;
        Ok(rows(&Plan::new(&now.reading.account, None), None, &[], &now))
    }

    pub(crate) async fn keep_plan(&self, planners: &Planners, pair: &Pair<'_>, planned: &PairPlan) -> Result<()> {
        Ok(self.models.archive.add_result(PAIR_PLAN.of(pair.files(), &planners.key(pair)), planned).await?)
    }

    /// Sight's observation of the case's study, refined by its history and the signed reports of that.
    pub(crate) async fn read(&self, planners: &Planners, case: &Case<'_>) -> Result<Read> {
        let (mut history, mut studies, mut outlines) = (Vec::new(), Vec::new(), Outlines::default());
        for (visit, features) in self.window(&planners.history, case).await? {
            let is_prior = visit.study != case.current.study;
            let observation = self.observation(&planners.sight, visit.image()).await?;
            if is_prior {
                history.push(visit.study)
            } else {
                outlines = observation.outlines.clone()
            }
            let report = visit.text().filter(|_| is_prior).map(|text| Reported::read(&text));
            studies.push((features, visit.day, observation, visit.geometry(), report));
        }
        let model = planners.history.clone();
        let reading = self.run(move |engines| {
            let studies = studies.iter().map(|(features, day, observation, geometry, report)| Observed {
                visit: hergen::Visit { features, day: *day },
                observation,
                geometry: *geometry,
                report: report.as_ref(),
            });
            Ok(engines.get(&model, PlannedDrafter::load)?.account(&[&studies.collect::<Vec<_>>()])?.remove(0))
        });
        Ok(Read { reading: reading.await?, outlines, history })
    }

    /// The prior is read with its own history, so its account is the one that its own draft gave.
    pub(crate) async fn plan_against_prior(
        &self,
        planners: &Planners,
        pair: &Pair<'_>,
        now: &Read,
    ) -> Result<PairPlan> {
        let account = &self.read(planners, &pair.prior).await?.reading.account;
        let judgements = match &planners.change {
            Some(model) => self.judgements(model, pair).await?,
            None => Vec::new(),
        };
        let judged: Vec<_> = judgements
            .iter()
            .filter(|_| pair.is_ordered)
            .map(|it| Judged { finding: it.finding, way: it.stated, worsening_side: it.worsening_side })
            .collect();
        let report = pair.prior.current.text().map(|text| Reported::read(&text));
        let past = Past { account, report: report.as_ref(), judged: &judged, views_differ: pair.views_differ };
        let plan = Plan::new(&now.reading.account, Some(past));
        let rows = rows(&plan, Some(past), &judgements, now);
        let is_unseen = |it: &&Judgement| {
            it.is_absent() && rows.iter().all(|row| row.judged_as != Some(TrackedFinding(it.finding)))
        };
        let unseen_names = judgements.iter().filter(is_unseen).map(|it| it.finding).collect();
        Ok(PairPlan { plan, rows, unseen_names })
    }
}

fn rows(plan: &Plan, past: Option<Past>, judgements: &[Judgement], now: &Read) -> Vec<PlanRow> {
    let subject_of = |it: &Planned| subject(Some(it.entry), &it.places, &it.region, &now.outlines);
    let row = |seen: &Sighting| {
        let (finding, level) = (seen.entry.finding, seen.level);
        let mut entries = plan.entries.iter().filter(|it| it.entry.finding == finding);
        let (planned, other_side) = (entries.next(), entries.next());
        let before = past.and_then(|past| past.account.sighting(finding));
        let in_prior = past.is_some_and(|past| past.shown(finding).is_some());
        let doubt = (level == Level::Possible).then(|| Planned::seen(seen.entry, seen));
        let verdict = match planned.and_then(|planned| planned.entry.change).map(|change| change.progression()) {
            Some(Progression::Improved) => Verdict::Improved,
            Some(Progression::Stable) => Verdict::Stable,
            Some(Progression::Worsened) => Verdict::Worsened,
            None if !in_prior && level == Level::RuledOut => Verdict::Absent,
            None => Verdict::Uncertain,
        };
        // Its own name, where the model judges it under that.
        let rank = |it: &Judgement| f32::from(it.finding == finding) + it.in_prior.max(it.in_current);
        let judged = judgements.iter().filter(|judgement| judgement.finding.on_film() == finding);
        PlanRow {
            finding,
            verdict,
            in_prior,
            in_current: level == Level::Present,
            level,
            probabilities: [before.map_or(0.0, |it| it.probability), seen.probability],
            coverages: [before.map_or(0.0, |it| it.coverage), seen.coverage],
            subject: planned.or(doubt.as_ref()).map(subject_of).unwrap_or_default(),
            other_side: other_side.map(subject_of),
            judged_as: judged.max_by(|a, b| rank(a).total_cmp(&rank(b))).map(|it| TrackedFinding(it.finding)),
        }
    };
    let mut rows: Vec<_> = now.reading.account.sightings.iter().map(row).collect();
    rows.sort_by_key(|row| plan.entries.iter().position(|it| it.entry.finding == row.finding).unwrap_or(usize::MAX));
    rows
}

/// Without `lesions`, its region is that of its `places`.
pub(crate) fn subject(
    entry: Option<Entry>,
    places: &[sight::Place],
    lesions: &[Polygon],
    outlines: &Outlines,
) -> Subject {
    let bands = places.iter().map(|&place| outlines.region(place)).filter(|polygon| !polygon.is_empty());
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
        region: if lesions.is_empty() { bands.collect() } else { lesions.into() },
        places: places.iter().map(place).collect(),
    }
}
