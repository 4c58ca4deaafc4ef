//! Opens one of NVIDIA's cards.

use candle_core::cuda::cudarc::driver::sys;
use candle_core::cuda::{CudaDevice, WrapErr};
use candle_core::{Device, Result, bail};

/// Its compute capability.
const TURING: (i32, i32) = (7, 5);

/// With one stream for all threads, and a pool that keeps freed memory. Returns the card's name too.
pub(super) fn open(index: usize) -> Result<(Device, String)> {
    let device = CudaDevice::new_with_stream(index)?;
    let context = device.cuda_stream().context().clone();
    let name = context.name().w()?;
    if context.compute_capability().w()? < TURING {
        bail!("the {name} is older than the Turing generation");
    }
    let (mut pool, mut kept_bytes) = (std::ptr::null_mut(), u64::MAX);
    // SAFETY: events only order the work of several streams, and this device has one. The two calls take pointers to
    // locals of the types that CUDA documents for them.
    unsafe {
        device.disable_event_tracking();
        // A card without memory pools refuses this, and allocates without one.
        if sys::cuDeviceGetDefaultMemPool(&raw mut pool, context.cu_device()).result().is_ok() {
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut kept_bytes).cast()).result().w()?;
        }
    }
    Ok((Device::Cuda(device), name))
}
