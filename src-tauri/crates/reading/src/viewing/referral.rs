//! The referrer and the ward. They are read from the stored file, so that studies of any earlier import have them too.

use super::Viewer;
use crate::{ImageId, Referral, Result};

/// Each in the order of preference. The institution's department is the one that took the film, so it is not among them.
const REFERRER: &[&str] = &["ReferringPhysicianName", "RequestingPhysician"];
const WARD: &[&str] = &["CurrentPatientLocation", "PatientInstitutionResidence", "RequestingService"];

impl Viewer {
    pub async fn referral(&self, image: ImageId) -> Result<Referral> {
        let header = self.header(image).await?;
        // A sequence can hold the values that an attribute had before it was corrected.
        let value = |name: &&str| header.iter().find(|line| line.depth == 0 && line.name == *name);
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(value).map(|line| line.value.trim_matches([' ', '\0']));
            values.find(|value| value.contains(char::is_alphanumeric)).map(str::to_owned)
        };
        Ok(Referral { referrer: first(REFERRER), ward: first(WARD) })
    }
}
