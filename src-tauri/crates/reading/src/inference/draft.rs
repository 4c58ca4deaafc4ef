use std::collections::BTreeSet;
use std::fmt::Write;

use archive::{DraftRecord, FileHash};
use chrono::Datelike;
use nn::{Architecture, ModelFolder, Sentence};

use super::guards::{enforce, identity_warning, pair_warnings};
use super::header_refusal;
use super::models::is_starter;
use super::worker::{Ticket, Urgency};
use crate::timeline::{Timeline, order};
use crate::{
    Draft, DraftId, DraftOptions, DraftSentence, JobKind, ModelRole, ReportContent, Result, ReviewOutcome, Section,
    StudyId, TimelineEntry, Warning, WarningKind, Workstation,
};

/// A sentence is unsure when the model gave one of its tokens less than this probability.
const SURE: f32 = 0.6;

/// What a model reads of the archive. A stored draft's digest of its inputs tells which it was.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    /// One image of the study and of each prior, with their dates.
    Images,
    /// Every view of the study, and a prior's report.
    Report,
}

const REPORT_DIGEST: &str = "report ";

impl Workstation {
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
        let timeline = self.timeline(study).await?;
        let current = timeline.entry(study)?;
        let ticket = self.worker.enqueue(JobKind::Draft, study, urgency, 2);
        enforce(self.refusal(&ticket, current.image()).await?, options.force)?;
        let model = self.model_for(ModelRole::Report, options.model.as_deref()).await?;
        let priors: Vec<_> = timeline.priors(current).filter(|_| !options.no_history).collect();
        let reads = if model.architecture() == Architecture::Cxrmate { Reads::Report } else { Reads::Images };
        let inputs = self.inputs(reads, current, &priors, options.no_history).await?;
        if let Some(stored) = self.archive.recall_draft(study, model.hash(), &inputs).await? {
            return self.present(stored).await;
        }

        let (history, written) = match reads {
            Reads::Images => self.write_draft(&ticket, &model, priors, current).await?,
            Reads::Report => self.write_from_report(&ticket, &model, &priors, current).await?,
        };
        let sections = [(Section::Findings, written.findings), (Section::Impression, written.impression)];
        let sentences = sections.into_iter().flat_map(|(section, sentences)| {
            let starter = is_starter(model.name()) || crate::learning::learned_from_archive(&model);
            rejoined(sentences).into_iter().map(move |Sentence { text, confidence }| DraftSentence {
                section,
                confidence,
                unsure: confidence < SURE,
                accept_singly: starter && scoring::reassures(&text),
                text,
            })
        });
        let record = DraftRecord {
            study,
            model: model.name().to_owned(),
            model_hash: model.hash().to_owned(),
            inputs,
            history,
            history_withheld: options.no_history,
            sentences: sentences.collect(),
        };
        self.present(self.archive.add_draft(&record, &self.reader().await?).await?).await
    }

    /// Reads as many of the latest usable priors as the model takes, and says which.
    async fn write_draft(
        &self,
        ticket: &Ticket,
        model: &ModelFolder,
        mut priors: Vec<&TimelineEntry>,
        current: &TimelineEntry,
    ) -> Result<(Vec<StudyId>, nn::Draft)> {
        let folder = model.clone();
        let limits = ticket.run(move |engines| {
            let drafter = engines.drafter(&folder)?;
            Ok((drafter.encoder().clone(), drafter.max_priors()))
        });
        let (encoder, max_priors) = limits.await?;
        let mut studies = vec![current];
        // A reader who overrides the guard on this picture overrides it on the priors that it refuses likewise.
        let overridden = self.known_refusal(current.image()).await?;
        while let Some(prior) = priors.pop().filter(|_| studies.len() <= max_priors) {
            if self.refusal(ticket, prior.image()).await?.is_none_or(|reason| Some(reason) == overridden) {
                studies.insert(0, prior);
            }
        }

        let mut visits = Vec::new();
        for (done, entry) in studies.iter().enumerate() {
            ticket.set_progress(done, studies.len() + 1);
            let day = entry.study.details.date.map(|date| i64::from(date.num_days_from_ce()));
            visits.push((ticket.features(model, &encoder, entry.image()).await?, day));
        }
        ticket.set_progress(studies.len(), studies.len() + 1);
        let folder = model.clone();
        let writing = ticket.run(move |engines| {
            let visits: Vec<_> = visits.iter().map(|(features, day)| hergen::Visit { features, day: *day }).collect();
            Ok(engines.drafter(&folder)?.draft(&visits, banned_words(&visits[1..]))?)
        });
        studies.pop();
        Ok((studies.iter().map(|entry| entry.study.id).collect(), writing.await?))
    }

    /// Judges a stored draft against the archive as it is now, which an import may have changed while the model ran.
    async fn present(&self, (id, record): (DraftId, DraftRecord)) -> Result<Draft> {
        let timeline = self.timeline(record.study).await?;
        let current = timeline.entry(record.study)?;
        let priors: Vec<_> = timeline.priors(current).filter(|_| !record.history_withheld).collect();
        let reads = if record.inputs.starts_with(REPORT_DIGEST) { Reads::Report } else { Reads::Images };
        let stale = record.inputs != self.inputs(reads, current, &priors, record.history_withheld).await?;

        let mut warnings = Vec::from_iter(enforce(self.known_refusal(current.image()).await?, true)?);
        if let Some(latest) = record.history.last().and_then(|&study| timeline.entry(study).ok()) {
            warnings.extend(pair_warnings(latest, current));
        }
        warnings.extend(unplaced_warning(&timeline, current).filter(|_| !record.history_withheld));
        if reads == Reads::Report {
            warnings.extend(self.unreported_warning(&priors).await?);
        }
        warnings.extend(self.refused_priors_warning(&priors, &record.history).await?);
        warnings.extend(identity_warning(&timeline.patient));
        let DraftRecord { study, model, history, sentences, .. } = record;
        Ok(Draft { id, study, model, history, sentences, stale, warnings })
    }

    /// A digest of all that a draft depends on but the model. It takes in every prior, not only those that a model has
    /// room for, so that staleness can be judged without loading one.
    async fn inputs(
        &self,
        reads: Reads,
        current: &TimelineEntry,
        priors: &[&TimelineEntry],
        history_withheld: bool,
    ) -> Result<String> {
        let mut text = format!("{} {history_withheld}", current.study.patient);
        for entry in priors.iter().chain([&current]) {
            let date = entry.study.details.date.map(|date| date.to_string()).unwrap_or_default();
            let _ = write!(text, "\n{} {} {date}", entry.study.id, entry.image().file);
        }
        if reads == Reads::Images {
            return Ok(FileHash::of(text.as_bytes()).to_string());
        }
        for image in &current.images {
            let _ = write!(text, "\n{}", image.file);
        }
        for prior in priors {
            let report = self.signed_text(prior).await?.unwrap_or_default();
            let _ = write!(text, "\n{}", serde_json::json!([report.findings, report.impression]));
        }
        Ok(format!("{REPORT_DIGEST}{}", FileHash::of(text.as_bytes())))
    }
}

/// With no prior to read, a model cannot write that anything has changed or stayed.
pub(super) fn banned_words<Prior>(history: &[Prior]) -> &'static [&'static str] {
    if history.is_empty() { scoring::COMPARISON_WORDS } else { &[] }
}

/// The models end a sentence at every full stop, also at those of "1." and "Dr.".
fn rejoined(pieces: Vec<Sentence>) -> Vec<Sentence> {
    let mut sentences = Vec::<Sentence>::new();
    for piece in pieces {
        let joined = |last: &Sentence| format!("{} {}", last.text, piece.text);
        match sentences.last_mut().filter(|last| scoring::sentences(&joined(last)).len() == 1) {
            Some(last) => *last = Sentence { text: joined(last), confidence: last.confidence.min(piece.confidence) },
            None => sentences.push(piece),
        }
    }
    sentences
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
