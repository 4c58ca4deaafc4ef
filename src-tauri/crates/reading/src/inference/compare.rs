use std::cmp::Ordering;

use archive::ConfirmedVerdict;
use dataset::{Finding, Progression, Side};
use nn::ModelFolder;
use protrans::Comparer;

use super::guards::{enforce, identity_warning, pair_warnings};
use super::planning::Chart;
use super::results::{COMPARISON, COMPARISON_MAPS, Judgement, Maps, pair};
use super::worker::{Ticket, Urgency};
use crate::timeline::{Timeline, order};
use crate::{
    CompareOptions, Comparison, Error, FindingChange, Inference, JobKind, Map, ModelRole, Result, StudyId,
    TimelineEntry, TrackedFinding, Verdict, Warning, WarningKind,
};

/// A map names one side when that side holds this share of its strong cells.
const ONE_SIDED: f32 = 0.8;

impl Inference {
    /// Takes the studies in the order given. The same model and images give the same result without running again.
    pub async fn compare(&self, prior: StudyId, current: StudyId, options: &CompareOptions) -> Result<Comparison> {
        self.make_comparison(prior, current, options, Urgency::Awaited).await
    }

    /// `None` takes the reader's verdict back.
    pub async fn confirm_verdict(
        &self,
        prior: StudyId,
        current: StudyId,
        finding: TrackedFinding,
        verdict: Option<Verdict>,
    ) -> Result<()> {
        self.shared_timeline(prior, current).await?;
        if !Finding::TRACKED.contains(&finding.0) {
            return Err(Error::Invalid(format!("Change in {} is not judged. Describe it in the report.", finding.0)));
        }
        Ok(self
            .archive
            .confirm_verdict([prior, current], finding.0.name(), verdict, &self.reader.name().await?)
            .await?)
    }

    /// The reader's verdicts on a pair and, where there is none, those that the model in use has already given.
    pub(crate) async fn standing_verdicts(
        &self,
        timeline: &Timeline,
        prior: &TimelineEntry,
        current: &TimelineEntry,
    ) -> Result<Vec<(Finding, Verdict)>> {
        let confirmed = self.archive.confirmed_verdicts(current.study.patient).await?;
        let mut judgements = match self.models.model_for(ModelRole::Change, None).await {
            Ok(model) => {
                self.archive.result(COMPARISON.of(pair(prior, current), model.hash())).await?.unwrap_or_default()
            }
            // Reporting works without a model.
            Err(_) => Vec::new(),
        };
        let mut plan = Vec::new();
        if let Some(models) = self.planners_in_use().await {
            match self.known_pair_plan(&models, &Chart::of(&self.archive, timeline).await?, [prior, current]).await? {
                Some(known) => plan = known,
                // The reader has never been shown ProTrans's own verdicts.
                None => judgements.clear(),
            }
        }
        let standing = Finding::TRACKED.into_iter().filter_map(|finding| {
            let judged = judgements.iter().find(|judgement| judgement.finding == finding);
            // The plan's opacity may be called by either name, whichever ProTrans maps it under.
            let has_opacity = plan.iter().any(|row| row.finding == finding.on_film() && row.in_current);
            let judged = judged.filter(|it| it.row(&plan).is_some() || !has_opacity);
            let judged = judged.map(|it| offered(it.row(&plan).map_or(it.verdict, |row| row.verdict), prior, current));
            Some((finding, confirmed_verdict(&confirmed, prior, current, finding).or(judged)?))
        });
        Ok(standing.collect())
    }

    pub(super) async fn make_comparison(
        &self,
        prior: StudyId,
        current: StudyId,
        options: &CompareOptions,
        urgency: Urgency,
    ) -> Result<Comparison> {
        self.shared_timeline(prior, current).await?;
        let ticket = self.worker.enqueue(JobKind::Compare, current, urgency, 1);
        let timeline = self.settled_timeline(&ticket, current).await?;
        let (prior, current) = (timeline.entry(prior)?, timeline.entry(current)?);
        let mut warnings = Vec::new();
        for (role, entry) in [("Current", current), ("Prior", prior)] {
            let refusal = self.refusal(&ticket, entry.image()).await?.map(|reason| format!("{role} study: {reason}"));
            warnings.extend(enforce(refusal, options.force)?);
        }
        warnings.extend(order_warning(&timeline, prior, current));
        warnings.extend(pair_warnings(prior, current));
        warnings.extend(identity_warning(&timeline.patient));

        let model = self.models.model_for(ModelRole::Change, options.model.as_deref()).await?;
        let judgements = self.archive.result(COMPARISON.of(pair(prior, current), model.hash())).await?;
        let maps = self.archive.result(COMPARISON_MAPS.of(pair(prior, current), model.hash())).await?;
        let (judgements, maps) = match judgements.zip(maps) {
            Some(stored) => stored,
            None => self.judge(&ticket, &model, prior, current).await?,
        };

        // A model that is asked for by name speaks for itself.
        let plan = match self.planners_in_use().await.filter(|_| options.model.is_none()) {
            Some(models) => {
                self.pair_plan(&ticket, &models, &Chart::of(&self.archive, &timeline).await?, [prior, current]).await?
            }
            None => Vec::new(),
        };
        let confirmed = self.archive.confirmed_verdicts(timeline.patient.id).await?;
        let findings = judgements.into_iter().zip(maps).map(|(judgement, maps)| {
            let row = judgement.row(&plan);
            let verdict = offered(row.map_or(judgement.verdict, |row| row.verdict), prior, current);
            let side = |progression| match row {
                Some(row) => row.subject.side.as_ref()?.parse().ok(),
                None => side(maps.current.get(progression)),
            };
            FindingChange {
                finding: TrackedFinding(judgement.finding),
                verdict,
                probabilities: judgement.probabilities,
                in_prior: judgement.in_prior,
                in_current: judgement.in_current,
                new: verdict == Verdict::Worsened && row.map_or(judgement.in_prior < 0.5, |row| !row.in_prior),
                side: progression(verdict).and_then(side),
                confirmed: confirmed_verdict(&confirmed, prior, current, judgement.finding),
                maps: maps.current,
                prior_maps: maps.prior,
            }
        });
        Ok(Comparison {
            prior: prior.study.id,
            current: current.study.id,
            prior_image: prior.image().id,
            current_image: current.image().id,
            model: model.name().to_owned(),
            findings: findings.collect(),
            plan,
            warnings,
        })
    }

    pub(super) async fn judgements(
        &self,
        ticket: &Ticket,
        model: &ModelFolder,
        prior: &TimelineEntry,
        current: &TimelineEntry,
    ) -> Result<Vec<Judgement>> {
        match self.archive.result(COMPARISON.of(pair(prior, current), model.hash())).await? {
            Some(stored) => Ok(stored),
            None => Ok(self.judge(ticket, model, prior, current).await?.0),
        }
    }

    /// Runs the model and stores what it says.
    async fn judge(
        &self,
        ticket: &Ticket,
        model: &ModelFolder,
        prior: &TimelineEntry,
        current: &TimelineEntry,
    ) -> Result<(Vec<Judgement>, Vec<Maps>)> {
        let folder = model.clone();
        let encoder = ticket.run(move |engines| Ok(engines.get::<Comparer>(&folder)?.encoder().clone())).await?;
        let before = ticket.features(model, &encoder, prior.image()).await?;
        let now = ticket.features(model, &encoder, current.image()).await?;
        let folder = model.clone();
        let changes = ticket.run(move |engines| Ok(engines.get::<Comparer>(&folder)?.compare(&before, &now)?)).await?;
        let (judgements, maps): (Vec<_>, Vec<_>) = changes.into_iter().map(split).unzip();
        // The maps first, so that a pair whose judgements are stored is never left without them.
        self.archive.add_result(COMPARISON_MAPS.of(pair(prior, current), model.hash()), &maps).await?;
        self.archive.add_result(COMPARISON.of(pair(prior, current), model.hash()), &judgements).await?;
        Ok((judgements, maps))
    }

    pub(super) async fn shared_timeline(&self, prior: StudyId, current: StudyId) -> Result<Timeline> {
        let timeline = Timeline::of(&self.archive, current).await?;
        if self.archive.study(prior).await?.patient != timeline.patient.id {
            return Err(Error::DifferentPatients);
        }
        Ok(timeline)
    }
}

pub(super) fn confirmed_verdict(
    confirmed: &[ConfirmedVerdict],
    prior: &TimelineEntry,
    current: &TimelineEntry,
    finding: Finding,
) -> Option<Verdict> {
    let wanted = (prior.study.id, current.study.id, finding.name());
    confirmed.iter().find(|it| (it.prior, it.current, it.finding.as_str()) == wanted).map(|it| it.verdict)
}

/// The progression that a verdict asserts, if any.
pub(crate) fn progression(verdict: Verdict) -> Option<Progression> {
    match verdict {
        Verdict::Improved => Some(Progression::Improved),
        Verdict::Stable => Some(Progression::Stable),
        Verdict::Worsened => Some(Progression::Worsened),
        Verdict::Absent | Verdict::Uncertain => None,
    }
}

fn split(change: protrans::FindingChange) -> (Judgement, Maps) {
    let verdict = match change.verdict {
        protrans::Verdict::Improved => Verdict::Improved,
        protrans::Verdict::Stable => Verdict::Stable,
        protrans::Verdict::Worsened => Verdict::Worsened,
        protrans::Verdict::Absent => Verdict::Absent,
        protrans::Verdict::Uncertain => Verdict::Uncertain,
    };
    let protrans::FindingChange { finding, probabilities, in_prior, in_current, maps, prior_maps, .. } = change;
    let judgement = Judgement { finding, verdict, probabilities: probabilities.into(), in_prior, in_current };
    (judgement, Maps { prior: prior_maps.into(), current: maps.into() })
}

/// Where the order is unknown, no direction of change is offered.
fn offered(verdict: Verdict, prior: &TimelineEntry, current: &TimelineEntry) -> Verdict {
    match (verdict, order(&prior.study, &current.study)) {
        (Verdict::Improved | Verdict::Worsened, None) => Verdict::Uncertain,
        _ => verdict,
    }
}

fn order_warning(timeline: &Timeline, prior: &TimelineEntry, current: &TimelineEntry) -> Option<Warning> {
    let (kind, message) = match order(&prior.study, &current.study) {
        None => {
            (WarningKind::OrderUnknown, "It is not known which study came first, so no direction of change is given.")
        }
        Some(Ordering::Greater) => {
            (WarningKind::OrderReversed, "The prior is the later study, so improved and worsened read backwards.")
        }
        _ if timeline.priors(current).any(|other| order(&prior.study, &other.study) == Some(Ordering::Less)) => {
            (WarningKind::NewerPrior, "There is a newer prior than this one.")
        }
        _ => return None,
    };
    Some(Warning::new(kind, message))
}

/// The patient's side on which a map's strong cells lie; `None` for a map that is strong nearly everywhere or nowhere.
fn side(map: &Map) -> Option<Side> {
    let peak = map.iter().flatten().copied().fold(0.0, f32::max);
    let cells =
        map.iter().flat_map(|row| row.iter().enumerate().map(|(column, &value)| (2 * column + 1, row.len(), value)));
    // A frontal film faces the reader: the image's left is the patient's right. A middle column is neither's.
    let strong: Vec<Ordering> =
        cells.filter(|&(.., value)| value > peak / 2.0).map(|(centre, width, _)| centre.cmp(&width)).collect();
    if strong.is_empty() || 2 * strong.len() > map.iter().map(Vec::len).sum() {
        return None;
    }
    let holds = |half| strong.iter().filter(|&&cell| cell == half).count() as f32 >= ONE_SIDED * strong.len() as f32;
    Some(match (holds(Ordering::Less), holds(Ordering::Greater)) {
        (true, _) => Side::Right,
        (_, true) => Side::Left,
        _ => Side::Both,
    })
}
