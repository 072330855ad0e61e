//! Task 4.2: `im2col` and `col2im` on plain slices, and `correlate` through `Tensor::conv2d`.

use matchstick::prelude::*;
use matchstick::tensor_ops::Window;
use matchstick::tensor_ops::columns::{col2im, im2col};
use ndarray::{Array2, array, s};
use proptest::prelude::*;

use crate::support::calls::{dense, nonzero};
use crate::support::convolutions::Part::{InputGradient, Output, WeightGradient};
use crate::support::convolutions::{
    ANY, CHANNELS, PLAIN, Variety, check_convolutions, check_cost_of_options,
    check_large_convolution, check_unround_sizes, check_unusual_numbers, convolution,
};
use crate::support::layouts::Layout;
use crate::support::tensors::quarters;
use crate::support::{
    expect_all_close, expect_eq, for_all, for_each, grade, grade_slow, seed, suspect,
};

/// Shapes of images, each with a window that fits. Its stride and dilation are at most those given.
fn windows(stride: usize, dilation: usize) -> impl Strategy<Value = ([usize; 2], Window)> {
    let axis = || (1..=3_usize, 1..=stride, 1..=dilation, 0..=5_usize);
    [axis(), axis()].prop_map(|axes| {
        let shape = axes.map(|(taps, _, dilation, room)| (taps - 1) * dilation + 1 + room);
        let window = Window::new(axes.map(|a| a.0), axes.map(|a| a.1), axes.map(|a| a.2));
        (shape, window)
    })
}

/// Which pixel each element of the columns comes from, by ndarray's slicing.
fn sources(shape: [usize; 2], window: Window) -> Vec<usize> {
    let image = Array2::from_shape_fn(shape, |(row, column)| row * shape[1] + column);
    let span = [0, 1].map(|a| (window.size[a] - 1) * window.dilation[a] + 1);
    let under_window = image.windows_with_stride(span, window.stride).into_iter();
    let patches: Vec<Vec<usize>> = under_window
        .map(|patch| {
            let taps = patch.slice(s![..;window.dilation[0], ..;window.dilation[1]]);
            taps.iter().copied().collect()
        })
        .collect();
    let of_tap = |tap: usize| patches.iter().map(move |patch| patch[tap]);
    (0..patches[0].len()).flat_map(of_tap).collect()
}

fn check_im2col((shape, window): ([usize; 2], Window)) {
    const UNWRITTEN: usize = 999;
    let image: Vec<usize> = (0..shape[0] * shape[1]).collect();
    let expected = sources(shape, window);
    let mut columns = vec![UNWRITTEN; expected.len()];
    im2col(&image, shape, window, &mut columns);
    suspect(
        columns.contains(&UNWRITTEN) && !expected.contains(&UNWRITTEN),
        "im2col leaves some of `columns` unwritten: 999 is what was there before",
    );
    let taps = window.size[0] * window.size[1];
    let places = expected.len() / taps;
    let by_place = (0..expected.len()).map(|i| expected[i % taps * places + i / taps]);
    suspect(
        by_place.eq(columns.iter().copied()),
        "im2col has the places outermost, but the taps come first",
    );
    expect_eq("im2col of the pixels 0, 1, 2 and so on", columns, expected);
}

fn check_col2im((shape, window): ([usize; 2], Window)) {
    manual_seed(seed());
    let sources = sources(shape, window);
    let columns: Vec<f64> = sources.iter().map(|_| quarters(1, 99) * 4.0).collect();
    let pixels = 0..shape[0] * shape[1];
    let mut by_pixel = vec![Vec::new(); pixels.len()];
    for (&source, &contribution) in sources.iter().zip(&columns) {
        by_pixel[source].push(contribution);
    }
    let contributions = |pixel: usize| by_pixel[pixel].iter().copied();
    let expected: Vec<f64> = (pixels.clone())
        .map(|pixel| contributions(pixel).fold(0.0, |total, contribution| total + contribution))
        .collect();
    let mut image = vec![0.0; expected.len()];
    col2im(&columns, shape, window, &mut image);
    let overlapped: Vec<usize> = pixels
        .filter(|&pixel| contributions(pixel).count() > 1)
        .collect();
    let everywhere = |sign: &dyn Fn(usize) -> bool| {
        !overlapped.is_empty() && overlapped.iter().all(|&pixel| sign(pixel))
    };
    suspect(
        everywhere(&|pixel| image[pixel] == expected[pixel] / contributions(pixel).count() as f64),
        "col2im takes the mean where windows overlap, but a gradient is their sum",
    );
    suspect(
        everywhere(&|pixel| contributions(pixel).any(|contribution| contribution == image[pixel])),
        "col2im overwrites where windows overlap: it must add",
    );
    expect_all_close(
        format_args!("col2im of {columns:?}"),
        &image,
        &expected,
        1e-12,
    );
}

#[test]
fn im2col_with_steps_of_one() {
    grade(
        "im2col: each pair is height and then width, a row of the image is `shape[1]` long, and \
         the columns go by tap row, tap column, place row, place column",
        || for_all("(shape, window)", windows(1, 1), check_im2col),
    );
}

#[test]
fn im2col_with_strides() {
    grade(
        "im2col: places are `stride[0]` rows and `stride[1]` columns apart, and a tail makes no \
         place",
        || for_all("(shape, window)", windows(3, 1), check_im2col),
    );
}

#[test]
fn im2col_with_dilations() {
    grade(
        "im2col: taps are `dilation[0]` rows and `dilation[1]` columns apart",
        || for_all("(shape, window)", windows(3, 3), check_im2col),
    );
}

#[test]
fn col2im_with_steps_of_one() {
    grade(
        "col2im must walk the columns in the same order as im2col, and add to the pixel that \
         im2col read",
        || for_all("(shape, window)", windows(1, 1), check_col2im),
    );
}

#[test]
fn col2im_with_strides_and_dilations() {
    grade(
        "col2im needs the same strides and dilations as im2col, and leaves alone a pixel that no \
         tap read",
        || for_all("(shape, window)", windows(3, 3), check_col2im),
    );
}

#[test]
fn large_images_and_windows() {
    grade(
        "an image or a window may be of any size: count in `usize`, and cap nothing",
        || {
            let cases = [
                ([18, 21], Window::new([17, 19], [1, 1], [1, 1])),
                ([2, 1031], Window::new([2, 2], [1, 1], [1, 1])),
                ([1031, 2], Window::new([2, 1], [1, 1], [1, 1])),
                ([263, 271], Window::new([2, 3], [61, 37], [17, 19])),
            ];
            for_each("(shape, window)", cases, |&case| {
                check_im2col(case);
                check_col2im(case);
            });
        },
    );
}

#[test]
fn correlate_with_one_channel() {
    grade(
        "correlate: the result's last axes are place rows and then place columns, and the \
         weight's taps go in the same order as the columns'",
        || {
            check_convolutions(2, Output, PLAIN);
            let image = dense(
                &[1., 2., 0., 3., 4., 1., 5., 2., 0., 3., 1., 6.],
                &[1, 1, 3, 4],
            );
            let kernel = dense(&[1., 2., 0., -1.], &[1, 1, 2, 2]);
            let expected = array![[[[4., -3., 4.], [3., 10., 3.]]]].into_dyn();
            convolution(image, kernel, &[1, 1], &[1, 1]).check_value(&expected, &|_| {});
        },
    );
}

#[test]
fn correlate_with_channels() {
    grade_slow(
        "correlate sums over channels and taps together, so both factors must list those in one \
         order. `reshape` moves no axis: only `permute` does",
        || check_convolutions(2, Output, CHANNELS),
    );
}

#[test]
fn correlate_with_a_batch() {
    grade_slow(
        "correlate mixes up the examples: keep the batch as the first axis, and let `matmul` \
         broadcast the weight",
        || {
            check_convolutions(
                2,
                Output,
                Variety {
                    batch: 2..=3,
                    ..CHANNELS
                },
            )
        },
    );
}

#[test]
fn correlate_with_strides_and_dilations() {
    grade_slow(
        "correlate: `window.places` gives the size of the result, whatever the stride and dilation",
        || check_convolutions(2, Output, ANY),
    );
}

#[test]
fn correlate_has_a_gradient_for_its_input() {
    grade_slow(
        "correlate must reach its input by tensor operations alone, such as `Tensor::im2col`, \
         whose rule is your col2im",
        || check_convolutions(2, InputGradient, ANY),
    );
}

#[test]
fn correlate_has_a_gradient_for_its_weight() {
    grade_slow(
        "correlate must reach its weight by tensor operations alone",
        || {
            check_convolutions(2, WeightGradient, ANY);
        },
    );
}

#[test]
fn correlate_with_an_empty_batch() {
    grade_slow(
        "the batch may be empty. Then there is no example 0, and `reshape` cannot work out a size \
         of -1",
        || {
            for part in [Output, InputGradient, WeightGradient] {
                check_convolutions(
                    2,
                    part,
                    Variety {
                        batch: 0..=0,
                        ..ANY
                    },
                );
            }
        },
    );
}

#[test]
fn correlate_has_second_derivatives() {
    grade(
        "part of correlate is off the graph: use no `to_vec`, `detach` or `no_grad`",
        || {
            let shapes = [[2, 2, 3, 4], [2, 2, 2, 2]];
            let [input, weight] = shapes.map(|shape| nonzero(&Layout::dense(&shape)));
            let call = convolution(input, weight, &[1, 2], &[2, 1]);
            call.check_twice(0);
            call.check_twice(1);
        },
    );
}

#[test]
fn unusual_numbers() {
    grade_slow(
        "in col2im and correlate, every number counts as it is: clamp nothing, convert nothing, \
         and give 0, ∞ and NaN no case of their own",
        || check_unusual_numbers(2),
    );
}

#[test]
fn correlate_with_unround_sizes() {
    grade_slow(
        "a size is capped, or a last, partial block is left out: any of them may be large",
        || check_unround_sizes(2),
    );
}

#[test]
fn correlate_with_many_channels() {
    grade_slow(
        "a broadcast `*` stores every product before the sum: `matmul` sums as it goes",
        // The products would fill 1.2 GB, which is more than a test may use.
        || check_large_convolution(&[1, 128, 32, 34], &[600, 128, 2, 2]),
    );
}

#[test]
fn correlate_with_a_large_image() {
    grade(
        "a loop over the places makes millions of tiny tensors: unroll the image once",
        || check_large_convolution(&[1, 1, 1024, 2048], &[1, 1, 1, 2]),
    );
}

#[test]
fn every_option_is_as_cheap() {
    grade_slow(
        "whatever the options and the shape, sum the products with `matmul`, and take all the \
         places at once",
        || check_cost_of_options(2),
    );
}
