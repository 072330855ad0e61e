//! Unrolling an image into one column for each place of a sliding window, and the reverse.
//!
//! An image here is one channel of one picture: `shape[0]` rows of `shape[1]` pixels, in row-major
//! order. Its *columns* are a row-major array of four axes, `[tap row, tap column, place row, place
//! column]`, whose sizes are `window.size` and then `window.places(shape)`. None of them is 0.

use num_traits::Float;

use super::Window;

/// Fills `columns`, which may hold anything, with the pixel that each tap reads at each place.
///
/// Along either axis, tap `t` at place `p` reads pixel `p × stride + t × dilation`.
///
/// ```
/// # use matchstick::tensor_ops::{Window, columns::im2col};
/// let mut columns = [0; 4];
/// im2col(&[5, 6, 7], [1, 3], Window::new([1, 2], [1, 1], [1, 1]), &mut columns);
/// assert_eq!(columns, [5, 6, 6, 7]);
/// ```
pub fn im2col<T: Copy>(image: &[T], shape: [usize; 2], window: Window, columns: &mut [T]) {
    let [down, across] = window.places(shape);
    for (tap, readings) in columns.chunks_mut(down * across).enumerate() {
        let top = tap / window.size[1] * window.dilation[0];
        let left = tap % window.size[1] * window.dilation[1];
        for (place, row) in readings.chunks_mut(across).enumerate() {
            let pixels = &image[(top + place * window.stride[0]) * shape[1] + left..];
            for (step, reading) in row.iter_mut().enumerate() {
                *reading = pixels[step * window.stride[1]];
            }
        }
    }
}

/// Adds each element of `columns` to the pixel of `image` that [`im2col`] would read it from.
///
/// `image` starts as zeros. A pixel that no window reads stays 0.
pub fn col2im<T: Float>(columns: &[T], shape: [usize; 2], window: Window, image: &mut [T]) {
    let [down, across] = window.places(shape);
    for (tap, contributions) in columns.chunks(down * across).enumerate() {
        let top = tap / window.size[1] * window.dilation[0];
        let left = tap % window.size[1] * window.dilation[1];
        for (place, row) in contributions.chunks(across).enumerate() {
            let pixels = &mut image[(top + place * window.stride[0]) * shape[1] + left..];
            for (step, &contribution) in row.iter().enumerate() {
                let pixel = &mut pixels[step * window.stride[1]];
                *pixel = *pixel + contribution;
            }
        }
    }
}
