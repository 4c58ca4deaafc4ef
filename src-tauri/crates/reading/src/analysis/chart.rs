//! A patient's timeline with what has been signed, as the models are given it.

use std::collections::HashMap;

use archive::{Archive, Signable};
use chrono::Datelike;
use inference::{Case, Pair, Visit};

use super::warnings::differing_views;
use crate::timeline::{Timeline, order};
use crate::{ReportText, Result, Status, StudyId, TimelineEntry};

pub(super) struct Chart<'a> {
    timeline: &'a Timeline,
    reports: HashMap<StudyId, ReportText>,
}

impl<'a> Chart<'a> {
    pub async fn of(archive: &Archive, timeline: &'a Timeline) -> Result<Chart<'a>> {
        let mut reports = HashMap::new();
        for TimelineEntry { study, .. } in &timeline.entries {
            if archive.held_signature(study.id).is_some() || !matches!(study.status, Status::Unread | Status::Draft) {
                reports.extend(signed_text(archive, study.id).await?.map(|text| (study.id, text)));
            }
        }
        Ok(Chart { timeline, reports })
    }

    pub fn case<'b>(&'b self, current: &'b TimelineEntry, history_withheld: bool) -> Case<'b> {
        let visit = |TimelineEntry { study, images, .. }: &'b TimelineEntry| Visit {
            study: study.id,
            images,
            day: study.details.date.map(|date| date.num_days_from_ce().into()),
            report: self.reports.get(&study.id),
        };
        let priors = self.timeline.priors(current).filter(|_| !history_withheld).map(visit).collect();
        Case { patient: current.study.patient, current: visit(current), priors, history_withheld }
    }

    pub fn pair<'b>(&'b self, prior: &'b TimelineEntry, current: &'b TimelineEntry) -> Pair<'b> {
        Pair {
            prior: self.case(prior, false),
            current: self.case(current, false),
            is_ordered: order(&prior.study, &current.study).is_some(),
            views_differ: differing_views(prior, current).is_some(),
        }
    }
}

/// What was last signed for a study, with its addenda after the impression, or as its source has corrected it.
/// A held signature counts as made, so that the next film is drafted at once, and its draft stays good once it is.
pub(crate) async fn signed_text(archive: &Archive, study: StudyId) -> Result<Option<ReportText>> {
    let held = archive.held_signature(study);
    let stored = archive.report(study).await?;
    let is_held = matches!(held, Some(Signable::Report { revision, .. }) if revision == stored.revision);
    let content = stored.content.as_ref().filter(|_| is_held).or(stored.signed.last().map(|signed| &signed.content));
    let Some(mut text) = stored.final_text().or(content.map(|content| content.text.clone())) else { return Ok(None) };
    let mut addenda: Vec<_> = stored.further_addenda().map(|addendum| &addendum.text).collect();
    if let Some(Signable::Addendum(text)) = &held {
        // It is released only after it has been added.
        addenda.extend(Some(text).filter(|text| addenda.last() != Some(text)));
    }
    for addendum in addenda {
        // The blank line keeps a denial that lacks its full stop from reaching into the addendum.
        text.impression = format!("{}\n\n{addendum}", text.impression);
    }
    Ok([&text.findings, &text.impression].iter().any(|section| !section.trim().is_empty()).then_some(text))
}
