use std::fs;
use std::path::{Path, PathBuf};

use dicom_dictionary_std::tags;
use imaging::dicomdir_files;

use crate::builder::Dicom;
use crate::outside_data::outside_data;
use crate::support::cases;

fn list(folder: &Path, names: &[&str]) -> Vec<Result<PathBuf, String>> {
    let records: Vec<_> = names.iter().map(|name| Dicom::default().text(tags::REFERENCED_FILE_ID, name)).collect();
    let index = Dicom::default().sequence(tags::DIRECTORY_RECORD_SEQUENCE, &records);
    fs::write(folder.join("DICOMDIR"), index.bytes()).unwrap();
    dicomdir_files(&folder.join("DICOMDIR")).unwrap()
}

#[test]
fn files_are_found_in_any_letter_case() {
    let disc = cases().join("disc_lowercase");
    assert_eq!(
        dicomdir_files(&disc.join("DICOMDIR")).unwrap(),
        [Ok(disc.join("images/im01")), Ok(disc.join("images/im02"))]
    );
}

#[test]
#[ignore = "needs outside data"]
fn a_public_disc_lists_all_its_images_in_outside_data() {
    let disc = outside_data("dicom/public/dicomdir");
    assert_eq!(dicomdir_files(&disc.join("DICOMDIR")).unwrap().iter().flatten().count(), 31);
}

#[test]
fn each_file_comes_once_and_a_missing_one_is_named() {
    let disc = tempfile::tempdir().unwrap();
    let image = disc.path().join("IM1.;1");
    fs::write(&image, "").unwrap();
    assert_eq!(list(disc.path(), &["IM1", "IM1", "DIR\\IM2"]), [Ok(image), Err("DIR\\IM2".into())]);
}

#[test]
fn a_file_is_found_with_an_extension_that_the_index_lacks() {
    let disc = tempfile::tempdir().unwrap();
    let images = ["X1.dcm", "X2", "X2.DCM"].map(|name| disc.path().join(name));
    images.iter().for_each(|image| fs::write(image, "").unwrap());
    assert_eq!(list(disc.path(), &["X1", "X2"]), [Ok(images[0].clone()), Ok(images[1].clone())]);
}

#[test]
fn no_listed_path_leaves_the_disc() {
    let scratch = tempfile::tempdir().unwrap();
    let (disc, outside) = (scratch.path().join("disc"), scratch.path().join("outside"));
    fs::create_dir(&disc).unwrap();
    fs::write(&outside, "").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(scratch.path(), disc.join("LINK")).unwrap();
    let names = ["..\\outside", "../outside", outside.to_str().unwrap(), "LINK\\outside", "."];
    assert_eq!(list(&disc, &names), names.map(|name| Err(name.to_owned())));
}
