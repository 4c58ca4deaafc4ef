//! What an image's header says of it as a film. For those that are outdated, as by an upgrade, a correction or a
//! presentation state, the header is read again when their patient is next needed: reading every file would take hours.

use archive::{Archive, Drawback, FileHash, FiledUnder, Store, StudyDetails, Survey};
use dataset::Projection;
use exchange::dicom::derived_uid;
use imaging::{Header, Turn};
use inference::kind_refusal;

use crate::blocking::blocking;
use crate::{Image, ImageDetails, Result, Spacing, SpacingSource};

/// Other writers get their turn between so many.
const IMAGES_AT_ONCE: usize = 128;

pub(crate) fn study_details(header: &Header, file: &FileHash) -> StudyDetails {
    let imaging::Study { uid, date, time, utc_offset, accession, description, indication, urgent } =
        header.study.clone();
    let uid = uid.unwrap_or_else(|| derived_uid(&file.to_string()));
    let imaging::Referral { referrer, ward } = header.referral.clone();
    StudyDetails {
        uid,
        date,
        time,
        utc_offset,
        sequence: None,
        accession,
        description,
        indication,
        urgent,
        ward,
        referrer,
    }
}

pub(crate) fn ward_and_referrer(file: &[u8]) -> [Option<String>; 2] {
    let referral = imaging::dicom_header(file).ok().flatten().map(|header| header.referral).unwrap_or_default();
    [referral.ward, referral.referrer]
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
        other_kind: kind_refusal(header.modality.as_deref(), header.body_part.as_deref()).is_some(),
        derivation: header.derivation as u8,
        modality: header.modality,
        body_part: header.body_part,
        spacing,
        pixel_aspect: turn.aspect(header.pixel_aspect),
        drawback: drawbacks.into_iter().find_map(|(has, drawback)| has.then_some(drawback)),
        turn: Some(turn.into()),
        series_number: header.series_number,
        instance_number: header.instance_number,
        filed_under: None,
    }
}

/// The same of an image whose study and patient a table has named.
pub(crate) fn described_image_details(header: Header, view: Option<String>) -> ImageDetails {
    let (study_uid, imaging::Patient { id, issuer, .. }) = (header.study.uid.clone(), header.patient.clone());
    let filed_under = study_uid.is_some().then_some(FiledUnder { study_uid, identifier: id, issuer });
    ImageDetails { filed_under, ..image_details(header, view) }
}

/// Whether any of `images` was out of date, so that they must be fetched again. A damaged one waits until it is mended.
pub(crate) async fn resurvey(archive: &Archive, images: &[Image]) -> Result<bool> {
    let mut is_updated = false;
    for images in Vec::from_iter(images.iter().filter(|image| image.is_outdated())).chunks(IMAGES_AT_ONCE) {
        let (store, mut outdated) = (archive.store().clone(), Vec::new());
        for &image in images {
            outdated
                .push((image.clone(), archive.presented_turn(image.instance_uid.as_deref()).await?.map(Turn::from)));
        }
        let surveys = outdated.into_iter().filter_map(move |(image, turn)| survey(&store, image, turn).transpose());
        let surveys: Vec<_> = blocking(move || surveys.collect()).await?;
        let turns_any = surveys.iter().any(Survey::turns_the_picture);
        if !surveys.is_empty() {
            match archive.resurvey(surveys).await {
                // On a full disk the old rows still serve, unless they are of another picture than the one that hangs.
                Err(error) if error.is_about_the_disk() && !turns_any => {}
                stored => is_updated = stored.map(|()| true)?,
            }
        }
    }
    Ok(is_updated)
}

fn survey(store: &Store, image: Image, presented: Option<Turn>) -> Result<Option<Survey>> {
    let Ok(stored) = store.read(&image.file) else { return Ok(None) };
    let turned = presented.map(|turn| imaging::turned(&stored, turn));
    let Ok(header) = imaging::dicom_header(turned.as_ref().unwrap_or(&stored)) else { return Ok(None) };
    let view = image.details.view.clone();
    let Some(header) = header else {
        let lateral = view.as_deref().and_then(Projection::of) == Some(Projection::Lateral);
        let details = ImageDetails { lateral, turn: Some(0), ..image.details.clone() };
        return Ok(Some(Survey { image, details, study: Default::default(), turned: None, hang: Box::new(|it| it) }));
    };
    let (before, turn) = (Turn::from(image.details.turn.unwrap_or(0)), header.orientation.turn);
    let turned = turned.filter(|_| imaging::turn_of(&stored) != turn).map(|copy| store.stage(copy)).transpose()?;
    let size = [header.width, header.height].map(f64::from);
    let hang = Box::new(move |point| turn.point(before.inverse().point(point, before.pair(size)), size));
    let (study, stated) = (study_details(&header, &image.file), header.view.clone());
    // A table or a reader has named the view of an image that has no UID here.
    let details = match image.instance_uid {
        Some(_) => image_details(header, stated),
        None => described_image_details(header, view),
    };
    Ok(Some(Survey { image, details, study, turned, hang }))
}
