use std::path::Path;

use image::GrayImage;
use image::imageops::{self, FilterType};

use crate::dicom::DicomFile;
use crate::display::{Display, Window};
use crate::file::{format_of, read_file};
use crate::shutter::Shutter;
use crate::{Error, Format, Header, Turn, plain};

/// One decoded 2-D image, with all that is needed to show it.
#[derive(Debug)]
pub struct Radiograph {
    pub(crate) header: Header,
    /// Row by row.
    pub(crate) levels: Vec<u16>,
    pub(crate) display: Display,
    pub(crate) shutter: Shutter,
    /// Which pixels an overlay plane marks. It may be empty.
    pub(crate) overlay: Vec<bool>,
    pub(crate) shows_overlay: bool,
}

/// Pixels for a viewer that knows only linear windows: tables, polarity, shutters and the hanging are already applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
    /// The stored pixels in the usual hanging, row by row; higher is brighter.
    pub values: Vec<u16>,
    /// A value's height over its width, which is left to the viewer.
    pub pixel_aspect: f64,
    /// The file's presets, never empty. The first is the default and gives what `Radiograph::render` gives.
    pub windows: Vec<Window>,
}

impl Viewport {
    /// The mean of each square of `step` by `step` values, row by row. Squares at the far edges may be cut short.
    pub fn averaged(&self, step: usize) -> Vec<u16> {
        let width = self.width as usize;
        let mut means = Vec::with_capacity(self.values.len() / (step * step));
        let mut sums = vec![0_u32; width];
        for band in self.values.chunks(width * step) {
            sums.fill(0);
            for row in band.chunks(width) {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += u32::from(value));
            }
            let rows = band.len() / width;
            means.extend(sums.chunks(step).map(|square| {
                let total: u64 = square.iter().copied().map(u64::from).sum();
                (total as f32 / (rows * square.len()) as f32 + 0.5) as u16
            }));
        }
        means
    }
}

/// Reads the header and makes sure that the image can be shown: it fails exactly when `Radiograph::from_bytes` does.
/// Uncompressed DICOM pixels are measured, not copied.
pub fn inspect(bytes: &[u8]) -> Result<Header, Error> {
    match format_of(bytes)? {
        Format::Dicom => DicomFile::parse(bytes)?.inspect(),
        format => Ok(plain::decode(bytes, format)?.header),
    }
}

/// Touches no pixel. `None` for a PNG or JPEG.
pub fn dicom_header(bytes: &[u8]) -> Result<Option<Header>, Error> {
    (format_of(bytes)? == Format::Dicom).then(|| DicomFile::parse(bytes)?.header()).transpose()
}

/// What hangs a file's stored grid. A file that cannot be read is reported by whoever decodes it.
pub fn turn_of(bytes: &[u8]) -> Turn {
    dicom_header(bytes).ok().flatten().map_or(Turn::NONE, |header| header.orientation.turn)
}

impl Radiograph {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::from_bytes(&read_file(path)?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match format_of(bytes)? {
            Format::Dicom => DicomFile::parse(bytes)?.decode(),
            format => plain::decode(bytes, format),
        }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether both hold the same stored values, whatever their headers and lossless compressions.
    pub fn same_pixels(&self, other: &Self) -> bool {
        self.header.width == other.header.width && self.levels == other.levels
    }

    /// For a reader's eyes: its overlay planes are drawn in white. The models and a de-identified copy go without, since
    /// a plane can hold a diagnosis or a name.
    pub fn with_overlays(self) -> Self {
        Self { shows_overlay: true, ..self }
    }

    /// The default display of the stored grid.
    pub fn render(&self) -> GrayImage {
        let mut greys = self.look_up(&self.display.greys(&self.levels));
        self.draw_overlay(&mut greys, u8::MAX);
        GrayImage::from_raw(self.header.width, self.header.height, greys).expect("decoders give one level a pixel")
    }

    /// The default display with shutters closed, in the usual hanging and with square pixels: what the models and alignment get.
    pub fn picture(&self) -> GrayImage {
        let (width, height, greys, aspect) = self.hang(self.render().into_raw(), u8::MAX);
        let picture = GrayImage::from_raw(width, height, greys).expect("no pixel is lost");
        // The finer axis shrinks, so that no aspect can take a picture past the pixel limit.
        let square = (scaled(width, aspect.recip().min(1.0)), scaled(height, aspect.min(1.0)));
        if square == (width, height) {
            return picture;
        }
        imageops::resize(&picture, square.0, square.1, FilterType::Triangle)
    }

    /// The picture reduced to at most `longest_side` pixels.
    pub fn thumbnail(&self, longest_side: u32) -> GrayImage {
        let picture = self.picture();
        let (width, height) = picture.dimensions();
        let scale = (f64::from(longest_side) / f64::from(width.max(height))).min(1.0);
        imageops::thumbnail(&picture, scaled(width, scale), scaled(height, scale))
    }

    /// The values that the default window applies to.
    pub fn for_viewport(&self) -> Viewport {
        self.for_viewport_with(0)
    }

    /// The values that a preset with this `Window::curve` applies to. An unknown curve gives the default one.
    pub fn for_viewport_with(&self, curve: usize) -> Viewport {
        let (table, windows) = self.display.viewport(&self.levels, curve);
        let white = table.iter().copied().max().unwrap_or_default();
        let (width, height, values, pixel_aspect) = self.hang(self.look_up(&table), white);
        Viewport { width, height, values, pixel_aspect, windows }
    }

    /// Closes the shutters on the stored grid and turns it. Returns its width, height, values and pixel aspect.
    fn hang<T: Copy + Default>(&self, mut values: Vec<T>, white: T) -> (u32, u32, Vec<T>, f64) {
        let (Header { width, height, pixel_aspect, .. }, turn) = (&self.header, self.header.orientation.turn);
        self.shutter.close(&mut values, *width as usize);
        self.draw_overlay(&mut values, white);
        let [hung_width, hung_height] = turn.pair([*width, *height]);
        (hung_width, hung_height, turn.grid(values, *width as usize), turn.aspect(*pixel_aspect))
    }

    fn draw_overlay<T: Copy>(&self, values: &mut [T], white: T) {
        if self.shows_overlay {
            values.iter_mut().zip(&self.overlay).filter(|(_, marked)| **marked).for_each(|(value, _)| *value = white);
        }
    }

    fn look_up<T: Copy>(&self, table: &[T]) -> Vec<T> {
        self.levels.iter().map(|&level| table[usize::from(level)]).collect()
    }
}

fn scaled(side: u32, scale: f64) -> u32 {
    ((f64::from(side) * scale).round() as u32).max(1)
}
