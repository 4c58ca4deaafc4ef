//! PNG and JPEG files.

use std::io::{Cursor, ErrorKind};

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use crate::codec::JpegStream;
use crate::display::{Display, bits_needed, luminance};
use crate::limits::check_pixels;
use crate::shutter::Shutter;
use crate::{Error, Format, Header, Radiograph};

pub(crate) fn decode(bytes: &[u8], format: Format) -> Result<Radiograph, Error> {
    let image = if format == Format::Jpeg {
        // The decoder would fill in what is missing with grey.
        let stream = JpegStream::parse(bytes)?;
        check_pixels(stream.shape.width, stream.shape.height)?;
        stream.check_complete()?;
        upright(bytes, ImageFormat::Jpeg)?
    } else {
        upright(bytes, ImageFormat::Png)?
    };
    let (width, height, colour_type) = (image.width(), image.height(), image.color());
    let channels = colour_type.channel_count().into();
    let (levels, bits) = match image.as_flat_samples_u16() {
        Some(wide) => {
            let levels = flatten(wide.samples, channels, u16::MAX);
            // Converters copy a detector's 10 to 14 bits into a 16-bit PNG unscaled.
            let bits = bits_needed(levels.iter().copied().max().unwrap_or(0));
            (levels, bits)
        }
        None => (flatten(image.as_bytes(), channels, u8::MAX), 8),
    };
    Ok(Radiograph {
        header: Header::anonymous(format, width, height, colour_type.has_color()),
        levels,
        display: Display::full_range(bits),
        shutter: Shutter::default(),
        overlay: Vec::new(),
        shows_overlay: false,
    })
}

fn upright(bytes: &[u8], format: ImageFormat) -> Result<DynamicImage, Error> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_pixels(width, height)?;
    let orientation = decoder.orientation().map_err(explain)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    image.apply_orientation(orientation);
    Ok(image)
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Error::Truncated,
        ImageError::Unsupported(error) => Error::Unsupported(format!("this kind of file ({error})")),
        error => Error::damaged(error),
    }
}

/// Each pixel's luminance over a black background.
fn flatten<T: Copy + Into<u16>>(samples: &[T], channels: usize, opaque: T) -> Vec<u16> {
    let over_black =
        |grey: u16, alpha: T| (u32::from(grey) * u32::from(alpha.into()) / u32::from(opaque.into())) as u16;
    let grey = |colour: [T; 3]| luminance(colour.map(T::into));
    match channels {
        1 => samples.iter().map(|&sample| sample.into()).collect(),
        2 => samples.as_chunks().0.iter().map(|&[sample, alpha]| over_black(sample.into(), alpha)).collect(),
        3 => samples.as_chunks().0.iter().copied().map(grey).collect(),
        _ => {
            samples.as_chunks().0.iter().map(|&[colour @ .., alpha]: &[T; 4]| over_black(grey(colour), alpha)).collect()
        }
    }
}
