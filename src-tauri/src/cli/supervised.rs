//! A training run that the window started: it reports in JSON lines, and ends when its standard input does.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use reading::TrainingProgress;
use serde_json::{Value, json};
use training::Monitor;

#[derive(Default)]
pub struct Supervised {
    has_left_gpu: AtomicBool,
}

impl Supervised {
    pub fn start(out: &Path) -> Supervised {
        // When memory runs out, Linux is to end this process and not the viewer.
        #[cfg(target_os = "linux")]
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        let out = out.to_owned();
        std::thread::spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            // The window may be gone, and nobody else would clear the run away.
            let _ = std::fs::remove_dir_all(out);
            std::process::exit(1);
        });
        Supervised::default()
    }
}

impl Monitor for Supervised {
    fn progress(&self, task: &str, done: u64, total: u64, _remark: &str) {
        let place = if self.has_left_gpu.load(Ordering::Relaxed) { " (on the CPU, since the GPU failed)" } else { "" };
        self.logged(&json!(TrainingProgress {
            task: format!("{task}{place}"),
            done: done as u32,
            total: total as u32
        }));
    }

    fn left_gpu(&self, _notice: &str) {
        self.has_left_gpu.store(true, Ordering::Relaxed);
    }

    fn logged(&self, line: &Value) {
        let _ = writeln!(io::stdout(), "{line}");
    }
}
