//! The course of an illness: each finding from one frontal chest study to the next, and what is measured on each film.

use dataset::{Finding, Projection};

use super::compare::confirmed_verdict;
use super::header_refusal;
use super::planning::{Chart, Planners};
use super::results::{COMPARISON, Judgement, pair};
use super::worker::Urgency;
use crate::timeline::Timeline;
use crate::viewing::measurements_of;
use crate::{
    Course, CoursePoint, FilmMeasures, ImageId, Inference, JobKind, ModelRole, PlanRow, Result, StudyId, TimelineEntry,
    Tool, Verdict,
};

/// One finding from a prior to the next study.
struct Step {
    finding: Finding,
    presences: [f32; 2],
    verdict: Verdict,
    /// The finding under which a reader's verdict is kept.
    confirmed_as: Option<Finding>,
}

impl Inference {
    /// As far as the patient's studies have been compared. Runs no model.
    pub async fn courses(&self, study: StudyId) -> Result<Vec<Course>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let (planners, chart) = (self.planners_in_use().await, Chart::of(&self.archive, &timeline).await?);
        let confirmed = self.archive.confirmed_verdicts(timeline.patient.id).await?;
        let findings = if planners.is_some() { &plan::GRAVEST_FIRST[..] } else { &Finding::TRACKED };
        let mut courses: Vec<_> = findings.iter().map(|&finding| Course { finding, points: Vec::new() }).collect();
        for (prior, current) in consecutive_pairs(&timeline) {
            for step in self.known_steps(planners.as_ref(), &chart, [prior, current]).await?.unwrap_or_default() {
                let Some(Course { points, .. }) = courses.iter_mut().find(|course| course.finding == step.finding)
                else {
                    continue;
                };
                if points.iter().rev().all(|point| point.study != prior.study.id) {
                    let presence = step.presences[0];
                    points.push(CoursePoint { study: prior.study.id, presence, verdict: None, confirmed: false });
                }
                let confirmed =
                    step.confirmed_as.and_then(|finding| confirmed_verdict(&confirmed, prior, current, finding));
                points.push(CoursePoint {
                    study: current.study.id,
                    presence: step.presences[1],
                    verdict: confirmed.or(Some(step.verdict)),
                    confirmed: confirmed.is_some(),
                });
            }
        }
        Ok(courses)
    }

    /// Compares what has not been, newest first and in the background, until another study is opened.
    pub async fn trace_courses(&self, study: StudyId) -> Result<Vec<Course>> {
        let ticket = self.worker.enqueue(JobKind::Courses, study, Urgency::Background { while_open: study }, 1);
        let timeline = self.settled_timeline(&ticket, study).await?;
        let (planners, chart) = (self.planners_in_use().await, Chart::of(&self.archive, &timeline).await?);
        let model = self.models.model_for(ModelRole::Change, None).await?;
        let pairs = consecutive_pairs(&timeline);
        for (done, &(prior, current)) in pairs.iter().rev().enumerate() {
            if self.known_steps(planners.as_ref(), &chart, [prior, current]).await?.is_none()
                && self.refusal(&ticket, prior.image()).await?.is_none()
                && self.refusal(&ticket, current.image()).await?.is_none()
            {
                ticket.set_progress(done, pairs.len());
                match &planners {
                    Some(models) => drop(self.pair_plan(&ticket, models, &chart, [prior, current]).await?),
                    None => drop(self.judgements(&ticket, &model, prior, current).await?),
                }
            }
        }
        drop(ticket);
        self.courses(study).await
    }

    /// `None` for an image that the guards refuse.
    pub async fn film_measures(&self, image: ImageId) -> Result<Option<FilmMeasures>> {
        let image = self.archive.image(image).await?;
        let ticket = self.worker.enqueue(JobKind::Observe, image.study, Urgency::Awaited, 1);
        if self.is_switched_off().await? || self.refusal(&ticket, &image).await?.is_some() {
            return Ok(None);
        }
        let seen = self.observation(&ticket, &self.models.model_for(ModelRole::Sight, None).await?, &image).await?;
        let measurements = measurements_of(&self.archive, image.id).await?;
        let measured = measurements.iter().rfind(|it| it.annotation.tool == Tool::CardiothoracicRatio);
        let measured = measured.and_then(|it| it.value).map(|ratio| ratio as f32);
        Ok(Some(FilmMeasures {
            right: seen.opacity.right,
            left: seen.opacity.left,
            ratio: measured.or(seen.cardiothoracic_ratio),
            ratio_is_readers: measured.is_some(),
            projection: match image.details.view.as_deref().and_then(Projection::of) {
                Some(Projection::Pa) => Some("PA"),
                Some(Projection::Ap) => Some("AP"),
                Some(Projection::Lateral) | None => None,
            },
        }))
    }

    /// By the plan where the models in use make one, and else by ProTrans alone.
    async fn known_steps(
        &self,
        planners: Option<&Planners>,
        chart: &Chart<'_>,
        studies @ [prior, current]: [&TimelineEntry; 2],
    ) -> Result<Option<Vec<Step>>> {
        if let Some(models) = planners {
            let step = |row: PlanRow| Step {
                finding: row.finding,
                presences: row.probabilities,
                verdict: row.verdict,
                confirmed_as: row.judged_as.map(|finding| finding.0),
            };
            return Ok(self
                .known_pair_plan(models, chart, studies)
                .await?
                .map(|rows| rows.into_iter().map(step).collect()));
        }
        let model = self.models.model_for(ModelRole::Change, None).await?;
        let step = |it: Judgement| Step {
            finding: it.finding,
            presences: [it.in_prior, it.in_current],
            verdict: it.verdict,
            confirmed_as: Some(it.finding),
        };
        Ok(self
            .archive
            .result(COMPARISON.of(pair(prior, current), model.hash()))
            .await?
            .map(|it| it.into_iter().map(step).collect()))
    }
}

fn consecutive_pairs(timeline: &Timeline) -> Vec<(&TimelineEntry, &TimelineEntry)> {
    let frontal = timeline.entries.iter().filter(|entry| header_refusal(entry.image()).is_none());
    frontal.filter_map(|current| Some((timeline.latest_prior(current)?, current))).collect()
}
