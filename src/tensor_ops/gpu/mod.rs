//! The backend of [`Device::Gpu`](super::Device::Gpu), on wgpu.
//!
//! Operations are queued, and run while the caller goes on. Only reading a tensor's values waits.
//!
//! ```
//! use matchstick::prelude::*;
//! use matchstick::tensor_ops::gpu;
//!
//! println!("on {}", gpu::adapter()?.name);
//! let x = Tensor::ones([1000]).to_device(Device::Gpu);
//! let (total, counts) = gpu::count(|| x.exp().sum_all());
//! assert_eq!(counts.downloads, 0);
//! assert!((total.item() - 2718.28).abs() < 0.01);
//! # Ok::<(), gpu::GpuError>(())
//! ```

mod adapter;
mod array;
mod attention;
mod backend;
mod bounds;
mod conv;
mod counts;
mod elementwise;
mod fused;
mod memory;
mod moving;
mod pipelines;
mod product;
mod queue;
mod recording;
mod reduce;
mod updates;

use std::sync::LazyLock;

pub use adapter::{Adapter, GpuError};
pub(crate) use array::GpuArray;
pub(super) use backend::Gpu;
pub use counts::{Counts, count};
#[doc(hidden)]
pub use recording::{Recorded, record};

use super::wgsl::Launch;
use memory::GpuBuffer;
use queue::Queue;

static QUEUE: LazyLock<Result<Queue, GpuError>> = LazyLock::new(|| adapter::open().map(Queue::new));

/// The adapter that `Device::Gpu` uses. The first call, or the first tensor there, opens it.
///
/// # Errors
///
/// If there is none, or it has been lost. A tensor operation panics with the same cause.
pub fn adapter() -> Result<Adapter, GpuError> {
    let connection = &QUEUE.as_ref().map_err(Clone::clone)?.connection;
    connection.check().map(|()| connection.adapter.clone())
}

/// Runs a kernel that is no tensor operation, on buffers that are not empty, and reads back its `out`.
#[doc(hidden)]
pub fn run_on_floats(launch: &Launch, inputs: &[Vec<f32>]) -> Result<Vec<f32>, GpuError> {
    let queue = QUEUE.as_ref().map_err(Clone::clone)?;
    let upload = |floats: &Vec<f32>| queue.upload(bytemuck::cast_slice(floats));
    let inputs = inputs.iter().map(upload).collect::<Result<Vec<_>, _>>()?;
    let out = queue.allocate(launch.results)?;
    let inputs = Vec::from_iter(inputs.iter().map(GpuBuffer::whole));
    recording::run(queue, launch, &[out.whole()], &inputs)?;
    let words = queue.download(out.whole())?;
    Ok(words.into_iter().map(f32::from_bits).collect())
}

/// Gives `work` the queue, and panics if there is none or the work fails.
#[track_caller]
fn with_queue<T>(work: impl FnOnce(&Queue) -> Result<T, GpuError>) -> T {
    match QUEUE.as_ref().map_err(Clone::clone).and_then(work) {
        Ok(value) => value,
        Err(error) => panic!("cannot use the GPU: {error}"),
    }
}

pub(super) fn synchronize() {
    updates::finish_own();
    with_queue(Queue::finish);
}
