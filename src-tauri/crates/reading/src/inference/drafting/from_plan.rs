//! Drafts by a HERGen that follows a plan. It reads the priors' images and signed reports, and asks sight and ProTrans.

use archive::{Archive, FileHash};
use dataset::Finding;
use hergen::{Drafter, Worded};
use nn::ModelFolder;
use plan::{Account, Heart, Piece, Plan, Reported};

use super::{Case, DraftingEngine, Pending, Written};
use crate::inference::planning::{Before, Chart, Planners, Read, subject};
use crate::inference::worker::Ticket;
use crate::{DraftSentence, Inference, Result, Section};

pub(super) const DIGEST_PREFIX: &str = "plan ";
/// A sentence is unsure when, by the labels that sight was calibrated on, it is less likely than not.
const SURE: f32 = 0.5;

pub(super) struct FromPlan;

impl DraftingEngine for FromPlan {
    fn digest<'a>(&self, archive: &'a Archive, case: &'a Case<'a>) -> Pending<'a, String> {
        Box::pin(async move {
            let text = case.outline() + &Chart::of(archive, case.timeline).await?.describe(&case.priors);
            Ok(format!("{DIGEST_PREFIX}{}", FileHash::of(text.as_bytes())))
        })
    }

    fn models_hash<'a>(&self, inference: &'a Inference, model: &'a ModelFolder) -> Pending<'a, String> {
        Box::pin(async { Ok(inference.planners(model).await?.hash()) })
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

/// The plan of the case's study, with the reading that it was made of.
pub(super) async fn plan_of<'a>(
    inference: &Inference,
    ticket: &Ticket,
    models: &Planners,
    case: &Case<'a>,
) -> Result<(Plan, Read<'a>)> {
    let chart = Chart::of(&inference.archive, case.timeline).await?;
    let now = inference.read(ticket, models, &chart, case).await?;
    let mut before = None;
    if let Some(&prior) = now.history.last() {
        let known = before.insert(inference.before(ticket, models, &chart, [prior, case.current]).await?);
        // Forcing a draft must not put a refused picture into the findings' courses.
        if inference.refusal(ticket, case.current.image()).await?.is_none() {
            inference.keep_pair_plan(models, &chart, [prior, case.current], (known, &now)).await?;
        }
    }
    Ok((Plan::new(&now.reading.account, before.as_ref().map(Before::past)), now))
}

async fn write(inference: &Inference, ticket: &Ticket, model: &ModelFolder, case: &Case<'_>) -> Result<Written> {
    let (plan, now) = plan_of(inference, ticket, &inference.planners(model).await?, case).await?;
    let (history, outlines) = (now.history.iter().map(|entry| entry.study.id).collect(), now.outlines);
    let (folder, reading) = (model.clone(), now.reading);
    let writing = ticket.run(move |engines| {
        let wording = engines.get::<Drafter>(&folder)?.word(&[(&reading, &plan)])?.remove(0);
        let sections = [Section::Findings, Section::Impression].into_iter().zip(wording);
        let sentences =
            sections.flat_map(|(section, sentences)| sentences.into_iter().map(move |worded| (section, worded)));
        let sentence = |(section, Worded { piece, text, plain })| {
            let confidence = probability(&piece, &text, &reading.account);
            let subject = subject(piece.entry(), &plan.places(&piece), &outlines);
            let (unsure, objections) = (confidence < SURE, Vec::new());
            DraftSentence { section, text, confidence, unsure, accept_singly: false, subject, plain, objections }
        };
        Ok(sentences.map(sentence).collect())
    });
    Ok(Written { history, sentences: writing.await? })
}

/// That the finding which a sentence states is there, or that the likeliest of those which it denies is not.
fn probability(piece: &Piece, text: &str, account: &Account) -> f32 {
    let said = Reported::read(text);
    let is_about = |finding: Finding| match piece {
        Piece::Conclusion { .. } => true,
        Piece::Heart { heart: Heart::Unjudged, .. } => false,
        _ => piece.entry().map_or(said.denies(finding), |entry| entry.finding == finding),
    };
    let likeliest =
        account.sightings.iter().filter(|it| is_about(it.entry.finding)).map(|it| it.probability).fold(0.0, f32::max);
    if piece.entry().is_some_and(|entry| entry.is_present()) { likeliest } else { 1.0 - likeliest }
}
