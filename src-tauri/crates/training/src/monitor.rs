/// Hears how a run is going, and can stop it.
pub trait Monitor: Sync {
    /// `done` of `total` of the task named `task`, with a remark such as the loss.
    fn progress(&self, _task: &str, _done: u64, _total: u64, _remark: &str) {}

    /// Bytes of a backbone's download.
    fn download(&self, _done: u64, _total: u64) {}

    /// A line worth keeping on screen.
    fn note(&self, _line: &str) {}

    /// The GPU failed, and the work goes on with the CPU.
    fn left_gpu(&self, notice: &str) {
        self.note(&format!("Warning: {notice}"));
    }

    /// A line that has just been added to `metrics.jsonl`.
    fn logged(&self, _line: &serde_json::Value) {}

    /// Asked between steps. When true, the run saves a checkpoint and ends.
    fn interrupted(&self) -> bool {
        false
    }
}

/// Silence.
impl Monitor for () {}
