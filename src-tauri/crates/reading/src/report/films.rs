//! Whether the films that a report rests on are still its patient's.

use exchange::report::day;

use super::checks::check;
use crate::timeline::Timeline;
use crate::{Check, CheckKind, ReportText, Reports, Result, TimelineEntry};

impl Reports {
    pub(super) async fn film_checks(
        &self,
        timeline: &Timeline,
        current: &TimelineEntry,
        text: &ReportText,
    ) -> Result<Vec<Check>> {
        let is_cited = |prior: &TimelineEntry| {
            text.comparison.contains(&prior.study.details.date.map_or(prior.study.details.uid.clone(), day))
        };
        let doubts = [
            (
                self.archive.rests_on_withdrawn_image(current.study.id).await?,
                CheckKind::WithdrawnFilm,
                "A rejection note has withdrawn this study's film. It may be another patient's.",
            ),
            (
                timeline.earlier(current).any(|prior| prior.is_withdrawn() && is_cited(prior)),
                CheckKind::WithdrawnFilm,
                "A rejection note has withdrawn the film that the Comparison names.",
            ),
            (
                self.archive.questioned_reports(timeline.patient.id).await?.contains(&current.study.id),
                CheckKind::UndoneMerge,
                "The report was begun before a merge was undone, so its Comparison and its findings may rest on another \
                 patient's film.",
            ),
        ];
        let raised = doubts.into_iter().filter(|(is_raised, ..)| *is_raised);
        Ok(raised.map(|(_, kind, message)| check(kind, message)).collect())
    }
}
