//! The pictures that can go to a PACS beside a report, as Secondary Capture images that any viewer shows.

use exchange::dicom::Instance;
use exchange::report::KeyImage;
use image::buffer::ConvertBuffer;
use image::{Rgb, RgbImage, imageops};

use super::document::{placement, signed_document};
use super::figure::write;
use crate::blocking::blocking;
use crate::timeline::Timeline;
use crate::{Attachments, CompareOptions, Exporter, NOTICE, Result, StudyId, Verdict};

const LEAST_WIDTH: u32 = 800;
const MARGIN: u32 = 8;
const LINE: u32 = 20;
/// No letter is wider.
const LETTER: u32 = 8;
const INK: Rgb<u8> = Rgb([255, 196, 0]);

impl Exporter {
    /// Those of `wanted` that the study has: there is no map without a prior.
    pub(crate) async fn attachments(&self, study: StudyId, wanted: Attachments) -> Result<Vec<Instance>> {
        let mut instances = Vec::new();
        if wanted == Attachments::default() {
            return Ok(instances);
        }
        let placement = placement(&self.archive, study, &signed_document(&self.archive, study).await?).await?;
        if wanted.maps {
            for (figure, caption) in self.maps(study).await? {
                instances.push(placement.secondary_capture(&figure, &caption)?);
            }
        }
        if wanted.measurements {
            for image in self.key_images(study, None).await?.into_iter().filter(|image| !image.marks.is_empty()) {
                let (figure, caption) = blocking(move || Ok(draw_measurements(&image))).await?;
                instances.push(placement.measured_image(&figure, &caption)?);
            }
        }
        Ok(instances)
    }

    /// Of each finding that has improved or worsened, or else of the one that came closest.
    async fn maps(&self, study: StudyId) -> Result<Vec<(RgbImage, String)>> {
        let Some(prior) = Timeline::of(&self.archive, study).await?.latest_prior_of(study)? else {
            return Ok(Vec::new());
        };
        let comparison = self.inference.compare(prior, study, &CompareOptions::default()).await?;
        let has_changed = |verdict| matches!(verdict, Verdict::Improved | Verdict::Worsened);
        let mut changed: Vec<_> = comparison.findings.iter().filter(|change| has_changed(change.verdict)).collect();
        changed.extend(comparison.most_changed().filter(|_| changed.is_empty()));
        let mut figures = Vec::new();
        for change in changed {
            figures.push(self.draw_comparison(&comparison, change).await?);
        }
        Ok(figures)
    }
}

/// The image with numbered marks, their readings below it, and the same in words.
fn draw_measurements(KeyImage { picture, caption, marks }: &KeyImage) -> (RgbImage, String) {
    let readings = marks.iter().zip(1..).map(|(mark, number)| {
        format!("{number}. {} {}", mark.text, mark.caution.as_deref().unwrap_or_default()).trim_end().to_owned()
    });
    let words: Vec<_> = [format!("{caption}.")].into_iter().chain(readings).chain([NOTICE.to_owned()]).collect();
    let width = picture.width().max(LEAST_WIDTH);
    let lines: Vec<String> = words.iter().flat_map(|text| wrapped(text, (width - 2 * MARGIN) / LETTER)).collect();

    let mut figure = RgbImage::new(width, picture.height() + lines.len() as u32 * LINE + 2 * MARGIN);
    let mut marked: RgbImage = picture.convert();
    let size = [picture.width(), picture.height()].map(|side| side as f32);
    for (mark, number) in marks.iter().zip(1..) {
        let strokes = mark.strokes.iter().map(|stroke| stroke.iter().map(|[x, y]| [x * size[0], y * size[1]]));
        let strokes: Vec<Vec<_>> = strokes.map(Iterator::collect).collect();
        strokes.iter().flat_map(|stroke| stroke.windows(2)).for_each(|ends| draw_line(&mut marked, ends[0], ends[1]));
        if let Some(&[x, y]) = strokes.iter().flatten().next() {
            write(&mut marked, &number.to_string(), [x.min(size[0]) as u32 + MARGIN, y.min(size[1]) as u32]);
        }
    }
    imageops::replace(&mut figure, &marked, ((width - picture.width()) / 2).into(), 0);
    for (line, top) in lines.iter().zip((picture.height() + MARGIN..).step_by(LINE as usize)) {
        write(&mut figure, line, [MARGIN, top]);
    }
    (figure, words.join(" "))
}

fn wrapped(text: &str, letters: u32) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < letters as usize) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Two pixels wide.
fn draw_line(figure: &mut RgbImage, from: [f32; 2], to: [f32; 2]) {
    let longest = 4 * (figure.width() + figure.height());
    let steps = ((to[0] - from[0]).hypot(to[1] - from[1]) as u32).min(longest) + 1;
    for share in (0..=steps).map(|step| step as f32 / steps as f32) {
        let [x, y] = [0, 1].map(|axis| (from[axis] + share * (to[axis] - from[axis]) - 0.5).floor() as i64);
        for [x, y] in
            [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[right, down]| [x.saturating_add(right), y.saturating_add(down)])
        {
            if let (Ok(x), Ok(y)) = (x.try_into(), y.try_into())
                && let Some(pixel) = figure.get_pixel_mut_checked(x, y)
            {
                *pixel = INK;
            }
        }
    }
}
