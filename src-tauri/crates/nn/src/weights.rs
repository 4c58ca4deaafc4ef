//! Named tensors, and the one way in which a layer obtains its own.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use candle_core::{DType, Device, Shape, Tensor, Var};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Tensors by name. Ordered, so that whatever walks them is repeatable.
pub type Tensors = BTreeMap<String, Tensor>;

/// How a tensor starts when there are no weights to load.
pub enum Init {
    Constant(f32),
    /// Zero mean and this deviation.
    Normal(f32),
    Values(Vec<f32>),
}

/// A place in the tree of a model's tensors. Layers take their own from it, with the shape that they expect.
#[derive(Clone)]
pub struct Weights {
    prefix: String,
    device: Device,
    store: Rc<RefCell<Store>>,
}

struct Store {
    /// With a seed, tensors are drawn instead of taken from `given`.
    seed: Option<u64>,
    given: Tensors,
    taken: Tensors,
}

impl Weights {
    /// Builds a model from `tensors`, sharing their storage. A missing, extra or misshapen one is an error.
    pub fn load<M>(tensors: Tensors, device: &Device, build: impl FnOnce(&Weights) -> Result<M>) -> Result<M> {
        let weights = Self::new(None, tensors, device);
        let model = build(&weights)?;
        let extra = weights.store.borrow_mut().given.pop_first();
        extra.map_or(Ok(model), |(name, _)| Err(Error::ExtraTensor(name)))
    }

    /// The starting values of the tensors that `build` asks for. Each depends on the seed and its own name alone,
    /// because candle's CPU generator cannot be seeded.
    pub fn draw<M>(seed: u64, build: impl FnOnce(&Weights) -> Result<M>) -> Result<Tensors> {
        let weights = Self::new(Some(seed), Tensors::new(), &Device::Cpu);
        build(&weights)?;
        Ok(std::mem::take(&mut weights.store.borrow_mut().taken))
    }

    /// Copies of `tensors` on `device` that collect gradients.
    pub fn trainable(tensors: &Tensors, device: &Device) -> Result<Tensors> {
        let variable = |tensor: &Tensor| Var::from_tensor(&tensor.detach().to_device(device)?);
        tensors.iter().map(|(name, tensor)| Ok((name.clone(), variable(tensor)?.into_inner()))).collect()
    }

    /// Views of `tensors` that follow their updates but record no gradients.
    pub fn detached(tensors: &Tensors) -> Tensors {
        tensors.iter().map(|(name, tensor)| (name.clone(), tensor.detach())).collect()
    }

    /// Copies of `tensors` that later updates do not reach.
    pub fn copies(tensors: &Tensors) -> Result<Tensors> {
        tensors.iter().map(|(name, tensor)| Ok((name.clone(), tensor.detach().copy()?))).collect()
    }

    /// Overwrites a tensor that came from [`Weights::trainable`], and with it every model that holds it.
    pub fn assign(variable: &Tensor, value: &Tensor) -> Result<()> {
        Ok(Var::from_tensor(variable)?.set(&value.to_device(variable.device())?)?)
    }

    fn new(seed: Option<u64>, given: Tensors, device: &Device) -> Self {
        let store = Store { seed, given, taken: Tensors::new() };
        Self { prefix: String::new(), device: device.clone(), store: Rc::new(RefCell::new(store)) }
    }

    pub fn at(&self, name: impl std::fmt::Display) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..self.clone() }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn take(&self, name: &str, shape: impl Into<Shape>, init: Init) -> Result<Tensor> {
        let (name, shape) = (format!("{}{name}", self.prefix), shape.into());
        if shape.elem_count() == 0 {
            return Err(Error::Setting(format!("`{name}` would have the empty shape {shape:?}")));
        }
        let mut store = self.store.borrow_mut();
        if let Some(seed) = store.seed {
            let tensor = Tensor::from_vec(init.values(shape.elem_count(), seed, &name), shape, &self.device)?;
            store.taken.insert(name, tensor.clone());
            return Ok(tensor);
        }
        let Some(tensor) = store.given.remove(&name) else { return Err(Error::MissingTensor(name)) };
        if tensor.shape() != &shape {
            return Err(Error::MisshapenTensor { name, found: tensor.dims().to_vec(), wanted: shape.into_dims() });
        }
        Ok(tensor.to_dtype(DType::F32)?.to_device(&self.device)?)
    }
}

impl Init {
    fn values(self, count: usize, seed: u64, name: &str) -> Vec<f32> {
        match self {
            Init::Constant(value) => vec![value; count],
            Init::Values(values) => values,
            Init::Normal(deviation) => {
                let key = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(name).finalize();
                let draws = ChaCha8Rng::from_seed(key.into()).sample_iter::<f32, _>(StandardNormal);
                draws.take(count).map(|draw| draw * deviation).collect()
            }
        }
    }
}

/// `tensors` under the names that they have as the part `name` of a larger model.
pub fn as_part(name: &str, tensors: Tensors) -> Tensors {
    tensors.into_iter().map(|(own, tensor)| (format!("{name}.{own}"), tensor)).collect()
}

/// The reverse of [`as_part`].
pub fn part_of(tensors: &Tensors, name: &str) -> Tensors {
    let prefix = format!("{name}.");
    tensors.iter().filter_map(|(name, tensor)| Some((name.strip_prefix(&prefix)?.to_owned(), tensor.clone()))).collect()
}
