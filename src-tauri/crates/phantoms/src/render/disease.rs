//! How each finding looks. Points are in lung space, at the standard breath.

use clinical::{Extent, Finding, Side};
use glam::{Vec2, vec2};
use rand::Rng;

use super::field::{Texture, ramp};
use super::lung::{self, Lung};

/// The height of the fissure that bounds a consolidation.
const FISSURE_Y: f32 = 11.8;
/// A collapsing lung shrinks towards this point.
const LUNG_ROOT: Vec2 = Vec2::new(2.5, 15.0);

/// A finding as one study shows it.
#[derive(Clone, Copy)]
pub struct Lesion {
    pub finding: Finding,
    pub severity: Extent,
    pub site: Site,
    /// A factor near 1, so that no two studies are exactly alike.
    jitter: f32,
}

/// Where a finding sits, for as long as it lasts.
#[derive(Clone, Copy)]
pub struct Site {
    /// `None` for the heart.
    pub side: Option<Side>,
    pub upper_zone: bool,
    /// Seeds the finding's texture.
    pub pattern: u32,
}

impl Site {
    pub fn draw(side: Option<Side>, rng: &mut impl Rng) -> Site {
        Site { side, upper_zone: rng.random(), pattern: rng.random() }
    }

    pub(super) fn touches(self, lung: Lung) -> bool {
        matches!(
            (self.side, lung),
            (Some(Side::Both), _) | (Some(Side::Left), Lung::Left) | (Some(Side::Right), Lung::Right)
        )
    }
}

impl Lesion {
    pub fn draw(finding: Finding, severity: Extent, site: Site, rng: &mut impl Rng) -> Lesion {
        Lesion { finding, severity, site, jitter: rng.random_range(0.97..1.03) }
    }

    /// The one of three measures, mild to severe, that applies.
    fn graded<T>(&self, [mild, moderate, severe]: [T; 3]) -> T {
        match self.severity {
            Extent::Small => mild,
            Extent::Moderate => moderate,
            Extent::Large => severe,
        }
    }

    fn extent(&self, measures: [f32; 3]) -> f32 {
        self.graded(measures) * self.jitter
    }

    fn texture(&self) -> Texture {
        Texture(self.site.pattern)
    }

    /// Cardiomegaly: the heart's width relative to a normal one.
    pub(super) fn heart_scale(&self) -> f32 {
        1.0 + self.extent([0.26, 0.49, 0.72])
    }

    /// Effusion: the share of the cavity at `point` that is fluid, over a dome whose top is at `dome_top`.
    pub(super) fn fluid(&self, point: Vec2, dome_top: f32) -> f32 {
        let level = dome_top - self.extent([1.7, 5.4, 9.3]);
        let outwards = ((point.x - 5.0) / (lung::wall_x(level - 3.0) - 5.0)).max(0.0);
        let surface = level - 0.6 * outwards - 3.4 * outwards.powi(4);
        let depth = point.y - surface;
        0.45 * ramp(-0.35, 0.55, depth) + 0.55 * ramp(-1.8, 3.2, depth)
    }

    fn collapse(&self) -> Vec2 {
        1.0 - vec2(self.extent([0.22, 0.39, 0.55]), self.extent([0.27, 0.45, 0.61]))
    }

    /// Pneumothorax: where `point` of the whole lung lies once it has collapsed.
    pub(super) fn collapsed(&self, point: Vec2) -> Vec2 {
        let shrunk = LUNG_ROOT + (point - LUNG_ROOT) * self.collapse();
        vec2(shrunk.x, shrunk.y.max(point.y))
    }

    /// Pneumothorax: how far `point` lies inside the collapsed lung's edge; negative in the free air.
    pub(super) fn inset_in_collapsed(&self, point: Vec2) -> f32 {
        let grown = LUNG_ROOT + (point - LUNG_ROOT) / self.collapse();
        // The base of the lung curls away from the wall too.
        let curl = self.extent([0.0, 0.012, 0.05]) * (point.y - LUNG_ROOT.y).max(0.0).powi(2);
        lung::inset(vec2(grown.x + curl, grown.y.min(point.y))) * self.collapse().x
    }

    /// Pneumothorax: the thickness that the collapsed lung gains.
    pub(super) fn compaction(&self) -> f32 {
        self.extent([1.4, 2.4, 3.7])
    }

    /// Consolidation: how solid the lobe is at `point`, from 0 to 1.
    pub(super) fn solid(&self, point: Vec2) -> f32 {
        let offset = point - vec2(9.8, FISSURE_Y);
        let below_fissure = offset.y + 0.08 * offset.x - 0.014 * offset.x * offset.x;
        let into_lobe = if self.site.upper_zone { -below_fissure } else { below_fissure };
        let radii = vec2(self.extent([3.9, 6.0, 9.5]), self.extent([4.3, 7.0, 10.4]));
        let within = (1.0 - (vec2(offset.x, into_lobe) / radii).length()) * radii.y;
        if into_lobe < -0.3 || within < -2.0 {
            return 0.0;
        }
        let ragged = self.texture().clouds(point, 2.0);
        ramp(-0.25, 0.35, into_lobe + 0.12 * ragged) * ramp(-1.0, 1.3, within + 0.8 * ragged) * (1.0 + 0.07 * ragged)
    }

    /// Pneumonia: the centres of its patches. A worse one keeps those of a milder one and spreads from them.
    pub(super) fn patches(&self, lung: Lung) -> Vec<Vec2> {
        let texture = self.texture();
        let lattice = (0..9).flat_map(|row| (0..5).map(move |column| (column, row)));
        let mut patches: Vec<Vec2> = lattice
            .map(|(column, row)| {
                let nudge = 0.55 * vec2(texture.cell(column, row), texture.cell(row, -1 - column));
                vec2(4.6 + 2.7 * column as f32 + 1.35 * (row % 2) as f32, 3.2 + 2.25 * row as f32) + nudge
            })
            .filter(|&patch| {
                let behind_heart = lung == Lung::Left && patch.x < 0.5 * patch.y - 1.5;
                lung::inset(patch) > 1.1 && !behind_heart
            })
            .collect();
        let first = match lung {
            _ if self.site.upper_zone => vec2(8.0, 8.5),
            Lung::Right => vec2(10.2, 16.0),
            // Clear of even a large heart.
            Lung::Left => vec2(11.0, 13.5),
        };
        patches.sort_by(|a, b| a.distance(first).total_cmp(&b.distance(first)));
        patches.truncate(self.graded([4, 11, 24]));
        patches
    }

    /// Pneumonia: how dense its `patches` are at `point`, from 0 to about 1.
    pub(super) fn patchiness(&self, patches: &[Vec2], point: Vec2) -> f32 {
        let radius = 2.7 * self.jitter;
        let near: f32 = patches
            .iter()
            .map(|patch| (1.0 - patch.distance_squared(point) / (radius * radius)).max(0.0).powi(2))
            .sum();
        if near == 0.0 {
            return 0.0;
        }
        let fluff = self.texture().clouds(point, 1.45);
        ramp(-0.1, 1.2, near).min(near) * (0.88 + 0.7 * fluff)
    }

    /// Edema: how dense the haze around the hilum is at `point`, from 0 to about 1, with the septa that run through it.
    pub(super) fn haze(&self, lung: Lung, point: Vec2) -> f32 {
        let offset = point - lung.hilum() - vec2(0.6, 1.4);
        let radii = vec2(self.extent([5.8, 8.0, 11.0]), self.extent([7.2, 10.0, 14.0]));
        let wing = ramp(1.15, 0.3, (offset / radii).length());
        if wing == 0.0 {
            return 0.0;
        }
        // Stretched along the radius, so that the septa fan out from the hilum.
        let from_root = point - lung.hilum() + vec2(3.0, 0.0);
        let fan = vec2(0.36 * from_root.length(), 5.5 * from_root.to_angle() + 40.0 * lung.mirror().x);
        let septa = ramp(0.3, 0.0, self.texture().clouds(fan, 1.1).abs());
        self.extent([0.66, 0.86, 1.08]) * (0.8 * wing + 0.2 * septa * wing.sqrt())
    }

    /// Edema: how much wider the vessels are.
    pub(super) fn congestion(&self) -> f32 {
        self.graded([1.15, 1.22, 1.28])
    }
}
