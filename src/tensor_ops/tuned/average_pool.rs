//! Average pooling and its gradient, which look at each window where it lies and unroll none.

use std::ops::Range;

use super::strided::dense;
use super::{GRAIN, buffers, thread_pool};
use crate::tensor_data::TensorData;
use crate::tensor_ops::{Array, Sliding};

/// The real pixels that the window covers at each output position, along each axis.
struct Windows {
    covered: [Vec<Range<usize>>; 2],
    width: usize,
    pixels: usize,
    places: usize,
    /// What each sum is divided by, which counts padding too.
    taps: f64,
    /// How many channels make a job.
    job: usize,
}

impl Windows {
    fn new(shape: &[usize], sliding: Sliding) -> Self {
        let (image, Sliding { window, padding }) = ([shape[2], shape[3]], sliding);
        let (places, pixels) = (sliding.places(image), image[0] * image[1]);
        let covered = [0, 1].map(|a| {
            let inside = |edge: usize| edge.saturating_sub(padding[a]).min(image[a]);
            let starts = (0..places[a]).map(|place| place * window.stride[a]);
            starts
                .map(|start| inside(start)..inside(start + window.size[a]))
                .collect()
        });
        let job = (GRAIN / 2).div_ceil(pixels);
        Self {
            covered,
            width: image[1],
            pixels,
            places: places[0] * places[1],
            taps: window.size[0] as f64 * window.size[1] as f64,
            job,
        }
    }

    /// Calls `visit` with each output position in turn, and each row of the pixels that it covers.
    #[inline(always)]
    fn each_row(&self, mut visit: impl FnMut(usize, Range<usize>)) {
        for (i, rows) in self.covered[0].iter().enumerate() {
            for first in rows.clone().map(|y| y * self.width) {
                for (place, columns) in (i * self.covered[1].len()..).zip(&self.covered[1]) {
                    visit(place, first + columns.start..first + columns.end);
                }
            }
        }
    }
}

pub fn forward(x: &TensorData<f32>, sliding: Sliding) -> Array {
    let (windows, images) = (Windows::new(x.shape(), sliding), dense(x));
    let Windows {
        pixels,
        places,
        job,
        ..
    } = windows;
    let shape = [
        x.shape()[0],
        x.shape()[1],
        windows.covered[0].len(),
        windows.covered[1].len(),
    ];
    buffers::array(&shape, |out| {
        thread_pool::pieces(out, job * places, |first, out| {
            let mut totals = vec![0.0; places];
            for (out, channel) in out
                .chunks_mut(places)
                .zip(images[first / places * pixels..].chunks(pixels))
            {
                windows.each_row(|place, row| {
                    totals[place] += channel[row].iter().map(|&x| f64::from(x)).sum::<f64>()
                });
                for (out, total) in out.iter_mut().zip(&mut totals) {
                    *out = (std::mem::take(total) / windows.taps) as f32;
                }
            }
        });
    })
}

pub fn backward(grad: &TensorData<f32>, shape: &[usize], sliding: Sliding) -> Array {
    let (windows, grads) = (Windows::new(shape, sliding), dense(grad));
    let Windows {
        pixels,
        places,
        job,
        ..
    } = windows;
    let part = (windows.taps as f32).recip();
    buffers::array(shape, |out| {
        thread_pool::pieces(out, job * pixels, |first, out| {
            out.fill(0.0);
            for (out, grad) in out
                .chunks_mut(pixels)
                .zip(grads[first / pixels * places..].chunks(places))
            {
                windows.each_row(|place, row| {
                    out[row]
                        .iter_mut()
                        .for_each(|out| *out += grad[place] * part)
                });
            }
        });
    })
}
