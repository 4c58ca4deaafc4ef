//! Drafts by a HERGen that follows no plan. It reads one image of the study and of each prior, with their dates.

use archive::{Archive, FileHash};
use hergen::Drafter;
use nn::{Features, ModelFolder};

use super::{Case, DraftingEngine, Pending, Written, banned_words, day};
use crate::inference::worker::Ticket;
use crate::{Inference, Result, TimelineEntry};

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

async fn write(inference: &Inference, ticket: &Ticket, model: &ModelFolder, case: &Case<'_>) -> Result<Written> {
    let (mut studies, features) = inference.window(ticket, model, case).await?;
    let (folder, days): (_, Vec<_>) = (model.clone(), studies.iter().map(|entry| day(entry)).collect());
    let writing = ticket.run(move |engines| {
        let visits: Vec<_> =
            features.iter().zip(&days).map(|(features, &day)| hergen::Visit { features, day }).collect();
        Ok(engines.get::<Drafter>(&folder)?.draft(&visits, banned_words(&visits[1..]))?)
    });
    studies.pop();
    Ok(Written::freely(studies.iter().map(|entry| entry.study.id).collect(), writing.await?))
}

impl Inference {
    /// As many of the latest usable priors as a HERGen `model` takes and then the study itself, with the features of each.
    pub(in crate::inference) async fn window<'a>(
        &self,
        ticket: &Ticket,
        model: &ModelFolder,
        case: &Case<'a>,
    ) -> Result<(Vec<&'a TimelineEntry>, Vec<Features>)> {
        let (current, mut priors) = (case.current, case.priors.clone());
        let folder = model.clone();
        let limits = ticket.run(move |engines| {
            let drafter = engines.get::<Drafter>(&folder)?;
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

        let mut features = Vec::new();
        for entry in &studies {
            ticket.set_progress(features.len(), studies.len() + 1);
            features.push(ticket.features(model, &encoder, entry.image()).await?);
        }
        ticket.set_progress(studies.len(), studies.len() + 1);
        Ok((studies, features))
    }
}
