//! The one thread that runs models, and the queue that feeds it.
//!
//! A job holds a [`Ticket`] and hands over one short step at a time, such as one encoder pass. After each step the
//! worker turns to the most urgent job, so the open study never waits for more than one step of anything else.

use std::sync::Arc;

use archive::{Image, ResultKey, StudyId};
use nn::{DeviceChoice, EncoderConfig, Features, ModelFolder};
use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use crate::engines::Engines;
use crate::placement::Placement;
use crate::{Error, Job, JobKind, ModelEvent, Models, Result};

type Step = Box<dyn FnOnce(&mut Engines) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Awaited,
    /// Runs when nothing is awaited, and is dropped when the reader opens another study.
    Background {
        while_open: StudyId,
    },
    /// Runs when nothing is awaited, whichever study is open.
    Unattended,
}

struct Entry {
    ticket: u64,
    job: Job,
    urgency: Urgency,
    step: Option<Step>,
}

#[derive(Default)]
struct Queue {
    /// In order of arrival. Cancelling a job removes it.
    entries: Vec<Entry>,
    tickets_issued: u64,
    open_study: Option<StudyId>,
    stopped: bool,
}

impl Queue {
    /// Nothing while the most urgent job is between steps, or a less urgent one would slip into every gap.
    fn next_step(&mut self) -> Option<Step> {
        let open_study = self.open_study;
        let rank = |entry: &&mut Entry| (entry.job.background, Some(entry.job.study) != open_study);
        self.entries.iter_mut().min_by_key(rank)?.step.take()
    }

    fn drop_outdated(&mut self) {
        let Some(open_study) = self.open_study else { return };
        self.entries
            .retain(|entry| !matches!(entry.urgency, Urgency::Background { while_open } if while_open != open_study));
    }

    fn entry(&mut self, ticket: u64) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.ticket == ticket)
    }

    fn jobs(&self) -> Vec<Job> {
        self.entries.iter().map(|entry| entry.job.clone()).collect()
    }
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    placement: Placement,
    models: Models,
}

impl Shared {
    /// Changes the queue, then tells the worker and any listener.
    fn update<T>(&self, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = self.queue.lock();
        let before = queue.jobs();
        let result = change(&mut queue);
        queue.drop_outdated();
        let jobs = queue.jobs();
        if jobs != before {
            (self.models.listener)(ModelEvent::Jobs(jobs));
        }
        self.changed.notify_one();
        result
    }

    fn serve(&self, mut engines: Engines) {
        let mut queue = self.queue.lock();
        while !queue.stopped {
            let Some(step) = queue.next_step() else {
                self.changed.wait(&mut queue);
                continue;
            };
            drop(queue);
            step(&mut engines);
            queue = self.queue.lock();
        }
    }
}

/// Dropping it ends the thread after the step it is on.
pub struct Worker(Arc<Shared>);

impl Worker {
    pub fn start(device: DeviceChoice, models: &Models) -> Worker {
        let (queue, placement) = (Mutex::default(), Placement::new(device, models.listener.clone()));
        let shared = Arc::new(Shared { queue, changed: Condvar::new(), placement, models: models.clone() });
        let (serving, store, listener) = (shared.clone(), models.archive.store().clone(), models.listener.clone());
        std::thread::spawn(move || serving.serve(Engines::new(store, listener)));
        Worker(shared)
    }

    pub fn enqueue(&self, kind: JobKind, study: StudyId, urgency: Urgency) -> Ticket {
        let job = Job { kind, study, background: urgency != Urgency::Awaited, steps_done: 0, steps: 1 };
        let number = self.0.update(|queue| {
            queue.tickets_issued += 1;
            queue.entries.push(Entry { ticket: queue.tickets_issued, job, urgency, step: None });
            queue.tickets_issued
        });
        Ticket { number, shared: self.0.clone(), models: self.0.models.clone() }
    }

    pub fn focus_on(&self, study: StudyId) {
        self.0.update(|queue| queue.open_study = Some(study));
    }

    pub fn cancel(&self, unwanted: impl Fn(&Job) -> bool) {
        self.0.update(|queue| queue.entries.retain(|entry| !unwanted(&entry.job)));
    }

    pub fn jobs(&self) -> Vec<Job> {
        self.0.queue.lock().jobs()
    }

    pub fn placement(&self) -> &Placement {
        &self.0.placement
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.update(|queue| queue.stopped = true);
    }
}

/// A job's place in the queue, given up when dropped.
pub struct Ticket {
    number: u64,
    shared: Arc<Shared>,
    pub(crate) models: Models,
}

impl Ticket {
    /// Runs one step on the worker, in its turn. It runs again on the CPU if the GPU fails at it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Engines) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ((sender, receiver), placement) = (oneshot::channel(), self.shared.placement.clone());
        let step: Step = Box::new(move |engines| {
            let _ = sender.send(placement.run(engines, work));
        });
        self.shared.update(|queue| queue.entry(self.number).map(|entry| entry.step = Some(step)));
        // Cancelling drops the step, and the sender with it.
        receiver.await.map_err(|_| Error::Cancelled)?
    }

    /// The result that is stored under `key`, or else that of `making`, which is then stored.
    pub(crate) async fn remembered<T>(
        &self,
        key: ResultKey<'_, T>,
        making: impl Future<Output = Result<T>>,
    ) -> Result<T>
    where
        T: Clone + Serialize + DeserializeOwned + Send + Sync + Unpin + 'static,
    {
        if let Some(stored) = self.models.archive.result(key.clone()).await? {
            return Ok(stored);
        }
        let made = making.await?;
        self.models.archive.add_result(key, &made).await?;
        Ok(made)
    }

    pub(crate) async fn features(
        &self,
        model: &ModelFolder,
        encoder: &EncoderConfig,
        image: &Image,
    ) -> Result<Features> {
        let (model, encoder, file) = (model.clone(), encoder.clone(), image.file.clone());
        self.run(move |engines| engines.features(&model, &encoder, &file)).await
    }

    pub fn set_progress(&self, steps_done: usize, steps: usize) {
        self.shared.update(|queue| {
            if let Some(Entry { job, .. }) = queue.entry(self.number) {
                (job.steps_done, job.steps) = (steps_done as u32, steps as u32);
            }
        });
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.shared.update(|queue| queue.entries.retain(|entry| entry.ticket != self.number));
    }
}
