//! The gradient for a convolution's input, where that has too few channels to fill the SIMD lanes.
//!
//! Here the lanes run along the places. One product gives an image's gradient for each channel and tap,
//! which are im2col's columns. On [`Planes`] each of those is added to one contiguous stretch.

use super::conv::Convolution;
use super::elementwise::update;
use super::planes::Planes;
use super::product::multiply;
use super::strided::dense;
use super::tile::{Start, tile_width};
use super::{MULTIPLY_ADDS, buffers, thread_pool};
use crate::tensor_data::{Storage, TensorData};
use crate::tensor_ops::cpu::Matrix;

/// About how many elements of the columns exist at once, so that they stay in the L2 cache.
const BLOCK: usize = 1 << 15;

/// `None` if `conv` has enough channels, has no batch for threads to share, or does not suit [`Planes`].
pub fn input_gradient(
    conv: &Convolution,
    grad: &TensorData<f32>,
    weights: &[f32],
) -> Option<Storage<f32>> {
    let ([batch, channels, height, width], [_, outputs, down, across]) = (conv.input, conv.output);
    if conv.groups > 1 || channels > (tile_width() / 4).max(8) || batch == 1 {
        return None;
    }
    let planes = Planes::new(conv.sliding, [height, width])?;
    let (taps, span, pixels) = (planes.taps(), planes.span(), height * width);
    let weights = Matrix::dense(weights, channels * taps.len()).transposed();
    let stretch = BLOCK
        .div_ceil(weights.shape[0])
        .next_multiple_of(tile_width())
        .min(span);
    let images = MULTIPLY_ADDS.div_ceil(weights.storage.len() * span);
    let (grads, mut found) = (dense(grad), buffers::take(batch * channels * pixels));
    thread_pool::pieces(&mut found, images * channels * pixels, |first, out| {
        let sizes = [
            outputs * span,
            channels * planes.size(),
            weights.shape[0] * stretch,
        ];
        let [mut spaced, mut dealt, mut columns] = sizes.map(buffers::take::<f32>);
        spaced.fill(0.0);
        let grads = grads
            .chunks(outputs * down * across)
            .skip(first / (channels * pixels));
        for (image, grads) in out.chunks_mut(channels * pixels).zip(grads) {
            for (spaced, grads) in spaced.chunks_mut(span).zip(grads.chunks(down * across)) {
                Matrix::dense(grads, across).copy_to(spaced, planes.pitch);
            }
            dealt.fill(0.0);
            for place in (0..span).step_by(stretch) {
                let grads = Matrix::dense(&spaced, span).columns(place, stretch);
                let columns = &mut columns[..weights.shape[0] * grads.shape[1]];
                multiply(weights, grads, Start::Zero, columns);
                let starts =
                    (0..channels).flat_map(|channel| taps.iter().map(move |tap| (channel, tap)));
                for (row, (channel, tap)) in columns.chunks(grads.shape[1]).zip(starts) {
                    update(
                        &mut dealt[channel * planes.size() + tap + place..],
                        row,
                        |sum, x| sum + x,
                    );
                }
            }
            for (dealt, channel) in dealt.chunks(planes.size()).zip(image.chunks_mut(pixels)) {
                planes.collect(dealt, channel);
            }
        }
    });
    Some(found)
}
