use candle_core::{D, Result, Shape, Tensor};
use multiversion::multiversion;

use super::activation::{Activation, activate, activate_in_place};
use super::product::{
    ByteMatrix, ByteRows, FEW_ROWS, FloatMatrix, Instructions, Matrix, TILE_COLUMNS, Threads, Tile, product,
};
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

/// What follows a linear layer. Where nothing learns, it is done to each tile while that is in the nearest cache.
#[derive(Clone, Copy)]
pub enum Epilogue<'a> {
    None,
    Activate(Activation),
    /// A residual of the output's shape.
    Add(&'a Tensor),
}

impl Epilogue<'_> {
    pub fn apply(self, output: Tensor) -> Result<Tensor> {
        match self {
            Self::None => Ok(output),
            Self::Activate(activation) => activate(&output, activation),
            Self::Add(residual) => residual + output,
        }
    }

    fn learns(self) -> bool {
        matches!(self, Self::Add(residual) if residual.track_op())
    }
}

/// [`linear`], and then `epilogue`.
pub fn linear_then(input: &Tensor, weight: &Tensor, bias: &Tensor, epilogue: Epilogue) -> Result<Tensor> {
    let learns = epilogue.learns() || [input, weight, bias].into_iter().any(Tensor::track_op);
    if fuses(input) && !learns && input.elem_count() > FEW_ROWS * input.dim(D::Minus1)? {
        return Packed::new(weight, bias, false, Instructions::best())?.forward(input, epilogue);
    }
    epilogue.apply(linear(input, weight, bias)?)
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
        let (outputs, inputs) = weight.dims2()?;
        if bias.dims() != [outputs] {
            candle_core::bail!("a linear layer of {:?} cannot have a bias of {:?}", weight.shape(), bias.shape());
        }
        let weight = with_operands(&[&weight.contiguous()?], |operands| {
            let floats = || FloatMatrix::new(Matrix::new(operands[0].values, inputs).transposed(), 1.0, Threads::All);
            let bytes = rounds.then(|| ByteMatrix::of_weight(operands[0].values, inputs, with)).flatten();
            bytes.map_or_else(|| PackedWeight::Floats(floats(), with), PackedWeight::Bytes)
        })?;
        Ok(Self { inputs, weight, bias: bias.to_vec1()? })
    }

    /// (.., tokens, inputs) to (.., tokens, outputs). It has no backward pass.
    pub fn forward(&self, input: &Tensor, epilogue: Epilogue) -> Result<Tensor> {
        self.forward_sharing(input, epilogue, &mut None)
    }

    /// [`Self::forward`] of layers that read the same input, which is then rounded only once.
    pub fn forward_each<const N: usize>(layers: [&Self; N], input: &Tensor) -> [Result<Tensor>; N] {
        let mut rounded = None;
        layers.map(|layer| layer.forward_sharing(input, Epilogue::None, &mut rounded))
    }

    fn forward_sharing(&self, input: &Tensor, epilogue: Epilogue, rounded: &mut Option<ByteRows>) -> Result<Tensor> {
        if input.dim(D::Minus1)? != self.inputs || input.track_op() || epilogue.learns() {
            candle_core::bail!("a packed layer of {} inputs cannot take {:?}, nor learn", self.inputs, input.shape());
        }
        let (tokens, outputs) = (input.dim(D::Minus2).unwrap_or(1), self.bias.len());
        let (shape, input) = ([&input.dims()[..input.rank() - 1], &[outputs]].concat(), input.contiguous()?);
        let residual = match epilogue {
            Epilogue::Add(residual) => Some(residual.broadcast_as(&shape[..])?.contiguous()?),
            _ => None,
        };
        let values = with_operands(&Vec::from_iter([&input].into_iter().chain(&residual)), |operands| {
            let finish = |tile: Tile| {
                add_bias(tile.values, &self.bias[tile.column..]);
                match epilogue {
                    Epilogue::None => {}
                    Epilogue::Activate(activation) => activate_in_place(tile.values.as_flattened_mut(), activation),
                    Epilogue::Add(_) => add_rows(tile, operands[1].values, outputs),
                }
            };
            match &self.weight {
                PackedWeight::Floats(weight, with) => {
                    weight.after(Matrix::new(operands[0].values, self.inputs), *with, Threads::All, finish)
                }
                PackedWeight::Bytes(weight) => {
                    weight.after(rounded.get_or_insert_with(|| weight.rows_of(operands[0].values, tokens)), finish)
                }
            }
        })?;
        Tensor::from_vec(values, shape, input.device())
    }
}

/// Adds to a tile its part of a row-major `matrix`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add_rows(tile: Tile, matrix: &[f32], columns: usize) {
    for (values, row) in tile.values.iter_mut().zip(matrix[tile.row * columns..].chunks(columns)) {
        add_scaled(values, &row[tile.column..], 1.0);
    }
}
