//! A patient's studies in time, where the order of two studies may be unknown.

use std::cmp::Ordering;
use std::collections::HashMap;

use archive::{Archive, Drawback};
use chrono::{NaiveDateTime, TimeDelta};
use inference::header_refusal;

use crate::survey::resurvey;
use crate::{Image, Patient, Result, Study, StudyId, TimelineEntry};

pub(crate) struct Timeline {
    pub patient: Patient,
    /// Oldest first.
    pub entries: Vec<TimelineEntry>,
}

impl Timeline {
    /// The timeline of the patient that `study` belongs to.
    pub async fn of(archive: &Archive, study: StudyId) -> Result<Timeline> {
        let timeline = Timeline::as_stored(archive, study).await?;
        let images = timeline.entries.iter().flat_map(|entry| &entry.images);
        let old: Vec<_> = images.filter(|image| image.is_outdated()).cloned().collect();
        if resurvey(archive, &old).await? { Timeline::as_stored(archive, study).await } else { Ok(timeline) }
    }

    /// What an earlier release said of its images may be out of date.
    pub async fn as_stored(archive: &Archive, study: StudyId) -> Result<Timeline> {
        let patient = archive.patient(archive.study(study).await?.patient).await?;
        let (studies, images) = archive.studies_of(patient.id).await?;
        let mut images_by_study = HashMap::<_, Vec<_>>::new();
        for image in images {
            images_by_study.entry(image.study).or_default().push(image);
        }
        let mut entries = Vec::<TimelineEntry>::new();
        for study in oldest_first(studies, |study| study) {
            let Some(images) = images_by_study.remove(&study.id) else { continue };
            let days = entries.last().and_then(|previous| days_between(&previous.study, &study));
            entries.push(TimelineEntry {
                study,
                images,
                days_since_previous: days.and_then(|days| days.try_into().ok()),
            });
        }
        Ok(Timeline { patient, entries })
    }

    pub fn entry(&self, study: StudyId) -> Result<&TimelineEntry> {
        Ok(self.entries.iter().find(|entry| entry.study.id == study).ok_or(archive::Error::NotFound("study"))?)
    }

    /// The studies known to be earlier than `current`, oldest first.
    pub fn earlier<'a>(&'a self, current: &'a TimelineEntry) -> impl DoubleEndedIterator<Item = &'a TimelineEntry> {
        self.entries.iter().filter(|entry| order(&entry.study, &current.study) == Some(Ordering::Less))
    }

    /// The earlier studies that, by their headers, are frontal chest radiographs.
    pub fn priors<'a>(&'a self, current: &'a TimelineEntry) -> impl DoubleEndedIterator<Item = &'a TimelineEntry> {
        self.earlier(current).filter(|entry| header_refusal(entry.image()).is_none())
    }

    pub fn latest_prior<'a>(&'a self, current: &'a TimelineEntry) -> Option<&'a TimelineEntry> {
        self.priors(current).next_back()
    }

    pub fn latest_prior_of(&self, study: StudyId) -> Result<Option<StudyId>> {
        Ok(self.latest_prior(self.entry(study)?).map(|prior| prior.study.id))
    }
}

impl TimelineEntry {
    /// The image that hangs first, and that the models read.
    pub(crate) fn image(&self) -> &Image {
        &self.images[0]
    }

    /// Nothing but dose pages and the like is left of it.
    pub(crate) fn is_withdrawn(&self) -> bool {
        let drawbacks = || self.images.iter().map(|image| image.details.drawback);
        drawbacks().any(|it| it == Some(Drawback::Withdrawn))
            && drawbacks().all(|it| matches!(it, Some(Drawback::Withdrawn | Drawback::Capture)))
    }
}

/// By the instant where both name their time zone. Otherwise by date, then time, then a data set's order. `None` when nothing that both have tells them apart.
pub(crate) fn order(one: &Study, other: &Study) -> Option<Ordering> {
    fn differ<T: Ord>(one: Option<T>, other: Option<T>) -> Option<Ordering> {
        Some(one?.cmp(&other?)).filter(|ordering| ordering.is_ne())
    }
    if let [Some(one), Some(other)] = [one, other].map(|study| clock(study, 0))
        && one != other
    {
        return Some(one.cmp(&other));
    }
    let (one, other) = (&one.details, &other.details);
    differ(one.date, other.date)
        .or_else(|| differ(one.date.zip(one.time), other.date.zip(other.time)))
        .or_else(|| differ(one.sequence, other.sequence))
}

/// What a clock that is `utc_offset` minutes east showed when the study was taken, if the study names its own time zone.
fn clock(Study { details, .. }: &Study, utc_offset: i32) -> Option<NaiveDateTime> {
    details
        .date?
        .and_time(details.time?)
        .checked_add_signed(TimeDelta::minutes((utc_offset - details.utc_offset?).into()))
}

pub(crate) fn days_between(earlier: &Study, later: &Study) -> Option<i64> {
    Some((later.details.date? - earlier.details.date?).num_days())
}

/// `order` is partial, so no sort can use it. Dated studies are sorted, and each undated one goes before the first
/// study known to follow it. Studies with neither date nor order come first.
pub(crate) fn oldest_first<T>(mut items: Vec<T>, study: impl Fn(&T) -> &Study) -> Vec<T> {
    // A study that names no time zone is taken to be in that of the others.
    let zone = items.iter().find_map(|item| study(item).details.utc_offset).unwrap_or(0);
    items.sort_by_key(|item| {
        let (Study { id, details, .. }, at) = (study(item), clock(study(item), zone));
        let own = (details.date, details.date.and(details.time));
        (at.map_or(own, |at| (Some(at.date()), Some(at.time()))), details.sequence, *id)
    });
    let (ordered_only, others): (Vec<T>, Vec<T>) = items
        .into_iter()
        .partition(|item| study(item).details.date.is_none() && study(item).details.sequence.is_some());
    // Their orders ascend, so each one's place is no earlier than the last one's.
    let (mut placed, mut others) = (Vec::new(), others.into_iter().peekable());
    for item in ordered_only {
        while let Some(other) = others.next_if(|other| order(study(&item), study(other)) != Some(Ordering::Less)) {
            placed.push(other);
        }
        placed.push(item);
    }
    placed.extend(others);
    placed
}
