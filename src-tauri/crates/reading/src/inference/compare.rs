use std::cmp::Ordering;
use std::str::FromStr;

use archive::ConfirmedVerdict;
use dataset::{Finding, Progression, Side, Zone};
use nn::ModelFolder;
use protrans::Comparer;
use sight::Outlines;

use super::guards::{differing_views, enforce, identity_warning, pair_warnings};
use super::planning::Chart;
use super::results::{COMPARISON, COMPARISON_MAPS, Judgement, Maps, pair};
use super::worker::{Ticket, Urgency};
use crate::timeline::{Timeline, order};
use crate::{
    CompareOptions, Comparison, Error, FindingChange, Inference, JobKind, Map, ModelRole, PlanRow, Result, StudyId,
    TimelineEntry, TrackedFinding, Verdict, Warning, WarningKind,
};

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
        Ok(self
            .archive
            .confirm_verdict([prior, current], finding.0.name(), verdict, &self.reader.name().await?)
            .await?)
    }

    pub(crate) async fn own_verdicts(
        &self,
        prior: &TimelineEntry,
        current: &TimelineEntry,
    ) -> Result<Vec<(Finding, Verdict)>> {
        let confirmed = self.archive.confirmed_verdicts(current.study.patient).await?;
        let own = |finding| Some((finding, confirmed_verdict(&confirmed, prior, current, finding)?));
        Ok(Finding::JUDGED.into_iter().filter_map(own).collect())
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
        let outlines = self.outlines(&ticket, current.image()).await?;
        let findings = judgements.into_iter().zip(maps).map(|(judgement, maps)| {
            let row = judgement.row(&plan);
            let verdict = offered(&judgement, row, [prior, current]);
            let (side, zone) = match (row, progression(verdict)) {
                (_, None) => (None, None),
                (Some(PlanRow { subject, .. }), _) => {
                    (parsed(subject.side.as_deref()), parsed(subject.zone.as_deref()))
                }
                (None, Some(way)) => place(judgement.finding, maps.current.get(way), &outlines),
            };
            FindingChange {
                finding: TrackedFinding(judgement.finding),
                verdict,
                probabilities: judgement.probabilities,
                in_prior: judgement.in_prior,
                in_current: judgement.in_current,
                new: verdict == Verdict::Worsened && row.map_or(judgement.in_prior < 0.5, |row| !row.in_prior),
                side,
                zone,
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
        let config = ticket.run(move |engines| Ok(engines.get::<Comparer>(&folder)?.config().clone())).await?;
        let (films, folder) =
            (self.films(ticket, (model, &config), [prior.image(), current.image()]).await?, model.clone());
        let changes = ticket.run(move |engines| Ok(engines.get::<Comparer>(&folder)?.compare(films.pair())?)).await?;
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
    let protrans::FindingChange { finding, stated, probabilities, in_prior, in_current, maps, prior_maps, .. } = change;
    let judgement = Judgement { finding, verdict, stated, probabilities: probabilities.into(), in_prior, in_current };
    (judgement, Maps { prior: prior_maps.into(), current: maps.into() })
}

/// The plan's verdict before the model's own. Where the order is unknown, no direction of change is offered, and an AP
/// film's heart is not compared with a PA film's.
fn offered(judgement: &Judgement, row: Option<&PlanRow>, [prior, current]: [&TimelineEntry; 2]) -> Verdict {
    let is_magnified = judgement.finding == Finding::Cardiomegaly && differing_views(prior, current).is_some();
    match (row.map_or(judgement.verdict, |row| row.verdict), order(&prior.study, &current.study)) {
        (Verdict::Improved | Verdict::Worsened, None) => Verdict::Uncertain,
        (Verdict::Improved | Verdict::Stable | Verdict::Worsened, _) if is_magnified => Verdict::Uncertain,
        (verdict, _) => verdict,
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

fn parsed<T: FromStr>(word: Option<&str>) -> Option<T> {
    word?.parse().ok()
}

/// Where a map's strong cells lie. The heart has no side, nor has a map that is strong nearly everywhere or nowhere.
fn place(finding: Finding, map: &Map, outlines: &Outlines) -> (Option<Side>, Option<Zone>) {
    let peak = map.iter().flatten().copied().fold(0.0, f32::max);
    let strong: Map = map.iter().map(|row| row.iter().map(|&heat| f32::from(heat > peak / 2.0)).collect()).collect();
    let share = strong.iter().flatten().sum::<f32>() / strong.iter().flatten().count() as f32;
    let is_placed = finding != Finding::Cardiomegaly && share > 0.0 && share <= 0.5;
    if is_placed { sight::place(&strong, outlines) } else { (None, None) }
}
