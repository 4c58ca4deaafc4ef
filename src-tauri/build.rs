//! Builds the user interface into the binary, so that `cargo build` and `cargo install` need no other step.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=src-tauri/build.rs");
    widen_stack_on_windows();
    #[cfg(feature = "desktop")]
    desktop::build()?;
    Ok(())
}

/// Windows gives the main thread 1 MB, where the other systems give it 8.
fn widen_stack_on_windows() {
    const BYTES: u32 = 8 << 20;
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo:rustc-link-arg-bins=/STACK:{BYTES}");
    } else if target.ends_with("windows-gnu") {
        println!("cargo:rustc-link-arg-bins=-Wl,--stack,{BYTES}");
    }
}

#[cfg(feature = "desktop")]
mod desktop {
    use std::{
        env,
        error::Error,
        fs, io,
        path::{Path, PathBuf},
        process::Command,
    };

    const LOCK_FILE: &str = "package-lock.json";

    pub fn build() -> Result<(), Box<dyn Error>> {
        // A build script may write only under OUT_DIR, so npm works on a copy.
        let stage = PathBuf::from(env::var("OUT_DIR")?).join("npm");
        fs::create_dir_all(&stage)?;
        install_packages(&stage)?;

        println!("cargo:rerun-if-changed=ui");
        let ui = stage.join("ui");
        if ui.exists() {
            fs::remove_dir_all(&ui)?;
        }
        copy_folder(Path::new("ui"), &ui)?;
        npm(&stage, &["run", "build"])?;

        // Tauri takes whatever parses as a URL for one, and then embeds nothing. `C:\...` does, and `\\?\C:\...` does not.
        let config = serde_json::json!({ "build": { "frontendDist": ui.join("dist").canonicalize()? } });
        println!("cargo:rustc-env=TAURI_CONFIG={config}");
        println!("cargo:rerun-if-changed=src-tauri/capabilities");
        tauri_build::try_build(
            tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/*.json"),
        )?;
        Ok(())
    }

    fn install_packages(stage: &Path) -> Result<(), Box<dyn Error>> {
        println!("cargo:rerun-if-changed={LOCK_FILE}");
        fs::copy("package.json", stage.join("package.json"))?;
        let lock = fs::read(LOCK_FILE)?;
        // Written last and inside node_modules, so an interrupted install is repeated.
        let installed = stage.join("node_modules/installed-lock.json");
        if fs::read(&installed).ok().as_ref() != Some(&lock) {
            fs::write(stage.join(LOCK_FILE), &lock)?;
            npm(stage, &["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"])?;
            fs::write(installed, lock)?;
        }
        Ok(())
    }

    fn npm(folder: &Path, arguments: &[&str]) -> Result<(), String> {
        let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
        // Cargo reads this script's stdout as instructions.
        match Command::new(program).args(arguments).current_dir(folder).stdout(io::stderr()).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(format!("`npm {}` failed ({status}). Its output is above.", arguments.join(" "))),
            Err(error) => Err(format!(
                "npm could not be started: {error}. Install Node.js 20.19 or later, \
                 or build without the window: --no-default-features."
            )),
        }
    }

    fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let target = to.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                copy_folder(&entry.path(), &target)?;
            } else {
                fs::copy(entry.path(), target)?;
            }
        }
        Ok(())
    }
}
