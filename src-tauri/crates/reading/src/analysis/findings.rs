//! What the models see on a film that is compared with nothing, and what they do not look for on any.

use clinical::{Finding, Kind, Site};
use inference::Urgency;

use super::chart::Chart;
use super::warnings::enforce;
use crate::{FilmFindings, Inference, JobKind, ModelRole, NotAssessed, Result, StudyId};

impl Inference {
    /// The rows that [`Self::compare`] gives, less all that needs a prior. `force` overrides the image guards.
    pub async fn film_findings(&self, study: StudyId, force: bool) -> Result<FilmFindings> {
        let ticket = self.worker.enqueue(JobKind::Observe, study, Urgency::Awaited);
        let timeline = self.settled_timeline(&ticket, study).await?;
        let current = timeline.entry(study)?;
        let warnings = Vec::from_iter(enforce(ticket.refusal(current.image()).await?, force)?);
        let (planners, chart) = (self.models.planners(None).await?, Chart::of(&self.archive, &timeline).await?);
        let plan = ticket.rows_alone(&planners, &chart.case(current, false)).await?;
        Ok(FilmFindings {
            model: self.models.model_for(ModelRole::Sight, None).await?.name().to_owned(),
            not_assessed: NotAssessed::beside(plan.iter().map(|row| row.finding)),
            plan,
            warnings,
        })
    }
}

const GROUPS: [&str; 3] = ["tubes and lines", "bones", "the mediastinum"];

fn group_of(finding: Finding) -> Option<&'static str> {
    let [devices, bones, mediastinum] = GROUPS;
    match finding {
        _ if finding.is_device() => Some(devices),
        Finding::Malposition => Some(devices),
        _ if finding.row().site == Site::Bone => Some(bones),
        // They have no side either, but lie elsewhere.
        Finding::FreeAir | Finding::RetainedObject => None,
        _ => (finding.is_disease() && finding.row().site == Site::Midline).then_some(mediastinum),
    }
}

impl NotAssessed {
    /// All of the table but `assessed`. A group is named only if nothing in it is assessed, and otherwise what it lacks.
    pub fn beside(assessed: impl IntoIterator<Item = Finding>) -> NotAssessed {
        let assessed = Finding::gravest_first(assessed);
        let is_untouched = |group: &&str| assessed.iter().all(|&it| group_of(it) != Some(group));
        let groups: Vec<_> = GROUPS.into_iter().filter(is_untouched).collect();
        let mut lacking = Finding::gravest_first(Finding::ALL);
        lacking.retain(|&it| !assessed.contains(&it) && group_of(it).is_none_or(|group| !groups.contains(&group)));
        let expected = plan::findings(&[]);
        let (chief, mut others): (Vec<_>, Vec<_>) = lacking.into_iter().partition(|it| expected.contains(it));
        let is_surgery = |it: &Finding| it.row().kind == Kind::Surgery;
        let surgery = (!assessed.iter().any(is_surgery)).then_some("signs of surgery");
        others.retain(|it| surgery.is_none() || !is_surgery(it));
        let named = |findings: Vec<Finding>| findings.into_iter().map(|it| it.row().prose);
        NotAssessed { chief: named(chief).chain(groups).collect(), others: named(others).chain(surgery).collect() }
    }
}
