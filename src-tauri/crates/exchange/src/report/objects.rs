//! What the report's DICOM objects share, and those that only wrap something: the PDF and the pictures.

use chrono::Utc;
use dicom_core::{PrimitiveValue, VR};
use dicom_dictionary_std::{tags, uids};
use image::RgbImage;
use imaging::{Context, Study};

use super::sr_writing::{REPORT, reference};
use super::{Document, Error, KeyImage, NOTICE, Signature, TITLE};
use crate::dicom::{Attributes, Instance, LONG_BYTES, SHORT_BYTES, derived_uid, fitted};

/// The Series Description of change maps, by which an import knows them.
pub const MAP_SERIES: &str = "Interval change map (model output, for research)";

/// The same of images with their measurements.
pub const MEASUREMENT_SERIES: &str = "Interval measurements (for research)";

/// The DICOM study that a report joins.
#[derive(Clone, Debug)]
pub struct Placement {
    pub(super) context: Context,
    pub(super) study_uid: String,
    /// Empty when the study has no DICOM images.
    pub(super) images: Vec<Context>,
}

impl Placement {
    /// The study that the images name, with the patient as they spell it: a PACS files by both. Where they name none,
    /// or a data set gave them to another patient, a study is made up that is the same each time.
    pub fn new(patient: &imaging::Patient, study: &Study, mut images: Vec<Context>) -> Placement {
        images.retain(|image| image.study.uid == study.uid || (patient.id.is_some() && image.patient.id == patient.id));
        if let Some((mut context, study_uid)) = images.first().and_then(|it| Some((it.clone(), it.study.uid.clone()?)))
        {
            // A correction changes the archive's date, and not the stored images'.
            if study.date.is_some() {
                (context.study.date, context.study.time) = (study.date, study.time);
            }
            return Placement { context, study_uid, images };
        }
        let names = [&patient.issuer, &patient.id, &study.uid].map(|name| name.as_deref().unwrap_or_default());
        let study = Study { uid: None, ..study.clone() };
        let context = Context { patient: patient.clone(), study, ..Context::default() };
        Placement { context, study_uid: derived_uid(&names.join("\n")), images: Vec::new() }
    }

    pub fn patient(&self) -> &imaging::Patient {
        &self.context.patient
    }

    pub fn study_uid(&self) -> &str {
        &self.study_uid
    }

    /// Whether an object names this study and its patient.
    pub fn holds(&self, object: &Context) -> bool {
        object.study.uid.as_ref() == Some(&self.study_uid) && object.patient.id == self.context.patient.id
    }

    /// The patient as an object of this study names them, with a name that was cut to fit made whole again.
    pub fn patient_of(&self, object: &Context) -> imaging::Patient {
        let is_cut = |name: &String| {
            let whole = self.context.patient.name.as_deref().unwrap_or_default();
            // Some writers cut at 64 bytes in all, and a letter may have four.
            *name == fitted(whole, VR::PN) || (name.len() + 4 >= LONG_BYTES && whole.starts_with(name))
        };
        let patient = object.patient.clone();
        match patient.name.as_ref().is_some_and(is_cut) {
            true => imaging::Patient { name: self.context.patient.name.clone(), ..patient },
            false => patient,
        }
    }

    pub(super) fn series_uid(&self, series: Series) -> String {
        derived_uid(&format!("{}\n{}", self.study_uid, series.key))
    }

    /// The patient, study, series and equipment modules, and the instance's number.
    pub(super) fn attributes(&self, series: Series, number: usize) -> Result<Attributes, Error> {
        let Context { patient, study, study_id, referrer, .. } = &self.context;
        // Cut short, an ID or an accession number could be someone else's.
        if patient.id.as_ref().is_some_and(|id| id.len() > LONG_BYTES || id.contains('\\')) {
            return Err(Error::UnfitPatientId);
        }
        let accession = study.accession.as_ref().filter(|accession| accession.len() <= SHORT_BYTES);
        Ok(Attributes::new()
            .or_empty(tags::PATIENT_NAME, patient.name.as_ref())
            .or_empty(tags::PATIENT_ID, patient.id.as_ref())
            .if_known(tags::ISSUER_OF_PATIENT_ID, patient.issuer.as_ref())
            .date(tags::PATIENT_BIRTH_DATE, patient.birth_date)
            .or_empty(tags::PATIENT_SEX, patient.sex.as_ref())
            .text(tags::STUDY_INSTANCE_UID, &self.study_uid)
            .date(tags::STUDY_DATE, study.date)
            .time(tags::STUDY_TIME, study.time)
            .or_empty(tags::STUDY_ID, study_id.as_ref())
            .or_empty(tags::ACCESSION_NUMBER, accession)
            .or_empty(tags::REFERRING_PHYSICIAN_NAME, referrer.as_ref())
            .if_known(tags::STUDY_DESCRIPTION, study.description.as_ref())
            .text(tags::MODALITY, series.modality)
            .text(tags::SERIES_INSTANCE_UID, self.series_uid(series))
            .text(tags::SERIES_NUMBER, series.number)
            .text(tags::SERIES_DESCRIPTION, series.description)
            .text(tags::MANUFACTURER, "Interval")
            .text(tags::INSTANCE_NUMBER, number.to_string()))
    }

    /// A change map as a Secondary Capture image. `caption` repeats the words that are drawn on it.
    pub fn secondary_capture(&self, figure: &RgbImage, caption: &str) -> Result<Instance, Error> {
        self.capture(MAPS, figure, caption)
    }

    /// Likewise, an image with the reader's measurements.
    pub fn measured_image(&self, figure: &RgbImage, caption: &str) -> Result<Instance, Error> {
        self.capture(MEASUREMENTS, figure, caption)
    }

    /// The same picture always has the same UID, so that no server gets it twice.
    fn capture(&self, series: Series, figure: &RgbImage, caption: &str) -> Result<Instance, Error> {
        let size = [figure.width(), figure.height()].map(|side| side as u16);
        let attributes = self
            .attributes(series, 1)?
            .texts(tags::IMAGE_TYPE, ["DERIVED", "SECONDARY"])
            .text(tags::CONVERSION_TYPE, "WSD")
            .text(tags::BODY_PART_EXAMINED, "CHEST")
            .text(tags::PATIENT_ORIENTATION, "")
            .text(tags::BURNED_IN_ANNOTATION, "YES")
            .text(tags::IMAGE_COMMENTS, caption)
            .pixel_layout("RGB", size, 3, 8)
            .with(tags::PIXEL_DATA, VR::OB, PrimitiveValue::from(figure.to_vec()));
        let uid = attributes.content_uid();
        Ok(attributes.made_at(Utc::now()).into_instance(uids::SECONDARY_CAPTURE_IMAGE_STORAGE, uid))
    }
}

/// A study has one series of each kind, whatever the number of versions.
#[derive(Clone, Copy)]
pub(super) struct Series {
    /// Its UID is derived from this.
    key: &'static str,
    modality: &'static str,
    number: &'static str,
    description: &'static str,
}

pub(super) const STRUCTURED: Series =
    Series { key: "SR", modality: "SR", number: "9001", description: "Interval report (for research)" };
const PRINTED: Series =
    Series { key: "DOC", modality: "DOC", number: "9002", description: "Interval report, PDF (for research)" };
const MAPS: Series = Series { key: "OT", modality: "OT", number: "9003", description: MAP_SERIES };
const MEASUREMENTS: Series =
    Series { key: "measurements", modality: "OT", number: "9004", description: MEASUREMENT_SERIES };

impl Document {
    /// 1 before it is final, 2 when it is, and one more with each addendum.
    pub(super) fn version_number(&self) -> usize {
        1 + usize::from(self.is_final()) + self.body.addenda.len()
    }

    /// Measurements and the patient's name can change after signing, and then the PDF is another object.
    pub fn encapsulated_pdf(&self, placement: &Placement, key_images: &[KeyImage]) -> Result<Instance, Error> {
        let pdf = self.pdf(placement, key_images)?;
        let structured = self.version_uid(placement)?;
        let verified = matches!(self.signature, Signature::Final(_));
        let attributes = placement
            .attributes(PRINTED, self.version_number())?
            .made_at(self.issued())
            .text(tags::CONVERSION_TYPE, "WSD")
            .text(tags::ACQUISITION_DATE_TIME, "")
            .text(tags::BURNED_IN_ANNOTATION, "YES")
            .with(tags::DOCUMENT_TITLE, VR::ST, format!("{TITLE}, {}. {NOTICE}", self.stage()).into())
            .codes(tags::CONCEPT_NAME_CODE_SEQUENCE, [REPORT])
            .text(tags::VERIFICATION_FLAG, if verified { "VERIFIED" } else { "UNVERIFIED" })
            .items(tags::SOURCE_INSTANCE_SEQUENCE, [reference(uids::BASIC_TEXT_SR_STORAGE, &structured)])
            .text(tags::MIME_TYPE_OF_ENCAPSULATED_DOCUMENT, "application/pdf")
            .with(tags::ENCAPSULATED_DOCUMENT_LENGTH, VR::UL, (pdf.len() as u32).into())
            .with(tags::ENCAPSULATED_DOCUMENT, VR::OB, pdf.into());
        let uid = attributes.content_uid();
        Ok(attributes.into_instance(uids::ENCAPSULATED_PDF_STORAGE, uid))
    }
}
