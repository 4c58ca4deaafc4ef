//! Drafts by CXRMate, which reads every view of the study and, of the past, one signed report. It writes freely, and its
//! sentences are then checked against the plan.

use std::fmt::Write;

use archive::{Archive, FileHash};
use cxrmate::{Drafter, MAX_VIEWS, PriorReport, Request};
use nn::ModelFolder;
use plan::{Entry, Plan};
use sight::Outlines;

use super::from_plan::plan_of;
use super::{Case, DraftingEngine, Pending, Written, banned_words, signed_text};
use crate::inference::planning::{Planners, subject};
use crate::inference::worker::Ticket;
use crate::{DraftSentence, Inference, ModelRole, Result, Warning, WarningKind};

pub(super) const DIGEST_PREFIX: &str = "report ";

pub(super) struct FromReport;

impl DraftingEngine for FromReport {
    fn digest<'a>(&self, archive: &'a Archive, case: &'a Case<'a>) -> Pending<'a, String> {
        Box::pin(async move {
            let mut text = case.outline();
            for image in &case.current.images {
                let _ = write!(text, "\n{}", image.file);
            }
            for prior in &case.priors {
                let report = signed_text(archive, prior, " ").await?.unwrap_or_default();
                let _ = write!(text, "\n{}", serde_json::json!([report.findings, report.impression]));
            }
            Ok(format!("{DIGEST_PREFIX}{}", FileHash::of(text.as_bytes())))
        })
    }

    fn models_hash<'a>(&self, inference: &'a Inference, model: &'a ModelFolder) -> Pending<'a, String> {
        Box::pin(async { Ok(FileHash::of((checkers(inference).await?.hash() + model.hash()).as_bytes()).to_string()) })
    }

    fn write<'a>(
        &self,
        inference: &'a Inference,
        ticket: &'a Ticket,
        model: &'a ModelFolder,
        case: &'a Case<'a>,
    ) -> Pending<'a, Written> {
        Box::pin(write(inference, ticket, model, case))
    }

    /// A reader may take a draft's "unchanged" to be about the latest study, so they are told when it cannot be.
    fn warnings<'a>(&self, archive: &'a Archive, case: &'a Case<'a>) -> Pending<'a, Vec<Warning>> {
        let message = "The latest earlier study was left out of the history: it has no signed report, and this model \
                       reads only that.";
        Box::pin(async move {
            let Some(latest) = case.priors.last() else { return Ok(Vec::new()) };
            let unreported = signed_text(archive, latest, " ").await?.is_none();
            Ok(Vec::from_iter(unreported.then(|| Warning::new(WarningKind::HistoryIncomplete, message))))
        })
    }
}

/// Reads the latest prior that has a signed report and passes the guards.
async fn write(inference: &Inference, ticket: &Ticket, model: &ModelFolder, case: &Case<'_>) -> Result<Written> {
    let Case { current, priors, .. } = case;
    let (mut history, mut prior) = (Vec::new(), PriorReport::default());
    for entry in priors.iter().rev() {
        if let Some(report) = signed_text(&inference.archive, entry, " ").await?
            && inference.refusal(ticket, entry.image()).await?.is_none()
        {
            (history, prior) = (vec![entry.study.id], report);
            break;
        }
    }
    let mut images = vec![current.image()];
    for image in &current.images[1..] {
        if images.len() < MAX_VIEWS && inference.is_chest_view(ticket, image).await? {
            images.push(image);
        }
    }

    let mut views = Vec::new();
    for image in &images {
        ticket.set_progress(views.len(), images.len() + 1);
        let (model, file) = (model.clone(), image.file.clone());
        // Not cached, because no later study's draft reads this image.
        let encoding = ticket.run(move |engines| {
            let picture = engines.picture(&file)?;
            Ok(engines.get::<Drafter>(&model)?.encode(&picture)?)
        });
        views.push(encoding.await?);
    }
    ticket.set_progress(views.len(), images.len() + 1);
    let (model, banned_words) = (model.clone(), banned_words(&history));
    let writing = ticket.run(move |engines| {
        Ok(engines.get::<Drafter>(&model)?.draft(&Request { views: &views, prior: &prior, banned_words })?)
    });
    let mut written = Written::freely(history, writing.await?);
    let (plan, now) = plan_of(inference, ticket, &checkers(inference).await?, case).await?;
    check(&mut written.sentences, &plan, &now.outlines);
    Ok(written)
}

/// CXRMate has taken the report model's place, so the starter reads the history for the plan.
async fn checkers(inference: &Inference) -> Result<Planners> {
    inference.planners(&inference.models.starter_for(ModelRole::Report).await?).await
}

/// A sentence that agrees with the plan gains its place on the film, and one that does not, the plan's objections.
fn check(sentences: &mut [DraftSentence], plan: &Plan, outlines: &Outlines) {
    let whole = sentences.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join("\n\n");
    for sentence in sentences.iter_mut() {
        sentence.objections = plan.objections(&sentence.text);
        if let Some(piece) = plan.piece_like(&sentence.text).filter(|_| sentence.objections.is_empty()) {
            let finding = piece.entry().map(|entry| Entry::of(entry.finding));
            sentence.subject = subject(finding, &plan.places(&piece), outlines);
        }
    }
    if let Some(last) = sentences.last_mut() {
        last.objections.extend(plan.omissions(&whole));
    }
}
