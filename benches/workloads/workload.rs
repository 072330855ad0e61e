//! What a workload is, and which device it runs on.

use matchstick::prelude::*;

/// One call of a workload.
pub type Workload = Box<dyn FnMut()>;

/// How a workload's sizes differ from the standard ones.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// Multiplies the batch, or the rows of a matrix.
    pub scale: usize,
    /// Is added to every size that it can be.
    pub nudge: isize,
}

impl Sizes {
    pub fn of(self, size: usize) -> usize {
        size.saturating_add_signed(self.nudge)
    }

    pub fn batch(self, size: usize) -> usize {
        self.of(size) * self.scale
    }
}

/// A workload's name, and how to set it up.
pub type Definition = (&'static str, fn(Sizes) -> Workload);

/// The device that `MATCHSTICK_DEVICE` names, or else `Cpu`.
pub fn chosen() -> Device {
    let name = std::env::var("MATCHSTICK_DEVICE").unwrap_or("cpu".into());
    name.parse()
        .unwrap_or_else(|error| panic!("MATCHSTICK_DEVICE: {error}"))
}

/// A workload on the chosen device, each call of which waits until its work is done.
pub fn prepare(set_up: fn(Sizes) -> Workload, sizes: Sizes) -> Workload {
    manual_seed(0);
    let device = chosen();
    let mut workload = with_device(device, || set_up(sizes));
    Box::new(move || {
        workload();
        device.synchronize();
    })
}
