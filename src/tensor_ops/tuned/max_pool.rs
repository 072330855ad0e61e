//! Max pooling and its gradient.
//!
//! On [`Planes`], a tap reads one contiguous stretch, so each SIMD lane can follow a window of its own.
//! The backward pass finds each argmax again, which costs less than storing an index for each.

use std::hint::select_unpredictable;

use super::planes::Planes;
use super::strided::dense;
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::{Array, Sliding};

type Data = TensorData<f32>;

/// How many windows are followed at once.
const WIDTH: usize = 16;

pub struct MaxPool {
    planes: Planes,
    sliding: Sliding,
    image: [usize; 2],
    places: [usize; 2],
}

/// An integer that is in the order of the floats, with the two zeros equal and NaN above all.
#[inline(always)]
fn rank(x: f32) -> i32 {
    let size = x.abs().to_bits() as i32;
    select_unpredictable(x < 0.0, -size, size)
}

impl MaxPool {
    /// `None` if the window does not suit [`Planes`].
    pub fn new(shape: &[usize], sliding: Sliding) -> Option<Self> {
        let image = [shape[2], shape[3]];
        let padded = [0, 1].map(|a| image[a] + 2 * sliding.padding[a]);
        // Padding is looked at as a pixel is, and a distance must fit in 32 bits.
        let is_small = (0..2).all(|a| sliding.padding[a] <= image[a].max(8))
            && padded[0].saturating_mul(padded[1]) < 1 << 31;
        let planes = is_small.then(|| Planes::new(sliding, image))??;
        Some(Self {
            planes,
            sliding,
            image,
            places: sliding.places(image),
        })
    }

    /// For each of `channels`, tells `visit` each place and the pixel with its first maximum, or a NaN. Both
    /// are counted from the first channel.
    #[inline(always)]
    fn winners(&self, channels: &[f32], mut visit: impl FnMut(usize, usize)) {
        let (Sliding { window, padding }, [height, width]) = (self.sliding, self.image);
        let (taps, pitch) = (self.planes.taps(), self.planes.pitch);
        let pixel = |tap: usize| (tap / window.size[1] * width + tap % window.size[1]) as u32;
        let taps = Vec::from_iter(taps.into_iter().zip((0..).map(pixel)));
        // Padding keeps the lowest rank, and so never wins.
        let (mut ranks, mut dealt) = (
            vec![0; height * width],
            vec![i32::MIN; self.planes.size() + WIDTH],
        );
        let (mut winners, mut place) = (vec![[0; WIDTH]; self.planes.span().div_ceil(WIDTH)], 0);
        for (number, channel) in channels.chunks(height * width).enumerate() {
            find_winners(
                channel,
                &self.planes,
                &taps,
                [&mut ranks, &mut dealt],
                &mut winners,
            );
            for (i, row) in winners
                .as_flattened()
                .chunks(pitch)
                .take(self.places[0])
                .enumerate()
            {
                let corner = ((number * height + i * window.stride[0]) * width)
                    .wrapping_sub(padding[0] * width + padding[1]);
                for (j, &winner) in row[..self.places[1]].iter().enumerate() {
                    visit(
                        place,
                        corner.wrapping_add(j * window.stride[1] + winner as usize),
                    );
                    place += 1;
                }
            }
        }
    }

    /// The pixels and the places in one job.
    fn job(&self) -> [usize; 2] {
        let [pixels, places] = [self.image, self.places].map(|[down, across]| down * across);
        [pixels, places].map(|each| each * (GRAIN / 2).div_ceil(pixels))
    }

    pub fn forward(&self, x: &Data) -> Array {
        let (images, [pixels, places]) = (dense(x), self.job());
        buffers::array(&[&x.shape()[..2], &self.places].concat(), |out| {
            thread_pool::each(
                images.chunks(pixels).zip(out.chunks_mut(places)),
                |(images, out)| {
                    self.winners(images, |place, winner| out[place] = images[winner]);
                },
            );
        })
    }

    pub fn backward(&self, grad: &Data, x: &Data) -> Array {
        let ([images, grads], [pixels, places]) = ([x, grad].map(dense), self.job());
        buffers::array(x.shape(), |out| {
            let inputs = images.chunks(pixels).zip(grads.chunks(places));
            thread_pool::each(
                inputs.zip(out.chunks_mut(pixels)),
                |((images, grads), out)| {
                    out.fill(0.0);
                    self.winners(images, |place, winner| out[winner] += grads[place]);
                },
            );
        })
    }
}

/// Each of `taps` is where its stretch begins, and its pixel's distance from the window's corner. Each
/// place, the spare ones included, gets the distance of its winner.
fn find_winners(
    channel: &[f32],
    planes: &Planes,
    taps: &[(usize, u32)],
    [ranks, dealt]: [&mut [i32]; 2],
    winners: &mut [[u32; WIDTH]],
) {
    vectorized!({
        for (out, &x) in ranks.iter_mut().zip(channel) {
            *out = rank(x);
        }
        planes.deal(ranks, dealt);
        for (number, out) in winners.iter_mut().enumerate() {
            let (mut best, mut winner) = ([i32::MIN; WIDTH], [0; WIDTH]);
            for &(start, distance) in taps {
                let ranks = &dealt[number * WIDTH + start..][..WIDTH];
                for lane in 0..WIDTH {
                    winner[lane] =
                        select_unpredictable(ranks[lane] > best[lane], distance, winner[lane]);
                    best[lane] = best[lane].max(ranks[lane]);
                }
            }
            *out = winner;
        }
    });
}
