//! The stored images as pictures.

use std::io::Cursor;

use archive::{Archive, FileHash, Store};
use image::{DynamicImage, ImageFormat};
use imaging::Radiograph;

use crate::blocking::blocking;
use crate::{Error, ImageId, Result};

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

pub(crate) fn encode_png(picture: DynamicImage) -> Result<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).map_err(Error::damaged)?;
    Ok(png.into_inner())
}
