//! candle's operations one by one: all that the models use outside `nn::kernels`, in the layouts that they use.

use candle_core::{D, DType, Result as Computed, Tensor};
use nn::losses::Term;
use nn::{Device, Pass, Result, Tensors};

use super::Outcome;
use crate::samples::noise;
use crate::trainee::Trainee;

const SHAPE: [usize; 3] = [4, 6, 8];

type Operation = fn(&Tensor) -> Computed<Tensor>;

const OPERATIONS: [(&str, Operation); 23] = [
    ("tanh", |x| x.tanh()),
    ("exp", |x| x.neg()?.exp()),
    ("log", |x| (x.abs()? + 0.1)?.log()),
    ("root", |x| (x.sqr()? + 0.1)?.sqrt()?.recip()),
    ("power", |x| (x.sqr()? + 0.1)?.powf(0.7)),
    ("waves", |x| x.cos()? + x.sin()?),
    ("relu", |x| x.relu()),
    ("silu", |x| x.silu()),
    ("gelu", |x| x.gelu()? + x.gelu_erf()?),
    ("clamp", |x| x.clamp(-0.5_f32, 0.7_f32)),
    ("extremes", |x| x.max(1)? - x.min(1)?),
    ("sums", |x| x.sum(0)?.broadcast_add(&x.mean_keepdim(D::Minus1)?)),
    ("broadcast", |x| x.broadcast_mul(&x.get(0)?)?.broadcast_div(&(x.get_on_dim(1, 0)?.get(0)?.sqr()? + 1.0)?)),
    ("six axes", |x| x.reshape(&[2, 2, 3, 2, 2, 4])?.permute([0, 3, 1, 4, 2, 5])?.flatten_all()),
    ("joins", |x| Tensor::stack(&[Tensor::cat(&[x, &x.neg()?], 2)?, x.repeat((1, 1, 2))?], 1)),
    ("parts", |x| x.narrow(2, 1, 5)?.pad_with_zeros(1, 1, 2)),
    ("select", |x| x.index_select(&Tensor::new(&[3_u32, 0, 3], x.device())?, 1)),
    ("gather", |x| x.gather(&Tensor::from_iter((0..24_u32).map(|at| at % 8), x.device())?.reshape((4, 6, 1))?, 2)),
    ("products", |x| x.matmul(&x.t()?)),
    ("shared factor", |x| x.get(0)?.broadcast_matmul(&x.t()?)),
    ("vector products", |x| x.narrow(2, 0, 1)?.contiguous()?.t()?.matmul(x)),
    // Features arrive in half precision and pictures in bytes, and a comparison gives bytes.
    ("half precision", |x| x * x.detach().to_dtype(DType::F16)?.to_dtype(DType::F32)?),
    ("bytes", |x| x * x.detach().ge(0.0_f32)?.to_dtype(DType::F32)?),
];

/// Each operation has an input of its own, so that its gradient is judged alone.
pub(super) fn run(seed: u64, device: &Device) -> Result<Outcome> {
    let inputs = OPERATIONS.iter().map(|(name, _)| Ok((name.to_string(), noise(name, seed, &SHAPE)?)));
    let trainee = |inputs: &Tensors| {
        let (inputs, device) = (inputs.clone(), device.clone());
        let term = move |(name, operation): (&'static str, Operation)| {
            let output = operation(&inputs[name].to_device(&device)?)?;
            // Weights that differ from place to place show a value that lands in the wrong one.
            let weights = noise("weights", 0, output.dims())?.to_device(&device)?;
            let value = ((output * weights)?.sqr()?.mean_all()? + 1.0)?.log()?;
            Ok(Term { name, weight: 1.0, value })
        };
        Ok(Trainee {
            loss: Box::new(move |_: &Pass| OPERATIONS.into_iter().map(&term).collect()),
            averages: Tensors::new(),
        })
    };
    Outcome::of(trainee, &inputs.collect::<Result<_>>()?, device)
}
