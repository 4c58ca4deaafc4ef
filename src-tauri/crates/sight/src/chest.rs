//! The outlines of lungs and heart, and the sides and zones that they define. Points are `[x, y]` fractions of the
//! picture, which faces the reader: its left is the patient's right.

use clinical::{Side, Zone};
use serde::{Deserialize, Serialize};

use crate::contour::{Point, Polygon, area, edges, encloses};

/// A heart that reaches further than this share of the picture beyond the left lung was not outlined.
const PAST_THE_LUNG: f32 = 0.06;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    RightLung,
    LeftLung,
    Heart,
}

/// A band across one part, between two shares of its height from the top.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub part: Part,
    pub from: f32,
    pub to: f32,
}

/// Each is empty where the part was not found. The lungs leave out what lies behind the heart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outlines {
    pub right_lung: Polygon,
    pub left_lung: Polygon,
    pub heart: Polygon,
}

impl Part {
    pub const ALL: [Part; 3] = [Part::RightLung, Part::LeftLung, Part::Heart];
    pub const LUNGS: [Part; 2] = [Part::RightLung, Part::LeftLung];

    /// The lungs on `side`, or both where it is unknown.
    pub fn lungs_on(side: Option<Side>) -> &'static [Part] {
        match side {
            Some(Side::Right) => &[Part::RightLung],
            Some(Side::Left) => &[Part::LeftLung],
            Some(Side::Both) | None => &Part::LUNGS,
        }
    }

    /// The corners between which it lies on most films.
    fn usual_bounds(self) -> [Point; 2] {
        match self {
            Part::RightLung => [[0.12, 0.15], [0.46, 0.75]],
            Part::LeftLung => [[0.54, 0.15], [0.88, 0.78]],
            Part::Heart => [[0.38, 0.45], [0.74, 0.76]],
        }
    }
}

impl Place {
    pub fn whole(part: Part) -> Place {
        Place { part, from: 0.0, to: 1.0 }
    }

    /// From the top of one zone to the bottom of another.
    pub fn zones(part: Part, first: Zone, last: Zone) -> Place {
        let third = 1.0 / Zone::ALL.len() as f32;
        Place { part, from: third * first as usize as f32, to: third * (last as usize + 1) as f32 }
    }
}

impl Outlines {
    pub fn of(&self, part: Part) -> &[Point] {
        match part {
            Part::RightLung => &self.right_lung,
            Part::LeftLung => &self.left_lung,
            Part::Heart => &self.heart,
        }
    }

    /// As a share of the picture.
    pub fn area(&self, part: Part) -> f32 {
        area(self.of(part))
    }

    pub fn contains(&self, part: Part, point: Point) -> bool {
        encloses(self.of(part), point)
    }

    /// The top left and bottom right corners of a part, or its usual ones where it was not found.
    pub fn bounds(&self, part: Part) -> [Point; 2] {
        let corner = |pick: fn(f32, f32) -> f32| {
            self.of(part).iter().copied().reduce(|[ax, ay], [bx, by]| [pick(ax, bx), pick(ay, by)])
        };
        corner(f32::min).zip(corner(f32::max)).map_or(part.usual_bounds(), Into::into)
    }

    /// Each corner of the box around both lungs, on a prior and on this film: where an alignment starts.
    /// Empty unless both lungs were found on both.
    pub fn corners_with(&self, prior: &Outlines) -> Vec<[Point; 2]> {
        let corners = |film: &Outlines| {
            let [[[left, one_top], [_, one_bottom]], [[_, top], [right, bottom]]] =
                Part::LUNGS.map(|it| film.bounds(it));
            let (top, bottom) = (top.min(one_top), bottom.max(one_bottom));
            let is_whole = Part::LUNGS.iter().all(|&lung| !film.of(lung).is_empty());
            [[left, top], [right, top], [left, bottom], [right, bottom]].into_iter().filter(move |_| is_whole)
        };
        corners(prior).zip(corners(self)).map(Into::into).collect()
    }

    /// The lung and the zone that a point is nearest to. A zone is a third of its lung's height.
    pub fn locate(&self) -> impl Fn(Point) -> (Part, Zone) + use<> {
        let [right, left] = Part::LUNGS.map(|lung| self.bounds(lung));
        move |[x, y]| {
            let on_the_right = x < right[0][0].midpoint(left[1][0]);
            let (lung, [[_, top], [_, bottom]]) =
                if on_the_right { (Part::RightLung, right) } else { (Part::LeftLung, left) };
            (lung, Zone::ALL[((3.0 * (y - top) / (bottom - top)) as usize).min(2)])
        }
    }

    /// The part's outline, cut down to the place's band.
    pub fn region(&self, Place { part, from, to }: Place) -> Polygon {
        let [[_, top], [_, bottom]] = self.bounds(part);
        let level = |share: f32| top + share * (bottom - top);
        cut(&cut(self.of(part), level(from), 1.0), level(to), -1.0)
    }

    /// The ends of the heart's width and then of the chest's, if the heart lies between two lungs. A very large heart
    /// touches the left chest wall, where no lung is left beside it.
    pub fn ratio_points(&self) -> Option<[Point; 4]> {
        let by_x = |a: &Point, b: &Point| a[0].total_cmp(&b[0]);
        let [first, last] = [self.heart.iter().copied().min_by(by_x)?, self.heart.iter().copied().max_by(by_x)?];
        let chest = [self.right_lung.iter().copied().min_by(by_x)?, self.left_lung.iter().copied().max_by(by_x)?];
        let wall = if last[0] < chest[1][0] { chest[1] } else { last };
        (chest[0][0] < first[0] && last[0] < chest[1][0] + PAST_THE_LUNG).then_some([first, last, chest[0], wall])
    }

    /// The box around the larger lung, as a share of the picture. Disease may have shrunk the other.
    pub fn hemithorax(&self) -> f32 {
        let [right, left] = Part::LUNGS.map(|lung| self.bounds(lung)).map(|[[x, y], [far, low]]| (far - x) * (low - y));
        right.max(left)
    }

    /// From the outer edge of one lung to that of the other.
    pub fn chest_width(&self) -> f32 {
        self.bounds(Part::LeftLung)[1][0] - self.bounds(Part::RightLung)[0][0]
    }

    pub fn cardiothoracic_ratio(&self) -> Option<f32> {
        self.ratio_points().map(|[a, b, c, d]| (b[0] - a[0]) / (d[0] - c[0]))
    }
}

/// What lies below `level`, or above it where `direction` is negative (Sutherland and Hodgman).
fn cut(polygon: &[Point], level: f32, direction: f32) -> Polygon {
    let is_kept = |[_, y]: Point| direction * (y - level) >= 0.0;
    let kept = edges(polygon).flat_map(|(a, b)| {
        let crossing = [a[0] + (level - a[1]) / (b[1] - a[1]) * (b[0] - a[0]), level];
        [is_kept(a).then_some(a), (is_kept(a) != is_kept(b)).then_some(crossing)]
    });
    kept.flatten().collect()
}
