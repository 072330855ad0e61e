//! An array whose elements are on the GPU.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::bounds::Interval;
use super::memory::{GpuBuffer, Span};
use super::queue::{Queue, bytes_for};
use super::{GpuError, recording, updates, with_queue};
use crate::tensor_data::{Dims, IndexingError, Layout, TensorData, check_permutation};
use crate::tensor_ops::dtype::Stored;
use crate::tensor_ops::host::output;
use crate::tensor_ops::wgsl::{Launch, WordType};
use crate::tensor_ops::{Array, DType, Element, with_data, with_type};

/// The most single numbers that are kept on the GPU in case they are wanted again.
const MOST_CONSTANTS: usize = 256;
/// What a kernel is given of a buffer begins at a multiple of this many words.
const ALIGNMENT: usize = 64;

/// Every element takes one word: an f32, or an i32 for each type that is not a float.
#[derive(Clone)]
pub struct GpuArray {
    pub(crate) layout: Layout,
    pub(crate) dtype: DType,
    /// Unless it is of floats, no element is outside these.
    pub(super) bounds: Interval,
    pub(super) memory: Arc<GpuBuffer>,
    /// The word of `memory` that `layout` counts from. It is 0 unless a kernel cannot be given it all.
    base: usize,
}

/// How a kernel sees elements of `dtype`.
#[track_caller]
pub(super) fn number_for(dtype: DType) -> WordType {
    assert!(
        dtype != DType::F64,
        "cannot hold {dtype} on the GPU, since WGSL has no such type: convert to f32 first"
    );
    if dtype.is_float() {
        WordType::Float
    } else {
        WordType::Integer
    }
}

fn contiguous(shape: &[usize]) -> Layout {
    Layout::contiguous(shape).expect("the caller checked the shape")
}

impl GpuArray {
    /// A contiguous array that a kernel has yet to fill.
    pub(super) fn blank(shape: &[usize], dtype: DType, bounds: Interval) -> Self {
        let size = shape.iter().product();
        let memory = Arc::new(with_queue(|queue| queue.allocate(size)));
        Self {
            layout: contiguous(shape),
            dtype,
            bounds,
            memory,
            base: 0,
        }
    }

    #[track_caller]
    pub(crate) fn upload(array: &Array) -> Self {
        with_data!(array, data => Self::from_data(data))
    }

    #[track_caller]
    fn from_data<T: Element>(data: &TensorData<T>) -> Self {
        let number = number_for(T::DTYPE);
        let span = (data.layout().last_position() - data.offset()).saturating_add(1);
        with_queue(|queue| {
            bytes_for(
                span.min(data.size()),
                queue.connection.adapter.largest_weight,
            )
        });
        // A broadcast or transposed view is sent as it lies. One with gaps is packed first.
        let packed;
        let (elements, layout) = if span <= data.size() {
            let layout = Layout::new(data.shape(), data.strides(), 0);
            (
                &data.storage()[data.offset()..][..span],
                layout.expect("the shape is the same"),
            )
        } else {
            packed = data.to_vec();
            (&packed[..], contiguous(data.shape()))
        };
        let (words, bounds): (Vec<u32>, _) = match number {
            WordType::Float => (
                elements.iter().map(|x| x.cast::<f32>().to_bits()).collect(),
                Interval::UNUSED,
            ),
            WordType::Integer => {
                let integers = || elements.iter().map(|x| x.cast::<i64>());
                (
                    integers().map(|x| x as u32).collect(),
                    Interval::around(integers()),
                )
            }
        };
        let memory = match words[..] {
            [word] => constant(word),
            _ => Arc::new(with_queue(|queue| queue.upload(&words))),
        };
        Self {
            layout: tidy(layout),
            dtype: T::DTYPE,
            bounds,
            memory,
            base: 0,
        }
    }

    pub(crate) fn download(&self) -> Array {
        fn typed<T: Element>(words: Vec<u32>, shape: &[usize]) -> Array {
            let element = |word: u32| match T::DTYPE {
                DType::F32 => f32::from_bits(word).cast(),
                _ => T::from_integer((word as i32).into()),
            };
            output::<T>(words.into_iter().map(element).collect(), shape).into()
        }
        let x = self.contiguous();
        updates::finish(&[&x]);
        let span = Span {
            memory: &x.memory,
            start: 4 * (x.base + x.layout.offset()) as u64,
            bytes: 4 * x.size() as u64,
        };
        let words = match span.bytes {
            0 => Vec::new(),
            _ => with_queue(|queue| queue.download(span)),
        };
        with_type!(self.dtype, T => typed::<T>(words, self.shape()))
    }

    pub(super) fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    pub(super) fn size(&self) -> usize {
        self.layout.size()
    }

    /// Another view of the same elements.
    pub(crate) fn viewed(&self, layout: Layout) -> Self {
        let (mut view, offset) = (self.clone(), layout.offset());
        view.layout = tidy(layout);
        if self.memory.bytes > largest_tensor() && view.size() > 0 {
            let (shape, strides) = (view.shape(), view.layout.strides());
            view.layout = Layout::new(shape, strides, offset % ALIGNMENT).expect("it is the same");
            view.base += offset - offset % ALIGNMENT;
        }
        view
    }

    /// Whether a kernel can be given all of it.
    pub(super) fn fits(&self) -> bool {
        has_room(self.layout.last_position() + 1)
    }

    /// How many words lie between the first position along `axis` and the last.
    pub(super) fn extent(&self, axis: usize) -> usize {
        (self.shape()[axis] - 1) * self.layout.strides()[axis]
    }

    /// What a kernel is given of its buffer.
    fn span(&self, queue: &Queue) -> Result<Span<'_>, GpuError> {
        let (start, limit) = (
            4 * self.base as u64,
            queue.connection.adapter.largest_tensor,
        );
        if self.size() > 0 {
            bytes_for(self.layout.last_position() + 1, limit)?;
        }
        Ok(Span {
            memory: &self.memory,
            start,
            bytes: (self.memory.bytes - start).min(limit & !3),
        })
    }

    /// A view with the last two axes swapped.
    pub(super) fn transposed(&self) -> Self {
        let mut order = Vec::from_iter(0..self.shape().len());
        order.swap(self.shape().len() - 2, self.shape().len() - 1);
        self.permute(&order).expect("it has two axes")
    }

    pub(crate) fn permute(&self, order: &[usize]) -> Result<Self, IndexingError> {
        check_permutation(order, self.shape().len())?;
        let axes = order
            .iter()
            .map(|&a| (self.shape()[a], self.layout.strides()[a]));
        let (shape, strides): (Dims, Dims) = axes.unzip();
        Ok(self.viewed(Layout::new(&shape, &strides, self.layout.offset())?))
    }

    /// This array, broadcast to a `shape` that the caller has checked.
    pub(super) fn expanded(&self, shape: &[usize]) -> Self {
        self.viewed(self.layout.expand(shape).expect("the shapes broadcast"))
    }

    /// This array in another shape of the same size, copied if no view will do.
    pub(super) fn reshaped(&self, shape: &[usize]) -> Self {
        match self.layout.view(shape).expect("the sizes are equal") {
            Some(layout) => self.viewed(layout),
            None => self.dense().reshaped(shape),
        }
    }

    /// A view of the positions from `start` along `axis`, up to `most` of them.
    pub(super) fn narrowed(&self, axis: usize, start: usize, most: usize) -> Self {
        let end = self.shape()[axis].min(start + most);
        self.viewed(
            self.layout
                .slice(axis, start..end, 1)
                .expect("it has that position"),
        )
    }

    /// This array if it is contiguous, or else a copy.
    pub(super) fn contiguous(&self) -> Self {
        match self.layout.is_contiguous() {
            true => self.clone(),
            false => self.converted(self.dtype),
        }
    }

    /// This array, or a copy, contiguous from the start of its buffer.
    pub(super) fn dense(&self) -> Self {
        match self.layout.is_contiguous() && self.layout.offset() == 0 {
            true => self.clone(),
            false => self.converted(self.dtype),
        }
    }

    /// An array of no axes.
    pub(super) fn number(value: f32) -> Self {
        Self::from_data(&output(vec![value], &[]))
    }

    /// A new array of this one's type, with `value` in every element.
    pub(super) fn full_like(&self, shape: &[usize], value: f32) -> Self {
        let number = Self::number(value).expanded(shape);
        match number_for(self.dtype) {
            WordType::Float => number.converted(self.dtype),
            WordType::Integer => number.mapped(
                "i32(x)",
                self.dtype,
                Interval::around([i64::from(value as i32)].into_iter()),
            ),
        }
    }

    /// Runs `launch` on `inputs`, the first of which is of its type `In`, and into this array.
    pub(super) fn filled(self, launch: Launch, inputs: &[&Self]) -> Self {
        run(launch, &[&self], inputs);
        self
    }
}

/// Runs `launch`, with `In` the type of the first input and `Out` that of the first output.
pub(super) fn run(launch: Launch, outputs: &[&GpuArray], inputs: &[&GpuArray]) {
    updates::finish(inputs);
    run_now(launch, outputs, inputs);
}

/// As [`run`], where no input is the result of an update that is still waiting.
pub(super) fn run_now(mut launch: Launch, outputs: &[&GpuArray], inputs: &[&GpuArray]) {
    if launch.groups > 0 {
        launch.program.types = [inputs[0].dtype, outputs[0].dtype].map(number_for);
        with_queue(|queue| {
            let [outputs, inputs] = [outputs, inputs]
                .map(|all| Result::<Vec<_>, _>::from_iter(all.iter().map(|x| x.span(queue))));
            recording::run(queue, &launch, &outputs?, &inputs?)
        });
    }
}

/// Whether a kernel can be given so many `words`.
pub(super) fn has_room(words: usize) -> bool {
    bytes_for(words, largest_tensor()).is_ok()
}

fn largest_tensor() -> u64 {
    let queue = super::QUEUE.as_ref().expect("an array is on it");
    queue.connection.adapter.largest_tensor
}

/// The same layout, without any stride that is never taken and too large for a kernel to be told.
fn tidy(layout: Layout) -> Layout {
    if layout.size() == 0 {
        return contiguous(layout.shape());
    }
    let fit = |&stride: &usize| {
        if stride > i32::MAX as usize {
            0
        } else {
            stride
        }
    };
    let strides: Dims = layout.strides().iter().map(fit).collect();
    Layout::new(layout.shape(), &strides, layout.offset()).expect("the shape is the same")
}

/// A buffer of one word. Most steps of training use the same few numbers.
fn constant(word: u32) -> Arc<GpuBuffer> {
    static KEPT: LazyLock<Mutex<HashMap<u32, Arc<GpuBuffer>>>> = LazyLock::new(Mutex::default);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if kept.len() > MOST_CONSTANTS {
        kept.clear();
    }
    let upload = || Arc::new(with_queue(|queue| queue.upload(&[word])));
    Arc::clone(kept.entry(word).or_insert_with(upload))
}
