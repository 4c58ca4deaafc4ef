//! An image that comes again under a SOP Instance UID that the archive has.

use std::collections::BTreeMap;
use std::sync::Arc;

use archive::ResentImage;
use exchange::deidentify::has_burnt_in_text;
use imaging::{Header, Radiograph, Turn};

use super::sources::Source;
use crate::blocking::blocking;
use crate::survey::image_details;
use crate::{Error, ImageId, Importer, Result, StudyDetails, StudyId};

/// More would not be read.
const ATTRIBUTES_SHOWN: usize = 8;

enum Likeness {
    OtherPixels,
    OtherHeader(Box<ResentImage>),
    /// Servers rewrite headers on the way, mostly in attributes that change nothing here.
    Same,
}

impl Importer {
    /// Offers its header as a correction if that changes how the image is shown, ranked or described. Returns the study,
    /// or `None` if the pixels are not the same.
    pub(super) async fn take_resent(
        &self,
        source: &Arc<Source>,
        known: ImageId,
        study: &StudyDetails,
    ) -> Result<Option<StudyId>> {
        let image = self.archive.image(known).await?;
        let turn = self.archive.presented_turn(image.instance_uid.as_deref()).await?.map_or(Turn::NONE, Turn::from);
        let (store, file, source, study) =
            (self.archive.store().clone(), image.file.clone(), source.clone(), study.clone());
        let comparing = blocking(move || {
            let (Ok(old), Ok(new)) = (store.read(&file), imaging::read_file(&source.path)) else {
                return Ok(Likeness::OtherPixels);
            };
            let hung = |bytes| Radiograph::from_bytes(&imaging::turned(bytes, turn)).map_err(Error::damaged);
            let (before, now) = (hung(&old)?.with_overlays(), hung(&new)?.with_overlays());
            let said = |film: &Radiograph| {
                let (header, imaging::Study { accession, description, indication, urgent, .. }) =
                    (film.header().clone(), film.header().study.clone());
                (image_details(header, film.header().view.clone()), [accession, description, indication], urgent)
            };
            Ok(if !before.same_pixels(&now) {
                Likeness::OtherPixels
            } else if said(&before) == said(&now)
                && !contradicts(now.header(), before.header())
                && declares_burnt_in_text(&old) == declares_burnt_in_text(&new)
                && before.picture() == now.picture()
            {
                Likeness::Same
            } else {
                let [stored, resent] = differences([&old, &new]);
                Likeness::OtherHeader(Box::new(ResentImage { file: store.stage(new)?, stored, resent, study }))
            })
        });
        match comparing.await {
            Ok(Likeness::OtherPixels) | Err(Error::DamagedImage(_)) => return Ok(None),
            Ok(Likeness::OtherHeader(resent)) => self.archive.offer_image(&image, *resent).await?,
            Ok(Likeness::Same) => {}
            Err(error) => return Err(error),
        }
        Ok(Some(image.study))
    }
}

/// In what servers also drop or add on the way: the time zone and the issuer.
fn contradicts(new: &Header, old: &Header) -> bool {
    let names = |it: &Header| Vec::from_iter(it.patient.issuer.iter().chain(&it.universal_issuer).cloned());
    let (issuer, earlier) = (names(new), names(old));
    let is_other_issuer = !issuer.is_empty() && !earlier.is_empty() && !issuer.iter().any(|it| earlier.contains(it));
    is_other_issuer || new.study.utc_offset.is_some_and(|offset| old.study.utc_offset != Some(offset))
}

fn declares_burnt_in_text(file: &[u8]) -> bool {
    imaging::attributes(file).is_ok_and(|header| has_burnt_in_text(&header))
}

/// The attributes that differ, as each file has them.
fn differences(files: [&[u8]; 2]) -> [String; 2] {
    let mut values = BTreeMap::<_, [Vec<String>; 2]>::new();
    for (side, file) in files.into_iter().enumerate() {
        for attribute in imaging::attributes(file).unwrap_or_default() {
            let is_packaging = ["(0002", "(7FE0", "(FFFE"].iter().any(|group| attribute.tag.starts_with(group));
            if !is_packaging && !attribute.value.is_empty() && attribute.name != "Private" {
                values.entry(attribute.name).or_default()[side].push(attribute.value);
            }
        }
    }
    values.retain(|_, [stored, resent]| stored != resent);
    [(0, "its tables and overlays"), (1, "other tables or overlays")].map(|(side, unnamed)| {
        let shown = values.iter().take(ATTRIBUTES_SHOWN).map(|(name, values)| match &values[side][..] {
            [] => format!("no {name}"),
            values => format!("{name} {:.80}", values.join("\\")),
        });
        let more = (values.len() > ATTRIBUTES_SHOWN).then(|| "and more".to_owned());
        if values.is_empty() { unnamed.to_owned() } else { Vec::from_iter(shown.chain(more)).join(", ") }
    })
}
