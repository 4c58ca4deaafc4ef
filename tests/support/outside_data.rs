use std::env;
use std::path::{Path, PathBuf};

/// A folder of the test data that may not be redistributed. A test that calls this is ignored and has `outside_data` in
/// its name, by which `scripts/test` runs it where the data is.
pub fn outside_data(folder: &str) -> PathBuf {
    let repository =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().find(|it| it.join("Cargo.lock").exists()).unwrap();
    let path = repository.join(env::var_os("INTERVAL_TEST_DATA").unwrap_or("../shared".into())).join(folder);
    assert!(path.is_dir(), "{} is missing: set INTERVAL_TEST_DATA", path.display());
    path
}
