//! What became of drafts in the reports that were signed after them.

use std::collections::{BTreeMap, HashSet};

use archive::AnsweredDraft;

use crate::{DraftSentence, DraftUptake, ReportText, ReviewOutcome, StudyId, Template};

/// The studies whose reader pressed Accept all, and then changed, dropped and added nothing. Such a report is a model's
/// own output, and training on it would only confirm that model. Filling in a template is no addition.
pub(super) fn accepted_whole(drafts: &[AnsweredDraft], templates: &[Template]) -> HashSet<StudyId> {
    let boilerplate = templates.iter().flat_map(|template| [&template.findings, &template.impression]);
    let boilerplate: Vec<&str> = boilerplate.flat_map(|text| language::sentences(text)).collect();
    let from_template = |sentence: &str| {
        boilerplate.iter().any(|template| match template.split_once('[') {
            Some((lead, _)) => !lead.is_empty() && sentence.starts_with(lead),
            None => sentence == *template,
        })
    };
    let is_whole = |drafts: &&[AnsweredDraft]| {
        let report = &drafts[0].report;
        let reviewed = report.reviews.iter().filter_map(|review| {
            drafts.iter().find(|it| it.id == review.draft)?.draft.sentences.get(review.sentence as usize)
        });
        let drafted: HashSet<_> = reviewed.flat_map(|sentence| language::sentences(&sentence.text)).collect();
        let signed = signed_sentences(&report.text);
        report.reviews.iter().any(|review| review.outcome == ReviewOutcome::AcceptedWithAll)
            && drafted.is_subset(&signed)
            && signed.difference(&drafted).all(|sentence| from_template(sentence))
    };
    by_study(drafts).filter(is_whole).map(|drafts| drafts[0].draft.study).collect()
}

pub(super) fn uptake(drafts: &[AnsweredDraft]) -> Vec<DraftUptake> {
    let mut models = BTreeMap::<&str, DraftUptake>::new();
    for AnsweredDraft { draft, report, .. } in by_study(drafts).flat_map(offered) {
        let signed = signed_sentences(&report.text);
        let stands = |sentence: &&DraftSentence| {
            let parts = language::sentences(&sentence.text);
            !parts.is_empty() && parts.iter().all(|part| signed.contains(part))
        };
        let uptake = models.entry(&draft.model).or_default();
        uptake.drafts += 1;
        uptake.sentences += draft.sentences.len() as u32;
        uptake.kept += draft.sentences.iter().filter(stands).count() as u32;
    }
    models.into_iter().map(|(model, uptake)| DraftUptake { model: model.to_owned(), ..uptake }).collect()
}

/// The drafts that the reader worked on. One who ignored them all was offered the last before the signature.
fn offered(drafts: &[AnsweredDraft]) -> Vec<&AnsweredDraft> {
    let was_reviewed = |draft: &&AnsweredDraft| draft.report.reviews.iter().any(|review| review.draft == draft.id);
    let reviewed: Vec<_> = drafts.iter().filter(was_reviewed).collect();
    let ignored = drafts.iter().rfind(|draft| draft.last_asked <= draft.signed_at);
    if reviewed.is_empty() { Vec::from_iter(ignored) } else { reviewed }
}

fn by_study(drafts: &[AnsweredDraft]) -> impl Iterator<Item = &[AnsweredDraft]> {
    drafts.chunk_by(|one, other| one.draft.study == other.draft.study)
}

fn signed_sentences(text: &ReportText) -> HashSet<&str> {
    [&text.findings, &text.impression].into_iter().flat_map(|section| language::sentences(section)).collect()
}
