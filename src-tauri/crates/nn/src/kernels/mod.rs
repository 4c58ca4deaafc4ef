//! Fused operations with their own backward passes.
//!
//! candle's fused layer norm and softmax have no backward pass, and their compositions spend most of their time on
//! temporaries. Each function here runs one hand-written kernel for `f32` on the CPU, and elsewhere its twin in
//! [`gpu`] or [`plain`]. The tests hold the other two to the plain one.

mod activation;
mod attached;
mod attention;
mod channels;
mod cross_entropy;
mod depthwise;
mod dropout;
mod eight_bit;
pub mod gpu;
mod linear;
mod matching;
mod norm;
pub mod plain;
mod product;
mod softmax;
mod sums;
mod update;
mod vector;

use candle_core::{CpuStorage, CustomOp3, DType, Device, Layout, Result, Shape, Storage, Tensor};

pub use activation::{Activation, activate};
pub(crate) use attached::attached;
pub use attention::attention;
pub use channels::scale_channels;
pub use cross_entropy::cross_entropy;
pub use depthwise::{DEPTHWISE_SIDE, depthwise};
pub use dropout::{add_dropped, dropout};
pub use eight_bit::EightBit;
pub use linear::{Epilogue, Packed, linear, linear_then};
pub use matching::token_similarity;
pub use norm::layer_norm;
pub use product::Instructions;
pub use softmax::{log_softmax, softmax};
pub use sums::add_to_each;
pub use update::{AdamWStep, adamw, follow};
pub(crate) use vector::{places_of_largest, written_in_runs};

/// Added to a score to hide it. Finite, so that no gradient is ever infinity times zero.
pub const MASKED: f32 = -1e9;

/// Rows are handed to threads in runs of about this many values, so that small tensors stay on one thread.
pub(crate) const VALUES_PER_TASK: usize = 16 * 1024;

fn values_per_task(row: usize) -> usize {
    row * VALUES_PER_TASK.div_ceil(row)
}

/// Runs `work` on one of the kernels' own threads. From any other, each kernel is handed over and awaited, which takes
/// longer than a small one does.
pub fn among_workers<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}

/// [`among_workers`] if `device` is the CPU. A GPU's work stays on the thread that opened it.
pub fn computing_on<R: Send>(device: &Device, work: impl FnOnce() -> R + Send) -> R {
    if device.is_cpu() { among_workers(work) } else { crate::autoreleasing(work) }
}

fn fuses(tensor: &Tensor) -> bool {
    tensor.device().is_cpu() && tensor.dtype() == DType::F32
}

/// A contiguous input of a kernel.
#[derive(Clone, Copy)]
struct Operand<'a> {
    values: &'a [f32],
    dims: &'a [usize],
}

impl<'a> Operand<'a> {
    fn new(storage: &'a CpuStorage, layout: &'a Layout) -> Result<Self> {
        let Some((start, end)) = layout.contiguous_offsets() else { candle_core::bail!("a kernel input is strided") };
        Ok(Self { values: &storage.as_slice::<f32>()?[start..end], dims: layout.dims() })
    }

    fn width(&self) -> usize {
        self.dims.last().copied().unwrap_or(1)
    }
}

/// Lends the values of contiguous CPU tensors to `work`.
fn with_operands<R>(tensors: &[&Tensor], work: impl FnOnce(&[Operand]) -> R) -> Result<R> {
    let locked: Vec<_> = tensors.iter().map(|tensor| tensor.storage_and_layout()).collect();
    let operands = locked.iter().map(|(storage, layout)| match &**storage {
        Storage::Cpu(storage) => Operand::new(storage, layout),
        _ => candle_core::bail!("a kernel input is not on the CPU"),
    });
    Ok(work(&operands.collect::<Result<Vec<_>>>()?))
}

/// What a backward pass knows beyond its inputs.
struct Upstream<'a> {
    output: &'a [f32],
    gradient: &'a [f32],
    /// False when the first input is data, whose gradient nobody reads.
    first_input_learns: bool,
}

/// A differentiable function of `N` tensors, written over slices.
trait Kernel<const N: usize>: Send + Sync + 'static {
    const NAME: &'static str;
    fn forward(&self, inputs: [Operand; N]) -> (Vec<f32>, Shape);
    /// The gradient of each input; empty where it is not needed.
    fn backward(&self, inputs: [Operand; N], upstream: Upstream) -> [Vec<f32>; N];
}

/// Presents a [`Kernel`] to candle as an operation on three tensors. One that takes fewer is given some twice.
struct Fused<K, const N: usize>(K);

impl<K: Kernel<N>, const N: usize> CustomOp3 for Fused<K, N> {
    fn name(&self) -> &'static str {
        K::NAME
    }

    fn cpu_fwd(
        &self,
        a: &CpuStorage,
        a_layout: &Layout,
        b: &CpuStorage,
        b_layout: &Layout,
        c: &CpuStorage,
        c_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let operands = [Operand::new(a, a_layout)?, Operand::new(b, b_layout)?, Operand::new(c, c_layout)?];
        let (values, shape) = self.0.forward(std::array::from_fn(|index| operands[index]));
        Ok((CpuStorage::F32(values), shape))
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        c: &Tensor,
        output: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let (inputs, gradient) = (&[a, b, c][..N], gradient.contiguous()?);
        let gradients = with_operands(&[inputs, &[output, &gradient]].concat(), |operands| {
            let (output, gradient) = (operands[N].values, operands[N + 1].values);
            let upstream = Upstream { output, gradient, first_input_learns: a.track_op() };
            self.0.backward(std::array::from_fn(|index| operands[index]), upstream)
        })?;
        let mut tensors = [const { None }; 3];
        for ((tensor, values), input) in tensors.iter_mut().zip(gradients).zip(inputs) {
            if !values.is_empty() {
                *tensor = Some(Tensor::from_vec(values, input.shape(), input.device())?);
            }
        }
        Ok(tensors.into())
    }
}

fn apply<const N: usize>(kernel: impl Kernel<N>, inputs: [&Tensor; N]) -> Result<Tensor> {
    let inputs = inputs.map(Tensor::contiguous).into_iter().collect::<Result<Vec<_>>>()?;
    inputs[0].apply_op3(&inputs[1 % N], &inputs[2 % N], Fused::<_, N>(kernel))
}
