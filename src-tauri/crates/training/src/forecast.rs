//! What a run will cost. Sizes follow from the model; times are measured on the first seconds of each long task.

use std::path::Path;
use std::time::{Duration, Instant};

use nn::Tensors;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Monitor;
use crate::recipe::Stage;

/// A shorter task needs no forecast.
const LONG: Duration = Duration::from_secs(60);
/// A pace is taken over this time, or over so many images or steps if those are done sooner.
const SAMPLE: Duration = Duration::from_secs(5);
const SAMPLE_IMAGES: usize = 2000;
const SAMPLE_STEPS: usize = 20;

/// Says what the weights alone will take, before anything slow is done. `variables` are those of `tensors` that may learn.
pub fn weights<Objective>(
    (tensors, variables): (&Tensors, &Tensors),
    stages: &[Stage<Objective>],
    out: &Path,
    monitor: &dyn Monitor,
) {
    let bytes = |tensors: &Tensors, counts: &dyn Fn(&str) -> bool| -> usize {
        tensors.iter().filter(|(name, _)| counts(name)).map(|(_, it)| it.elem_count() * size_of::<f32>()).sum()
    };
    let (all, state) = (bytes(tensors, &|_| true), bytes(variables, &|_| true));
    let stages = stages.iter().filter(|stage| stage.steps > 0);
    let learning = stages.map(|stage| bytes(variables, &|name| stage.rate_factor(name) > 0.0)).max().unwrap_or(0);
    // The best weights are a copy. What learns has two moments and a gradient. A checkpoint is written beside the last.
    let (memory, disk) = (all + state + 3 * learning, 2 * (2 * state + 2 * learning));
    monitor.note(&format!(
        "The weights need at least {} of memory before any batch, and their checkpoints {} in {}.",
        size(memory as f64),
        size(disk as f64),
        out.display()
    ));
}

/// The pace of one task. Its first piece of work is not timed, because that also loads models and warms caches.
struct Pace {
    total: usize,
    sample: usize,
    /// When that ended, and how much was then done.
    start: Option<(Instant, usize)>,
    is_taken: bool,
}

impl Pace {
    fn new(total: usize, sample: usize) -> Self {
        Self { total, sample, start: None, is_taken: false }
    }

    /// The time left: once, when enough has been timed, and only if it is long.
    fn time_left(&mut self, done: usize) -> Option<Duration> {
        let (start, before) = *self.start.get_or_insert_with(|| (Instant::now(), done));
        let (elapsed, timed) = (start.elapsed(), done - before);
        if self.is_taken || timed == 0 || (elapsed < SAMPLE && timed < self.sample) {
            return None;
        }
        self.is_taken = true;
        let seconds = elapsed.as_secs_f64() * (self.total - done) as f64 / timed as f64;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)).filter(|left| *left >= LONG)
    }
}

/// The filling of the cache in `folder`.
pub struct Preparing<'a> {
    pace: Pace,
    bytes: usize,
    folder: &'a Path,
}

impl<'a> Preparing<'a> {
    pub fn new(images: usize, folder: &'a Path) -> Self {
        Self { pace: Pace::new(images, SAMPLE_IMAGES), bytes: 0, folder }
    }

    /// `bytes` have been stored since the last call.
    pub fn advance(&mut self, done: usize, bytes: usize, monitor: &dyn Monitor) {
        self.bytes += bytes;
        if let Some(left) = self.pace.time_left(done) {
            let (images, folder) = (self.pace.total, self.folder.display());
            monitor.note(&format!(
                "Preparing {images} images will take about {}, and {} in {folder}. Later runs reuse them.",
                duration(left),
                size(self.bytes as f64 * images as f64 / done as f64),
            ));
        }
    }
}

/// The steps of one stage.
pub struct Stepping<'a> {
    pace: Pace,
    name: &'a str,
    later_steps: usize,
}

impl<'a> Stepping<'a> {
    pub fn new<Objective>(stage: &'a Stage<Objective>, later: &[Stage<Objective>]) -> Self {
        let later_steps = later.iter().map(|stage| stage.steps).fold(0, usize::saturating_add);
        Self { pace: Pace::new(stage.steps, SAMPLE_STEPS), name: &stage.name, later_steps }
    }

    pub fn advance(&mut self, step: usize, monitor: &dyn Monitor) {
        let Some(left) = self.pace.time_left(step) else { return };
        let (name, steps) = (self.name, self.pace.total - step);
        let mut line = format!("{name}: its {steps} more steps will take about {}", duration(left));
        if self.later_steps > 0 {
            let later = left.as_secs_f64() * self.later_steps as f64 / steps as f64;
            let later = duration(Duration::try_from_secs_f64(later).unwrap_or(Duration::MAX));
            line += &format!(", and at this pace the later stages {later}");
        }
        line += ", without validations or an early end.";
        line.extend(resident_bytes().map(|bytes| format!(" The run holds {} of main memory.", size(bytes as f64))));
        monitor.note(&line);
    }
}

fn resident_bytes() -> Option<u64> {
    let (mut system, own) = (System::new(), sysinfo::get_current_pid().ok()?);
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    Some(system.process(own)?.memory())
}

fn size(bytes: f64) -> String {
    match bytes {
        1e9.. => format!("{:.1} GB", bytes / 1e9),
        1e6.. => format!("{:.0} MB", bytes / 1e6),
        _ => format!("{:.0} kB", bytes / 1e3),
    }
}

fn duration(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    let units = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
    let (name, unit) = units.into_iter().find(|(_, unit)| seconds >= 2.0 * unit).unwrap_or(("seconds", 1.0));
    format!("{:.0} {name}", seconds / unit)
}
