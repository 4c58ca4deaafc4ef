//! Finds out whether `app train` is one of several processes that a launcher started.

use anyhow::Result;
use reading::Options;
use training::{Alone, Ranks};

/// Open MPI sets the first, and MPICH and Slurm's PMI the second.
const RANK_COUNTS: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// Runs `work` with the run's ranks, and with options that name this rank's own device.
pub fn among_ranks(options: Options, work: impl FnOnce(&dyn Ranks, Options) -> Result<()>) -> Result<()> {
    let counts = RANK_COUNTS.iter().filter_map(|name| std::env::var(name).ok()?.parse::<usize>().ok());
    // Slurm's PMIx gives no count, so there only the later ranks can tell.
    let is_later_rank = std::env::var("PMIX_RANK").is_ok_and(|rank| cfg!(feature = "mpi") || rank != "0");
    if counts.max().map_or(is_later_rank, |count| count > 1) { as_rank(options, work) } else { work(&Alone, options) }
}

#[cfg(feature = "mpi")]
fn as_rank(options: Options, work: impl FnOnce(&dyn Ranks, Options) -> Result<()>) -> Result<()> {
    use nn::DeviceChoice;

    super::mpi::World::join(|world| {
        // Always a named device, since a rank that fell back to the CPU alone would lose step with the others.
        let device = match options.device.unwrap_or_default() {
            DeviceChoice::Cuda(first) => DeviceChoice::Cuda(first + world.local_rank),
            DeviceChoice::Auto if cfg!(feature = "cuda") => DeviceChoice::Cuda(world.local_rank),
            DeviceChoice::Auto => DeviceChoice::Cpu,
            named => named,
        };
        work(world, Options { device: Some(device), ..options })
    })
}

#[cfg(not(feature = "mpi"))]
fn as_rank(_: Options, _: impl FnOnce(&dyn Ranks, Options) -> Result<()>) -> Result<()> {
    anyhow::bail!(
        "This build has no MPI, so its ranks would each train alone. Build it with `--features mpi`, or start one process."
    )
}
