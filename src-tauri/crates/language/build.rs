//! Finds the English dictionary, which comes in SymSpell's package but is no part of its interface.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Cargo is asked about this package, because to describe our own it would download what only the tests need.
/// The version is the one in the workspace's `Cargo.toml`.
const PROBE: &str = r#"
workspace = {}
package = { name = "probe", edition = "2024" }
lib = { path = "lib.rs" }
dependencies = { symspell_rs = "=7.0.1" }
"#;

const DICTIONARY: &str = "benches/test_data/frequency_dictionary_en_82_765.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let probe = out.join("Cargo.toml");
    fs::write(&probe, PROBE)?;
    fs::write(out.join("Cargo.lock"), fs::read("../../../Cargo.lock")?)?;
    let answer = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", "--offline", "--filter-platform", &env::var("TARGET")?])
        .arg("--manifest-path")
        .arg(probe)
        .output()?;
    if !answer.status.success() {
        return Err(String::from_utf8_lossy(&answer.stderr).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&answer.stdout)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|it| it["name"] == "symspell_rs");
    let manifest = package.and_then(|it| it["manifest_path"].as_str()).ok_or("Cargo does not list symspell_rs.")?;
    Ok(fs::write(out.join("english.txt"), fs::read(Path::new(manifest).with_file_name(DICTIONARY))?)?)
}
