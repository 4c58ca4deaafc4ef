//! How exactly the models compute. It is one setting for the whole process, as candle's own is.

use std::str::FromStr;
use std::sync::atomic::{AtomicU8, Ordering};

use candle_core::Device;

static CURRENT: AtomicU8 = AtomicU8::new(Precision::Reduced as u8);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// On a CPU, a decoder that drafts has 8-bit weights, and so have a frozen ViT and a ProTrans from the base size on.
    /// On CUDA from Ampere on, large matrix products take their factors in bfloat16, and small ones in TF32. Weights
    /// that learn, sums, norms and losses stay in `f32`.
    #[default]
    Reduced,
    /// `f32` throughout.
    Full,
    /// Like `Reduced`, but a smaller ViT such as the starters' has 8-bit weights too.
    Lowest,
}

impl Precision {
    pub fn current() -> Self {
        [Self::Reduced, Self::Full, Self::Lowest][usize::from(CURRENT.load(Ordering::Relaxed))]
    }

    /// Ends the name of whatever is cached, so that nothing that was computed roughly is served as exact.
    pub fn cache_suffix(self) -> &'static str {
        match self {
            Self::Reduced => "",
            Self::Full => "-full",
            Self::Lowest => "-lowest",
        }
    }

    /// Call it before any model is loaded.
    pub fn apply(self) {
        CURRENT.store(self as u8, Ordering::Relaxed);
        candle_core::cuda::set_gemm_reduced_precision_f32(self != Self::Full);
    }
}

impl FromStr for Precision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "reduced" => Ok(Self::Reduced),
            "full" => Ok(Self::Full),
            "lowest" => Ok(Self::Lowest),
            _ => Err(format!("`{text}` is no precision. Use full, reduced or lowest.")),
        }
    }
}

/// Whether matrix products may take bfloat16 factors. Nothing else may, casts apart: kernels that are compiled for
/// Turing, as a package's are, have no other operation on that type, whichever card runs them.
pub(crate) fn multiplies_bfloat16(device: &Device) -> bool {
    #[cfg(feature = "cuda")]
    if let Device::Cuda(device) = device {
        const AMPERE: (i32, i32) = (8, 0);
        return device.cuda_stream().context().compute_capability().is_ok_and(|capability| capability >= AMPERE);
    }
    device.is_metal()
}
