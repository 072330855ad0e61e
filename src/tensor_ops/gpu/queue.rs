//! Handing work to the GPU in batches, and moving words to and from it.
//!
//! A submission costs far more than a dispatch, so dispatches wait here until there are many, or
//! until someone needs a result. They run in order, which lets a freed buffer be the very next
//! kernel's output. An upload goes ahead of the whole waiting batch, so it needs a buffer that the
//! batch does not use.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::cast_slice;
use wgpu::BufferUsages as Usage;

use super::adapter::{Connection, GpuError};
use super::counts::note;
use super::memory::{DevicePool, GpuBuffer};
use super::pipelines::Pipelines;
use crate::tensor_ops::wgsl::Launch;

/// The most dispatches in a batch.
const BATCH: usize = 128;
/// The most uploaded bytes that wait for a batch to carry them.
const MOST_STAGED: u64 = 64 << 20;
/// The words that each dispatch has for `sizes`, and for that and `walk`. A uniform must begin at
/// a multiple of 64 words.
const SIZES: usize = 64;
const UNIFORMS: usize = SIZES + Launch::WALK.next_multiple_of(64);

pub(super) struct Queue {
    pub connection: Connection,
    uniforms: wgpu::Buffer,
    pool: Arc<DevicePool>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pipelines: Pipelines,
    /// The number of the batch that is waiting.
    batch: u64,
    dispatches: Vec<(wgpu::ComputePipeline, wgpu::BindGroup, u32)>,
    uniforms: Vec<u32>,
    staged: u64,
    submitted: Option<wgpu::SubmissionIndex>,
}

impl Queue {
    pub fn new(connection: Connection) -> Self {
        let uniforms = connection.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (4 * UNIFORMS * BATCH) as u64,
            usage: Usage::UNIFORM | Usage::COPY_DST,
            mapped_at_creation: false,
        });
        Self {
            connection,
            uniforms,
            pool: DevicePool::new(),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> Result<MutexGuard<'_, State>, GpuError> {
        self.connection.check()?;
        Ok(self.state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The bytes of a buffer for so many `words`, if the adapter allows it. A buffer cannot be empty.
    pub fn bytes_for(&self, words: usize) -> Result<u64, GpuError> {
        let (bytes, limit) = (
            (words.max(1) as u64).saturating_mul(4),
            self.connection.adapter.largest_tensor,
        );
        if bytes > limit {
            Err(GpuError::TooLarge { bytes, limit })
        } else {
            Ok(bytes)
        }
    }

    /// Room for a kernel to write so many `words`.
    pub fn allocate(&self, words: usize) -> Result<GpuBuffer, GpuError> {
        self.take(&mut *self.state()?, words, u64::MAX)
    }

    fn take(
        &self,
        state: &mut State,
        words: usize,
        unused_from: u64,
    ) -> Result<GpuBuffer, GpuError> {
        let bytes = self.bytes_for(words)?;
        // Rounding up, by at most an eighth, lets nearby sizes share buffers.
        let size = bytes.next_multiple_of((1 << bytes.ilog2() >> 3).max(256));
        let size = size.min(self.connection.limits.max_buffer_size & !3);
        let make = || {
            note(|counts| counts.allocations += 1);
            self.connection
                .buffer(size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
        };
        let unused = |&(_, last_batch): &(_, u64)| last_batch < unused_from;
        let waiting = self.pool.lock().take_newest(size, unused);
        let buffer = match waiting.map_or_else(make, |(buffer, _)| Ok(buffer)) {
            Err(GpuError::OutOfMemory(_)) => {
                self.pool.lock().clear();
                self.submit(state, None)?;
                self.connection.wait(None)?;
                make()
            }
            found => found,
        };
        Ok(self.pool.lend(buffer?, bytes, state.batch))
    }

    pub fn upload(&self, words: &[u32]) -> Result<GpuBuffer, GpuError> {
        let state = &mut *self.state()?;
        if state.staged > MOST_STAGED {
            self.submit(state, None)?;
        }
        let memory = self.take(state, words.len(), state.batch)?;
        self.connection
            .queue
            .write_buffer(&memory.buffer, 0, cast_slice(words));
        state.staged += memory.bytes;
        note(|counts| {
            counts.uploads += 1;
            counts.uploaded_bytes += memory.bytes;
        });
        Ok(memory)
    }

    /// The words in some `bytes` of `memory`, once all the work so far is done.
    pub fn download(&self, memory: &GpuBuffer, bytes: Range<u64>) -> Result<Vec<u32>, GpuError> {
        let copy = self
            .connection
            .buffer(bytes.end - bytes.start, Usage::MAP_READ | Usage::COPY_DST)?;
        // The lock is kept, so that this thread's own wait is the one that finishes the mapping.
        let state = &mut *self.state()?;
        self.submit(state, Some((&memory.buffer, bytes.start, &copy)))?;
        copy.map_async(wgpu::MapMode::Read, .., drop);
        self.connection.wait(None)?;
        let view = copy
            .get_mapped_range(..)
            .map_err(|error| GpuError::Lost(error.to_string()))?;
        note(|counts| {
            counts.downloads += 1;
            counts.downloaded_bytes += copy.size();
        });
        Ok(cast_slice(&view).to_vec())
    }

    /// Adds a kernel to the batch, as several dispatches if it has too many workgroups for one.
    pub fn run(
        &self,
        launch: &Launch,
        outputs: &[&GpuBuffer],
        inputs: &[&GpuBuffer],
    ) -> Result<(), GpuError> {
        let (state, buffers) = (&mut *self.state()?, [outputs, inputs].concat());
        let pipeline = state
            .pipelines
            .get(
                &self.connection,
                &launch.program,
                [outputs.len(), inputs.len()],
            )?
            .clone();
        let most = self.connection.limits.max_compute_workgroups_per_dimension as usize;
        for first in (0..launch.groups).step_by(most) {
            let start = state.uniforms.len();
            state.uniforms.resize(start + UNIFORMS, 0);
            let (sizes, walk) = state.uniforms[start..].split_at_mut(SIZES);
            sizes[..launch.sizes.len()].copy_from_slice(&launch.sizes);
            walk[..Launch::WALK].copy_from_slice(&launch.walk);
            walk[0] = first as u32;

            let uniforms = [(start, SIZES), (start + SIZES, Launch::WALK)];
            let uniforms =
                uniforms.map(|(start, words)| (&self.uniforms, 4 * start as u64, 4 * words as u64));
            let ranges = uniforms.into_iter().chain(
                buffers
                    .iter()
                    .map(|memory| (&memory.buffer, 0, memory.bytes)),
            );
            let entry = |(binding, (buffer, offset, size))| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset,
                    size: NonZero::new(size),
                }),
            };
            let bindings = self
                .connection
                .device
                .create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &pipeline.layout,
                    entries: &Vec::from_iter((0..).zip(ranges).map(entry)),
                });
            state.dispatches.push((
                pipeline.code.clone(),
                bindings,
                most.min(launch.groups - first) as u32,
            ));
            for memory in &buffers {
                memory.last_batch.store(state.batch, Ordering::Relaxed);
            }
            note(|counts| counts.dispatches += 1);
            if state.dispatches.len() == BATCH {
                self.submit(state, None)?;
            }
        }
        note(|counts| {
            counts.kernel_bytes += buffers.iter().map(|memory| memory.bytes).sum::<u64>()
        });
        Ok(())
    }

    /// Submits the batch, and after it perhaps a copy from some offset in one buffer into another.
    fn submit(
        &self,
        state: &mut State,
        copy: Option<(&wgpu::Buffer, u64, &wgpu::Buffer)>,
    ) -> Result<(), GpuError> {
        let Connection { device, queue, .. } = &self.connection;
        queue.write_buffer(&self.uniforms, 0, cast_slice(&state.uniforms));
        state.uniforms.clear();
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (code, bindings, groups) in state.dispatches.drain(..) {
            pass.set_pipeline(&code);
            pass.set_bind_group(0, &bindings, &[]);
            pass.dispatch_workgroups(groups, 1, 1);
        }
        drop(pass);
        if let Some((from, offset, to)) = copy {
            encoder.copy_buffer_to_buffer(from, offset, to, 0, to.size());
        }
        (state.batch, state.staged) = (state.batch + 1, 0);
        note(|counts| counts.submissions += 1);
        // One batch runs while the next is made. Getting further ahead would only use up memory.
        match std::mem::replace(&mut state.submitted, queue.submit([encoder.finish()])) {
            Some(before) => self.connection.wait(Some(before)),
            None => self.connection.check(),
        }
    }

    pub fn finish(&self) -> Result<(), GpuError> {
        let state = &mut *self.state()?;
        self.submit(state, None)?;
        self.connection.wait(None)
    }
}

#[cfg(test)]
mod tests {
    use super::super::adapter::open;
    use super::*;

    #[test]
    fn a_lost_device_says_so_from_then_on() {
        let queue = Queue::new(open().unwrap());
        let memory = queue.upload(&[7]).unwrap();
        assert_eq!(queue.download(&memory, 0..4), Ok(vec![7]));
        queue.connection.device.destroy();
        assert!(matches!(
            queue.download(&memory, 0..4),
            Err(GpuError::Lost(_))
        ));
        assert!(matches!(queue.allocate(1), Err(GpuError::Lost(_))));
    }
}
