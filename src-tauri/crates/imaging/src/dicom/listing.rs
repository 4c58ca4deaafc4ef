//! What a PACS says about a study or a series, read by the same rules as a file's header.

use dicom_dictionary_std::tags;

use super::{header, parser};
use crate::{Error, Patient, Study};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub patient: Patient,
    pub study: Study,
    /// A series' one, or those of a study. Upper case.
    pub modalities: Vec<String>,
    pub series_uid: Option<String>,
    /// Of a series. Upper case.
    pub body_part: Option<String>,
    /// How many objects the study has, images or not.
    pub instances: Option<u32>,
}

impl Listing {
    /// `identifier` is the data set of a C-FIND response.
    pub fn read(identifier: &[u8]) -> Result<Listing, Error> {
        let data_set = parser::data_set(identifier)?;
        let modalities = [tags::MODALITY, tags::MODALITIES_IN_STUDY].into_iter().flat_map(|tag| data_set.texts(tag));
        Ok(Listing {
            patient: header::patient(&data_set),
            study: header::study(&data_set),
            modalities: modalities.map(|modality| modality.to_uppercase()).collect(),
            series_uid: data_set.text(tags::SERIES_INSTANCE_UID),
            body_part: data_set.code(tags::BODY_PART_EXAMINED),
            instances: data_set.number(tags::NUMBER_OF_STUDY_RELATED_INSTANCES).map(|count| count as u32),
        })
    }
}
