//! Passes the whole command to the package's program with CUDA, where that can run.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use nn::DeviceChoice;

/// Returns only if this program is to do the work itself. With no `device`, the settings choose, and may change.
pub fn to_cuda(device: Option<DeviceChoice>) -> Result<()> {
    if cfg!(any(feature = "cuda", feature = "metal")) || matches!(device, Some(DeviceChoice::Cpu | DeviceChoice::Metal))
    {
        return Ok(());
    }
    // Opening the device will say why there is none.
    let Ok(program) = nn::cuda_companion() else { return Ok(()) };
    replace_with(&program).with_context(|| format!("Could not start {program:?}. Pass `--device cpu` to do without it"))
}

#[cfg(unix)]
fn replace_with(program: &Path) -> Result<()> {
    use std::os::unix::process::CommandExt;

    let mut arguments = std::env::args_os();
    Err(Command::new(program).arg0(arguments.next().unwrap_or_default()).args(arguments).exec().into())
}

#[cfg(not(unix))]
fn replace_with(program: &Path) -> Result<()> {
    // Ctrl-C reaches both programs, and is the other one's to answer.
    ctrlc::set_handler(|| ())?;
    let status = Command::new(program).args(std::env::args_os().skip(1)).status()?;
    std::process::exit(status.code().unwrap_or(1))
}
