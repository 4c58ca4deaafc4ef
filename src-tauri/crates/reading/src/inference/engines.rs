//! The loaded models. Only the worker's thread touches them, and each is loaded when a step first needs it.

use std::any::Any;
use std::collections::HashMap;

use archive::{FileHash, Store};
use image::GrayImage;
use nn::{Device, EncoderConfig, Features, ImageEncoder, ModelFolder, Progress};

use crate::activity::Announcer;
use crate::viewing::decode;
use crate::{Event, ModelRole, Result};

/// A model that is ready to run.
pub(crate) trait Engine: Any + Sized {
    /// `progress` is told the bytes done and due of any download.
    fn load(model: &ModelFolder, device: &Device, progress: Progress) -> nn::Result<Self>;
}

impl Engine for sight::Observer {
    fn load(model: &ModelFolder, device: &Device, _: Progress) -> nn::Result<Self> {
        sight::Observer::load(model, device)
    }
}

impl Engine for hergen::Drafter {
    fn load(model: &ModelFolder, device: &Device, _: Progress) -> nn::Result<Self> {
        hergen::Drafter::load(model, device)
    }
}

impl Engine for cxrmate::Drafter {
    fn load(model: &ModelFolder, device: &Device, _: Progress) -> nn::Result<Self> {
        cxrmate::Drafter::load(model, device)
    }
}

impl Engine for protrans::Comparer {
    fn load(model: &ModelFolder, device: &Device, _: Progress) -> nn::Result<Self> {
        protrans::Comparer::load(model, device)
    }
}

impl Engine for protrans::Captioner {
    fn load(model: &ModelFolder, device: &Device, progress: Progress) -> nn::Result<Self> {
        protrans::Captioner::load(model, device, progress)
    }
}

pub(crate) struct Engines {
    device: Device,
    store: Store,
    announcer: Announcer,
    loaded: Loaded,
}

#[derive(Default)]
struct Loaded {
    encoders: HashMap<String, ImageEncoder>,
    /// Each with its model's hash.
    models: HashMap<ModelRole, (String, Box<dyn Any>)>,
}

impl Engines {
    pub fn new(store: Store, announcer: Announcer) -> Engines {
        Engines { device: Device::Cpu, store, announcer, loaded: Loaded::default() }
    }

    pub fn move_to(&mut self, device: &Device) {
        if !self.device.same_device(device) {
            self.unload();
            self.device = device.clone();
        }
    }

    pub fn unload(&mut self) {
        self.loaded = Loaded::default();
    }

    /// `model`, loaded. It takes the place of any other of its role: one can take half a gigabyte.
    pub fn get<E: Engine>(&mut self, model: &ModelFolder) -> Result<&E> {
        let role = ModelRole::of(model);
        let progress = |bytes_done, bytes| self.announcer.emit(Event::Download { bytes_done, bytes });
        let kept = self.loaded.models.remove(&role).filter(|(hash, engine)| hash == model.hash() && engine.is::<E>());
        let loaded = match kept {
            Some(loaded) => loaded,
            None => (model.hash().to_owned(), Box::new(E::load(model, &self.device, &progress)?) as Box<dyn Any>),
        };
        let (_, engine) = self.loaded.models.entry(role).or_insert(loaded);
        Ok(engine.downcast_ref().expect("an engine of another type was not kept"))
    }

    pub fn picture(&self, file: &FileHash) -> Result<GrayImage> {
        Ok(decode(&self.store, file)?.picture())
    }

    /// An image goes through a model's encoder once. The encoder is loaded, and downloaded, only for one that has not.
    pub fn features(&mut self, model: &ModelFolder, encoder: &EncoderConfig, file: &FileHash) -> Result<Features> {
        let key = format!("features {}{}", encoder.key(), nn::Precision::current().cache_suffix());
        if let Some(features) = self.store.cached(file, &key).and_then(|bytes| Features::from_bytes(&bytes).ok()) {
            return Ok(features);
        }
        let picture = self.picture(file)?;
        if !self.loaded.encoders.contains_key(&key) {
            let progress = |bytes_done, bytes| self.announcer.emit(Event::Download { bytes_done, bytes });
            let loaded = ImageEncoder::of(model, encoder, &self.device, &progress)?;
            self.loaded.encoders.insert(key.clone(), loaded);
        }
        let bytes = self.loaded.encoders[&key].encode(&picture)?.to_bytes();
        self.store.cache(file, &key, &bytes);
        // Read back, so that a result is the same whether or not its features came from the cache.
        Ok(Features::from_bytes(&bytes)?)
    }
}
