//! Gathering, scattering and joining, where they move whole rows.
//!
//! The general kernels look up an index for each element. An embedding or a minibatch has one index
//! for a whole row, and a join has none, so these copy a row at a time.

use super::strided::{StridedReader, dense};
use super::{GRAIN, buffers, thread_pool};
use crate::tensor_data::TensorData;
use crate::tensor_ops::Array;
use crate::tensor_ops::simd::vectorized;

type Data = TensorData<f32>;

/// The rows that `index` picks from `shape`, if it picks whole rows that all exist.
fn chosen(shape: &[usize], axis: usize, index: &TensorData<i64>) -> Option<Vec<usize>> {
    let repeats =
        |a: usize| index.shape()[a] == shape[a] && (shape[a] == 1 || index.strides()[a] == 0);
    if axis != 0 || index.size() == 0 || !(1..shape.len()).all(repeats) {
        return None;
    }
    let number = |i: usize| index.storage()[index.offset() + i * index.strides()[0]];
    let row = |i| {
        usize::try_from(number(i))
            .ok()
            .filter(|&row| row < shape[0])
    };
    (0..index.shape()[0]).map(row).collect()
}

pub fn gather(x: &Data, axis: usize, index: &TensorData<i64>) -> Option<Array> {
    let rows = chosen(x.shape(), axis, index)?;
    let (reader, width) = (StridedReader::new(x, x.shape()), x.size() / x.shape()[0]);
    Some(buffers::array(index.shape(), |out| {
        thread_pool::pieces(out, GRAIN.next_multiple_of(width), |first, out| {
            for (out, row) in out.chunks_mut(width).zip(&rows[first / width..]) {
                reader.copy_to(row * width, out);
            }
        });
    }))
}

pub fn scatter_add(
    values: &Data,
    axis: usize,
    index: &TensorData<i64>,
    shape: &[usize],
) -> Option<Array> {
    let rows = chosen(shape, axis, index)?;
    let (width, values) = (values.size() / rows.len(), dense(values));
    Some(buffers::array(shape, |out| {
        out.fill(0.0);
        vectorized(
            #[inline(always)]
            || {
                for (row, values) in rows.iter().zip(values.chunks(width)) {
                    out[row * width..]
                        .iter_mut()
                        .zip(values)
                        .for_each(|(total, x)| *total += x);
                }
            },
        );
    }))
}

/// Zeros of `shape`, with each part written along `axis` from its start.
pub fn place(parts: &[(&Data, usize)], axis: usize, shape: &[usize]) -> Array {
    let inner: usize = shape[axis + 1..].iter().product();
    let width = shape[axis] * inner;
    let covered = parts
        .iter()
        .map(|(part, _)| part.shape()[axis])
        .sum::<usize>()
        == shape[axis];
    let readers: Vec<_> = parts
        .iter()
        .map(|(part, _)| StridedReader::new(part, part.shape()))
        .collect();
    buffers::array(shape, |out| {
        thread_pool::pieces(out, GRAIN.next_multiple_of(width), |first, out| {
            if !covered {
                out.fill(0.0);
            }
            for (outer, out) in (first / width..).zip(out.chunks_mut(width)) {
                for (reader, (part, start)) in readers.iter().zip(parts) {
                    let length = part.shape()[axis] * inner;
                    reader.copy_to(outer * length, &mut out[start * inner..][..length]);
                }
            }
        });
    })
}
