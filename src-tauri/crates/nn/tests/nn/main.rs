mod beam;
mod device;
mod folder;
mod gradients;
mod kernels;
mod memory;
mod products;
mod text;

use candle_core::{Device, Tensor};
use nn::{Init, Weights};

/// Seeded normal values; each name gives other ones.
fn random(name: &str, shape: &[usize]) -> Tensor {
    Weights::draw(7, |weights| weights.take(name, shape, Init::Normal(1.0))).unwrap().remove(name).unwrap()
}

fn values(tensor: &Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

#[track_caller]
fn assert_close(what: &str, got: &Tensor, want: &Tensor, tolerance: f32) {
    assert_eq!(got.dims(), want.dims(), "{what}");
    for (got, want) in values(got).into_iter().zip(values(want)) {
        assert!((got - want).abs() <= tolerance * (1.0 + want.abs()), "{what}: {got} is not {want}");
    }
}

const CPU: &Device = &Device::Cpu;
