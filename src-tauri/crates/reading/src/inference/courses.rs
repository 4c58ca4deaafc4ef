//! Each finding over a whole timeline: every frontal chest study against its latest prior.

use dataset::Finding;

use super::compare::confirmed_verdict;
use super::header_refusal;
use super::results::{COMPARISON, pair};
use super::worker::Urgency;
use crate::timeline::Timeline;
use crate::{Course, CoursePoint, Inference, JobKind, ModelRole, Result, StudyId, TimelineEntry, TrackedFinding};

impl Inference {
    /// As far as the patient's studies have been compared. Runs no model.
    pub async fn courses(&self, study: StudyId) -> Result<Vec<Course>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let model = self.models.model_for(ModelRole::Change, None).await?;
        let confirmed = self.archive.confirmed_verdicts(timeline.patient.id).await?;
        let mut courses =
            Finding::TRACKED.map(|finding| Course { finding: TrackedFinding(finding), points: Vec::new() });
        for (prior, current) in consecutive_pairs(&timeline) {
            let judgements = self.archive.result(COMPARISON.of(pair(prior, current), model.hash())).await?;
            for (Course { points, .. }, judgement) in courses.iter_mut().zip(judgements.unwrap_or_default()) {
                if points.iter().rev().all(|point| point.study != prior.study.id) {
                    let presence = judgement.in_prior;
                    points.push(CoursePoint { study: prior.study.id, presence, verdict: None, confirmed: false });
                }
                let confirmed = confirmed_verdict(&confirmed, prior, current, judgement.finding);
                points.push(CoursePoint {
                    study: current.study.id,
                    presence: judgement.in_current,
                    verdict: confirmed.or(Some(judgement.verdict)),
                    confirmed: confirmed.is_some(),
                });
            }
        }
        Ok(courses.into())
    }

    /// Compares what has not been, newest first and in the background, until another study is opened.
    pub async fn trace_courses(&self, study: StudyId) -> Result<Vec<Course>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let model = self.models.model_for(ModelRole::Change, None).await?;
        let pairs = consecutive_pairs(&timeline);
        let ticket =
            self.worker.enqueue(JobKind::Courses, study, Urgency::Background { while_open: study }, pairs.len());
        for (done, &(prior, current)) in pairs.iter().rev().enumerate() {
            let known = self.archive.result(COMPARISON.of(pair(prior, current), model.hash())).await?;
            if known.is_none()
                && self.refusal(&ticket, prior.image()).await?.is_none()
                && self.refusal(&ticket, current.image()).await?.is_none()
            {
                ticket.set_progress(done, pairs.len());
                self.judge(&ticket, &model, prior, current).await?;
            }
        }
        drop(ticket);
        self.courses(study).await
    }
}

fn consecutive_pairs(timeline: &Timeline) -> Vec<(&TimelineEntry, &TimelineEntry)> {
    let frontal = timeline.entries.iter().filter(|entry| header_refusal(entry.image()).is_none());
    frontal.filter_map(|current| Some((timeline.latest_prior(current)?, current))).collect()
}
