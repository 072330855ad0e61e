//! Task 4.8: the tiled convolution.
//!
//! A convolution with no workgroup memory passes all but the last two tests.

use matchstick::kernel_check::Run;
use matchstick::tensor_ops::wgsl::{self, MOST_TAPS, TILE};
use ndarray::{Array4, ArrayD, Ix4, s};

use crate::support::kernels::{Job, expect_each_at_most, floats, scattered};
use crate::support::layouts::{Layout, read};
use crate::support::{expect, for_each, grade};

#[derive(Debug)]
struct Case {
    images: [usize; 4],
    weight: [usize; 4],
    padding: [usize; 2],
}

/// One image of one channel, and one output.
fn plain(image: [usize; 2], taps: [usize; 2], padding: [usize; 2]) -> Case {
    Case {
        images: [1, 1, image[0], image[1]],
        weight: [1, 1, taps[0], taps[1]],
        padding,
    }
}

/// Pads the images for real, and multiplies each window of them by the weight.
fn by_windows(x: &Array4<f64>, weight: &Array4<f64>, [above, left]: [usize; 2]) -> ArrayD<f64> {
    let ((batch, channels, height, width), (outputs, _, rows, columns)) = (x.dim(), weight.dim());
    let (tall, wide) = (height + 2 * above, width + 2 * left);
    let mut padded = Array4::zeros((batch, channels, tall, wide));
    let middle = s![.., .., above..above + height, left..left + width];
    padded.slice_mut(middle).assign(x);
    let shape = (batch, outputs, tall + 1 - rows, wide + 1 - columns);
    let results = Array4::from_shape_fn(shape, |(image, output, row, column)| {
        let window = padded.slice(s![image, .., row..row + rows, column..column + columns]);
        (&window * &weight.slice(s![output, .., .., ..])).sum()
    });
    results.into_dyn()
}

impl Case {
    fn job(&self) -> (Job, ArrayD<f64>) {
        let x = floats(&Layout::dense(&self.images));
        let weight = scattered(&Layout::dense(&self.weight), |x| x + 0.5);
        let launch = wgsl::conv(self.images, self.weight, self.padding);
        let job = Job::new(launch, TILE * TILE, &[("x", &x), ("weight", &weight)]);
        let [x, weight] = [x, weight].map(|x| read(&x).into_dimensionality::<Ix4>().unwrap());
        (job, by_windows(&x, &weight, self.padding))
    }

    fn check(&self) -> Run {
        let (job, expected) = self.job();
        job.check(&expected)
    }
}

fn check_each<const N: usize>(cases: [Case; N]) {
    for_each("case", cases, |case| drop(case.check()));
}

#[test]
fn one_tap() {
    grade(
        "with one tap, each result is its own pixel times that tap's weight",
        || check_each([plain([16, 16], [1, 1], [0, 0])]),
    );
}

#[test]
fn a_window_reaches_past_the_tile() {
    grade(
        "tap [r, c] reads r rows below and c columns to the right, so a tile needs a border of pixels beyond its results",
        || check_each([plain([18, 18], [3, 3], [0, 0])]),
    );
}

#[test]
fn a_window_that_is_not_square() {
    grade(
        "a row of the weight has `tap_columns` taps, and a row of the image has `width` pixels",
        || {
            check_each([
                plain([17, 19], [2, 4], [0, 0]),
                plain([18, 16], [3, 1], [0, 0]),
            ])
        },
    );
}

#[test]
fn a_tile_that_overhangs() {
    grade(
        "a thread with no result must not write one, but still loads for the others, and only from inside the image",
        || check_each([plain([5, 7], [2, 3], [0, 0]), plain([3, 3], [3, 3], [0, 0])]),
    );
}

#[test]
fn padding() {
    grade(
        "a pixel outside the image is 0: test its row and its column apart, or the end of one row wraps into the next",
        || {
            check_each([
                plain([4, 5], [3, 3], [1, 1]),
                plain([4, 5], [2, 3], [0, 2]),
                plain([1, 2], [2, 1], [3, 1]),
            ])
        },
    );
}

#[test]
fn several_tiles() {
    grade(
        "rows and columns count from the tile's, and a tile's border holds its neighbours' pixels",
        || check_each([plain([18, 35], [2, 3], [1, 1])]),
    );
}

#[test]
fn the_largest_window() {
    grade(
        "the tile of pixels must have room for `MOST_TAPS` taps each way, and all of it must be loaded",
        || check_each([plain([22, 22], [MOST_TAPS; 2], [0, 0])]),
    );
}

#[test]
fn several_channels() {
    grade(
        "each channel has its own pixels and its own taps, and all add to one total",
        || {
            check_each([Case {
                images: [1, 3, 4, 5],
                weight: [1, 3, 2, 2],
                padding: [1, 0],
            }])
        },
    );
}

#[test]
fn several_images_and_outputs() {
    grade(
        "the tile's image picks the pixels, its output picks the weights, and the two together pick the results",
        || {
            check_each([Case {
                images: [2, 2, 3, 4],
                weight: [3, 2, 1, 2],
                padding: [0, 0],
            }])
        },
    );
}

#[test]
fn two_dispatches() {
    grade(
        "a job may take several dispatches, and `workgroup_id` starts again in each: use `tile_of`",
        || {
            let (job, expected) = plain([2, 20], [1, 2], [0, 0]).job();
            job.check_in_two_dispatches(&expected);
        },
    );
}

/// Two channels of an image that is just what one workgroup needs.
const ONE_TILE: Case = Case {
    images: [1, 2, 18, 18],
    weight: [1, 2, 3, 3],
    padding: [0, 0],
};

#[test]
fn a_workgroup_reads_each_pixel_once() {
    grade(
        "copy the tile's pixels to workgroup memory, and let every thread take its window from there",
        || {
            let reads: usize = ONE_TILE.check().reads("x").iter().sum();
            let pixels = ONE_TILE.images.iter().product();
            expect(
                reads <= pixels,
                format_args!("`x` is read {reads} times, and {pixels} would do"),
            );
        },
    );
}

#[test]
fn the_threads_share_the_reading() {
    grade(
        "spread the loading over all the threads, so that none reads more than 4 pixels of a channel",
        || {
            let channels = ONE_TILE.images[1];
            expect_each_at_most(&ONE_TILE.check().reads("x"), 4 * channels, "reads `x`");
        },
    );
}
