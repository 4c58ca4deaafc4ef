//! The pictures of a printed report: the image that hangs first, and any other that the reader drew on.

use std::f64::consts::TAU;

use archive::Drawback;
use exchange::report::{KeyImage, Mark, day};

use crate::measuring::measurements_of;
use crate::pictures::{decode, with_file};
use crate::timeline::Timeline;
use crate::{Annotation, Exporter, ImageDetails, Measurement, Result, StudyId, Tool};

/// About 300 dots an inch at the size that it is printed.
const SIDE: u32 = 1150;
/// The length of ticks and arrowheads, in image widths.
const TICK: f64 = 0.025;
const BARB_ANGLE: f64 = 0.45;
const ELLIPSE_STEPS: u32 = 72;
const WITHDRAWN: &str = "WITHDRAWN by a rejection note";

type Point = [f64; 2];

impl Exporter {
    pub(super) async fn key_images(&self, study: StudyId) -> Result<Vec<KeyImage>> {
        let timeline = Timeline::of(&self.archive, study).await?;
        let entry = timeline.entry(study)?;
        let mut key_images = Vec::new();
        for image in &entry.images {
            let mut measurements = measurements_of(&self.archive, image.id).await?;
            // What is drawn on a final study serves a later comparison, and is no part of its report.
            measurements.retain(|measurement| measurement.signed || !entry.study.status.is_final());
            if measurements.is_empty() && !key_images.is_empty() {
                continue;
            }
            let view = image.details.view.as_ref().map_or("View unknown".to_owned(), |view| format!("{view} view"));
            let view =
                if image.details.drawback == Some(Drawback::Withdrawn) { format!("{WITHDRAWN}: {view}") } else { view };
            key_images.push(KeyImage {
                picture: with_file(&self.archive, image.id, |store, file| {
                    Ok(decode(store, file)?.with_overlays().thumbnail(SIDE))
                })
                .await?,
                caption: entry.study.details.date.map_or(view.clone(), |date| format!("{view}, {}", day(date))),
                marks: measurements.into_iter().map(|measurement| mark(measurement, &image.details)).collect(),
            });
        }
        Ok(key_images)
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
