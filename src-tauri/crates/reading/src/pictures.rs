//! The stored images as pictures.

use std::io::Cursor;

use archive::{Archive, FileHash, Store};
use image::{DynamicImage, ImageFormat};
use imaging::Radiograph;

use crate::blocking::blocking;
use crate::{Error, ImageId, Result};

const THUMBNAIL_SIDE: u32 = 160;
const THUMBNAIL_KEY: &str = "thumbnail 1";

pub(crate) async fn with_file<T: Send + 'static>(
    archive: &Archive,
    image: ImageId,
    work: impl FnOnce(&Store, &FileHash) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (store, file) = (archive.store().clone(), archive.image(image).await?.file);
    blocking(move || work(&store, &file)).await
}

pub(crate) fn decode(store: &Store, file: &FileHash) -> Result<Radiograph> {
    Radiograph::from_bytes(&store.read(file).map_err(Error::damaged)?).map_err(Error::damaged)
}

pub(crate) fn thumbnail(store: &Store, file: &FileHash) -> Result<Vec<u8>> {
    if let Some(cached) = store.cached(file, THUMBNAIL_KEY) {
        return Ok(cached);
    }
    let png = encode_png(decode(store, file)?.thumbnail(THUMBNAIL_SIDE).into())?;
    store.cache(file, THUMBNAIL_KEY, &png);
    Ok(png)
}

pub(crate) fn encode_png(picture: DynamicImage) -> Result<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).map_err(Error::damaged)?;
    Ok(png.into_inner())
}
