//! Generated images, for trying a model with nothing to download.

use rand::RngExt;

use super::{ImageData, ImageSet};
use crate::random::with_generator;
use crate::tensor::Tensor;

const SIDE: usize = 16;

/// The seven bars of a clock's digit, as the first and last row and the first and last column.
const BARS: [[usize; 4]; 7] = [
    [0, 1, 0, 6],
    [0, 5, 5, 6],
    [5, 11, 5, 6],
    [10, 11, 0, 6],
    [5, 11, 0, 1],
    [0, 5, 0, 1],
    [5, 6, 0, 6],
];

/// For each digit, bit `i` says whether bar `i` is lit.
const LIT: [u8; 10] = [0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f];

impl ImageData {
    /// Random 16 × 16 pictures of a digital clock's ten digits, each shifted and under noise.
    pub fn generated(train_count: usize, test_count: usize) -> Self {
        Self {
            train: digits(train_count),
            test: digits(test_count),
            classes: LIT.len(),
        }
    }
}

fn digits(count: usize) -> ImageSet {
    let (mut pixels, mut labels) = (Vec::new(), Vec::new());
    with_generator(|generator| {
        for _ in 0..count {
            let digit = generator.random_range(0..LIT.len());
            let (down, across) = (generator.random_range(0..5), generator.random_range(2..8));
            let mut image: [f32; SIDE * SIDE] =
                std::array::from_fn(|_| generator.random_range(0.0..0.4));
            for (bar, [top, bottom, left, right]) in BARS.into_iter().enumerate() {
                if LIT[digit] >> bar & 1 == 1 {
                    for row in top..=bottom {
                        let start = (down + row) * SIDE + across;
                        image[start + left..=start + right].fill(generator.random_range(0.5..1.0));
                    }
                }
            }
            pixels.extend(image);
            labels.push(digit as i64);
        }
    });
    ImageSet {
        images: Tensor::from_vec(pixels, [count, 1, SIDE, SIDE]),
        labels: Tensor::from_vec(labels, count),
    }
}
