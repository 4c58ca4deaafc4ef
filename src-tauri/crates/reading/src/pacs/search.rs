use std::cmp::Reverse;

use exchange::pacs::{Listing, Query};

use super::servers::Client;
use crate::{Error, Identity, Pacs, PacsQuery, PacsStudies, PacsStudy, Result, StudyDetails, StudyId};

const DEFAULT_LIMIT: u32 = 200;
pub(super) const MAX_LIMIT: u32 = 5000;
/// What DICOM allows an ID or a name.
const MAX_CHARACTERS: usize = 64;

impl Pacs {
    pub async fn search(&self, server: &str, query: PacsQuery) -> Result<PacsStudies> {
        self.search_with(&self.client(server).await?, query).await
    }

    pub(super) async fn search_with(&self, client: &Client, query: PacsQuery) -> Result<PacsStudies> {
        let query = checked(query)?;
        let matches = client.ask(move |pacs| pacs.find_studies(&query)).await?;
        let mut studies = Vec::new();
        for Listing { patient, study, modalities, instances, .. } in matches.listings {
            let imaging::Patient { id: identifier, issuer, name, birth_date, sex } = patient;
            let imaging::Study { uid: Some(uid), date, time, accession, description, .. } = study else { continue };
            studies.push(PacsStudy {
                images_here: self.holding(&uid).await?.1,
                patient: Identity {
                    identifier,
                    issuer: issuer.unwrap_or_default(),
                    name,
                    birth_date,
                    sex,
                    synthetic: false,
                },
                study: StudyDetails { uid, date, time, accession, description, ..StudyDetails::default() },
                modalities,
                instances,
            });
        }
        studies.sort_by_key(|found| Reverse((found.study.date, found.study.time)));
        Ok(PacsStudies { studies, more: matches.more })
    }

    /// The latest study of this UID in the archive, and the number of images under the UID.
    pub(super) async fn holding(&self, uid: &str) -> Result<(Option<StudyId>, u32)> {
        let (mut latest, mut count) = (None, 0);
        for row in self.archive.studies_with_uid(uid).await? {
            count += self.archive.images_of(row.study.id).await?.len() as u32;
            latest = Some(row.study.id);
        }
        Ok((latest, count))
    }
}

fn checked(query: PacsQuery) -> Result<Query> {
    let PacsQuery { patient_id, patient_name, accession, from, to, limit } = query;
    let texts =
        [patient_id, patient_name, accession].map(|text| Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    let problem = if texts.iter().all(Option::is_none) && from.or(to).is_none() {
        "That would list the whole PACS. Give a patient ID, a name, an accession number or a date.".to_owned()
    } else if texts.iter().flatten().any(|text| text.chars().count() > MAX_CHARACTERS) {
        format!("An ID, a name or an accession number has at most {MAX_CHARACTERS} characters. Shorten it.")
    } else if from.zip(to).is_some_and(|(from, to)| from > to) {
        "The first date is after the last. Swap them.".to_owned()
    } else if !(1..=MAX_LIMIT).contains(&limit) {
        format!("The limit must be from 1 to {MAX_LIMIT}.")
    } else {
        let [patient_id, patient_name, accession] = texts;
        return Ok(Query { study_uid: None, patient_id, patient_name, accession, from, to, limit: limit as usize });
    };
    Err(Error::Invalid(problem))
}
