//! Whether the films that a report rests on are still its patient's.

use super::checks::check;
use crate::timeline::Timeline;
use crate::{Check, CheckKind, ReportText, Reports, Result, TimelineEntry, withdrawn_priors};

impl Reports {
    pub(super) async fn film_checks(
        &self,
        timeline: &Timeline,
        current: &TimelineEntry,
        text: &ReportText,
    ) -> Result<Vec<Check>> {
        let is_cited = |prior: &TimelineEntry| withdrawn_priors::names(&text.comparison, prior);
        let doubts = [
            (
                self.archive.rests_on_withdrawn_image(current.study.id).await?,
                CheckKind::WithdrawnFilm,
                "A rejection note has withdrawn this study's film. It may be another patient's.",
            ),
            (
                timeline.earlier(current).any(|prior| prior.is_withdrawn() && is_cited(prior))
                    || withdrawn_priors::questioned(&self.archive, timeline).await?.contains(&current.study.id),
                CheckKind::WithdrawnFilm,
                "A rejection note has withdrawn an earlier film that this report compares with.",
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
