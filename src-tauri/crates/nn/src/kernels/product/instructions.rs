//! The innermost loop of a product, once for each instruction set.

use bytemuck::{Pod, cast_slice_mut};

use super::{Factors, LINE, Line, Sums, TILE_ROWS, TileKernel, Word};

/// Kernels that this processor can run.
#[derive(Clone, Copy)]
pub struct Instructions {
    pub name: &'static str,
    pub(super) floats: TileKernel,
    pub(super) bytes: TileKernel,
    /// What `bytes` needs added to each byte of the left factor, to make it unsigned.
    pub(super) byte_offset: u8,
    /// Over how many words `bytes` adds the products of two neighbouring bytes in 16 bits, if at all. The positive
    /// weights of such a sum must come to 128 at most, and so must the negative ones.
    pub(super) narrow_words: u8,
    /// Whether `bytes` is quicker than `floats`.
    pub has_quick_bytes: bool,
}

impl Instructions {
    pub fn best() -> Self {
        static BEST: std::sync::LazyLock<Instructions> = std::sync::LazyLock::new(|| Instructions::all()[0]);
        *BEST
    }

    /// The quickest first.
    pub fn all() -> Vec<Self> {
        let portable = Self {
            name: "portable",
            floats: by_strip::<PortableFloats, 4>,
            bytes: by_strip::<PortableBytes, 4>,
            byte_offset: 0,
            narrow_words: 0,
            has_quick_bytes: false,
        };
        #[cfg(target_arch = "x86_64")]
        let special = x86::available();
        #[cfg(target_arch = "aarch64")]
        let special = arm::available(portable);
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let special = [];
        special.into_iter().flatten().chain([portable]).collect()
    }
}

/// Its methods may be called only where the processor has their instructions.
trait Arithmetic {
    type Vector: Pod;
    unsafe fn splat(word: Word) -> Self::Vector;
    unsafe fn add_products(sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector;
}

/// Sums `VECTORS` vectors of each of the tile's rows in registers, from the strip `first` on.
#[inline(always)]
unsafe fn in_registers<A: Arithmetic, const VECTORS: usize>(factors: &Factors, tile: &mut Sums, first: usize) {
    let per_line = size_of::<Line>() / size_of::<A::Vector>();
    let mut sums = [[bytemuck::Zeroable::zeroed(); VECTORS]; TILE_ROWS];
    for (sums, lines) in sums.iter_mut().zip(&mut *tile) {
        sums.copy_from_slice(&cast_slice_mut::<_, A::Vector>(&mut lines[first..])[..VECTORS]);
    }
    // SAFETY: the caller vouches for the instructions, and `Factors` for `depth` words of each row and lines of each strip.
    unsafe {
        let strips = factors.first_strip.add(first * factors.strip_stride);
        for at in 0..factors.depth {
            prefetch(factors.ahead.wrapping_byte_add(at * LINE * size_of::<Word>() / 2));
            let mut right = sums[0];
            for (index, vector) in right.iter_mut().enumerate() {
                let line = strips.add(index / per_line * factors.strip_stride + at);
                *vector = line.cast::<A::Vector>().add(index % per_line).read();
            }
            for (sums, row) in sums.iter_mut().zip(factors.rows) {
                let left = A::splat(row.add(at * factors.step).read());
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = A::add_products(*sum, left, right);
                }
            }
        }
    }
    for (sums, lines) in sums.iter().zip(tile) {
        cast_slice_mut::<_, A::Vector>(&mut lines[first..])[..VECTORS].copy_from_slice(sums);
    }
}

/// For processors whose registers hold the sums of one strip, which is `VECTORS` wide.
#[inline(always)]
unsafe fn by_strip<A: Arithmetic, const VECTORS: usize>(factors: &Factors, sums: &mut Sums) {
    for strip in 0..factors.strips {
        // SAFETY: the caller vouches for the instructions.
        unsafe { in_registers::<A, VECTORS>(factors, sums, strip) };
    }
}

#[inline(always)]
pub(super) fn prefetch<T>(_line: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, wherever it points.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line.cast());
    }
}

/// The compiler makes NEON or SSE of it.
struct PortableFloats;

impl Arithmetic for PortableFloats {
    type Vector = [f32; 4];

    #[inline(always)]
    unsafe fn splat(word: Word) -> [f32; 4] {
        [f32::from_bits(word); 4]
    }

    #[inline(always)]
    unsafe fn add_products(sums: [f32; 4], left: [f32; 4], right: [f32; 4]) -> [f32; 4] {
        // Without the instruction, `mul_add` is a call.
        std::array::from_fn(|lane| match cfg!(target_arch = "aarch64") {
            true => left[lane].mul_add(right[lane], sums[lane]),
            false => left[lane] * right[lane] + sums[lane],
        })
    }
}

struct PortableBytes;

impl Arithmetic for PortableBytes {
    type Vector = [i32; 4];

    #[inline(always)]
    unsafe fn splat(word: Word) -> [i32; 4] {
        [word.cast_signed(); 4]
    }

    #[inline(always)]
    unsafe fn add_products(sums: [i32; 4], left: [i32; 4], right: [i32; 4]) -> [i32; 4] {
        let [left, right] = [left, right].map(bytemuck::cast::<_, [[i8; 4]; 4]>);
        let products = |lane: usize| left[lane].into_iter().zip(right[lane]).map(|(a, b)| i32::from(a) * i32::from(b));
        std::array::from_fn(|lane| sums[lane] + products(lane).sum::<i32>())
    }
}

/// Implements [`Arithmetic`] for a new type, from a vector type and the bodies of its two methods.
macro_rules! arithmetic {
    ($name:ident, $vector:ty, |$word:ident| $splat:expr, |$sums:ident, $left:ident, $right:ident| $add:expr) => {
        struct $name;

        impl Arithmetic for $name {
            type Vector = $vector;

            #[inline(always)]
            unsafe fn splat($word: Word) -> $vector {
                // SAFETY: the caller vouches for the instructions.
                unsafe { $splat }
            }

            #[inline(always)]
            unsafe fn add_products($sums: $vector, $left: $vector, $right: $vector) -> $vector {
                // SAFETY: as above.
                unsafe { $add }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Arithmetic, Factors, Instructions, Sums, TILE_ROWS, Word, by_strip, in_registers, prefetch};

    arithmetic!(Floats512, __m512, |word| _mm512_set1_ps(f32::from_bits(word)), |sums, left, right| {
        _mm512_fmadd_ps(left, right, sums)
    });
    arithmetic!(Floats256, __m256, |word| _mm256_set1_ps(f32::from_bits(word)), |sums, left, right| {
        _mm256_fmadd_ps(left, right, sums)
    });
    arithmetic!(Vnni512, __m512i, |word| _mm512_set1_epi32(word.cast_signed()), |sums, left, right| {
        _mm512_dpbusd_epi32(sums, left, right)
    });
    arithmetic!(Vnni256, __m256i, |word| _mm256_set1_epi32(word.cast_signed()), |sums, left, right| {
        _mm256_dpbusd_avx_epi32(sums, left, right)
    });
    arithmetic!(Pairs512, __m512i, |word| _mm512_set1_epi32(word.cast_signed()), |sums, left, right| {
        _mm512_add_epi32(sums, _mm512_madd_epi16(_mm512_maddubs_epi16(left, right), _mm512_set1_epi16(1)))
    });

    /// Widening takes as long as multiplying, so two steps share one. The registers hold half a tile's rows.
    #[inline(always)]
    unsafe fn two_words_at_once(factors: &Factors, tile: &mut Sums) {
        const ROWS: usize = TILE_ROWS / 2;
        for strip in 0..factors.strips {
            for (tile, rows) in tile.as_chunks_mut::<ROWS>().0.iter_mut().zip(factors.rows.as_chunks::<ROWS>().0) {
                let mut sums: [[__m256i; 2]; ROWS] = std::array::from_fn(|row| bytemuck::cast(tile[row][strip]));
                // SAFETY: as in `in_registers`. A product of bytes has an even depth, and a step of one word.
                unsafe {
                    let lines = factors.first_strip.add(strip * factors.strip_stride).cast::<[[__m256i; 2]; 2]>();
                    for at in 0..factors.depth / 2 {
                        prefetch(factors.ahead.wrapping_add(at));
                        let right = lines.add(at).read();
                        for (sums, row) in sums.iter_mut().zip(rows) {
                            let left = [0, 1].map(|step| row.add(2 * at + step).read().cast_signed());
                            for (half, sum) in sums.iter_mut().enumerate() {
                                let first = _mm256_maddubs_epi16(_mm256_set1_epi32(left[0]), right[0][half]);
                                let second = _mm256_maddubs_epi16(_mm256_set1_epi32(left[1]), right[1][half]);
                                let widened = _mm256_madd_epi16(_mm256_add_epi16(first, second), _mm256_set1_epi16(1));
                                *sum = _mm256_add_epi32(*sum, widened);
                            }
                        }
                    }
                }
                tile.iter_mut().zip(sums).for_each(|(lines, sums)| lines[strip] = bytemuck::cast(sums));
            }
        }
    }

    /// AVX-512's registers hold the sums of a whole tile.
    #[inline(always)]
    unsafe fn whole_tile<A: Arithmetic>(factors: &Factors, sums: &mut Sums) {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            match factors.strips {
                1 => in_registers::<A, 1>(factors, sums, 0),
                2 => in_registers::<A, 2>(factors, sums, 0),
                3 => in_registers::<A, 3>(factors, sums, 0),
                _ => in_registers::<A, 4>(factors, sums, 0),
            }
        }
    }

    /// The kernel, compiled for these features, if the processor has them.
    macro_rules! kernel {
        ($kernel:expr, $($feature:tt),+) => {{
            $(#[target_feature(enable = $feature)])+
            unsafe fn compiled(factors: &Factors, sums: &mut Sums) {
                // SAFETY: this function is handed out only where the features are.
                unsafe { $kernel(factors, sums) }
            }
            ($(is_x86_feature_detected!($feature))&&+).then_some(compiled as super::TileKernel)
        }};
    }

    pub fn available() -> [Option<Instructions>; 4] {
        let wide = kernel!(whole_tile::<Floats512>, "avx512f");
        let narrow = kernel!(by_strip::<Floats256, 2>, "avx2", "fma");
        [
            ("AVX-512 with VNNI", wide, kernel!(whole_tile::<Vnni512>, "avx512f", "avx512vnni"), 0),
            ("AVX-512", wide, kernel!(whole_tile::<Pairs512>, "avx512f", "avx512bw"), 1),
            ("AVX2 with VNNI", narrow, kernel!(by_strip::<Vnni256, 2>, "avx2", "avxvnni"), 0),
            ("AVX2", narrow, kernel!(two_words_at_once, "avx2"), 2),
        ]
        .map(|(name, floats, bytes, narrow_words)| {
            let (floats, bytes) = (floats?, bytes?);
            Some(Instructions { name, floats, bytes, byte_offset: 128, narrow_words, has_quick_bytes: true })
        })
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::{int32x4_t, vdupq_n_s32};

    use super::{Arithmetic, Factors, Instructions, Sums, Word, by_strip};

    arithmetic!(Dots, int32x4_t, |word| vdupq_n_s32(word.cast_signed()), |sums, left, right| dots(sums, left, right));

    /// Rust has no stable name for this instruction.
    #[inline]
    #[target_feature(enable = "dotprod")]
    fn dots(mut sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
        // SAFETY: it touches these three registers alone.
        unsafe {
            std::arch::asm!(
                "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                inout(vreg) sums, in(vreg) left, in(vreg) right,
                options(pure, nomem, nostack),
            );
        }
        sums
    }

    #[target_feature(enable = "dotprod")]
    unsafe fn bytes(factors: &Factors, sums: &mut Sums) {
        // SAFETY: this function is handed out only where the feature is.
        unsafe { by_strip::<Dots, 4>(factors, sums) }
    }

    pub fn available(portable: Instructions) -> [Option<Instructions>; 1] {
        let with_dots = Instructions { name: "NEON with dot products", bytes, has_quick_bytes: true, ..portable };
        [std::arch::is_aarch64_feature_detected!("dotprod").then_some(with_dots)]
    }
}
