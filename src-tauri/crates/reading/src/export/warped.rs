//! A prior as alignment lays it on the current film.

use archive::Drawback;
use image::DynamicImage;
use imaging::Alignment;

use super::figure::write;
use crate::pictures::{decode, encode_png, with_file};
use crate::{Exporter, ImageId, Result};

const LONGEST_SIDE: u32 = 1024;
/// The height of the black band that the mark stands on.
const BAND: usize = 18;

impl Exporter {
    /// A PNG of the current picture's shape, marked as warped and noted in the audit log.
    pub async fn warped_prior(&self, [prior, current]: [ImageId; 2], alignment: &Alignment) -> Result<Vec<u8>> {
        let picture =
            |image| with_file(&self.archive, image, |store, file| Ok(decode(store, file)?.thumbnail(LONGEST_SIDE)));
        let size = picture(current).await?.dimensions();
        let mut warped = alignment.to_prior.resample(&picture(prior).await?, size.into());
        warped.iter_mut().take(BAND * size.0 as usize).for_each(|grey| *grey = 0);
        let mut marked = DynamicImage::from(warped).into_rgb8();
        let prior = self.archive.image(prior).await?;
        let withdrawn = if prior.details.drawback == Some(Drawback::Withdrawn) { "WITHDRAWN " } else { "" };
        write(&mut marked, &format!("{withdrawn}WARPED PRIOR. Do not measure."), [2, 1]);
        self.note_exported(prior.study).await?;
        encode_png(marked.into())
    }
}
