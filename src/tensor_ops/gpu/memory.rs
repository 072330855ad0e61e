//! Buffers on the GPU, on loan from a pool.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::tensor_ops::buffer_pool::BufferPool;

/// The most buffers that wait to be used again. Their bytes never pass the most that were in use.
const MOST_WAITING: usize = 2048;

/// Each buffer is kept with the number of the last batch that used it. Sizes are in bytes.
pub(super) struct DevicePool(Mutex<BufferPool<(wgpu::Buffer, u64)>>);

impl DevicePool {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(BufferPool::new(MOST_WAITING, |_, peak| peak).into()))
    }

    pub fn lock(&self) -> MutexGuard<'_, BufferPool<(wgpu::Buffer, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `buffer`, made to come back here when it is dropped.
    pub fn lend(self: &Arc<Self>, buffer: wgpu::Buffer, bytes: u64, batch: u64) -> GpuBuffer {
        self.lock().lend(buffer.size());
        GpuBuffer {
            buffer,
            bytes,
            last_batch: batch.into(),
            pool: Arc::clone(self),
        }
    }
}

/// A buffer on loan from a [`DevicePool`]. It may be longer than the `bytes` that were asked for.
pub(super) struct GpuBuffer {
    pub buffer: wgpu::Buffer,
    pub bytes: u64,
    /// The number of the last batch of kernels that used it.
    pub last_batch: AtomicU64,
    pool: Arc<DevicePool>,
}

impl GpuBuffer {
    pub fn whole(&self) -> Span<'_> {
        Span {
            memory: self,
            start: 0,
            bytes: self.bytes,
        }
    }
}

/// Some bytes of a buffer.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub memory: &'a GpuBuffer,
    pub start: u64,
    pub bytes: u64,
}

impl Drop for GpuBuffer {
    fn drop(&mut self) {
        let freed = (self.buffer.clone(), *self.last_batch.get_mut());
        self.pool.lock().put(self.buffer.size(), freed);
    }
}
