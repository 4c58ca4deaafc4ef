//! Brings a film into the usual hanging by its Patient Orientation (PS3.3 C.7.6.1.1.1).

use image::GrayImage;

/// What takes a stored grid to the usual hanging: first rows and columns change places, then it is mirrored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    pub transposed: bool,
    /// Left for right.
    pub mirrored: bool,
    /// Top for bottom.
    pub upended: bool,
}

/// How an image is stored, and where its header says that the patient's sides are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub turn: Turn,
    /// What lies at the hung picture's left and right edge: `R` and `L`, or of a lateral view `A` and `P` in either order.
    pub edges: Option<[char; 2]>,
}

impl Orientation {
    /// From the directions in which rows and columns run. A film hangs head up, and a frontal one faces the reader.
    /// Sites differ in which way a lateral one looks, so that is only ever rotated.
    pub(crate) fn of(row: char, column: char) -> Orientation {
        let (transposed, across, down) = match (row, column) {
            ('L' | 'R' | 'A' | 'P', 'F' | 'H') => (false, row, column),
            ('F' | 'H', 'L' | 'R' | 'A' | 'P') => (true, column, row),
            _ => return Orientation::default(),
        };
        let upended = down == 'H';
        let mirrored = if matches!(across, 'L' | 'R') { across == 'R' } else { transposed != upended };
        let edges = match (across, mirrored) {
            ('L' | 'R', _) => ['R', 'L'],
            ('A', false) | ('P', true) => ['P', 'A'],
            _ => ['A', 'P'],
        };
        Orientation { turn: Turn { transposed, mirrored, upended }, edges: Some(edges) }
    }
}

impl Turn {
    pub const NONE: Turn = Turn { transposed: false, mirrored: false, upended: false };

    /// Takes the hung picture back to the stored grid.
    pub fn inverse(self) -> Turn {
        let [mirrored, upended] = self.pair([self.mirrored, self.upended]);
        Turn { mirrored, upended, ..self }
    }

    /// Anything that is given across and then down, such as a size.
    pub fn pair<T>(self, [across, down]: [T; 2]) -> [T; 2] {
        if self.transposed { [down, across] } else { [across, down] }
    }

    /// A pixel's height over its width.
    pub fn aspect(self, aspect: f64) -> f64 {
        if self.transposed { aspect.recip() } else { aspect }
    }

    /// `[x, y]` from the top left corner of an image of this `size`.
    pub fn point(self, point: [f64; 2], size: [f64; 2]) -> [f64; 2] {
        let ([x, y], [width, height]) = (self.pair(point), self.pair(size));
        [if self.mirrored { width - x } else { x }, if self.upended { height - y } else { y }]
    }

    /// `[x, y]` in fractions of the image.
    pub fn position(self, position: [f32; 2]) -> [f32; 2] {
        self.point(position.map(f64::from), [1.0; 2]).map(|fraction| fraction as f32)
    }

    /// Values that come row by row, `width` to a row.
    pub fn grid<T: Copy>(self, mut values: Vec<T>, mut width: usize) -> Vec<T> {
        if values.is_empty() {
            return values;
        }
        if self.transposed {
            let columns = (0..width).flat_map(|column| values[column..].iter().step_by(width).copied());
            (values, width) = (columns.collect(), values.len() / width);
        }
        // Reversing the whole upends it and mirrors it too.
        if self.upended {
            values.reverse();
        }
        if self.mirrored != self.upended {
            values.chunks_mut(width).for_each(<[T]>::reverse);
        }
        values
    }

    pub fn rows<T: Copy>(self, rows: &[Vec<T>]) -> Vec<Vec<T>> {
        let width = rows.first().map_or(0, Vec::len);
        let [turned_width, _] = self.pair([width, rows.len()]);
        self.grid(rows.concat(), width).chunks(turned_width.max(1)).map(<[T]>::to_vec).collect()
    }

    pub fn picture(self, picture: GrayImage) -> GrayImage {
        let stored_width = picture.width() as usize;
        let [width, height] = self.pair([picture.width(), picture.height()]);
        GrayImage::from_raw(width, height, self.grid(picture.into_raw(), stored_width)).expect("no pixel is lost")
    }
}

/// How an archive stores it. Zero is no turn.
impl From<Turn> for u8 {
    fn from(turn: Turn) -> u8 {
        u8::from(turn.transposed) | u8::from(turn.mirrored) << 1 | u8::from(turn.upended) << 2
    }
}

impl From<u8> for Turn {
    fn from(bits: u8) -> Turn {
        Turn { transposed: bits & 1 != 0, mirrored: bits & 2 != 0, upended: bits & 4 != 0 }
    }
}
