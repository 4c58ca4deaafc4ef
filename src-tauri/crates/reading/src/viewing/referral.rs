//! The referrer and the ward. An order's prevail. Otherwise they are read from the stored file,
//! so that studies of any earlier import have them too.

use super::Viewer;
use crate::pictures::with_file;
use crate::survey::ward_and_referrer;
use crate::{Error, ImageId, OrderLink, Referral, Result};

impl Viewer {
    pub async fn referral(&self, image: ImageId) -> Result<Referral> {
        let [ward, referrer] = with_file(&self.archive, image, |store, file| {
            Ok(ward_and_referrer(&store.read(file).map_err(Error::damaged)?))
        })
        .await?;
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
            referrer: latest().find_map(|order| order.referrer.clone()).or(referrer),
            ward: latest().find_map(|order| order.ward.clone()).or(ward),
            caution,
        })
    }
}
