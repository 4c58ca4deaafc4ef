use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use candle_core::{Result, Shape, Tensor};
use multiversion::multiversion;

use super::vector::{exp, exp2, has_fma, mul_add, polynomial, written_in_runs};
use super::{Kernel, Operand, Upstream, VALUES_PER_TASK, apply, fuses, plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// x times the normal distribution function of x.
    Gelu,
    /// GPT-2's approximation of it.
    GeluTanh,
    /// x times the sigmoid of 1.702 x, as in CvT's original code.
    QuickGelu,
}

pub(super) const QUICK_SCALE: f32 = 1.702;

pub fn activate(input: &Tensor, activation: Activation) -> Result<Tensor> {
    if fuses(input) { apply(activation, [input]) } else { plain::activate(input, activation) }
}

impl Kernel<1> for Activation {
    const NAME: &'static str = "gelu";

    fn forward(&self, [input]: [Operand; 1]) -> (Vec<f32>, Shape) {
        let output = written_in_runs(input.values.len(), VALUES_PER_TASK, |start, output| {
            output.copy_from_slice(&input.values[start..][..output.len()]);
            activate_in_place(output, *self);
        });
        (output, input.dims.into())
    }

    fn backward(&self, [input]: [Operand; 1], upstream: Upstream) -> [Vec<f32>; 1] {
        [written_in_runs(input.values.len(), VALUES_PER_TASK, |start, gradient| {
            gradient.copy_from_slice(&upstream.gradient[start..][..gradient.len()]);
            backward_values(gradient, &input.values[start..], *self);
        })]
    }
}

/// The normal distribution function, to within 3e-7, and its density.
#[inline(always)]
fn normal_gate<const FMA: bool>(x: f32) -> (f32, f32) {
    /// A minimax fit of the tail's binary logarithm, up to where the tail is 1e-9.
    const FIT: [f32; 6] = [-1.151_121_9, -0.459_041_5, -0.053_027_693, 0.007_823_527, -6.893_492e-4, 2.386_255e-5];
    const REACH: f32 = 6.0;
    let distance = x.abs();
    let tail = if distance > REACH {
        0.0
    } else {
        exp2::<FMA>(mul_add::<FMA>(distance, polynomial::<FMA>(distance, FIT), -1.0))
    };
    (if x < 0.0 { tail } else { 1.0 - tail }, exp::<FMA>(-0.5 * x * x) * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))
}

/// The tanh gate, written as a sigmoid, and its slope.
#[inline(always)]
fn tanh_gate<const FMA: bool>(x: f32) -> (f32, f32) {
    const SCALE: f32 = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    const CUBIC: f32 = 0.044_715;
    let gate = 1.0 / (1.0 + exp::<FMA>(-SCALE * (x + CUBIC * x * x * x)));
    (gate, gate * (1.0 - gate) * SCALE * (1.0 + 3.0 * CUBIC * x * x))
}

#[inline(always)]
fn quick_gate<const FMA: bool>(x: f32) -> (f32, f32) {
    let gate = 1.0 / (1.0 + exp::<FMA>(-QUICK_SCALE * x));
    (gate, gate * (1.0 - gate) * QUICK_SCALE)
}

/// Runs `$work` with `$gate` as the activation's function. The match is outside the loops so that each vectorises.
macro_rules! with_gate {
    ($activation:expr, |$gate:ident| $work:expr) => {
        match $activation {
            Activation::Gelu => {
                let $gate = normal_gate::<{ has_fma!() }>;
                $work
            }
            Activation::GeluTanh => {
                let $gate = tanh_gate::<{ has_fma!() }>;
                $work
            }
            Activation::QuickGelu => {
                let $gate = quick_gate::<{ has_fma!() }>;
                $work
            }
        }
    };
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub(super) fn activate_in_place(values: &mut [f32], activation: Activation) {
    with_gate!(activation, |gate| for x in values {
        *x *= gate(*x).0;
    });
}

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn backward_values(gradient: &mut [f32], input: &[f32], activation: Activation) {
    with_gate!(activation, |gate| for (gradient, &x) in gradient.iter_mut().zip(input) {
        let (share, slope) = gate(x);
        *gradient *= share + x * slope;
    });
}
