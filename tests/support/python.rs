use std::path::Path;
use std::process::Command;

/// What `script` prints in `folder`, with the packages of `requirements.txt`.
pub fn python(script: &str, folder: &Path) -> String {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../python/bin/python");
    let output = Command::new(program).args(["-c", script]).current_dir(folder).output();
    let output = output.expect("`scripts/test rust` installs Python's packages");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
