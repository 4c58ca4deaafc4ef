//! Where training and scoring work.

use std::path::Path;

use nn::Compute;
use training::{Alone, Companions, Monitor, Ranks, Workplace};

pub struct Workshop<'a> {
    pub compute: Compute,
    pub feature_cache: &'a Path,
    pub monitor: &'a dyn Monitor,
    pub companions: &'a Companions,
}

impl Workshop<'_> {
    /// `work` runs again on the CPU if the GPU fails at it, and is then told so.
    pub fn run<T>(&mut self, work: impl Fn(Workplace, bool) -> training::Result<T>) -> training::Result<T> {
        self.run_among(&Alone, work)
    }

    pub fn run_among<T>(
        &mut self,
        ranks: &dyn Ranks,
        work: impl Fn(Workplace, bool) -> training::Result<T>,
    ) -> training::Result<T> {
        let Workshop { feature_cache, monitor, companions, .. } = *self;
        self.compute.run(|compute, notice| {
            if let Some(notice) = notice {
                monitor.left_gpu(notice);
            }
            work(Workplace { device: &compute.device, feature_cache, monitor, companions, ranks }, notice.is_some())
        })
    }
}
