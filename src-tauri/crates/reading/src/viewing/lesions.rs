//! Lesions over time. A patient's distances and ellipses of one name are one lesion, so nothing is stored but the name.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use archive::Drawback;
use chrono::Datelike;
use dataset::Projection;
use inference::{Outlines, Part};
use language::Certainty;

use crate::measuring::{AT_THE_DETECTOR, measure, name_of, projection};
use crate::timeline::{Timeline, order};
use crate::{
    Anatomy, Annotation, Error, Image, ImageDetails, ImageId, LesionCourse, LesionSize, Measurement, ProposedLesion,
    Result, Ring, SpacingSource, Study, StudyId, Tool, Viewer,
};

/// A ring leaves this share of the picture's width around a lesion, for what a breath moves and the alignment misses.
const SLACK: f64 = 0.03;
/// Further than this share of the picture from its middle, a lesion is on one side however the patient stood.
const OFF_CENTRE: f64 = 0.08;

/// A lesion as it was measured on one film.
struct Sighting<'a> {
    key: Key,
    study: &'a Study,
    image: &'a Image,
    measurement: Measurement,
}

/// A lateral view shows another diameter, so it is followed by itself.
#[derive(Clone, PartialEq)]
struct Key {
    name: String,
    lateral: bool,
}

impl Key {
    fn new(name: &str, image: &Image) -> Key {
        let name = name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        Key { name, lateral: image.details.lateral }
    }

    fn of(annotation: &Annotation, image: &Image) -> Option<Key> {
        Some(Key::new(name_of(annotation).filter(|_| is_size(annotation))?, image))
    }
}

impl Sighting<'_> {
    fn name(&self) -> &str {
        name_of(&self.measurement.annotation).unwrap_or_default()
    }

    fn is_before(&self, study: &Study) -> bool {
        order(self.study, study) == Some(Ordering::Less)
    }

    /// "9 mm on 3 March".
    fn as_told_on(&self, today: &Study) -> String {
        format!("{} {}", self.measurement.reading.trim_end_matches(AT_THE_DETECTOR), when(self.study, today))
    }
}

impl Viewer {
    /// The lesions that the patient's other studies have and this one lacks, each placed through the alignment from the
    /// latest earlier film that has it, or else from the next one. A signed report that calls one gone ends that.
    pub async fn proposed_lesions(&self, image: ImageId) -> Result<Vec<ProposedLesion>> {
        let (image, timeline) = self.with_timeline(image).await?;
        let (study, sightings) = (&timeline.entry(image.study)?.study, self.sightings(&timeline).await?);
        let (mut proposals, mut fields) = (Vec::new(), HashMap::new());
        for lesion in by_lesion(&sightings) {
            if lesion.iter().any(|it| it.study.id == study.id || it.key.lateral != image.details.lateral) {
                continue;
            }
            let earlier = lesion.iter().rfind(|it| it.is_before(study));
            let Some(&source) = earlier.or(lesion.first()) else { continue };
            if self.is_reported_gone(source, &timeline, study).await? {
                continue;
            }
            let field = match fields.entry(source.image.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.field(source.image, &image, earlier.is_some()).await?),
            };
            let place = field.as_ref().map(|field| {
                let carried = |&point: &[f64; 2]| {
                    let [x, y] = field.at(in_fractions(point, &source.image.details).map(|it| it as f32));
                    [f64::from(x) * f64::from(image.details.width), f64::from(y) * f64::from(image.details.height)]
                };
                ring_around(&Vec::from_iter(source.measurement.annotation.points.iter().map(carried)), &image.details)
            });
            let is_on_film =
                |ring: &Ring| in_fractions(ring.centre, &image.details).iter().all(|at| (0.0..=1.0).contains(at));
            let (name, measured) = (source.name().to_owned(), Some(source.as_told_on(study)));
            proposals.push(ProposedLesion { name, place: place.filter(is_on_film), measured });
        }
        Ok(proposals)
    }

    /// The nodule within `outline`, in pixels: one that is followed already, or else a new one, named for its side and zone.
    pub async fn nodule_at(&self, image: ImageId, outline: &[[f64; 2]]) -> Result<ProposedLesion> {
        if outline.is_empty() || outline.as_flattened().iter().any(|at| !at.is_finite()) {
            return Err(Error::Invalid("This nodule has no outline. Measure it with the distance tool.".into()));
        }
        let (image, timeline) = self.with_timeline(image).await?;
        let ring = ring_around(outline, &image.details);
        let is_there = |it: &ProposedLesion| {
            it.place.is_some_and(|place| distance(place.centre, ring.centre, &image.details) <= place.radius)
        };
        if let Some(followed) = self.proposed_lesions(image.id).await?.into_iter().find(is_there) {
            return Ok(followed);
        }
        let name = match self.inference.anatomy(image.id).await {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Ok(Some(Anatomy { right_lung, left_lung, heart, .. }))
                if !right_lung.is_empty() && !left_lung.is_empty() =>
            {
                let centre = in_fractions(ring.centre, &image.details).map(|it| it as f32);
                let (lung, zone) = Outlines { right_lung, left_lung, heart }.locate()(centre);
                format!("{} {zone} zone nodule", if lung == Part::RightLung { "Right" } else { "Left" })
            }
            // Naming works without a model, but then guesses no place.
            _ => "Nodule".to_owned(),
        };
        let sightings = self.sightings(&timeline).await?;
        let is_free = |name: &String| sightings.iter().all(|it| it.key != Key::new(name, &image));
        let mut names = [name.clone()].into_iter().chain(('B'..='Z').map(|letter| format!("{name} {letter}")));
        let taken = || Error::Invalid("So many nodules are followed there that this one needs a name of yours.".into());
        Ok(ProposedLesion { name: names.find(is_free).ok_or_else(taken)?, place: Some(ring), measured: None })
    }

    /// In the order in which they were first measured. Runs no model.
    pub async fn lesion_courses(&self, study: StudyId) -> Result<Vec<LesionCourse>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let size = |Sighting { study, image, measurement, .. }: &Sighting| LesionSize {
            study: study.id,
            reading: measurement.reading.clone(),
            millimetres: image.details.spacing.and(measurement.value),
            scale: scale(&image.details),
        };
        let course = |mut lesion: Vec<&Sighting>| {
            lesion.dedup_by_key(|it| it.study.id);
            let latest = lesion.last()?;
            let name = format!("{}{}", latest.name(), if latest.key.lateral { " (lateral view)" } else { "" });
            Some(LesionCourse { name, points: lesion.into_iter().map(size).collect() })
        };
        Ok(by_lesion(&self.sightings(&timeline).await?).into_iter().filter_map(course).collect())
    }

    /// Lets the sentence of each named one say what it measured on the latest earlier film that has the same scale.
    pub(super) async fn compare_with_earlier(&self, image: ImageId, measurements: &mut [Measurement]) -> Result<()> {
        if !measurements.iter().any(|it| is_size(&it.annotation) && name_of(&it.annotation).is_some()) {
            return Ok(());
        }
        let (image, timeline) = self.with_timeline(image).await?;
        let (study, sightings) = (&timeline.entry(image.study)?.study, self.sightings(&timeline).await?);
        let own_scale = scale(&image.details);
        for measurement in measurements {
            let key = Key::of(&measurement.annotation, &image);
            let mut earlier = sightings.iter().filter(|it| Some(&it.key) == key.as_ref() && it.is_before(study));
            let Some(latest) = earlier.clone().next_back() else { continue };
            let clause = match earlier.rfind(|it| own_scale.is_some() && scale(&it.image.details) == own_scale) {
                Some(alike) => format!("previously {}", measurement.previously.insert(alike.as_told_on(study))),
                None => {
                    measurement.caution = Some(why_not_compared(&latest.image.details, &image.details).to_owned());
                    format!("also seen {}; the sizes are not comparable", when(latest.study, study))
                }
            };
            measurement.sentence = format!("{}, {clause}.", measurement.sentence.trim_end_matches('.'));
        }
        Ok(())
    }

    /// Two lesions under one name would be reported as one that has changed.
    pub(super) async fn check_name(&self, image: ImageId, annotation: &Annotation) -> Result<()> {
        let Some(name) = name_of(annotation).filter(|_| is_size(annotation)) else { return Ok(()) };
        let (image, timeline) = self.with_timeline(image).await?;
        let across = |annotation: &Annotation, image: &Image| {
            in_fractions(ring_around(&annotation.points, &image.details).centre, &image.details)[0] - 0.5
        };
        let (key, here) = (Key::new(name, &image), across(annotation, &image));
        for other in self.sightings(&timeline).await?.iter().filter(|it| it.key == key) {
            let there = across(&other.measurement.annotation, other.image);
            let place = match other.image.id == image.id {
                true if other.measurement.annotation.uid != annotation.uid => "on this image",
                false if !key.lateral && here * there < 0.0 && here.abs().min(there.abs()) > OFF_CENTRE => {
                    "on the other side of the chest"
                }
                _ => continue,
            };
            return Err(Error::Invalid(format!("“{name}” is the name of a lesion {place}. Give this one another.")));
        }
        Ok(())
    }

    /// Where each point of `from` lies on `onto`. A lesion is still proposed where that cannot be had, only without a place.
    async fn field(&self, from: &Image, onto: &Image, is_forwards: bool) -> Result<Option<imaging::Field>> {
        if onto.details.lateral {
            return Ok(None);
        }
        // The prior comes first, as the viewer has aligned them and the reader has set any points.
        match self.alignment(if is_forwards { [from.id, onto.id] } else { [onto.id, from.id] }).await {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            found => Ok(found.ok().flatten().map(|it| if is_forwards { it.to_current } else { it.to_prior })),
        }
    }

    /// The timeline comes first, because it brings what an earlier release knew of the image up to date.
    async fn with_timeline(&self, image: ImageId) -> Result<(Image, Timeline)> {
        let timeline = Timeline::of(&self.archive, self.archive.image(image).await?.study).await?;
        Ok((self.archive.image(image).await?, timeline))
    }

    /// Oldest first. A withdrawn film may be another patient's.
    async fn sightings<'a>(&self, timeline: &'a Timeline) -> Result<Vec<Sighting<'a>>> {
        let films = timeline.entries.iter().flat_map(|entry| entry.images.iter().map(|image| (&entry.study, image)));
        let films: Vec<_> = films.filter(|(_, image)| image.details.drawback != Some(Drawback::Withdrawn)).collect();
        let mut drawn = HashMap::<_, Vec<_>>::new();
        for (image, annotation) in
            self.archive.labelled_annotations(&Vec::from_iter(films.iter().map(|it| it.1.id))).await?
        {
            drawn.entry(image).or_default().push(annotation);
        }
        let mut sightings = Vec::new();
        for (study, image) in films {
            for annotation in drawn.remove(&image.id).unwrap_or_default() {
                let Some(key) = Key::of(&annotation, image) else { continue };
                sightings.push(Sighting { key, study, image, measurement: measure(annotation, &image.details)? });
            }
        }
        Ok(sightings)
    }

    /// Whether the signed report of a study between `last` and `study` says so of the finding in its name.
    async fn is_reported_gone(&self, last: &Sighting<'_>, timeline: &Timeline, study: &Study) -> Result<bool> {
        let Some(named) = language::read(last.name()).into_iter().next() else { return Ok(false) };
        let ends_it = |said: &language::Statement| {
            said.certainty == Certainty::Gone
                && said.finding.on_film() == named.finding.on_film()
                && said.entry().overlaps(&named.entry())
        };
        for entry in timeline.earlier(timeline.entry(study.id)?).filter(|entry| last.is_before(&entry.study)) {
            if self.signed_words(entry.study.id).await?.is_some_and(|text| language::read(&text).iter().any(ends_it)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_size(annotation: &Annotation) -> bool {
    matches!(annotation.tool, Tool::Length | Tool::Ellipse)
}

fn by_lesion<'a, 'b>(sightings: &'b [Sighting<'a>]) -> Vec<Vec<&'b Sighting<'a>>> {
    let mut lesions = Vec::<Vec<&Sighting>>::new();
    for sighting in sightings {
        match lesions.iter_mut().find(|lesion| lesion[0].key == sighting.key) {
            Some(lesion) => lesion.push(sighting),
            None => lesions.push(vec![sighting]),
        }
    }
    lesions
}

/// Each view magnifies by its own amount, so millimetres at the detector hold only among films of one view.
fn scale(image: &ImageDetails) -> Option<&'static str> {
    Some(match (image.spacing?.source, projection(image)) {
        (SpacingSource::Calibrated, _) => "Calibrated",
        (SpacingSource::Detector, Some(Projection::Pa)) => "PA",
        (SpacingSource::Detector, Some(Projection::Ap)) => "AP",
        (SpacingSource::Detector, Some(Projection::Lateral)) => "Lateral",
        (SpacingSource::Detector, None) => return None,
    })
}

fn why_not_compared(before: &ImageDetails, now: &ImageDetails) -> &'static str {
    match [before, now].map(|image| image.spacing.map(|spacing| spacing.source)) {
        [_, None] => "Not compared: this film gives no pixel spacing.",
        [None, _] => "Not compared: the earlier film gives no pixel spacing.",
        [before, now] if before != now => "Not compared: only one of the two films is corrected for magnification.",
        _ => "Not compared: the two films are not known to have one view, and each view magnifies differently.",
    }
}

/// "on 3 March", with the year where that is another.
fn when(then: &Study, today: &Study) -> String {
    match (then.details.date, today.details.date) {
        (None, _) => "on an undated radiograph".to_owned(),
        (Some(date), Some(today)) if date == today => "on the same day".to_owned(),
        (Some(date), Some(today)) if date.year() == today.year() => date.format("on %-d %B").to_string(),
        (Some(date), _) => date.format("on %-d %B %Y").to_string(),
    }
}

fn in_fractions([x, y]: [f64; 2], image: &ImageDetails) -> [f64; 2] {
    [x / f64::from(image.width), y / f64::from(image.height)]
}

fn distance(one: [f64; 2], other: [f64; 2], image: &ImageDetails) -> f64 {
    (one[0] - other[0]).hypot((one[1] - other[1]) * image.pixel_aspect)
}

fn ring_around(points: &[[f64; 2]], image: &ImageDetails) -> Ring {
    let centre = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
    let reach = points.iter().map(|&point| distance(point, centre, image)).fold(0.0, f64::max);
    Ring { centre, radius: reach + SLACK * f64::from(image.width) }
}
