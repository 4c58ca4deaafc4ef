//! The pictures of a printed report: those that the reader chose, or else the one that hangs first and any that was drawn on.

use std::f64::consts::TAU;

use archive::Drawback;
use exchange::report::{KeyImage, Mark, day};

use crate::measuring::measurements_of;
use crate::pictures::{decode, with_file};
use crate::timeline::Timeline;
use crate::{Annotation, Exporter, ImageDetails, ImageId, KeyImageOffer, Measurement, Result, StudyId, Tool};

/// About 300 dots an inch at the size that it is printed.
const SIDE: u32 = 1150;
/// The length of ticks and arrowheads, in image widths.
const TICK: f64 = 0.025;
const BARB_ANGLE: f64 = 0.45;
const ELLIPSE_STEPS: u32 = 72;
const WITHDRAWN: &str = "WITHDRAWN by a rejection note: ";

type Point = [f64; 2];

impl Exporter {
    /// The study's images, and then those of the earlier studies, the latest first.
    pub async fn key_image_offers(&self, study: StudyId) -> Result<Vec<KeyImageOffer>> {
        Ok(self.candidates(study).await?.into_iter().map(|(offer, _)| offer).collect())
    }

    /// Only what is on offer is printed, so an image that has since turned out to be another patient's is left out.
    pub(super) async fn key_images(&self, study: StudyId, chosen: Option<&[ImageId]>) -> Result<Vec<KeyImage>> {
        let mut key_images = Vec::new();
        for (KeyImageOffer { image, caption, is_usual }, marks) in self.candidates(study).await? {
            if chosen.map_or(is_usual, |chosen| chosen.contains(&image)) {
                let picture = with_file(&self.archive, image, |store, file| {
                    Ok(decode(store, file)?.with_overlays().thumbnail(SIDE))
                });
                key_images.push(KeyImage { picture: picture.await?, caption, marks });
            }
        }
        Ok(key_images)
    }

    async fn candidates(&self, study: StudyId) -> Result<Vec<(KeyImageOffer, Vec<Mark>)>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let current = timeline.entry(study)?;
        let mut candidates = Vec::new();
        for entry in [current].into_iter().chain(timeline.earlier(current).rev()) {
            let is_own = entry.study.id == study;
            for image in &entry.images {
                let mut measurements = measurements_of(&self.archive, image.id).await?;
                // What is drawn on a final study serves a later comparison, and is no part of its report.
                measurements.retain(|measurement| measurement.signed || is_own && !entry.study.status.is_final());
                let view = image.details.view.as_ref().map_or("View unknown".to_owned(), |view| format!("{view} view"));
                let withdrawn = (image.details.drawback == Some(Drawback::Withdrawn)).then_some(WITHDRAWN);
                let date = entry.study.details.date.map(|date| format!(", {}", day(date)));
                let parts = [withdrawn, (!is_own).then_some("PRIOR: "), Some(&view), date.as_deref()];
                let offer = KeyImageOffer {
                    image: image.id,
                    caption: parts.into_iter().flatten().collect(),
                    is_usual: candidates.is_empty() || is_own && !measurements.is_empty(),
                };
                candidates.push((offer, measurements.into_iter().map(|it| mark(it, &image.details)).collect()));
            }
        }
        Ok(candidates)
    }
}

fn mark(Measurement { annotation, sentence, caution, .. }: Measurement, image: &ImageDetails) -> Mark {
    let [width, height] = [image.width, image.height].map(f64::from);
    let fractions =
        |stroke: Vec<Point>| stroke.iter().map(|[x, y]| [(x / width) as f32, (y / height) as f32]).collect();
    Mark { strokes: strokes(annotation, TICK * width).into_iter().map(fractions).collect(), text: sentence, caution }
}

/// As the viewer draws them.
fn strokes(Annotation { tool, points, .. }: Annotation, tick: f64) -> Vec<Vec<Point>> {
    match (tool, &points[..]) {
        (Tool::CardiothoracicRatio, &[a, b, c, d]) => [diameter(a, b, tick), diameter(c, d, tick)].concat(),
        (Tool::Arrow, &[[x, y], tail]) => {
            let heading = (tail[1] - y).atan2(tail[0] - x);
            let barb = |angle: f64| [x + tick * angle.cos(), y + tick * angle.sin()];
            vec![vec![barb(heading - BARB_ANGLE), [x, y], barb(heading + BARB_ANGLE)], points]
        }
        (Tool::Ellipse, &[a, b, c, _]) => {
            let centre = [0, 1].map(|axis| a[axis].midpoint(b[axis]));
            let on_outline = |step| {
                let (sine, cosine) = (TAU * f64::from(step) / f64::from(ELLIPSE_STEPS)).sin_cos();
                [0, 1].map(|axis| centre[axis] + (b[axis] - centre[axis]) * cosine + (c[axis] - centre[axis]) * sine)
            };
            vec![(0..=ELLIPSE_STEPS).map(on_outline).collect()]
        }
        _ => vec![points],
    }
}

/// A level line between the verticals through two borders.
fn diameter(from: Point, to: Point, tick: f64) -> Vec<Vec<Point>> {
    let level = from[1].midpoint(to[1]);
    let vertical = |[x, y]: Point| vec![[x, y.max(level) + tick], [x, y.min(level) - tick]];
    vec![vertical(from), vec![[from[0], level], [to[0], level]], vertical(to)]
}
