//! Interval's one binary.

#[cfg(feature = "desktop")]
use interval::desktop::open_window;

fn main() -> std::process::ExitCode {
    interval::memory::keep_freed_memory();
    // candle has a pool of its own for element-wise work, whose threads spin and would take the cores from our kernels.
    if std::env::var_os("CANDLE_NUM_THREADS").is_none() {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // SAFETY: no other thread has started.
        unsafe { std::env::set_var("CANDLE_NUM_THREADS", cores.div_ceil(4).to_string()) };
    }
    interval::cli::main(open_window)
}

#[cfg(not(feature = "desktop"))]
fn open_window(_: reading::Options) -> anyhow::Result<()> {
    anyhow::bail!("This build has no window. Name a command; `app --help` lists them.")
}
