mod check;
mod convert;
mod dates;
mod labels;
mod regions;
mod tables;

use std::fs;
use std::path::Path;

use dataset::DataSet;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

/// A scratch folder with the given files, by their relative paths.
fn folder_with(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        put(folder.path(), name, contents);
    }
    folder
}

fn put(folder: &Path, name: &str, contents: impl AsRef<[u8]>) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// The data set with this table of studies, or the message that refuses it.
fn open(studies: impl AsRef<[u8]>) -> Result<DataSet, String> {
    DataSet::open(folder_with(&[("studies.csv", studies)]).path()).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_says(message: impl ToString, expected: &str) {
    let message = message.to_string();
    assert!(message.contains(expected), "expected `{expected}` in: {message}");
}

fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
