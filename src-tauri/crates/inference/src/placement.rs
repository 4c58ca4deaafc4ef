//! The device that the worker uses: opened once for each choice, and given up for the CPU when it fails.

use std::sync::Arc;

use nn::{Compute, DeviceChoice};
use parking_lot::Mutex;

use crate::engines::Engines;
use crate::events::Listener;
use crate::{Error, ModelEvent, Result};

#[derive(Clone)]
pub struct Placement {
    chosen: Arc<Mutex<Chosen>>,
    listener: Listener,
}

#[derive(Clone)]
struct Chosen {
    choice: DeviceChoice,
    /// Under a lock of its own, so that a new choice never waits for a device to open.
    opened: Arc<Mutex<Option<Compute>>>,
}

impl Chosen {
    fn new(choice: DeviceChoice) -> Chosen {
        Chosen { choice, opened: Arc::default() }
    }

    fn open(&self) -> nn::Result<Compute> {
        let mut opened = self.opened.lock();
        match &*opened {
            Some(compute) => Ok(compute.clone()),
            None => Ok(opened.insert(self.choice.open()?).clone()),
        }
    }
}

impl Placement {
    pub(crate) fn new(choice: DeviceChoice, listener: Listener) -> Placement {
        Placement { chosen: Arc::new(Mutex::new(Chosen::new(choice))), listener }
    }

    pub fn choose(&self, choice: DeviceChoice) {
        *self.chosen.lock() = Chosen::new(choice);
    }

    pub fn choice(&self) -> DeviceChoice {
        self.chosen.lock().choice
    }

    /// Opens the device the first time, which can take a while.
    pub fn describe(&self) -> String {
        let chosen = self.chosen.lock().clone();
        chosen.open().map_or_else(|error| error.to_string(), |compute| compute.description)
    }

    pub(crate) fn run<T>(&self, engines: &mut Engines, work: impl Fn(&mut Engines) -> Result<T>) -> Result<T> {
        let chosen = self.chosen.lock().clone();
        let result = chosen.open()?.run(|compute, notice| {
            if let Some(notice) = notice {
                *chosen.opened.lock() = Some(compute.clone());
                (self.listener)(ModelEvent::LeftGpu(notice.to_owned()));
            }
            engines.move_to(&compute.device);
            work(engines)
        });
        if let Err(Error::Model(nn::Error::Panic(_))) = result {
            engines.unload();
            let advice = "The model failed on this study. Try another model or device in Settings.";
            return Err(Error::UnusableModel(advice.into()));
        }
        result
    }
}
