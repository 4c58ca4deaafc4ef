//! One film laid on another: aligned by the reader's points or automatically, and subtracted.

use archive::Landmark;
use image::GrayImage;
use imaging::Outline;

use crate::blocking::blocking;
use crate::pictures::{decode, encode_png, with_file};
use crate::{Alignment, Error, ImageId, Result, Subtraction, Viewer};

const MAX_LANDMARKS: usize = 50;
/// How far refining may move a film from one of the reader's points, as a share of the picture. A click is no surer.
const LANDMARK_SLACK: f32 = 0.03;
/// The longer side of a film in a series' grid or loop.
const SERIES_SIDE: u32 = 900;
/// Alignment and subtraction look no closer.
const OVERLAY_SIDE: u32 = 512;

impl Viewer {
    /// By the reader's points if the pair has any. `None` when no trustworthy alignment was found.
    pub async fn align(&self, prior: ImageId, current: ImageId) -> Result<Option<Alignment>> {
        let points = self.archive.landmarks([prior, current]).await?;
        let found = self.alignment([prior, current]).await?;
        Ok(found.map(|imaging::Alignment { to_prior, to_current }| Alignment { to_prior, to_current, points }))
    }

    /// Keeps the points for this pair, in place of the automatic alignment. No points bring that back.
    pub async fn align_by_points(&self, prior: ImageId, current: ImageId, points: &[Landmark]) -> Result<()> {
        if points.len() > MAX_LANDMARKS {
            return Err(Error::Invalid(format!("A pair of films may have {MAX_LANDMARKS} points. Undo some.")));
        }
        let on_films = points.as_flattened().as_flattened().iter().all(|at| (0.0..=1.0).contains(at));
        if !(points.is_empty() || on_films && imaging::Alignment::through(points).is_some()) {
            return Err(Error::Invalid(
                "No change of position fits these points. Check that each number marks one place, and spread them out."
                    .into(),
            ));
        }
        self.archive.image(prior).await?;
        self.archive.image(current).await?;
        Ok(self.archive.save_landmarks([prior, current], points).await?)
    }

    /// `None` for films that are not aligned.
    pub async fn subtraction(&self, prior: ImageId, current: ImageId) -> Result<Option<Subtraction>> {
        let Some(alignment) = self.alignment([prior, current]).await? else { return Ok(None) };
        let [before, now] = self.pictures([prior, current], OVERLAY_SIDE).await?;
        let outlines = [self.outlines(prior).await?, self.outlines(current).await?];
        blocking(move || {
            let imaging::Subtraction { width, height, differences, exposure } =
                imaging::subtract(&before, &now, &alignment, [&outlines[0], &outlines[1]]);
            let outlined = outlines.iter().flatten().any(|outline| !outline.is_empty());
            let exposure = exposure.0.map(|grey| grey / 255.0).into();
            Ok(Some(Subtraction { width, height, differences, exposure, outlined }))
        })
        .await
    }

    /// A PNG of `image`, warped onto the other and given its exposure; as it was taken where the two are not aligned.
    pub async fn aligned_film(&self, image: ImageId, onto: ImageId) -> Result<Vec<u8>> {
        let alignment = if image == onto { None } else { self.alignment([image, onto]).await? };
        let [film, reference] = self.pictures([image, onto], SERIES_SIDE).await?;
        let Some(alignment) = alignment else { return blocking(move || encode_png(film.into())).await };
        let outlines = [self.outlines(image).await?, self.outlines(onto).await?];
        blocking(move || {
            let mut film = film;
            imaging::subtract(&film, &reference, &alignment, [&outlines[0], &outlines[1]]).exposure.apply(&mut film);
            encode_png(alignment.to_prior.resample(&film, reference.dimensions().into()).into())
        })
        .await
    }

    pub(super) async fn alignment(
        &self,
        images @ [prior, current]: [ImageId; 2],
    ) -> Result<Option<imaging::Alignment>> {
        let points = self.archive.landmarks(images).await?;
        let Some(rough) = imaging::Alignment::through(&points) else {
            return self.inference.align(prior, current).await;
        };
        let [before, now] = self.pictures(images, OVERLAY_SIDE).await?;
        blocking(move || {
            let keeps_the_points = |refined: &imaging::Alignment| {
                points.iter().all(|&[[x, y], on_current]| {
                    let reached = refined.to_prior.at(on_current);
                    (reached[0] - x).hypot(reached[1] - y) <= LANDMARK_SLACK
                })
            };
            Ok(imaging::align(&before, &now, Some(&rough)).filter(keeps_the_points).or(Some(rough)))
        })
        .await
    }

    async fn pictures(&self, [one, other]: [ImageId; 2], side: u32) -> Result<[GrayImage; 2]> {
        let picture =
            |image| with_file(&self.archive, image, move |store, file| Ok(decode(store, file)?.thumbnail(side)));
        Ok(tokio::try_join!(picture(one), picture(other))?.into())
    }

    /// Viewing works without a model, so a film that sight cannot read has none.
    async fn outlines(&self, image: ImageId) -> Result<Vec<Outline>> {
        match self.inference.anatomy(image).await {
            Ok(Some(anatomy)) => Ok(vec![anatomy.right_lung, anatomy.left_lung, anatomy.heart]),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Ok(None) | Err(_) => Ok(Vec::new()),
        }
    }
}
