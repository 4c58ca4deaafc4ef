//! The processes that train one model together. Each holds the whole model, and takes its share of every step's batches.

use candle_core::{Device, Tensor};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Every rank makes the same calls in the same order, and each call waits for all of them.
pub trait Ranks: Sync {
    /// This process's, counted from 0.
    fn rank(&self) -> usize;
    fn count(&self) -> usize;
    /// Leaves every rank with the sum of all ranks' `values`.
    fn sum(&self, values: &mut [f32]);
    /// Every rank's `bytes`, in the order of the ranks.
    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>>;
}

/// A run of one process.
pub struct Alone;

impl Ranks for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn count(&self) -> usize {
        1
    }

    fn sum(&self, _values: &mut [f32]) {}

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        vec![bytes.to_vec()]
    }
}

impl dyn Ranks + '_ {
    /// Only the leader validates, prints and writes.
    pub fn leads(&self) -> bool {
        self.rank() == 0
    }

    /// Every rank's `value`.
    pub(crate) fn all<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        let gathered = self.gather(&serde_json::to_vec(value).map_err(|_| Error::RanksDiffer)?);
        gathered.iter().map(|json| serde_json::from_slice(json).map_err(|_| Error::RanksDiffer)).collect()
    }

    /// The sum of every rank's `tensor`, by way of main memory.
    pub(crate) fn summed(&self, tensor: &Tensor) -> nn::Result<Tensor> {
        if self.count() == 1 {
            return Ok(tensor.clone());
        }
        let mut values = tensor.to_device(&Device::Cpu)?.flatten_all()?.to_vec1()?;
        self.sum(&mut values);
        Ok(Tensor::from_vec(values, tensor.shape(), tensor.device())?)
    }

    /// The leader's `tensor`.
    pub(crate) fn broadcast(&self, tensor: &Tensor) -> nn::Result<Tensor> {
        self.summed(&if self.leads() { tensor.detach() } else { tensor.zeros_like()? })
    }
}
