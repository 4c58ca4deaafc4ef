//! Opens a Mac's GPU.

use candle_core::{Device, Result, bail};

/// candle asks for a residency set, which earlier systems lack.
const OLDEST_MACOS: u32 = 15;

/// Returns the GPU's name too.
pub(super) fn open() -> Result<(Device, String)> {
    let version = sysinfo::System::os_version().unwrap_or_default();
    if version.split('.').next().and_then(|major| major.parse().ok()).is_some_and(|major: u32| major < OLDEST_MACOS) {
        bail!("it needs macOS {OLDEST_MACOS} or later, and this is {version}");
    }
    let device = Device::new_metal(0)?;
    let name = device.as_metal_device()?.device().architecture_name();
    Ok((device, name))
}
