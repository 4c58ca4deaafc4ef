//! A workstation on a scratch archive, and files to give it.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use dicom_core::{DataElement, PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use image::GrayImage;
use reading::*;
use tempfile::TempDir;

pub const READER: &str = "Reader One";

/// Phantom chests, all different.
static CHESTS: LazyLock<Vec<GrayImage>> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    phantoms::write_data_set(folder.path(), &phantoms::Options { patients: 2, seed: 1, size: 224 }, &|_| ()).unwrap();
    let studies = dataset::DataSet::open(folder.path()).unwrap().studies;
    studies.iter().map(|study| imaging::Radiograph::open(&study.image).unwrap().render()).collect()
});

pub fn chest(index: usize) -> GrayImage {
    CHESTS[index].clone()
}

/// A DICOM file in the making: a PA chest radiograph of patient 7, in a study of its own.
#[derive(Clone)]
pub struct Film {
    object: InMemDicomObject,
}

impl Film {
    pub fn new(study: &str, date: &str) -> Film {
        Film::empty()
            .with(tags::SOP_CLASS_UID, uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE)
            .with(tags::SOP_INSTANCE_UID, &format!("{study}.1"))
            .with(tags::STUDY_INSTANCE_UID, study)
            .with(tags::STUDY_DATE, date)
            .with(tags::PATIENT_ID, "7")
            .with(tags::PATIENT_NAME, "Sample^Alma")
            .with(tags::MODALITY, "CR")
            .with(tags::BODY_PART_EXAMINED, "CHEST")
            .with(tags::VIEW_POSITION, "PA")
            .with(tags::PHOTOMETRIC_INTERPRETATION, "MONOCHROME2")
            .showing(&chest(0))
    }

    pub fn with(mut self, tag: Tag, value: &str) -> Film {
        use dicom_core::dictionary::{DataDictionary, DataDictionaryEntry};
        let vr = dicom_dictionary_std::StandardDataDictionary.by_tag(tag).unwrap().vr().relaxed();
        self.object.put(DataElement::new(tag, vr, value));
        self
    }

    /// With no attributes, for an item or an object that is no image.
    pub fn empty() -> Film {
        Film { object: InMemDicomObject::new_empty() }
    }

    pub fn with_value(mut self, tag: Tag, vr: VR, value: PrimitiveValue) -> Film {
        self.object.put(DataElement::new(tag, vr, value));
        self
    }

    pub fn with_item(mut self, tag: Tag, item: Film) -> Film {
        self.object.put(DataElement::new(tag, VR::SQ, dicom_core::value::DataSetSequence::from(vec![item.object])));
        self
    }

    /// Either name may be empty.
    pub fn issued_by(self, local: &str, universal: &str) -> Film {
        let qualifiers = Film::empty().with(tags::UNIVERSAL_ENTITY_ID, universal);
        self.with(tags::ISSUER_OF_PATIENT_ID, local)
            .with_item(tags::ISSUER_OF_PATIENT_ID_QUALIFIERS_SEQUENCE, qualifiers)
    }

    pub fn showing(mut self, picture: &GrayImage) -> Film {
        for (tag, value) in [
            (tags::ROWS, picture.height() as u16),
            (tags::COLUMNS, picture.width() as u16),
            (tags::SAMPLES_PER_PIXEL, 1),
            (tags::BITS_ALLOCATED, 8),
            (tags::BITS_STORED, 8),
            (tags::HIGH_BIT, 7),
            (tags::PIXEL_REPRESENTATION, 0),
        ] {
            self.object.put(DataElement::new(tag, VR::US, PrimitiveValue::from(value)));
        }
        self.object.put(DataElement::new(tags::PIXEL_DATA, VR::OB, PrimitiveValue::from(picture.to_vec())));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let meta = FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN);
        let mut bytes = Vec::new();
        self.object.clone().with_meta(meta).unwrap().write_all(&mut bytes).unwrap();
        bytes
    }
}

/// Enough of a picture to be imported, and another for each `number`.
pub fn speck(number: u8) -> GrayImage {
    GrayImage::from_fn(4, 4, |x, y| [number.wrapping_add((x + 4 * y) as u8)].into())
}

pub fn png(picture: &GrayImage) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub struct Desk {
    workstation: Workstation,
    pub root: TempDir,
}

impl Deref for Desk {
    type Target = Workstation;

    fn deref(&self) -> &Workstation {
        &self.workstation
    }
}

impl Desk {
    pub async fn new() -> Desk {
        Desk::at(TempDir::new().unwrap()).await
    }

    /// Over whatever `root` holds in `data`.
    pub async fn at(root: TempDir) -> Desk {
        let options =
            Options { data_folder: Some(root.path().join("data")), reader: Some(READER.into()), device: None };
        Desk { workstation: Workstation::open(options).await.unwrap(), root }
    }

    /// After its program ended without warning.
    pub async fn restarted(self) -> Desk {
        drop(self.workstation);
        Desk::at(self.root).await
    }

    /// After its database was lost.
    pub async fn rebuilt(self) -> Desk {
        self.archive().close().await;
        fs::remove_file(self.path("data/archive.sqlite3")).unwrap();
        let options = Options { data_folder: Some(self.path("data")), reader: Some(READER.into()), device: None };
        Desk { workstation: Workstation::rebuild(options, |_| ()).await.unwrap().0, root: self.root }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub async fn import_path(&self, path: impl AsRef<Path>) -> ImportSummary {
        self.importer
            .import(ImportRequest { paths: vec![path.as_ref().to_owned()], ..ImportRequest::default() })
            .await
            .unwrap()
    }

    pub async fn import_film(&self, film: &Film) -> ImportSummary {
        self.import_path(self.write("film.dcm", film.bytes())).await
    }

    pub async fn add(&self, film: Film) -> StudyId {
        let summary = self.import_film(&film).await;
        summary.last_study.unwrap_or_else(|| panic!("not imported: {summary:?}"))
    }

    pub async fn first_image(&self, study: StudyId) -> ImageId {
        let timeline = self.viewer.hanging(study).await.unwrap().timeline;
        timeline.iter().find(|entry| entry.study.id == study).unwrap().images[0].id
    }

    /// What any other program with the database could do.
    pub async fn alter(&self, statements: &'static str) {
        use sqlx::Connection;
        let mut database =
            sqlx::SqliteConnection::connect(self.path("data/archive.sqlite3").to_str().unwrap()).await.unwrap();
        sqlx::query(statements).execute(&mut database).await.unwrap();
        database.close().await.unwrap();
    }

    pub async fn uids(&self) -> Vec<String> {
        self.patients.studies(None).await.unwrap().into_iter().map(|row| row.study.details.uid).collect()
    }
}

/// Imported, duplicates, skipped, failed.
pub fn counts(summary: &ImportSummary) -> [usize; 4] {
    [summary.imported as usize, summary.duplicates as usize, summary.skipped.len(), summary.failed.len()]
}

pub fn code<T: std::fmt::Debug>(result: Result<T, impl Into<Error>>) -> ErrorCode {
    result.unwrap_err().into().code()
}
