/// A rectangle of pixels, from `start` to before `end`. Axis 0 is x, and axis 1 is y.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub start: [usize; 2],
    pub end: [usize; 2],
}

impl Area {
    pub fn of_pixel(x: usize, y: usize) -> Area {
        Area { start: [x, y], end: [x + 1, y + 1] }
    }

    pub fn length(self, axis: usize) -> usize {
        self.end[axis] - self.start[axis]
    }

    pub fn shared_length(self, other: Area, axis: usize) -> usize {
        self.end[axis].min(other.end[axis]).saturating_sub(self.start[axis].max(other.start[axis]))
    }

    /// How much of it lies in `other`, from 0 to 1.
    pub fn share_in(self, other: Area) -> f32 {
        [0, 1].map(|axis| self.shared_length(other, axis) as f32 / self.length(axis) as f32).into_iter().product()
    }

    pub fn joined(self, other: Area) -> Area {
        Area {
            start: [0, 1].map(|axis| self.start[axis].min(other.start[axis])),
            end: [0, 1].map(|axis| self.end[axis].max(other.end[axis])),
        }
    }

    pub fn padded(self, by: [usize; 2]) -> Area {
        Area {
            start: [0, 1].map(|axis| self.start[axis].saturating_sub(by[axis])),
            end: [0, 1].map(|axis| self.end[axis] + by[axis]),
        }
    }

    pub fn scaled(self, by: usize) -> Area {
        Area { start: self.start.map(|it| it * by), end: self.end.map(|it| it * by) }
    }

    /// Those that a picture of this `size` has, row by row.
    pub fn pixels(self, size: [usize; 2]) -> impl Iterator<Item = (usize, usize)> {
        let span = move |axis: usize| self.start[axis]..self.end[axis].min(size[axis]);
        span(1).flat_map(move |y| span(0).map(move |x| (x, y)))
    }
}
