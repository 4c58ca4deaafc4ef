use std::cmp::Ordering;

use archive::ConfirmedVerdict;
use clinical::Finding;
use inference::{Judgement, Urgency};

use super::chart::Chart;
use super::warnings::{enforce, identity_warning, other_person_warning, pair_warnings};
use crate::timeline::{Timeline, order};
use crate::{
    Caption, CompareOptions, Comparison, Error, FindingChange, Inference, JobKind, ModelRole, NotAssessed, OfferedMap,
    Result, StudyId, TimelineEntry, TrackedFinding, Verdict, Warning, WarningKind, progression,
};

impl Inference {
    /// Takes the studies in the order given. The same model and images give the same result without running again.
    pub async fn compare(&self, prior: StudyId, current: StudyId, options: &CompareOptions) -> Result<Comparison> {
        self.make_comparison(prior, current, options, Urgency::Awaited).await
    }

    /// What the captioner in use says of a pair, read against the plan that [`Self::compare`] gives. It is apart from that
    /// so that verdicts never wait for a language model. `None` without a captioner, and where the order is unknown.
    pub async fn caption(&self, prior: StudyId, current: StudyId, options: &CompareOptions) -> Result<Option<Caption>> {
        let timeline = self.shared_timeline(prior, current).await?;
        let chart = Chart::of(&self.archive, &timeline).await?;
        let pair = chart.pair(timeline.entry(prior)?, timeline.entry(current)?);
        if inference::chosen(ModelRole::Caption, &self.archive.settings().await?).is_none() || !pair.is_ordered {
            return Ok(None);
        }
        let ticket = self.worker.enqueue(JobKind::Compare, current, Urgency::Awaited);
        for study in [current, prior] {
            enforce(ticket.refusal(timeline.entry(study)?.image()).await?, options.force)?;
        }
        let model = self.models.model_for(ModelRole::Caption, None).await?;
        let plan = ticket.plan(&self.models.planners(options.model.as_deref()).await?, &pair).await?;
        let text = ticket.caption(&model, &pair).await?;
        Ok(Some(Caption { objections: plan.objections(&text), text, model: model.name().to_owned() }))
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
        Ok(Finding::ALL.into_iter().filter_map(own).collect())
    }

    pub(super) async fn make_comparison(
        &self,
        prior: StudyId,
        current: StudyId,
        options: &CompareOptions,
        urgency: Urgency,
    ) -> Result<Comparison> {
        self.shared_timeline(prior, current).await?;
        let ticket = self.worker.enqueue(JobKind::Compare, current, urgency);
        let timeline = self.settled_timeline(&ticket, current).await?;
        let (prior, current) = (timeline.entry(prior)?, timeline.entry(current)?);
        let mut warnings = Vec::new();
        for (role, entry) in [("Current", current), ("Prior", prior)] {
            let refusal = ticket.refusal(entry.image()).await?.map(|reason| format!("{role} study: {reason}"));
            warnings.extend(enforce(refusal, options.force)?);
        }
        warnings.extend(order_warning(&timeline, prior, current));
        warnings.extend(pair_warnings(prior, current));
        warnings.extend(identity_warning(&timeline.patient));

        let model = self.models.model_for(ModelRole::Change, options.model.as_deref()).await?;
        let chart = Chart::of(&self.archive, &timeline).await?;
        let pair = chart.pair(prior, current);
        let judgements = ticket.judgements(&model, &pair).await?;
        warnings.extend(ticket.seem_strangers(&model, &pair).await?.then(other_person_warning));
        let plan = ticket.plan(&self.models.planners(options.model.as_deref()).await?, &pair).await?;
        let confirmed = self.archive.confirmed_verdicts(timeline.patient.id).await?;
        let change = |Judgement { finding, probabilities, in_prior, in_current, maps, prior_maps, .. }| {
            let verdict = plan.verdict(finding);
            let row = plan.row(finding).filter(|_| progression(verdict).is_some());
            FindingChange {
                finding: TrackedFinding(finding),
                verdict,
                probabilities: probabilities.into(),
                in_prior,
                in_current,
                new: verdict == Verdict::Worsened && row.is_some_and(|row| !row.in_prior),
                side: row.and_then(|row| row.subject.side.as_ref()?.parse().ok()),
                zone: row.and_then(|row| row.subject.zone.as_ref()?.parse().ok()),
                confirmed: confirmed_verdict(&confirmed, prior, current, finding),
                maps: maps.into(),
                prior_maps: prior_maps.into(),
            }
        };
        let findings: Vec<_> = judgements.into_iter().map(change).collect();
        Ok(Comparison {
            prior: prior.study.id,
            current: current.study.id,
            prior_image: prior.image().id,
            current_image: current.image().id,
            model: model.name().to_owned(),
            maps: OfferedMap::ranked(&findings, &plan.rows),
            not_assessed: NotAssessed::beside(plan.rows.iter().map(|row| row.finding)),
            findings,
            plan: plan.rows,
            warnings,
        })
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
