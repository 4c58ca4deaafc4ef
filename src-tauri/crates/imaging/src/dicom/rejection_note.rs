//! The Key Object Selection by which an archive withdraws images (IHE's Imaging Object Change Management).

use dicom_dictionary_std::tags;

use super::DicomFile;
use crate::Error;

/// The titles of CID 7010 that say an image must not be read. One whose retention period has ended is still a true film.
const REASONS: [(&str, &str); 3] = [
    ("113001", "rejected for its quality"),
    ("113037", "rejected for patient safety"),
    ("113038", "filed under an incorrect worklist entry"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RejectionNote {
    pub reason: &'static str,
    /// SOP Instance UIDs.
    pub images: Vec<String>,
}

/// `None` for a DICOM object of another kind.
pub fn rejection_note(bytes: &[u8]) -> Result<Option<RejectionNote>, Error> {
    let file = DicomFile::parse(bytes)?;
    let note = file.data_set()?;
    let title = note.items(tags::CONCEPT_NAME_CODE_SEQUENCE).first().and_then(|title| title.code(tags::CODE_VALUE));
    let Some((_, reason)) = REASONS.into_iter().find(|(code, _)| title.as_deref() == Some(code)) else {
        return Ok(None);
    };
    let studies = note.items(tags::CURRENT_REQUESTED_PROCEDURE_EVIDENCE_SEQUENCE);
    let series = studies.iter().flat_map(|study| study.items(tags::REFERENCED_SERIES_SEQUENCE));
    let references =
        series.chain(note.items(tags::CONTENT_SEQUENCE)).flat_map(|it| it.items(tags::REFERENCED_SOP_SEQUENCE));
    let images: std::collections::BTreeSet<_> =
        references.filter_map(|it| it.text(tags::REFERENCED_SOP_INSTANCE_UID)).collect();
    Ok(Some(RejectionNote { reason, images: images.into_iter().collect() }))
}
