//! What PyTorch computed, and how near to it we must come.

use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use nn::losses::{Term, total};
use nn::{Published, Tensors, Weights};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const CPU: &Device = &Device::Cpu;
/// Of a tensor's largest value.
const TOLERANCE: f32 = 1e-4;
/// For the gradients of real weights, which are sums over far more terms in single precision.
const REAL_GRADIENT_TOLERANCE: f32 = 1e-3;
/// A tensor that is zero but for rounding is judged as if it were this large.
const SMALLEST_SCALE: f32 = 0.1;

pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/parity/references").join(name)
}

pub fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// A small model that `make/` saved as a publisher would.
pub fn small(name: &str, file: &str) -> Published {
    parse(json!({"source": folder(name), "file": file}))
}

pub fn stack(mlp_ratio: usize) -> Value {
    json!({"layers": 2, "width": 8, "heads": 2, "mlp_ratio": mlp_ratio, "dropout": 0})
}

pub fn silent(_done: u64, _total: u64) {}

fn values(tensor: &Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

/// The largest difference, as a share of the largest value of `scale`.
fn error(got: &Tensor, want: &Tensor, scale: &Tensor) -> f32 {
    assert_eq!(got.dims(), want.dims());
    let scale = values(scale).into_iter().fold(SMALLEST_SCALE, |largest, value| value.abs().max(largest));
    let differences = values(got).into_iter().zip(values(want)).map(|(got, want)| (got - want).abs());
    differences.max_by(f32::total_cmp).unwrap() / scale
}

#[track_caller]
pub fn assert_close(what: &str, got: &Tensor, want: &Tensor) {
    let error = error(got, want, want);
    println!("{what} is off by {error:.1e}");
    assert!(error <= TOLERANCE, "{what} is off by {error:.1e}");
}

pub struct Reference {
    name: String,
    pub tensors: Tensors,
}

impl Reference {
    pub fn open(name: &str) -> Self {
        let tensors = candle_core::safetensors::load(folder(name).join("expected.safetensors"), CPU);
        let tensors =
            tensors.unwrap_or_else(|cause| panic!("{name}: {cause}. docs/contributing.md says how to make it."));
        Self { name: name.to_owned(), tensors: tensors.into_iter().collect() }
    }

    pub fn fact<T: DeserializeOwned>(&self, key: &str) -> T {
        let facts = std::fs::read(folder(&self.name).join("expected.json")).unwrap();
        parse(serde_json::from_slice::<Value>(&facts).unwrap()[key].take())
    }

    /// The tensors whose names start with `group` and a dot, under the rest of their names.
    pub fn group(&self, group: &str) -> Tensors {
        let members = self.tensors.iter().filter_map(|(name, tensor)| {
            Some((name.strip_prefix(group)?.strip_prefix('.')?.to_owned(), tensor.clone()))
        });
        let members: Tensors = members.collect();
        assert!(!members.is_empty(), "{} has no {group}", self.name);
        members
    }

    /// Checks a backbone's output, and the gradient of each published tensor that PyTorch gave one.
    pub fn check_backbone(&self, published: &Tensors, forward: impl FnOnce(Tensors) -> nn::Result<Tensor>) {
        let mut published = published.clone();
        published.retain(|_, tensor| tensor.dtype() == DType::F32);
        let variables = Weights::trainable(&published, CPU).unwrap();
        let output = forward(variables.clone()).unwrap();
        assert_close("output", &output, &self.tensors["output"]);
        self.check_gradients(&(output * &self.tensors["upstream"]).unwrap().sum_all().unwrap(), &variables);
    }

    /// Checks each of a model's losses, and the gradients of their weighted sum.
    pub fn check_losses(&self, terms: &[Term], variables: &Tensors) {
        let expected = self.group("loss");
        terms.iter().for_each(|term| assert_close(term.name, &term.value, &expected[term.name]));
        self.check_gradients(&total(terms).unwrap(), variables);
    }

    fn check_gradients(&self, loss: &Tensor, variables: &Tensors) {
        let (gradients, expected) = (loss.backward().unwrap(), self.group("gradient"));
        let errors = expected.iter().map(|(name, want)| {
            let variable = variables.get(name).unwrap_or_else(|| panic!("we have no {name}"));
            let got = gradients.get(variable).cloned().unwrap_or_else(|| variable.zeros_like().unwrap());
            // No softmax depends on the keys' bias, so its gradient is rounding alone, on the scale of the queries'.
            (error(&got, want, &expected[&name.replace("key.bias", "query.bias")]), name)
        });
        let (error, name) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("the worst gradient, of {name}, is off by {error:.1e}");
        let tolerance = if self.name.starts_with("real/") { REAL_GRADIENT_TOLERANCE } else { TOLERANCE };
        assert!(error <= tolerance, "the gradient of {name} is off by {error:.1e}");
    }
}
