//! A patient's timeline with what has been signed, as the models are given it.

use std::collections::HashMap;

use archive::Archive;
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
            if !matches!(study.status, Status::Unread | Status::Draft) {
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
pub(crate) async fn signed_text(archive: &Archive, study: StudyId) -> Result<Option<ReportText>> {
    let stored = archive.report(study).await?;
    let signed = stored.final_text().or_else(|| Some(stored.signed.last()?.content.text.clone()));
    let Some(mut text) = signed else { return Ok(None) };
    for addendum in stored.further_addenda() {
        // The blank line keeps a denial that lacks its full stop from reaching into the addendum.
        text.impression = format!("{}\n\n{}", text.impression, addendum.text);
    }
    Ok([&text.findings, &text.impression].iter().any(|section| !section.trim().is_empty()).then_some(text))
}
