//! Running a job on threads, and watching what its ranks say to each other.

use std::cell::RefCell;

use matchstick::grid::{Communicator, GridError, on_threads};
use matchstick::tensor::Tensor;

use super::failure::Failure;
use super::{bytes_in_use, suspect};

/// What one rank did with its communicator. Sizes are in elements.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The rank that each message went to, and its size.
    pub sent: Vec<(usize, usize)>,
    pub received: usize,
    pub all_reduced: Vec<usize>,
    pub broadcasts: usize,
    /// The most that the whole process held at any receive.
    pub most_bytes: usize,
}

/// A communicator that keeps a [`Log`].
pub struct Watched<'a> {
    world: &'a dyn Communicator,
    log: RefCell<Log>,
}

/// Each rank's result and log. The test fails if the job does.
pub fn job<T: Send>(
    ranks: usize,
    work: impl Fn(&Watched) -> Result<T, GridError> + Sync,
) -> Vec<(T, Log)> {
    let outcome = on_threads(ranks, |world| {
        let log = RefCell::default();
        let watched = Watched { world, log };
        Ok((work(&watched)?, watched.log.take()))
    });
    outcome.unwrap_or_else(|error| {
        suspect(
            matches!(error, GridError::Deadlock(_)),
            "a send waits until it is received, so every send needs a receive that is reached in its turn. Read who waits for whom",
        );
        Failure::new(error.to_string()).raise()
    })
}

impl Watched<'_> {
    /// Waits for all ranks, returns the log so far, and starts another.
    pub fn restart(&self) -> Result<Log, GridError> {
        self.world.agree("come to the next part of the test")?;
        Ok(self.log.take())
    }

    fn arrived(&self, tensor: Tensor) -> Tensor {
        let mut log = self.log.borrow_mut();
        log.received += tensor.size();
        log.most_bytes = log.most_bytes.max(bytes_in_use());
        // Threads would share the storage. A copy takes memory, as it would on another machine.
        Tensor::stack(&[tensor], 0).select(0, 0)
    }
}

impl Communicator for Watched<'_> {
    fn rank(&self) -> usize {
        self.world.rank()
    }

    fn ranks(&self) -> usize {
        self.world.ranks()
    }

    fn send(&self, to: usize, tensor: &Tensor) -> Result<(), GridError> {
        self.log.borrow_mut().sent.push((to, tensor.size()));
        self.world.send(to, tensor)
    }

    fn receive(&self, from: usize) -> Result<Tensor, GridError> {
        Ok(self.arrived(self.world.receive(from)?))
    }

    fn send_receive(&self, to: usize, tensor: &Tensor, from: usize) -> Result<Tensor, GridError> {
        self.log.borrow_mut().sent.push((to, tensor.size()));
        Ok(self.arrived(self.world.send_receive(to, tensor, from)?))
    }

    fn agree(&self, step: &str) -> Result<(), GridError> {
        self.world.agree(step)
    }

    fn broadcast(&self, root: usize, tensor: &Tensor) -> Result<Tensor, GridError> {
        self.log.borrow_mut().broadcasts += 1;
        self.world.broadcast(root, tensor)
    }

    fn all_reduce(&self, tensor: &Tensor) -> Result<Tensor, GridError> {
        self.log.borrow_mut().all_reduced.push(tensor.size());
        self.world.all_reduce(tensor)
    }

    fn bytes_sent(&self) -> u64 {
        self.world.bytes_sent()
    }
}
