//! Where a finding lies: a row of `boxes.csv` or of `regions.csv`.

use clinical::{Finding, Side};

use crate::data_set::names;
use crate::{Error, Row};

/// A box that reaches this far past the image's midline on both sides covers both lungs.
const MIDLINE_MARGIN: f32 = 0.15;
/// How far rounding may push a point past the image's edge.
const TOLERANCE: f32 = 0.01;
/// Each probe of an outline visits all of its points.
const MOST_POINTS: usize = 10_000;

/// In fractions of the image, from its top left corner.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub study_id: String,
    pub finding: String,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    /// The polygon that the box lies around. Empty where only the box was drawn.
    pub outline: Vec<[f32; 2]>,
}

impl Region {
    pub fn boxed(study_id: &str, finding: &str, [[x, y], [right, bottom]]: [[f32; 2]; 2]) -> Region {
        let (study_id, finding) = (study_id.to_owned(), finding.to_owned());
        Region { study_id, finding, x, y, width: right - x, height: bottom - y, outline: Vec::new() }
    }

    pub fn outlined(study_id: &str, finding: &str, outline: Vec<[f32; 2]>) -> Region {
        let corner = |pick: fn(f32, f32) -> f32| {
            outline.iter().copied().reduce(|[ax, ay], [bx, by]| [pick(ax, bx), pick(ay, by)]).unwrap_or_default()
        };
        let bounds = [corner(f32::min), corner(f32::max)];
        Region { outline, ..Region::boxed(study_id, finding, bounds) }
    }

    pub fn is_outline(&self) -> bool {
        !self.outline.is_empty()
    }

    /// Its outline, or else its box.
    pub fn polygon(&self) -> Vec<[f32; 2]> {
        let [right, bottom] = [self.x + self.width, self.y + self.height];
        match self.is_outline() {
            true => self.outline.clone(),
            false => vec![[self.x, self.y], [right, self.y], [right, bottom], [self.x, bottom]],
        }
    }

    pub fn shows(&self, finding: Finding) -> bool {
        self.has_label(finding.name())
    }

    /// See [`crate::Study::has_label`].
    pub fn has_label(&self, name: &str) -> bool {
        names(&self.finding, name)
    }

    /// A frontal film faces the reader: the image's left is the patient's right.
    pub fn side(&self) -> Side {
        if self.x < 0.5 - MIDLINE_MARGIN && self.x + self.width > 0.5 + MIDLINE_MARGIN {
            Side::Both
        } else if self.x + self.width / 2.0 < 0.5 {
            Side::Right
        } else {
            Side::Left
        }
    }

    fn is_on_image(&self) -> bool {
        let fits = |start: f32, length: f32| start >= -TOLERANCE && start + length <= 1.0 + TOLERANCE;
        fits(self.x, self.width) && fits(self.y, self.height)
    }

    pub(crate) fn read_box(row: Row, study_id: &str) -> Result<Region, Error> {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|column| row.number(column).map(|it| it as f32));
        let (x, y, width, height) = (x?, y?, width?, height?);
        let region = Region { x, y, width, height, ..Region::boxed(study_id, row.required("finding")?, [[0.0; 2]; 2]) };
        (width > 0.0 && height > 0.0 && region.is_on_image()).then_some(region).ok_or_else(|| {
            row.error("the box is empty or outside the image. Give it in fractions from 0 to 1, not in pixels.")
        })
    }

    pub(crate) fn read_outline(row: Row, study_id: &str) -> Result<Region, Error> {
        let numbers = row.numbers("polygon")?;
        let (points, odd) = numbers.as_chunks();
        if !odd.is_empty() || !(3..=MOST_POINTS).contains(&points.len()) {
            return Err(row.error(format!(
                "`polygon` has {} numbers. Write an x and a y for each of 3 to {MOST_POINTS} points, with spaces between them.",
                numbers.len()
            )));
        }
        let outline = points.iter().map(|point: &[f64; 2]| point.map(|at| at as f32)).collect();
        Some(Region::outlined(study_id, row.required("finding")?, outline)).filter(Region::is_on_image).ok_or_else(
            || row.error("the polygon is outside the image. Give it in fractions from 0 to 1, not in pixels."),
        )
    }
}
