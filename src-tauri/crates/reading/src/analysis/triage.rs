//! Has sight look at the unread films, so that the worklist can be sorted by what it suspects.

use clinical::{Finding, Gravity};
use inference::{Level, Observation, Urgency};

use crate::worklist::{self, SORTED};
use crate::{Error, ErrorCode, Inference, JobKind, ModelRole, Result, StudyId, Suspicion, WorklistOrder};

impl Inference {
    /// Looks at every film that the worklist would sort. `progress` is told how many are done, and of how many.
    pub async fn assess_unread(&self, progress: impl Fn(usize, usize)) -> Result<()> {
        let model = self.models.model_for(ModelRole::Sight, None).await?;
        let due = self.archive.unassessed(model.hash(), SORTED).await?;
        for (done, &one) in due.iter().enumerate() {
            progress(done, due.len());
            self.archive.save_suspicion(one, model.hash(), &self.suspicion(one.study).await?).await?;
        }
        Ok(())
    }

    /// For as long as the reader sorts by suspicion. The next film is chosen anew each time, so that one that has just
    /// arrived does not wait behind a backlog.
    pub(crate) async fn assess_arrivals(&self) -> Result<()> {
        while worklist::order_of(&self.archive, &self.reader.name().await?).await? == WorklistOrder::Suspicion {
            let model = self.models.model_for(ModelRole::Sight, None).await?;
            let Some(&next) = self.archive.unassessed(model.hash(), SORTED).await?.first() else { break };
            match self.suspicion(next.study).await {
                // The reader has opened and left it. It gets its turn again.
                Err(Error::Cancelled) => break,
                suspicion => self.archive.save_suspicion(next, model.hash(), &suspicion?).await?,
            }
        }
        Ok(())
    }

    /// Fails only for what would stop any other film too.
    async fn suspicion(&self, study: StudyId) -> Result<Suspicion> {
        let looking = async {
            let ticket = self.worker.enqueue(JobKind::Observe, study, Urgency::Unattended);
            let timeline = self.settled_timeline(&ticket, study).await?;
            let image = timeline.entry(study)?.image();
            if let Some(reason) = ticket.refusal(image).await? {
                return Ok(Suspicion::NotAssessed { reason });
            }
            let model = self.models.model_for(ModelRole::Sight, None).await?;
            Ok::<_, Error>(suspicion_of(&ticket.observation(&model, image).await?))
        };
        looking.await.or_else(|error| match error.code() {
            ErrorCode::ModelUnavailable | ErrorCode::Cancelled => Err(error),
            _ => Ok(Suspicion::NotAssessed { reason: error.to_string() }),
        })
    }
}

/// By the model's own thresholds, so a film is marked exactly when its findings panel has the finding as possible or present.
fn suspicion_of(observation: &Observation) -> Suspicion {
    let critical = Finding::ALL.into_iter().filter(|finding| finding.row().gravity == Gravity::Critical);
    let seen = critical.filter_map(|finding| Some((finding, observation.finding(finding)?)));
    let likeliest = seen
        .filter(|(_, seen)| seen.level >= Level::Possible)
        .max_by(|(_, one), (_, other)| one.probability.total_cmp(&other.probability));
    if let Some((finding, seen)) = likeliest {
        return Suspicion::Critical { finding: finding.row().prose.to_owned(), probability: seen.probability };
    }
    let any_finding = || observation.findings.iter().map(|seen| seen.probability).fold(0.0, f32::max);
    Suspicion::Scored { probability: observation.abnormal.map_or_else(any_finding, |abnormal| abnormal.probability) }
}
