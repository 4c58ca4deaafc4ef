use super::area::Area;

/// Grey values, row by row.
pub(super) struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<u16>,
}

impl Plane {
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub fn at(&self, x: usize, y: usize) -> u16 {
        self.values[y * self.width + x]
    }

    pub fn with(&self, values: impl Iterator<Item = u16>) -> Plane {
        Plane { values: values.collect(), ..*self }
    }

    pub fn inverted(&self) -> Plane {
        self.with(self.values.iter().map(|value| !value))
    }

    pub fn halved(&self) -> Plane {
        let (width, height) = (self.width / 2, self.height / 2);
        let sum = |x, y| u32::from(self.at(x, y)) + u32::from(self.at(x + 1, y));
        let mean = |x, y| ((sum(2 * x, 2 * y) + sum(2 * x, 2 * y + 1)) / 4) as u16;
        Plane { width, height, values: (0..height).flat_map(|y| (0..width).map(move |x| mean(x, y))).collect() }
    }

    /// The least or the greatest value of the square around each pixel.
    pub fn filtered(&self, radius: usize, pick: impl Fn(u16, u16) -> u16) -> Plane {
        let merge = |into: &mut [u16], from: &[u16]| into.iter_mut().zip(from).for_each(|(a, &b)| *a = pick(*a, b));
        let mut across = self.values.clone();
        for (into, from) in across.chunks_mut(self.width).zip(self.values.chunks(self.width)) {
            for shift in 1..=radius.min(self.width) {
                merge(into, &from[shift..]);
                merge(&mut into[shift..], from);
            }
        }
        let mut values = across.clone();
        for shift in (1..=radius.min(self.height)).map(|rows| rows * self.width) {
            merge(&mut values, &across[shift..]);
            merge(&mut values[shift..], &across);
        }
        Plane { values, ..*self }
    }

    /// A quantile of the steps between neighbouring pixels. A low one measures the noise, even where there is text.
    pub fn usual_step(&self, area: Area, quantile: f32) -> f32 {
        let step = |(x, y): (usize, usize)| {
            let value = self.at(x, y);
            value.abs_diff(self.at(x.saturating_sub(1), y)).max(value.abs_diff(self.at(x, y.saturating_sub(1))))
        };
        let mut steps = Vec::with_capacity(area.length(0) * area.length(1));
        area.pixels(self.size()).for_each(|pixel| steps.push(step(pixel)));
        let rank = (steps.len() as f32 * quantile) as usize;
        f32::from(*steps.select_nth_unstable(rank).1)
    }
}
