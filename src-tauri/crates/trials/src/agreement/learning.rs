//! What only training does: AdamW with the moving average, and dropout.

use candle_core::{Tensor, Var};
use nn::{AdamW, Device, Pass, Result, Tensors, Weights, kernels};

use super::{Outcome, values};
use crate::samples::noise;

const STEPS: usize = 3;
const DROPPED: f32 = 0.25;
/// A share of this many draws strays by a tenth of [`SHARE_STEP`] in one deviation.
const DRAWS: usize = 1 << 17;
const SHARE_STEP: f32 = 1.0 / 64.0;

/// The outputs are the gradient's norms. In the gradients' place stands how far each tensor and its average moved.
pub(super) fn adamw(seed: u64, device: &Device) -> Result<Outcome> {
    let shapes: [(&str, &[usize]); 3] = [("bias", &[33]), ("first", &[20, 33]), ("second", &[7, 5])];
    let start = shapes.iter().map(|(name, shape)| Ok((name.to_string(), noise(name, seed, shape)?)));
    let start: Tensors = start.collect::<Result<_>>()?;
    let [variables, averages] = [Weights::trainable(&start, device)?, Weights::trainable(&start, device)?];
    let (mut optimizer, mut outputs) = (AdamW::new(&variables, 0.1)?, Vec::new());
    for step in 1..=STEPS {
        let squares = variables.values().map(|variable| variable.sqr()?.sum_all());
        let loss = Tensor::stack(&squares.collect::<candle_core::Result<Vec<_>>>()?, 0)?.sum_all()?;
        let gradients = optimizer.gradients(&loss)?.plus(&optimizer.gradients(&loss.sqrt()?)?)?;
        outputs.push(gradients.norm()? as f32);
        optimizer.step(step, &gradients, 0.5, 0.1)?;
        for (average, variable) in averages.values().zip(variables.values()) {
            kernels::follow(average, variable, 0.6)?;
        }
        // As a resumed run does.
        let state = optimizer.state();
        optimizer = AdamW::new(&variables, 0.1)?;
        optimizer.restore(&state)?;
    }
    let moved = |(name, tensor): (&String, &Tensor)| values(&(tensor.to_device(&Device::Cpu)? - &start[name])?);
    Ok(Outcome { outputs, gradients: variables.iter().chain(&averages).map(moved).collect::<Result<_>>()? })
}

/// A GPU draws other masks than the CPU, so this keeps only what holds for any mask: the share that is dropped, once
/// and twice running; the scale of the rest; and that the gradient has the output's mask.
pub(super) fn dropout(seed: u64, device: &Device) -> Result<Outcome> {
    let (input, pass) = (Var::from_tensor(&noise("input", seed, &[DRAWS])?.to_device(device)?)?, Pass::training(seed));
    let (output, again) = (pass.dropout(&input, DROPPED)?, values(&pass.dropout(&input, DROPPED)?)?);
    let mask = values(output.sum_all()?.backward()?.get(&input).unwrap_or(&input.zeros_like()?))?;
    let (input, output) = (values(&input)?, values(&output)?);
    let share = |count: usize| (count as f32 / DRAWS as f32 / SHARE_STEP).round();
    let once = mask.iter().filter(|&&kept| kept == 0.0).count();
    let twice = mask.iter().zip(&again).filter(|&(&first, &second)| first == 0.0 && second == 0.0).count();
    let restored = (0..DRAWS).map(|at| if mask[at] == 0.0 { input[at] + output[at] } else { output[at] / mask[at] });
    let restored: Vec<_> = restored.collect();
    let largest = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
    Ok(Outcome {
        outputs: vec![share(once), share(twice), largest(&mask), largest(&restored)],
        gradients: vec![restored],
    })
}
