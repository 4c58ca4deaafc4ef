//! The stored images as pictures. All of these block.

use std::io::Cursor;

use archive::{FileHash, Store};
use image::ImageFormat;
use imaging::Radiograph;

use crate::{Error, Result};

const THUMBNAIL_SIDE: u32 = 160;

pub(crate) fn decode(store: &Store, file: &FileHash) -> Result<Radiograph> {
    Radiograph::from_bytes(&store.read(file).map_err(Error::damaged)?).map_err(Error::damaged)
}

/// A PNG, which the timeline shows and the guard judges.
pub fn thumbnail(store: &Store, file: &FileHash) -> Result<Vec<u8>> {
    store.cached_or(file, "thumbnail 1", || {
        let mut png = Cursor::new(Vec::new());
        decode(store, file)?.thumbnail(THUMBNAIL_SIDE).write_to(&mut png, ImageFormat::Png).map_err(Error::damaged)?;
        Ok(png.into_inner())
    })
}
