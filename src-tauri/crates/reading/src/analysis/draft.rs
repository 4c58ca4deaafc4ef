use std::collections::BTreeSet;

use archive::DraftRecord;
use inference::{Case, Urgency, header_refusal};

use super::chart::Chart;
use super::warnings::{enforce, identity_warning, pair_warnings};
use crate::timeline::{Timeline, order};
use crate::{
    Draft, DraftId, DraftOptions, DraftSentence, Inference, JobKind, ReportContent, Result, ReviewOutcome, StudyId,
    TimelineEntry, Warning, WarningKind,
};

impl Inference {
    /// Drafts from the study and its priors. The same model and inputs give the same draft without running again.
    pub async fn draft(&self, study: StudyId, options: &DraftOptions) -> Result<Draft> {
        self.make_draft(study, options, Urgency::Awaited).await
    }

    /// The draft that was last asked for. Runs no model.
    pub async fn latest_draft(&self, study: StudyId) -> Result<Option<Draft>> {
        match self.archive.latest_draft(study).await? {
            Some(stored) => Ok(Some(self.present(stored).await?)),
            None => Ok(None),
        }
    }

    /// Whether what a draft was made from has changed since. Runs no model.
    pub async fn is_stale(&self, draft: DraftId) -> Result<bool> {
        let record = self.archive.draft(draft).await?.ok_or(archive::Error::NotFound("draft"))?;
        Ok(self.present((draft, record)).await?.stale)
    }

    /// Whether the report took from the latest draft and that is stale, or keeps a sentence that only an earlier stale
    /// draft gave.
    pub(crate) async fn rests_on_stale_draft(&self, content: &ReportContent, latest: &Draft) -> Result<bool> {
        let taken = || content.reviews.iter().filter(|review| review.outcome != ReviewOutcome::Dropped);
        let is_left_over = |old: &DraftSentence| {
            let still_said = !latest.stale && latest.sentences.iter().any(|new| new.text == old.text);
            !still_said && [&content.text.findings, &content.text.impression].iter().any(|it| it.contains(&old.text))
        };
        for id in taken().map(|review| review.draft).collect::<BTreeSet<_>>() {
            let Some(record) = self.archive.draft(id).await? else { continue };
            let draft = self.present((id, record)).await?;
            let own = taken().filter(|review| review.draft == id);
            let mut sentences = own.filter_map(|review| draft.sentences.get(review.sentence as usize));
            if draft.stale && (id == latest.id || sentences.any(is_left_over)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) async fn make_draft(&self, study: StudyId, options: &DraftOptions, urgency: Urgency) -> Result<Draft> {
        let ticket = self.worker.enqueue(JobKind::Draft, study, urgency);
        let timeline = self.settled_timeline(&ticket, study).await?;
        let current = timeline.entry(study)?;
        enforce(ticket.refusal(current.image()).await?, options.force)?;
        let drafter = self.models.drafter(options.model.as_deref()).await?;
        let chart = Chart::of(&self.archive, &timeline).await?;
        let case = chart.case(current, options.no_history);
        if let Some(stored) = self.archive.recall_draft(study, &drafter.hash(), &drafter.inputs(&case)).await? {
            return self.present(stored).await;
        }
        let record =
            drafter.draft(&ticket, &case, |prior| Some(chart.pair(timeline.entry(prior).ok()?, current))).await?;
        self.present(self.archive.add_draft(&record, &self.reader.name().await?).await?).await
    }

    /// Judges a stored draft against the archive as it is now, which an import may have changed while the model ran.
    async fn present(&self, (id, record): (DraftId, DraftRecord)) -> Result<Draft> {
        let timeline = Timeline::of(&self.archive, record.study).await?;
        let current = timeline.entry(record.study)?;
        let chart = Chart::of(&self.archive, &timeline).await?;
        let case = chart.case(current, record.history_withheld);
        let stale = !case.is_fresh(&record.inputs);

        let mut warnings = Vec::from_iter(enforce(self.models.known_refusal(current.image()).await?, true)?);
        if let Some(latest) = record.history.last().and_then(|&study| timeline.entry(study).ok()) {
            warnings.extend(pair_warnings(latest, current));
        }
        warnings.extend(unplaced_warning(&timeline, current).filter(|_| !record.history_withheld));
        // A reader may take a draft's "unchanged" to be about the latest study, so they are told when it cannot be.
        if case.skips_latest_prior(&record.inputs) {
            let message = "The latest earlier study was left out of the history: it has no signed report, and this model \
                           reads only that.";
            warnings.push(Warning::new(WarningKind::HistoryIncomplete, message));
        }
        warnings.extend(self.refused_priors_warning(&case, &record.history).await?);
        warnings.extend(identity_warning(&timeline.patient));
        let mut told = BTreeSet::new();
        warnings.extend(record.sentences.iter().filter(|it| it.plain && told.insert(&it.text)).map(
            |DraftSentence { text, .. }| {
                Warning::new(
                    WarningKind::PlainWording,
                    format!("The model could not word \"{text}\", so those are the plan's own words."),
                )
            },
        ));
        warnings.extend(objections_warning(&record.sentences));
        let DraftRecord { study, model, history, sentences, .. } = record;
        Ok(Draft { id, study, model, history, sentences, stale, warnings })
    }

    /// The guard can be wrong, so the reader is told when it kept a prior out of a draft's `history`.
    async fn refused_priors_warning(&self, case: &Case<'_>, history: &[StudyId]) -> Result<Option<Warning>> {
        for prior in case.priors.iter().rev().filter(|prior| !history.contains(&prior.study)) {
            if let Some(reason) = self.models.known_refusal(&prior.images[0]).await? {
                let message = format!("An earlier study was left out of the history. {reason}");
                return Ok(Some(Warning::new(WarningKind::HistoryIncomplete, message)));
            }
        }
        Ok(None)
    }
}

/// Findings and Impression often raise the same objection, which is then told once.
fn objections_warning(sentences: &[DraftSentence]) -> Option<Warning> {
    let mut told = BTreeSet::new();
    let objections = sentences.iter().flat_map(|sentence| &sentence.objections).filter(|it| told.insert(*it));
    let message = objections.map(String::as_str).collect::<Vec<_>>().join(" ");
    (!message.is_empty()).then(|| Warning::new(WarningKind::AgainstPlan, message))
}

fn unplaced_warning(timeline: &Timeline, current: &TimelineEntry) -> Option<Warning> {
    let others = timeline.entries.iter().filter(|entry| entry.study.id != current.study.id);
    let unplaced =
        others.filter(|entry| header_refusal(entry.image()).is_none() && order(&entry.study, &current.study).is_none());
    let message = match unplaced.count() {
        0 => return None,
        1 => "One study was left out of the history, because it is not known to be earlier.".to_owned(),
        count => format!("{count} studies were left out of the history, because they are not known to be earlier."),
    };
    Some(Warning::new(WarningKind::HistoryIncomplete, message))
}
