use candle_core::{D, Result, Shape, Tensor};
use multiversion::multiversion;

use super::activation::{Activation, activate_in_place};
use super::product::{ByteMatrix, FEW_ROWS, FloatMatrix, Instructions, Matrix, TILE_COLUMNS, Threads, Tile, product};
use super::sums::sum_of_rows;
use super::vector::add_scaled;
use super::{Kernel, Operand, Upstream, apply, fuses, gpu, with_operands};

/// `input`: (.., inputs). `weight`: (outputs, inputs). `bias`: (outputs). Returns (.., outputs).
pub fn linear(input: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
    if weight.dims() != [bias.dims1()?, input.dim(D::Minus1)?] {
        candle_core::bail!("a linear layer of {:?} cannot take {:?}", weight.shape(), input.shape());
    }
    if fuses(input) { apply(Linear, [input, weight, bias]) } else { gpu::linear(input, weight, bias) }
}

struct Linear;

impl Kernel<3> for Linear {
    const NAME: &'static str = "linear";

    fn forward(&self, [input, weight, bias]: [Operand; 3]) -> (Vec<f32>, Shape) {
        let rows = Matrix::new(input.values, input.width());
        let weight = Matrix::new(weight.values, input.width()).transposed();
        let output = if input.values.len() > FEW_ROWS * input.width() {
            let weight = FloatMatrix::new(weight, 1.0, Threads::All);
            weight.after(rows, Instructions::best(), Threads::All, |tile| {
                add_bias(tile.values, &bias.values[tile.column..])
            })
        } else {
            let mut output = product(rows, weight, 1.0, Threads::All);
            output.chunks_mut(bias.width()).for_each(|row| add_scaled(row, bias.values, 1.0));
            output
        };
        (output, [&input.dims[..input.dims.len() - 1], bias.dims].concat().into())
    }

    fn backward(&self, [input, weight, bias]: [Operand; 3], upstream: Upstream) -> [Vec<f32>; 3] {
        let (inputs, outputs) = (input.width(), bias.width());
        let gradient = Matrix::new(upstream.gradient, outputs);
        let of_input = match upstream.first_input_learns {
            true => product(gradient, Matrix::new(weight.values, inputs), 1.0, Threads::All),
            false => Vec::new(),
        };
        let (of_weight, of_bias) = rayon::join(
            || product(gradient.transposed(), Matrix::new(input.values, inputs), 1.0, Threads::All),
            || sum_of_rows(upstream.gradient, outputs),
        );
        [of_input, of_weight, of_bias]
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add_bias(rows: &mut [[f32; TILE_COLUMNS]], bias: &[f32]) {
    for row in rows {
        match bias.first_chunk::<TILE_COLUMNS>() {
            Some(whole) => add_scaled(row, whole, 1.0),
            None => add_scaled(row, bias, 1.0),
        }
    }
}

/// A linear layer on the CPU that no longer learns, with its weights laid out once for products of many rows.
pub struct Packed {
    inputs: usize,
    weight: PackedWeight,
    bias: Vec<f32>,
}

enum PackedWeight {
    Floats(FloatMatrix, Instructions),
    Bytes(ByteMatrix),
}

impl Packed {
    /// `weight`: (outputs, inputs). `bias`: (outputs). If `rounds`, products are of 8-bit factors where the shape allows.
    pub fn new(weight: &Tensor, bias: &Tensor, rounds: bool, with: Instructions) -> Result<Self> {
        let inputs = weight.dims2()?.1;
        let weight = with_operands(&[&weight.contiguous()?], |operands| {
            let floats = || FloatMatrix::new(Matrix::new(operands[0].values, inputs).transposed(), 1.0, Threads::All);
            let bytes = rounds.then(|| ByteMatrix::of_weight(operands[0].values, inputs, with)).flatten();
            bytes.map_or_else(|| PackedWeight::Floats(floats(), with), PackedWeight::Bytes)
        })?;
        Ok(Self { inputs, weight, bias: bias.to_vec1()? })
    }

    /// (.., tokens, inputs) to (.., tokens, outputs), through `activation`. It has no backward pass.
    pub fn forward(&self, input: &Tensor, activation: Option<Activation>) -> Result<Tensor> {
        if input.dim(D::Minus1)? != self.inputs || input.track_op() {
            candle_core::bail!("a packed layer of {} inputs cannot take {:?}, nor learn", self.inputs, input.shape());
        }
        let tokens = input.dim(D::Minus2).unwrap_or(1);
        let finish = |tile: Tile| {
            add_bias(tile.values, &self.bias[tile.column..]);
            activation.inspect(|&activation| activate_in_place(tile.values.as_flattened_mut(), activation));
        };
        let values = with_operands(&[&input.contiguous()?], |operands| match &self.weight {
            PackedWeight::Floats(weight, with) => {
                weight.after(Matrix::new(operands[0].values, self.inputs), *with, Threads::All, finish)
            }
            PackedWeight::Bytes(weight) => weight.after(operands[0].values, tokens, finish),
        })?;
        Tensor::from_vec(values, [&input.dims()[..input.rank() - 1], &[self.bias.len()]].concat(), input.device())
    }
}
