//! How exactly the models compute. It is one setting for the whole process, as candle's own is.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

static IS_FULL: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// On a CPU, a frozen ViT, a wide ProTrans and a decoder that drafts have 8-bit weights. On CUDA from Ampere on, large matrix products take their
    /// factors in bfloat16, and small ones in TF32. Weights that learn, sums, norms and losses stay in `f32`.
    #[default]
    Reduced,
    /// `f32` throughout.
    Full,
}

impl Precision {
    pub fn current() -> Self {
        if IS_FULL.load(Ordering::Relaxed) { Self::Full } else { Self::Reduced }
    }

    /// Ends the name of whatever is cached, so that nothing that was computed roughly is served as exact.
    pub fn cache_suffix(self) -> &'static str {
        match self {
            Self::Reduced => "",
            Self::Full => "-full",
        }
    }

    /// Call it before any model is loaded.
    pub fn apply(self) {
        IS_FULL.store(self == Self::Full, Ordering::Relaxed);
        candle_core::cuda::set_gemm_reduced_precision_f32(self == Self::Reduced);
    }
}

impl FromStr for Precision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "reduced" => Ok(Self::Reduced),
            "full" => Ok(Self::Full),
            _ => Err(format!("`{text}` is no precision. Use reduced or full.")),
        }
    }
}
