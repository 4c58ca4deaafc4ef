//! Reports that compare with a film that a rejection note has withdrawn.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use archive::{Archive, Drawback};
use exchange::report::day;

use crate::timeline::{Timeline, order};
use crate::{ReportContent, Result, ReviewOutcome, Status, StudyId, TimelineEntry};

/// The patient's studies whose reports do. A final signature or an addendum after the withdrawal answers the question.
pub(crate) async fn questioned(archive: &Archive, timeline: &Timeline) -> Result<Vec<StudyId>> {
    let mut questioned = BTreeSet::new();
    let has_lost_an_image =
        |entry: &&TimelineEntry| entry.images.iter().any(|image| image.details.drawback == Some(Drawback::Withdrawn));
    for prior in timeline.entries.iter().filter(has_lost_an_image) {
        let Some(withdrawn_at) = archive.withdrawn_at(prior.study.id).await? else { continue };
        for TimelineEntry { study, .. } in timeline.entries.iter().filter(|it| it.study.status != Status::Unread) {
            if study.id == prior.study.id || order(&prior.study, study) == Some(Ordering::Greater) {
                continue;
            }
            let report = archive.report(study.id).await?;
            let signatures = report.signed.iter().map(|it| it.at).chain(report.addenda.iter().map(|it| it.at));
            // An open report compares with whichever film has taken the withdrawn one's place.
            let is_open = match study.status.is_final() {
                true => signatures.max() < Some(withdrawn_at),
                false => prior.is_withdrawn(),
            };
            let Some(content) = report.content.filter(|_| is_open) else { continue };
            if draws_on(archive, &content, prior).await? || compares_unnamed(timeline, study.id, &content, prior)? {
                questioned.insert(study.id);
            }
        }
    }
    Ok(questioned.into_iter().collect())
}

/// By its Comparison, by what it carried over or prints, or by a sentence of a draft that read the prior.
async fn draws_on(archive: &Archive, content: &ReportContent, prior: &TimelineEntry) -> Result<bool> {
    let taken = content.reviews.iter().filter(|review| review.outcome != ReviewOutcome::Dropped);
    for draft in BTreeSet::from_iter(taken.map(|review| review.draft)) {
        if archive.draft(draft).await?.is_some_and(|draft| draft.history.contains(&prior.study.id)) {
            return Ok(true);
        }
    }
    let mut pictures = content.key_images.iter().flatten().chain(content.quoted.iter().map(|quoted| &quoted.image));
    Ok(names(&content.text.comparison, prior)
        || content.carried.iter().any(|carried| carried.prior == prior.study.id)
        || pictures.any(|picture| prior.images.iter().any(|image| image.id == *picture)))
}

/// A text that states a change, and names no study, means the one just before it.
fn compares_unnamed(timeline: &Timeline, of: StudyId, content: &ReportContent, prior: &TimelineEntry) -> Result<bool> {
    let text = &content.text;
    let states_a_change = |text: &&String| language::read(text).iter().any(|statement| statement.change.is_some());
    Ok(timeline.earlier(timeline.entry(of)?).next_back().is_some_and(|last| last.study.id == prior.study.id)
        && !timeline.entries.iter().any(|entry| names(&text.comparison, entry))
        && [&text.findings, &text.impression].iter().any(states_a_change))
}

/// Whether a Comparison names the study, as Interval words it or by its ISO date.
pub(crate) fn names(comparison: &str, TimelineEntry { study, .. }: &TimelineEntry) -> bool {
    let spellings = match (study.details.date, study.details.sequence) {
        (Some(date), _) => vec![day(date), date.to_string()],
        (None, Some(number)) => vec![format!("Film {number} ")],
        (None, None) => vec![study.details.uid.clone()],
    };
    // "1 Jan" is no part of "21 Jan".
    let stands_apart = |(at, _): (usize, &str)| !comparison[..at].ends_with(|it: char| it.is_ascii_digit());
    spellings.iter().any(|spelling| comparison.match_indices(spelling).any(stands_apart))
}
