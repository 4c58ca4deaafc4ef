//! An opened device, and the way back to the CPU when a GPU fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use candle_core::Device;

use crate::{Error, Result, autoreleasing};

#[derive(Clone, Debug)]
pub struct Compute {
    pub device: Device,
    /// Words for the user on what the device is, and why it was taken.
    pub description: String,
    /// Whether this is a GPU that the user did not name, so that the CPU may take its place.
    pub may_fall_back: bool,
}

/// An error that may have come from the models.
pub trait ModelFailure: From<Error> {
    fn of_model(&self) -> Option<&Error>;
}

impl ModelFailure for Error {
    fn of_model(&self) -> Option<&Error> {
        Some(self)
    }
}

impl Compute {
    pub(super) fn cpu(reason: Option<String>) -> Self {
        let description = reason.map_or("CPU".into(), |reason| format!("CPU ({reason})"));
        Self { device: Device::Cpu, description, may_fall_back: false }
    }

    /// Runs `work`. If a GPU that may fall back fails at it, this becomes the CPU, and `work` runs again with a
    /// sentence for the user.
    pub fn run<T, E: ModelFailure>(
        &mut self,
        mut work: impl FnMut(&Compute, Option<&str>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let result = catch_panic(|| work(self, None)).unwrap_or_else(|error| Err(error.into()));
        let reason = match result.as_ref().err().and_then(E::of_model).filter(|_| self.may_fall_back) {
            Some(Error::OutOfMemory) => "ran out of memory".to_owned(),
            Some(Error::Tensor(cause)) => format!("failed: {}", first_line(cause)),
            Some(Error::Panic(cause)) => format!("failed: {}", first_line(cause)),
            _ => return result,
        };
        let notice = format!("The {} {reason}. Going on with the CPU, which is slower.", self.description);
        *self = Self::cpu(Some(format!("the GPU {reason}")));
        catch_panic(|| work(self, Some(&notice))).unwrap_or_else(|error| Err(error.into()))
    }
}

/// candle panics where Metal lacks a device or a feature, and on some failures in use.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    autoreleasing(|| catch_unwind(AssertUnwindSafe(work))).map_err(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error::Panic(words.unwrap_or("no cause was given").to_owned())
    })
}

/// candle's errors may end in a backtrace.
pub(super) fn first_line(cause: &impl ToString) -> String {
    cause.to_string().lines().next().unwrap_or_default().trim_end_matches('.').to_owned()
}
