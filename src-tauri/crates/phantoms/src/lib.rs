//! Seeded synthetic chest X-ray series whose findings, sides, changes and boxes are known.
//!
//! The starter models learn from these pixels: whatever changes them calls for training those models again.
//!
//! ```ignore
//! write_data_set(folder, &Options { patients: 100, seed: 1, size: 448 }, &|_| ())?;
//! ```

mod course;
mod demo;
mod dicom;
mod error;
mod patient;
mod render;
mod tables;

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Mutex;

use dataset::DataSet;
use rayon::prelude::*;

pub use error::Error;
use patient::{ID_PREFIX, Patient};

const PATIENTS: RangeInclusive<usize> = 1..=100_000;
const SIZES: RangeInclusive<u32> = 64..=4096;
const DEMO_SIZE: u32 = 1024;
const IMAGE_FOLDER: &str = "images";

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub patients: usize,
    pub seed: u64,
    /// Pixels on the long side of each image.
    pub size: u32,
}

/// Writes a data set of random patients, telling `progress` how many are done.
///
/// A patient depends only on the seed and their number, so a larger set extends a smaller one.
pub fn write_data_set(folder: &Path, options: &Options, progress: &(dyn Fn(usize) + Sync)) -> Result<(), Error> {
    let Options { patients, seed, size } = *options;
    if !PATIENTS.contains(&patients) {
        return Err(Error::Patients(patients));
    }
    if !SIZES.contains(&size) {
        return Err(Error::Size(size));
    }
    write(folder, (1..patients + 1).into_par_iter().map(|number| Patient::random(seed, number)), size, progress)
}

/// Writes the demo patients as a data set. No seed of [`write_data_set`] gives any of them.
pub fn write_demo(folder: &Path) -> Result<(), Error> {
    write(folder, demo::patients().into_par_iter(), DEMO_SIZE, &|_| ())
}

fn write(
    folder: &Path,
    patients: impl ParallelIterator<Item = Patient>,
    size: u32,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<(), Error> {
    if holds_other_tables(folder) {
        return Err(Error::Occupied(folder.to_owned()));
    }
    let images = folder.join(IMAGE_FOLDER);
    fs::create_dir_all(&images).map_err(|cause| Error::Write { path: images.clone(), cause })?;

    let done = Mutex::new(0);
    let rows = patients.map(|patient| {
        let rows = write_images(&patient, &images, size)?;
        // Reported under the lock, so that the count never runs backwards.
        if let Ok(mut done) = done.lock() {
            *done += 1;
            progress(*done);
        }
        Ok(rows)
    });
    Ok(tables::data_set(folder, rows.collect::<Result<_, Error>>()?).write_tables()?)
}

fn write_images(patient: &Patient, images: &Path, size: u32) -> Result<Vec<tables::Rows>, Error> {
    let visits = patient.visits.par_iter().enumerate().map(|(index, visit)| {
        let film = render::expose(&patient.anatomy, &visit.pose, &visit.lesions, size);
        let path = images.join(format!("{}.dcm", patient.study_id(index)));
        let bytes = dicom::encode(patient, visit, &film).map_err(Error::Encode)?;
        fs::write(&path, bytes).map_err(|cause| Error::Write { path: path.clone(), cause })?;
        Ok(tables::Rows::new(patient, index, &film, path))
    });
    visits.collect()
}

/// Phantoms may replace phantoms, but nobody's own tables.
fn holds_other_tables(folder: &Path) -> bool {
    let is_phantom = |study: &dataset::Study| study.synthetic && study.patient_id.starts_with(ID_PREFIX);
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")))
        && !DataSet::open(folder).is_ok_and(|set| set.studies.iter().all(is_phantom))
}
