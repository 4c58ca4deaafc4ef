use candle_core::{Result, Shape, Tensor};
use multiversion::multiversion;
use rayon::prelude::*;

use super::vector::add_scaled;
use super::{Kernel, Operand, Upstream, apply, fuses, gpu};

/// The side of the filter. The grid is padded by one.
pub const DEPTHWISE_SIDE: usize = 3;
const TAPS: usize = DEPTHWISE_SIDE * DEPTHWISE_SIDE;

/// Convolves each channel with a 3x3 filter of its own.
///
/// `grid`: (images, side, side, channels). `weight`: (9, channels). `bias`: (channels). Returns a grid whose side is
/// divided by `stride`, rounding up.
pub fn depthwise(grid: &Tensor, weight: &Tensor, bias: &Tensor, stride: usize) -> Result<Tensor> {
    let (_, rows, side, channels) = grid.dims4()?;
    if rows != side || weight.dims() != [TAPS, channels] || bias.dims() != [channels] {
        candle_core::bail!("a depthwise filter of {:?} cannot take {:?}", weight.shape(), grid.shape());
    }
    match fuses(grid) {
        true => apply(Depthwise { side, channels, stride }, [grid, weight, bias]),
        false => gpu::depthwise(grid, weight, bias, stride),
    }
}

#[derive(Clone, Copy)]
struct Depthwise {
    side: usize,
    channels: usize,
    stride: usize,
}

impl Depthwise {
    fn output_side(&self) -> usize {
        self.side.div_ceil(self.stride)
    }

    /// The values in one image of the input and of the output.
    fn image_lengths(&self) -> [usize; 2] {
        [self.side, self.output_side()].map(|side| side * side * self.channels)
    }

    /// For each product in one image, where its channels start in the output, the filter and the input.
    fn products(&self) -> impl Iterator<Item = [usize; 3]> {
        let (Self { side, channels, stride }, output_side) = (*self, self.output_side());
        let source = move |at: usize, tap: usize| (at * stride + tap).checked_sub(1).filter(|&at| at < side);
        (0..output_side * output_side * TAPS).filter_map(move |index| {
            let (output, tap) = (index / TAPS, index % TAPS);
            let row = source(output / output_side, tap / DEPTHWISE_SIDE)?;
            let column = source(output % output_side, tap % DEPTHWISE_SIDE)?;
            Some([output, tap, row * side + column].map(|place| place * channels))
        })
    }
}

impl Kernel<3> for Depthwise {
    const NAME: &'static str = "depthwise";

    fn forward(&self, [grid, weight, bias]: [Operand; 3]) -> (Vec<f32>, Shape) {
        let (images, side, [input_length, output_length]) = (grid.dims[0], self.output_side(), self.image_lengths());
        let mut output = bias.values.repeat(images * side * side);
        output.par_chunks_mut(output_length).zip(grid.values.par_chunks(input_length)).for_each(|(output, input)| {
            for [to, tap, from] in self.products() {
                add_products(&mut output[to..][..self.channels], &weight.values[tap..], &input[from..]);
            }
        });
        (output, (images, side, side, self.channels).into())
    }

    fn backward(&self, [grid, weight, _]: [Operand; 3], upstream: Upstream) -> [Vec<f32>; 3] {
        let (channels, [input_length, output_length]) = (self.channels, self.image_lengths());
        let mut of_grid = vec![0.0; grid.values.len()];
        let images = (
            of_grid.par_chunks_mut(input_length),
            grid.values.par_chunks(input_length),
            upstream.gradient.par_chunks(output_length),
        );
        let one_image = |(of_input, input, gradient): (&mut [f32], &[f32], &[f32])| {
            let mut of_weight = vec![0.0; weight.values.len()];
            for [to, tap, from] in self.products() {
                add_products(&mut of_input[from..][..channels], &weight.values[tap..], &gradient[to..]);
                add_products(&mut of_weight[tap..][..channels], &input[from..], &gradient[to..]);
            }
            of_weight
        };
        // Summed in order, so that the result does not depend on how the threads were scheduled.
        let (mut of_weight, mut of_bias) = (vec![0.0; weight.values.len()], vec![0.0; channels]);
        for part in images.into_par_iter().map(one_image).collect::<Vec<_>>() {
            add_scaled(&mut of_weight, &part, 1.0);
        }
        for place in upstream.gradient.chunks(channels) {
            add_scaled(&mut of_bias, place, 1.0);
        }
        [of_grid, of_weight, of_bias]
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_products(target: &mut [f32], a: &[f32], b: &[f32]) {
    for ((target, a), b) in target.iter_mut().zip(a).zip(b) {
        *target += a * b;
    }
}
