//! A communicator that counts what goes to each rank.

use std::cell::RefCell;

use matchstick::grid::{Communicator, GridError};
use matchstick::prelude::*;

pub struct Metered<'a> {
    world: &'a dyn Communicator,
    bytes: RefCell<Vec<usize>>,
}

impl<'a> Metered<'a> {
    pub fn new(world: &'a dyn Communicator) -> Self {
        let bytes = RefCell::new(vec![0; world.ranks()]);
        Self { world, bytes }
    }

    pub fn bytes_to_each(&self) -> Vec<usize> {
        self.bytes.borrow().clone()
    }

    fn count(&self, to: usize, tensor: &Tensor) {
        self.bytes.borrow_mut()[to] += tensor.size() * tensor.dtype().bytes();
    }
}

impl Communicator for Metered<'_> {
    fn rank(&self) -> usize {
        self.world.rank()
    }

    fn ranks(&self) -> usize {
        self.world.ranks()
    }

    fn send(&self, to: usize, tensor: &Tensor) -> Result<(), GridError> {
        self.world
            .send(to, tensor)
            .inspect(|()| self.count(to, tensor))
    }

    fn receive(&self, from: usize) -> Result<Tensor, GridError> {
        self.world.receive(from)
    }

    fn send_receive(&self, to: usize, tensor: &Tensor, from: usize) -> Result<Tensor, GridError> {
        self.world
            .send_receive(to, tensor, from)
            .inspect(|_| self.count(to, tensor))
    }

    fn agree(&self, step: &str) -> Result<(), GridError> {
        self.world.agree(step)
    }

    fn broadcast(&self, root: usize, tensor: &Tensor) -> Result<Tensor, GridError> {
        self.world.broadcast(root, tensor)
    }

    fn all_reduce(&self, tensor: &Tensor) -> Result<Tensor, GridError> {
        self.world.all_reduce(tensor)
    }

    fn bytes_sent(&self) -> u64 {
        self.world.bytes_sent()
    }
}
