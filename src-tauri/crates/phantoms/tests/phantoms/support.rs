use std::sync::LazyLock;

use clinical::{Extent, Finding};
use dataset::{DataSet, Region, Study};
use dicom_core::Tag;
use dicom_dictionary_std::tags;
use image::{ImageBuffer, Luma};
use phantoms::Options;
use tempfile::TempDir;

/// Brightness from 0 to 1.
pub type Picture = ImageBuffer<Luma<f32>, Vec<f32>>;

/// A data set as read back from its folder.
pub struct Written {
    pub set: DataSet,
    _folder: TempDir,
}

pub fn generate(patients: usize, seed: u64, size: u32) -> Written {
    let folder = TempDir::new().unwrap();
    phantoms::write_data_set(folder.path(), &Options { patients, seed, size }, &|_| ()).unwrap();
    Written { set: DataSet::open(folder.path()).unwrap(), _folder: folder }
}

/// Enough small patients for statistics. Statics are never dropped, so it lives in the build folder.
pub static COHORT: LazyLock<DataSet> = LazyLock::new(|| {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("phantom-cohort");
    phantoms::write_data_set(&folder, &Options { patients: 200, seed: 11, size: 96 }, &|_| ()).unwrap();
    DataSet::open(&folder).unwrap()
});

pub fn attribute(study: &Study, tag: Tag) -> String {
    dicom_object::open_file(&study.image).unwrap().element(tag).unwrap().to_str().unwrap().into_owned()
}

pub fn picture(study: &Study) -> Picture {
    let object = dicom_object::open_file(&study.image).unwrap();
    let [width, height] = [tags::COLUMNS, tags::ROWS].map(|tag| object.element(tag).unwrap().to_int().unwrap());
    let stored: Vec<u16> = object.element(tags::PIXEL_DATA).unwrap().to_multi_int().unwrap();
    Picture::from_raw(width, height, stored.into_iter().map(|value| f32::from(value) / 4095.0).collect()).unwrap()
}

pub fn boxes<'a>(set: &'a DataSet, study: &Study, finding: Finding) -> Vec<&'a Region> {
    set.regions.iter().filter(|region| region.study_id == study.study_id && region.shows(finding)).collect()
}

/// The report's sentence that starts with `opening` and names `finding`.
pub fn sentence<'a>(study: &'a Study, opening: &str, finding: Finding) -> Option<&'a str> {
    let mut sentences = study.findings.split('.').map(str::trim);
    sentences.find(|sentence| sentence.starts_with(opening) && sentence.contains(finding.name()))
}

/// The severity that the report gives.
pub fn severity(study: &Study, finding: Finding) -> Option<Extent> {
    sentence(study, "There ", finding)?.split(' ').find_map(|word| word.parse().ok())
}

pub fn shown_findings() -> impl Iterator<Item = Finding> {
    Finding::benchmarked().chain([Finding::Cardiomegaly])
}
