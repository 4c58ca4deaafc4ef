//! A build with CUDA cannot start without NVIDIA's libraries. So a package holds `app` without it, and beside it the
//! same program with it, to which `app` hands over where that can run.

use std::env::consts::EXE_SUFFIX;
use std::ffi::c_int;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use libloading::Library;

const PROGRAM: &str = "app-cuda";
const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// CUDA 13.0, which packages are built with, as the driver counts.
const OLDEST_CUDA: c_int = 13_000;

/// The program with CUDA, proved to start; or why there is none that would.
pub fn cuda_companion() -> Result<PathBuf, String> {
    let driver = driver_version().ok_or("no NVIDIA driver is installed")?;
    let program = std::env::current_exe().map(|own| own.with_file_name(format!("{PROGRAM}{EXE_SUFFIX}")));
    let program = program.ok().filter(|program| program.is_file()).ok_or(
        "an NVIDIA driver is installed, but this build has no CUDA support; install a package or build with `--features cuda`",
    )?;
    if driver < OLDEST_CUDA {
        let (major, minor) = (driver / 1000, driver % 1000 / 10);
        return Err(format!("NVIDIA's driver serves only CUDA {major}.{minor}; update it to 580 or later"));
    }
    let broken = |cause: &str| format!("{PROGRAM} does not start: {}; install Interval again", cause.trim());
    let answer = Command::new(&program).arg("--version").stdin(Stdio::null()).output();
    let answer = answer.map_err(|error| broken(&error.to_string()))?;
    if !answer.status.success() {
        return Err(broken(&format!("{} {}", answer.status, String::from_utf8_lossy(&answer.stderr))));
    }
    match String::from_utf8_lossy(&answer.stdout).split_whitespace().last() {
        Some(env!("CARGO_PKG_VERSION")) => Ok(program),
        _ => Err(format!("{PROGRAM} is of another version; install Interval again")),
    }
}

/// The latest CUDA that the driver serves. Asking does not wake the card.
fn driver_version() -> Option<c_int> {
    let mut version = 0;
    // SAFETY: this is the library that a build with CUDA links, and the function has the type that CUDA documents.
    let status = unsafe {
        // Never unloaded, since a driver may have left threads running.
        let driver = Box::leak(Box::new(Library::new(DRIVER).ok()?));
        driver.get::<unsafe extern "C" fn(*mut c_int) -> c_int>("cuDriverGetVersion").ok()?(&raw mut version)
    };
    (status == 0).then_some(version)
}
