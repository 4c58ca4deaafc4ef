//! Where the models run.

mod autorelease;
mod companion;
mod compute;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "metal")]
mod metal;
mod proof;

use std::str::FromStr;

use candle_core::Device;

pub use autorelease::autoreleasing;
pub use companion::cuda_companion;
pub use compute::{Compute, ModelFailure};
use compute::{catch_panic, first_line};
pub use proof::Proof;

use crate::{Error, Result};

/// Where the user asked the models to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    #[default]
    Auto,
    Cpu,
    Cuda(usize),
    Metal,
}

impl DeviceChoice {
    /// `Auto` takes a GPU that computes as the CPU does, and otherwise the CPU, and says why. A device that was named
    /// must be there, and is taken on trust.
    pub fn open(self) -> Result<Compute> {
        let unusable = |cause| Error::Device { device: self.to_string(), cause };
        match self {
            Self::Cpu => Ok(Compute::cpu(None)),
            Self::Auto => Ok(Self::proven_gpu().unwrap_or_else(|reason| Compute::cpu(Some(reason)))),
            Self::Cuda(_) | Self::Metal => self.gpu().map_err(unusable),
        }
    }

    fn proven_gpu() -> std::result::Result<Compute, String> {
        let choice = if cfg!(target_os = "macos") { Self::Metal } else { Self::Cuda(0) };
        let is_built_in = cfg!(any(feature = "cuda", feature = "metal"));
        let unavailable = |cause| if is_built_in { format!("{choice} is unavailable: {cause}") } else { cause };
        let gpu = choice.gpu().map_err(unavailable)?;
        match attempt(|| Ok(Proof::on(&gpu.device, 0)?.agrees_with(&Proof::on(&Device::Cpu, 0)?))) {
            Ok(true) => Ok(Compute { may_fall_back: true, ..gpu }),
            Ok(false) => Err(format!("{choice} computes wrongly; `app --device {choice} doctor` shows where")),
            Err(cause) => Err(format!("{choice} failed a trial: {cause}")),
        }
    }

    fn gpu(self) -> std::result::Result<Compute, String> {
        let opened: std::result::Result<(Device, String), String> = match self {
            #[cfg(feature = "cuda")]
            Self::Cuda(index) => attempt(|| Ok(cuda::open(index)?)),
            #[cfg(feature = "metal")]
            Self::Metal => attempt(|| Ok(metal::open()?)),
            #[cfg(not(any(feature = "cuda", target_os = "macos")))]
            Self::Cuda(_) => Err(cuda_companion().err().unwrap_or_else(|| "start Interval again to use it".into())),
            _ => Err(format!("this build has no support for {self}")),
        };
        let (device, name) = opened?;
        Ok(Compute { device, description: format!("GPU ({self}, {name})"), may_fall_back: false })
    }
}

/// Gives the cause of an error or of a panic.
fn attempt<T>(work: impl FnOnce() -> Result<T>) -> std::result::Result<T, String> {
    catch_panic(work).flatten().map_err(|error| match error {
        Error::Tensor(cause) => first_line(&cause),
        Error::Panic(cause) => first_line(&cause),
        Error::OutOfMemory => "it has no free memory".into(),
        other => first_line(&other),
    })
}

impl std::fmt::Display for DeviceChoice {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Auto => out.write_str("auto"),
            Self::Cpu => out.write_str("cpu"),
            Self::Cuda(index) => write!(out, "cuda:{index}"),
            Self::Metal => out.write_str("metal"),
        }
    }
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            "metal" => Ok(Self::Metal),
            other => other
                .strip_prefix("cuda:")
                .and_then(|index| index.parse().ok())
                .map(Self::Cuda)
                .ok_or_else(|| format!("`{text}` is no device. Use auto, cpu, cuda, cuda:N or metal.")),
        }
    }
}
