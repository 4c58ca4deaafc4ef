//! The flip and rotation of a softcopy presentation state (PS3.3 C.10.6).

use chrono::NaiveDateTime;
use dicom_dictionary_std::tags;

use super::parser::{PREAMBLE_BYTES, PREFIX};
use super::{DicomFile, first_element};
use crate::{Error, Turn};

/// The root of the storage classes.
const CLASSES: &str = "1.2.840.10008.5.1.4.1.1.11.";
/// How the preamble of a [`turned`] copy begins. The turn follows.
const TURNED: &[u8] = b"Interval hangs this image by a presentation state: ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PresentationState {
    /// SOP Instance UIDs.
    pub images: Vec<String>,
    /// What it does to their stored grids. `None` where it says nothing of that.
    pub turn: Option<Turn>,
    pub created: Option<NaiveDateTime>,
}

/// `None` for a DICOM object of another kind.
pub fn presentation_state(bytes: &[u8]) -> Result<Option<PresentationState>, Error> {
    let file = DicomFile::parse(bytes)?;
    let state = file.data_set()?;
    if !state.text(tags::SOP_CLASS_UID).is_some_and(|class| class.starts_with(CLASSES)) {
        return Ok(None);
    }
    let (rotation, flip) = (state.word(tags::IMAGE_ROTATION), state.code(tags::IMAGE_HORIZONTAL_FLIP));
    // Clockwise, and before the flip.
    let [transposed, mirrored, upended] = match rotation {
        Some(90) => [true, true, false],
        Some(180) => [false, true, true],
        Some(270) => [true, false, true],
        _ => [false; 3],
    };
    let turn = Turn { transposed, mirrored: mirrored != (flip.as_deref() == Some("Y")), upended };
    let series = state.items(tags::REFERENCED_SERIES_SEQUENCE).iter();
    let images = series.flat_map(|series| series.items(tags::REFERENCED_IMAGE_SEQUENCE));
    let time = state.time(tags::PRESENTATION_CREATION_TIME).unwrap_or_default();
    Ok(Some(PresentationState {
        images: images.filter_map(|image| image.text(tags::REFERENCED_SOP_INSTANCE_UID)).collect(),
        turn: (rotation.is_some() || flip.is_some()).then_some(turn),
        created: state.date(tags::PRESENTATION_CREATION_DATE).map(|date| date.and_time(time)),
    }))
}

/// A copy of a DICOM image that hangs by a presentation state's `turn`, or with none by its own Patient Orientation. That
/// stands in the preamble, which is an application's to use (PS3.10 7.1), so whatever reads or caches a film needs one file.
pub fn turned(image: &[u8], turn: Turn) -> Vec<u8> {
    let mut preamble = [TURNED, &[turn.into()]].concat();
    preamble.resize(PREAMBLE_BYTES, 0);
    [&preamble, PREFIX, &image[first_element(image).unwrap_or(0)..]].concat()
}

/// What [`turned`] has given a file. Viewers write "no rotation, no flip" into any state, so that leaves it to the header.
pub(super) fn presented_turn(image: &[u8]) -> Option<Turn> {
    Some(Turn::from(*image.strip_prefix(TURNED)?.first()?)).filter(|&turn| turn != Turn::NONE)
}
