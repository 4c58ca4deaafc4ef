//! Branch-free slice arithmetic, shaped so that the compiler vectorises it. Callers pick the instruction set at run time.

use std::mem::MaybeUninit;

use bytemuck::Pod;
use rayon::prelude::*;

pub const LANES: usize = 16;
/// Adding 1.5 * 2^23 rounds to a whole number, which lands in the low mantissa bits.
const ROUNDER: f32 = 12_582_912.0;

/// Folds `term(a[i], b[i])` in independent lanes: float addition is not associative, so the compiler will not.
#[inline(always)]
fn fold_pairs(a: &[f32], b: &[f32], start: f32, term: impl Fn(f32, f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [start; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], term(a[lane], b[lane]));
        }
    }
    let mut folded = fold_lanes(lanes, &join);
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        folded = join(folded, term(a, b));
    }
    folded
}

/// By halves, which takes four steps in place of sixteen.
#[inline(always)]
pub fn fold_lanes(lanes: [f32; LANES], join: impl Fn(f32, f32) -> f32) -> f32 {
    // Or the compiler shapes the loop that filled the lanes after the narrowest of these steps.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

#[inline(always)]
pub fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    fold_pairs(a, b, 0.0, term, |x, y| x + y)
}

#[inline(always)]
pub fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    sum_pairs(values, values, |value, _| term(value))
}

#[inline(always)]
pub fn largest(values: &[f32]) -> f32 {
    fold_pairs(values, values, f32::NEG_INFINITY, |value, _| value, |x, y| if y > x { y } else { x })
}

#[inline(always)]
pub fn largest_magnitude(values: &[f32]) -> f32 {
    fold_pairs(values, values, 0.0, |value, _| value.abs(), |x, y| if y > x { y } else { x })
}

/// Where the `count` largest values stand, the largest first and, among equals, the earliest.
pub fn places_of_largest(values: &[f32], count: usize) -> Vec<usize> {
    let (mut places, mut floor) = (Vec::<usize>::with_capacity(count + 1), f32::NAN);
    for (place, &value) in values.iter().enumerate() {
        // Nearly every value stops here, once the list is full and has a floor.
        if value <= floor {
            continue;
        }
        places.insert(places.partition_point(|&other| values[other] >= value), place);
        if places.len() >= count {
            places.truncate(count);
            floor = places.last().map_or(f32::INFINITY, |&last| values[last]);
        }
    }
    places
}

/// The nearest whole number to a `value` under 2^22 in magnitude.
#[inline(always)]
pub fn rounded(value: f32) -> i32 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

#[inline(always)]
pub fn add_scaled(target: &mut [f32], source: &[f32], scale: f32) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// Within a `multiversion` function: whether this version of it has fused multiply-add.
macro_rules! has_fma {
    () => {
        multiversion::target::target_cfg_f!(target_feature = "fma") || cfg!(target_arch = "aarch64")
    };
}
pub(super) use has_fma;

/// Without the instruction, `f32::mul_add` is a slow call.
#[inline(always)]
pub fn mul_add<const FMA: bool>(a: f32, b: f32, addend: f32) -> f32 {
    if FMA { a.mul_add(b, addend) } else { a * b + addend }
}

/// e^x to about two units in the last place. It is exactly zero below -87, so a masked score leaks nothing.
#[inline(always)]
pub fn exp<const FMA: bool>(x: f32) -> f32 {
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let clamped = if x > 87.0 { 87.0 } else { x };
    let shifted = mul_add::<FMA>(clamped, std::f32::consts::LOG2_E, ROUNDER);
    let whole = shifted - ROUNDER;
    let r = mul_add::<FMA>(whole, -LN_2_LOW, mul_add::<FMA>(whole, -LN_2_HIGH, clamped));
    let series = polynomial::<FMA>(r, [1.0, 0.999_999_76, 0.499_991_5, 0.166_676_37, 0.041_897_96, 0.008_290_273]);
    if x < -87.0 { 0.0 } else { series * power_of_two(shifted) }
}

/// 2^x, for `x` within 126.
#[inline(always)]
pub fn exp2<const FMA: bool>(x: f32) -> f32 {
    const FIT: [f32; 6] =
        [1.0, std::f32::consts::LN_2 - 1.8e-7, 0.240_222_42, 0.055_507_34, 0.009_671_52, 0.001_326_466];
    let shifted = x + ROUNDER;
    polynomial::<FMA>(x - (shifted - ROUNDER), FIT) * power_of_two(shifted)
}

/// Of a whole number plus [`ROUNDER`].
#[inline(always)]
fn power_of_two(shifted: f32) -> f32 {
    f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// The lowest power comes first. By Estrin's scheme, whose steps need not wait for each other as Horner's do.
#[inline(always)]
pub fn polynomial<const FMA: bool>(x: f32, [a, b, c, d, e, f]: [f32; 6]) -> f32 {
    let [low, middle, high] = [mul_add::<FMA>(b, x, a), mul_add::<FMA>(d, x, c), mul_add::<FMA>(f, x, e)];
    mul_add::<FMA>(mul_add::<FMA>(high, x * x, middle), x * x, low)
}

/// `count` values, of which `write` takes each run with its start, as zeros. The thread that writes a run also clears
/// it, so that no core waits while another clears the whole.
pub fn written_in_runs<T: Pod + Send>(count: usize, run: usize, write: impl Fn(usize, &mut [T]) + Sync) -> Vec<T> {
    let mut values = Vec::with_capacity(count);
    let write = |(index, values): (usize, &mut [MaybeUninit<T>])| {
        values.fill(MaybeUninit::zeroed());
        // SAFETY: they are zeros now, which any `Pod` may be.
        write(index * run, unsafe { values.assume_init_mut() });
    };
    let spare = &mut values.spare_capacity_mut()[..count];
    if count > run {
        spare.par_chunks_mut(run).enumerate().for_each(write);
    } else if count > 0 {
        write((0, spare));
    }
    // SAFETY: the runs cover them.
    unsafe { values.set_len(count) };
    values
}
