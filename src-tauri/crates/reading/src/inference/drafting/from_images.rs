//! Drafts by HERGen, which reads one image of the study and of each prior, with their dates.

use archive::{Archive, FileHash};
use chrono::Datelike;
use hergen::Drafter;
use nn::ModelFolder;

use super::{Case, DraftingEngine, Pending, Written, banned_words};
use crate::inference::worker::Ticket;
use crate::{Inference, Result};

pub(super) struct FromImages;

impl DraftingEngine for FromImages {
    fn digest<'a>(&self, _archive: &'a Archive, case: &'a Case<'a>) -> Pending<'a, String> {
        Box::pin(async { Ok(FileHash::of(case.outline().as_bytes()).to_string()) })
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
}

/// Reads as many of the latest usable priors as the model takes.
async fn write(inference: &Inference, ticket: &Ticket, model: &ModelFolder, case: &Case<'_>) -> Result<Written> {
    let (current, mut priors) = (case.current, case.priors.clone());
    let folder = model.clone();
    let limits = ticket.run(move |engines| {
        let drafter = engines.get::<Drafter>(&folder)?;
        Ok((drafter.encoder().clone(), drafter.max_priors()))
    });
    let (encoder, max_priors) = limits.await?;
    let mut studies = vec![current];
    // A reader who overrides the guard on this picture overrides it on the priors that it refuses likewise.
    let overridden = inference.known_refusal(current.image()).await?;
    while let Some(prior) = priors.pop().filter(|_| studies.len() <= max_priors) {
        if inference.refusal(ticket, prior.image()).await?.is_none_or(|reason| Some(reason) == overridden) {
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
        Ok(engines.get::<Drafter>(&folder)?.draft(&visits, banned_words(&visits[1..]))?)
    });
    studies.pop();
    Ok(Written { history: studies.iter().map(|entry| entry.study.id).collect(), draft: writing.await? })
}
