//! The ranks of a run under `mpirun`. Only this module knows MPI, so that the feature compiles no other crate again.

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use training::Ranks;

/// Of `MPI_COMM_WORLD`. A rank that fails must exit without finalising, since only then does `mpirun` end the others, which
/// would otherwise wait for it forever.
pub struct World {
    rank: usize,
    count: usize,
    /// Among the ranks of this machine.
    pub local_rank: usize,
}

impl World {
    /// Runs `work` as one rank.
    pub fn join<T>(work: impl FnOnce(&World) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Serialized).ok_or_else(|| {
            anyhow::anyhow!("MPI could not be started. Check that `mpirun` is the one that this was built with.")
        })?;
        let (universe, world) = (std::mem::ManuallyDrop::new(universe), SimpleCommunicator::world());
        let local_rank = world.split_shared(world.rank()).rank() as usize;
        let done = work(&World { rank: world.rank() as usize, count: world.size() as usize, local_rank })?;
        drop(std::mem::ManuallyDrop::into_inner(universe));
        Ok(done)
    }
}

impl Ranks for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn sum(&self, values: &mut [f32]) {
        let own = values.to_vec();
        SimpleCommunicator::world().all_reduce_into(&own[..], values, SystemOperation::sum());
    }

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let (world, mut lengths) = (SimpleCommunicator::world(), vec![0; self.count]);
        world.all_gather_into(&(bytes.len() as i32), &mut lengths[..]);
        let starts: Vec<i32> = (0..self.count).map(|rank| lengths[..rank].iter().sum()).collect();
        let mut all = vec![0_u8; lengths.iter().sum::<i32>() as usize];
        world.all_gather_varcount_into(bytes, &mut PartitionMut::new(&mut all[..], &lengths[..], &starts[..]));
        starts.iter().zip(lengths).map(|(&start, length)| all[start as usize..][..length as usize].to_vec()).collect()
    }
}
