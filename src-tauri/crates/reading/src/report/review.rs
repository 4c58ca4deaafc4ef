//! How a draft's sentences enter the reader's text.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    DraftId, DraftSentence, ReportContent, Reports, Result, Review, ReviewOutcome, Section, SentenceReview, patterns,
};

static RUNS_ON: LazyLock<Regex> = LazyLock::new(|| Regex::new(patterns::RUNS_ON).expect("a valid pattern"));

impl Reports {
    /// `content` with the review recorded and the accepted sentences in its text. Saves nothing. Of two reviews of one
    /// sentence, the first stands.
    pub async fn review_draft(
        &self,
        draft: DraftId,
        review: Review,
        mut content: ReportContent,
    ) -> Result<ReportContent> {
        let sentences = self.archive.draft(draft).await?.ok_or(archive::Error::NotFound("draft"))?.sentences;
        let in_bulk = (0..).zip(&sentences).filter(|(_, sentence)| !sentence.accept_singly);
        let (chosen, outcome) = match review {
            Review::Accept(index) => (vec![index], ReviewOutcome::Accepted),
            Review::Edit(index) => (vec![index], ReviewOutcome::Edited),
            Review::Drop(index) => (vec![index], ReviewOutcome::Dropped),
            Review::AcceptAll => (in_bulk.map(|(index, _)| index).collect(), ReviewOutcome::AcceptedWithAll),
        };
        for index in chosen {
            let rest = sentences.get(index as usize..).and_then(<[_]>::split_first);
            let (sentence, later) = rest.ok_or(archive::Error::NotFound("draft sentence"))?;
            if content.reviews.iter().any(|earlier| (earlier.draft, earlier.sentence) == (draft, index)) {
                continue;
            }
            content.reviews.push(SentenceReview { draft, sentence: index, outcome });
            match sentence.section {
                _ if outcome == ReviewOutcome::Dropped => {}
                Section::Findings => insert(&mut content.text.findings, sentence, later),
                Section::Impression => insert(&mut content.text.impression, sentence, later),
            }
        }
        Ok(content)
    }
}

/// Keeps the draft's order, whichever order its sentences are accepted in.
fn insert(text: &mut String, sentence: &DraftSentence, later: &[DraftSentence]) {
    if position(text, &sentence.text).is_some() {
        return;
    }
    let mut siblings = later.iter().filter(|other| other.section == sentence.section);
    match siblings.find_map(|other| position(text, &other.text)) {
        Some(at) => text.insert_str(at, &format!("{} ", sentence.text)),
        None if text.is_empty() || text.ends_with('\n') => text.push_str(&sentence.text),
        None => {
            let gap = if RUNS_ON.is_match(text) { ' ' } else { '\n' };
            *text = format!("{}{gap}{}", text.trim_end(), sentence.text);
        }
    }
}

/// Where the sentence stands whole: "Pneumothorax." is not in "No Pneumothorax.".
fn position(text: &str, sentence: &str) -> Option<usize> {
    text.match_indices(sentence).map(|(at, _)| at).find(|&at| {
        let before = text[..at].trim_end_matches(' ');
        before.is_empty() || before.ends_with(['.', '!', '?', '\n'])
    })
}
