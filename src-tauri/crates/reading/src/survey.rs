//! What an image's header says of it as a film. For those that an earlier release imported, the header is read again
//! when their patient is first needed: an upgrade that read every file would take hours.

use archive::{Archive, Drawback, FileHash, Store, StudyDetails, Survey};
use dataset::Projection;
use exchange::dicom::derived_uid;
use imaging::Header;

use crate::blocking::blocking;
use crate::{Image, ImageDetails, Result, Spacing, SpacingSource};

pub(crate) fn study_details(header: &Header, file: &FileHash) -> StudyDetails {
    let imaging::Study { uid, date, time, utc_offset, accession, description, indication, urgent } =
        header.study.clone();
    let uid = uid.unwrap_or_else(|| derived_uid(&file.to_string()));
    StudyDetails { uid, date, time, utc_offset, sequence: None, accession, description, indication, urgent }
}

pub(crate) fn image_details(header: Header, view: Option<String>) -> ImageDetails {
    let named = view.as_deref().or(header.series_description.as_deref());
    let lateral = named.and_then(Projection::of) == Some(Projection::Lateral);
    let drawbacks = [(header.for_processing, Drawback::Unprocessed), (header.capture, Drawback::Capture)];
    let turn = header.orientation.turn;
    let spacing = header.spacing.map(|spacing| {
        let [x, y] = turn.pair([spacing.between_columns, spacing.between_rows]);
        let source = match spacing.source {
            imaging::SpacingSource::Calibrated => SpacingSource::Calibrated,
            imaging::SpacingSource::Detector => SpacingSource::Detector,
        };
        Spacing { x, y, source }
    });
    let [width, height] = turn.pair([header.width, header.height]);
    ImageDetails {
        width,
        height,
        view,
        lateral,
        modality: header.modality,
        body_part: header.body_part,
        spacing,
        pixel_aspect: turn.aspect(header.pixel_aspect),
        drawback: drawbacks.into_iter().find_map(|(has, drawback)| has.then_some(drawback)),
        turn: Some(turn.into()),
        series_number: header.series_number,
        instance_number: header.instance_number,
    }
}

/// Whether any of `images` was out of date, so that they must be fetched again. A damaged one waits until it is mended.
pub(crate) async fn resurvey(archive: &Archive, images: &[Image]) -> Result<bool> {
    let old: Vec<_> = images.iter().filter(|image| image.details.turn.is_none()).cloned().collect();
    if old.is_empty() {
        return Ok(false);
    }
    let store = archive.store().clone();
    let surveys: Vec<_> = blocking(move || Ok(old.into_iter().filter_map(|it| survey(&store, it)).collect())).await?;
    match archive.resurvey(&surveys).await {
        _ if surveys.is_empty() => Ok(false),
        // On a full disk the old rows still serve, unless they are of another picture than the one that hangs.
        Err(error) if error.is_about_the_disk() && surveys.iter().all(|it| it.details.turn == Some(0)) => Ok(false),
        stored => Ok(stored.map(|()| true)?),
    }
}

fn survey(store: &Store, image: Image) -> Option<Survey> {
    let view = image.details.view.clone();
    let Some(header) = imaging::dicom_header(&store.read(&image.file).ok()?).ok()? else {
        let lateral = view.as_deref().and_then(Projection::of) == Some(Projection::Lateral);
        let details = ImageDetails { lateral, turn: Some(0), ..image.details.clone() };
        return Some(Survey { image, details, study: Default::default(), hang: Box::new(|point| point) });
    };
    let (turn, size) = (header.orientation.turn, [header.width, header.height].map(f64::from));
    let study = study_details(&header, &image.file);
    let hang = Box::new(move |point| turn.point(point, size));
    Some(Survey { image, details: image_details(header, view), study, hang })
}
