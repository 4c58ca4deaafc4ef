//! The referrer and the ward. An order's prevail. Otherwise they are read from the stored file,
//! so that studies of any earlier import have them too.

use super::Viewer;
use crate::{ImageId, OrderLink, Referral, Result};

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
        let orders = self.archive.orders_of(self.archive.image(image).await?.study).await?;
        let (matched, others): (Vec<_>, Vec<_>) =
            orders.into_iter().partition(|order| order.link == OrderLink::Matched);
        let mismatch = others.into_iter().filter(|order| !order.cancelled).find_map(|order| order.difference);
        let caution = match mismatch {
            Some(difference) => Some(format!(
                "The order with this accession number differs from the images in the patient’s {difference}."
            )),
            None => matched.first().filter(|order| order.cancelled).map(|_| "This study’s order was cancelled.".into()),
        };
        let latest = || matched.iter().rev().filter(|order| order.cancelled == matched[0].cancelled);
        Ok(Referral {
            referrer: latest().find_map(|order| order.referrer.clone()).or_else(|| first(REFERRER)),
            ward: latest().find_map(|order| order.ward.clone()).or_else(|| first(WARD)),
            caution,
        })
    }
}
