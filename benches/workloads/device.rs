//! Which device the workloads run on.

use matchstick::prelude::*;

use crate::definitions::{Sizes, Workload};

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
