//! Handing work to the GPU in batches, and moving words to and from it.
//!
//! A submission costs far more than a dispatch, so dispatches wait here until there are many, or
//! until someone needs a result. They run in order, which lets a freed buffer be the very next
//! kernel's output. An upload goes ahead of the whole waiting batch, so it needs a buffer that the
//! batch does not use.
//!
//! A driver kills a batch that runs for too long, and on Metal wgpu does not say so. So a batch holds
//! only so much work, and its last kernel adds to a count that comes back with every result.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::cast_slice;
use wgpu::BufferUsages as Usage;

use super::adapter::{Connection, GpuError};
use super::counts::note;
use super::memory::{DevicePool, GpuBuffer, Span};
use super::pipelines::Pipelines;
use crate::tensor_ops::wgsl::{Launch, Program};

/// The most dispatches in a batch.
const BATCH: usize = 256;
/// The most work in a batch, in multiply-adds: a tenth of a second at 86 GFLOP/s.
const MOST_WORK: usize = 1 << 32;
/// The most uploaded bytes that wait for a batch to carry them.
const MOST_STAGED: usize = 64 << 20;
/// The words that each dispatch has for `sizes`, and for that and `walk`. A uniform must begin at
/// a multiple of 64 words.
const SIZES: usize = 128;
const UNIFORMS: usize = SIZES + Launch::WALK.next_multiple_of(64);

const UNFINISHED: &str =
    "the driver did not finish a batch of kernels, which may have taken too long";

pub(super) struct Queue {
    pub connection: Connection,
    uniforms: wgpu::Buffer,
    /// How many batches have run to their end, with none missed.
    finished: wgpu::Buffer,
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
    work: usize,
    staged: usize,
    submitted: Option<wgpu::SubmissionIndex>,
}

impl Queue {
    pub fn new(connection: Connection) -> Self {
        let buffer = |size: usize, usage| {
            connection.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: size as u64,
                usage,
                mapped_at_creation: false,
            })
        };
        Self {
            uniforms: buffer(4 * UNIFORMS * BATCH, Usage::UNIFORM | Usage::COPY_DST),
            finished: buffer(4, Usage::STORAGE | Usage::COPY_SRC),
            connection,
            pool: DevicePool::new(),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> Result<MutexGuard<'_, State>, GpuError> {
        self.connection.check()?;
        Ok(self.state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Room for a kernel to write so many `words`.
    pub fn allocate(&self, words: usize) -> Result<GpuBuffer, GpuError> {
        let bytes = bytes_for(words, self.connection.adapter.largest_tensor)?;
        self.take(&mut *self.state()?, bytes, u64::MAX)
    }

    fn take(&self, state: &mut State, bytes: u64, unused_from: u64) -> Result<GpuBuffer, GpuError> {
        // Rounding up, by at most an eighth, lets nearby sizes share buffers.
        let size = bytes.next_multiple_of((1 << bytes.ilog2() >> 3).max(256));
        let size = size.min(self.connection.limits.max_buffer_size & !3);
        let unused = |&(_, last_batch): &(_, u64)| last_batch < unused_from;
        let waiting = self.pool.lock().take_newest(size, unused);
        let buffer = match waiting {
            Some((buffer, _)) => buffer,
            None => {
                note(|counts| counts.allocations += 1);
                self.make(
                    state,
                    size,
                    Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST,
                )?
            }
        };
        Ok(self.pool.lend(buffer, bytes, state.batch))
    }

    /// A new buffer. If there is no room, those that wait to be used again are freed first.
    fn make(&self, state: &mut State, size: u64, usage: Usage) -> Result<wgpu::Buffer, GpuError> {
        match self.connection.buffer(size, usage) {
            Err(GpuError::OutOfMemory(_)) => {
                self.pool.lock().clear();
                self.submit(state, None)?;
                self.connection.wait(None)?;
                self.connection.buffer(size, usage)
            }
            made => made,
        }
    }

    pub fn upload(&self, words: &[u32]) -> Result<GpuBuffer, GpuError> {
        let state = &mut *self.state()?;
        let bytes = bytes_for(words.len(), self.connection.adapter.largest_weight)?;
        let memory = self.take(state, bytes, state.batch)?;
        // wgpu stages each write whole, and gives the device up if it has no room to.
        let pieces = cast_slice::<_, u8>(words).chunks(MOST_STAGED);
        for (start, piece) in (0..).step_by(MOST_STAGED).zip(pieces) {
            if state.staged + piece.len() > MOST_STAGED {
                self.submit(state, None)?;
            }
            (self.connection.queue).write_buffer(&memory.buffer, start, piece);
            state.staged += piece.len();
        }
        note(|counts| {
            counts.uploads += 1;
            counts.uploaded_bytes += memory.bytes;
        });
        Ok(memory)
    }

    /// The words of `span`, once all the work so far is done.
    pub fn download(&self, span: Span) -> Result<Vec<u32>, GpuError> {
        let words = self.read(Some(span))?;
        note(|counts| {
            counts.downloads += 1;
            counts.downloaded_bytes += span.bytes;
        });
        Ok(words)
    }

    pub fn finish(&self) -> Result<(), GpuError> {
        self.read(None).map(drop)
    }

    fn read(&self, span: Option<Span>) -> Result<Vec<u32>, GpuError> {
        let bytes = span.map_or(0, |span| span.bytes);
        // The lock is kept, so that this thread's own wait is the one that finishes the mapping.
        let state = &mut *self.state()?;
        let copy = self.make(state, bytes + 4, Usage::MAP_READ | Usage::COPY_DST)?;
        self.submit(state, Some((span, &copy)))?;
        copy.map_async(wgpu::MapMode::Read, .., drop);
        self.connection.wait(None)?;
        let view = copy
            .get_mapped_range(..)
            .map_err(|error| GpuError::Lost(error.to_string()))?;
        let mut words: Vec<u32> = cast_slice(&view).to_vec();
        match words.pop() == Some(state.batch as u32) {
            true => Ok(words),
            false => Err(self.connection.lose(UNFINISHED)),
        }
    }

    /// Adds a kernel to the batch, as several dispatches if it is too much for one.
    pub fn run(&self, launch: &Launch, outputs: &[Span], inputs: &[Span]) -> Result<(), GpuError> {
        let (state, spans) = (&mut *self.state()?, [outputs, inputs].concat());
        let ranges = spans
            .iter()
            .map(|it| (&it.memory.buffer, it.start, it.bytes));
        let ranges = Vec::from_iter(ranges);
        let most = self.connection.limits.max_compute_workgroups_per_dimension as usize;
        let most = (MOST_WORK / launch.work).clamp(1, most);
        for first in (0..launch.groups).step_by(most) {
            let groups = first..launch.groups.min(first + most);
            let work = groups.len() * launch.work;
            let is_full = state.dispatches.len() + 1 == BATCH || state.work + work > MOST_WORK;
            if is_full && !state.dispatches.is_empty() {
                self.submit(state, None)?;
            }
            self.add(state, launch, groups, &ranges, outputs.len())?;
            state.work += work;
            for span in &spans {
                span.memory.last_batch.store(state.batch, Ordering::Relaxed);
            }
        }
        note(|counts| counts.kernel_bytes += spans.iter().map(|span| span.bytes).sum::<u64>());
        Ok(())
    }

    /// Adds one dispatch. Each of `ranges` is a buffer, a start and a length, and the `outputs` come first.
    fn add(
        &self,
        state: &mut State,
        launch: &Launch,
        groups: Range<usize>,
        ranges: &[(&wgpu::Buffer, u64, u64)],
        outputs: usize,
    ) -> Result<(), GpuError> {
        let buffers = [outputs, ranges.len() - outputs];
        let pipeline = (state.pipelines).get(&self.connection, &launch.program, buffers)?;
        let start = state.uniforms.len();
        state.uniforms.resize(start + UNIFORMS, 0);
        let (sizes, walk) = state.uniforms[start..].split_at_mut(SIZES);
        sizes[..launch.sizes.len()].copy_from_slice(&launch.sizes);
        walk[..Launch::WALK].copy_from_slice(&launch.walk);
        walk[0] = groups.start as u32;

        let uniforms = [(start, SIZES), (start + SIZES, Launch::WALK)]
            .map(|(start, words)| (&self.uniforms, 4 * start as u64, 4 * words as u64));
        let entry = |(binding, &(buffer, offset, size))| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset,
                size: NonZero::new(size),
            }),
        };
        let bindings = (self.connection.device).create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &Vec::from_iter((0..).zip(uniforms.iter().chain(ranges)).map(entry)),
        });
        (state.dispatches).push((pipeline.code.clone(), bindings, groups.len() as u32));
        note(|counts| counts.dispatches += 1);
        Ok(())
    }

    /// Submits the batch. After it may come a `copy` into some buffer, of any span and then of the count.
    fn submit(
        &self,
        state: &mut State,
        copy: Option<(Option<Span>, &wgpu::Buffer)>,
    ) -> Result<(), GpuError> {
        // It must be a kernel of the same pass: a copy would run even if the pass were killed.
        let stamp = Program::new("stamp", [include_str!("kernels/stamp.wgsl"), ""]);
        let stamp = Launch::new(stamp, 1, 1, []).and([state.batch as u32]);
        self.add(state, &stamp, 0..1, &[(&self.finished, 0, 4)], 1)?;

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
        if let Some((span, to)) = copy {
            if let Some(span) = span {
                encoder.copy_buffer_to_buffer(&span.memory.buffer, span.start, to, 0, span.bytes);
            }
            encoder.copy_buffer_to_buffer(&self.finished, 0, to, to.size() - 4, 4);
        }
        (state.batch, state.staged, state.work) = (state.batch + 1, 0, 0);
        note(|counts| counts.submissions += 1);
        // One batch runs while the next is made. Getting further ahead would only use up memory.
        match std::mem::replace(&mut state.submitted, queue.submit([encoder.finish()])) {
            Some(before) => self.connection.wait(Some(before)),
            None => self.connection.check(),
        }
    }
}

/// The bytes of a buffer for so many `words`, if they are within `limit`. A buffer cannot be empty.
pub(super) fn bytes_for(words: usize, limit: u64) -> Result<u64, GpuError> {
    match (words.max(1) as u64).saturating_mul(4) {
        bytes if bytes > limit => Err(GpuError::TooLarge { bytes, limit }),
        bytes => Ok(bytes),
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
        assert_eq!(queue.download(memory.whole()), Ok(vec![7]));
        queue.connection.device.destroy();
        assert!(matches!(
            queue.download(memory.whole()),
            Err(GpuError::Lost(_))
        ));
        assert!(matches!(queue.allocate(1), Err(GpuError::Lost(_))));
    }

    #[test]
    fn a_batch_that_did_not_run_is_an_error_though_later_ones_did() {
        let queue = Queue::new(open().unwrap());
        let memory = queue.upload(&[7]).unwrap();
        assert_eq!(queue.finish(), Ok(()));
        queue.state().unwrap().batch += 1;
        queue.submit(&mut queue.state().unwrap(), None).unwrap();
        let lost = GpuError::Lost(UNFINISHED.into());
        assert_eq!(queue.download(memory.whole()), Err(lost.clone()));
        assert_eq!(queue.finish(), Err(lost));
    }

    #[test]
    fn a_kernel_that_does_not_compile_is_named_and_leaves_the_device_working() {
        let launch = Launch::new(Program::new("garbled", ["fn main(", ""]), 1, 1, [1]);
        let queue = Queue::new(open().unwrap());
        let memory = queue.upload(&[7]).unwrap();
        let refusal = queue.run(&launch, &[memory.whole()], &[]);
        assert!(
            refusal
                .unwrap_err()
                .to_string()
                .contains("does not compile: garbled")
        );
        assert_eq!(queue.download(memory.whole()), Ok(vec![7]));
    }
}
