//! The course of an illness: each finding from one frontal chest study to the next, and what is measured on each film.

use dataset::Projection;
use inference::{Urgency, header_refusal};

use super::chart::Chart;
use super::compare::confirmed_verdict;
use crate::measuring::{measurements_of, projection};
use crate::timeline::Timeline;
use crate::{
    Course, CoursePoint, FilmMeasures, ImageId, Inference, JobKind, ModelRole, Result, StudyId, TimelineEntry, Tool,
};

impl Inference {
    /// As far as the patient's studies have been compared. Runs no model.
    pub async fn courses(&self, study: StudyId) -> Result<Vec<Course>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let (planners, chart) = (self.models.planners(None).await?, Chart::of(&self.archive, &timeline).await?);
        let confirmed = self.archive.confirmed_verdicts(timeline.patient.id).await?;
        let mut courses: Vec<_> =
            planners.findings().into_iter().map(|finding| Course { finding, points: Vec::new() }).collect();
        for (prior, current) in consecutive_pairs(&timeline) {
            let Some(plan) = self.models.known_plan(&planners, &chart.pair(prior, current)).await? else { continue };
            for Course { finding, points } in &mut courses {
                let Some(row) = plan.row(*finding) else { continue };
                if points.iter().rev().all(|point| point.study != prior.study.id) {
                    let coverage = row.coverages[0];
                    points.push(CoursePoint { study: prior.study.id, coverage, verdict: None, confirmed: false });
                }
                let confirmed = row.judged_as.and_then(|it| confirmed_verdict(&confirmed, prior, current, it.0));
                points.push(CoursePoint {
                    study: current.study.id,
                    coverage: row.coverages[1],
                    verdict: confirmed.or(Some(row.verdict)),
                    confirmed: confirmed.is_some(),
                });
            }
        }
        Ok(courses)
    }

    /// Compares what has not been, newest first and in the background, until another study is opened.
    pub async fn trace_courses(&self, study: StudyId) -> Result<Vec<Course>> {
        let ticket = self.worker.enqueue(JobKind::Courses, study, Urgency::Background { while_open: study });
        let timeline = self.settled_timeline(&ticket, study).await?;
        let (planners, chart) = (self.models.planners(None).await?, Chart::of(&self.archive, &timeline).await?);
        // A plan can do without it, but a course would then show no change, and not say why.
        self.models.model_for(ModelRole::Change, None).await?;
        let pairs = consecutive_pairs(&timeline);
        for (done, &(prior, current)) in pairs.iter().rev().enumerate() {
            if ticket.refusal(prior.image()).await?.is_none() && ticket.refusal(current.image()).await?.is_none() {
                ticket.set_progress(done, pairs.len());
                ticket.plan(&planners, &chart.pair(prior, current)).await?;
            }
        }
        drop(ticket);
        self.courses(study).await
    }

    /// `None` for an image that the guards refuse.
    pub async fn film_measures(&self, image: ImageId) -> Result<Option<FilmMeasures>> {
        let image = self.archive.image(image).await?;
        let Some(seen) = self.observe_for_viewer(&image).await? else { return Ok(None) };
        let measurements = measurements_of(&self.archive, image.id).await?;
        let measured = measurements.iter().rfind(|it| it.annotation.tool == Tool::CardiothoracicRatio);
        let measured = measured.and_then(|it| it.value).map(|ratio| ratio as f32);
        Ok(Some(FilmMeasures {
            right: seen.opacity.right,
            left: seen.opacity.left,
            ratio: measured.or(seen.cardiothoracic_ratio),
            ratio_is_readers: measured.is_some(),
            projection: match projection(&image.details) {
                Some(Projection::Pa) => Some("PA"),
                Some(Projection::Ap) => Some("AP"),
                Some(Projection::Lateral) | None => None,
            },
        }))
    }
}

fn consecutive_pairs(timeline: &Timeline) -> Vec<(&TimelineEntry, &TimelineEntry)> {
    let frontal = timeline.entries.iter().filter(|entry| header_refusal(entry.image()).is_none());
    frontal.filter_map(|current| Some((timeline.latest_prior(current)?, current))).collect()
}
