//! Task 4.1: `slide` and its two gradients, each reached through `Tensor::conv1d`.

use ndarray::array;

use crate::support::calls::{Call, dense, nonzero};
use crate::support::convolutions::Part::{InputGradient, Output, WeightGradient};
use crate::support::convolutions::{
    ANY, CHANNELS, PLAIN, Part, Variety, check_convolutions, check_cost_of_options,
    check_large_convolution, check_unround_sizes, check_unusual_numbers, convolution,
};
use crate::support::layouts::Layout;
use crate::support::{grade, grade_slow};

const BATCHES: Variety = Variety {
    batch: 1..=3,
    ..CHANNELS
};
const STRIDES: Variety = Variety { stride: 3, ..PLAIN };
const TAILS: Variety = Variety {
    tail: true,
    ..STRIDES
};

fn check(part: Part, variety: Variety) {
    check_convolutions(1, part, variety);
}

fn chapter_example() -> Call {
    let input = dense(&[1., 3., 2., 0., 4.], &[1, 1, 5]);
    convolution(input, dense(&[2., 1., -1.], &[1, 1, 3]), &[1], &[1])
}

#[test]
fn slide_with_one_channel() {
    grade(
        "slide: at place p, tap t reads position p + t, and the products of all the taps are added",
        || {
            check(Output, PLAIN);
            chapter_example().check_value(&array![[[3., 8., 0.]]].into_dyn(), &|_| {});
        },
    );
}

#[test]
fn slide_with_channels_and_a_batch() {
    grade(
        "slide: the weight is [outputs, channels, taps], and each output adds up every channel of \
         its own example",
        || check(Output, BATCHES),
    );
}

#[test]
fn slide_with_a_stride() {
    grade("slide: the stride separates places, and not taps", || {
        check(Output, STRIDES)
    });
}

#[test]
fn slide_leaves_out_the_tail() {
    grade(
        "slide: a tail too short for the kernel makes no place, so each tap reads exactly \
         `steps.places` elements",
        || check(Output, TAILS),
    );
}

#[test]
fn slide_with_a_dilation() {
    grade(
        "slide: tap t begins at t × dilation, whatever the stride",
        || check(Output, ANY),
    );
}

#[test]
fn input_gradient_with_one_channel() {
    grade(
        "input_gradient: a position that several taps read gets the sum of their contributions, and tap \
         t's contribution begins at position t",
        || {
            check(InputGradient, PLAIN);
            let grad = dense(&[1., 2., -1.], &[1, 1, 3]);
            let expected = array![[[2., 5., -1., -3., 1.]]].into_dyn();
            chapter_example().check_gradient(0, &grad, &expected, &|_| {});
        },
    );
}

#[test]
fn input_gradient_with_channels_and_a_batch() {
    grade(
        "input_gradient sums over the outputs, so a tap's matrix must be transposed. A reshape is \
         not a transpose",
        || check(InputGradient, BATCHES),
    );
}

#[test]
fn input_gradient_with_a_stride() {
    grade(
        "input_gradient: one tap's contributions lie a stride apart, with zeros between them",
        || check(InputGradient, STRIDES),
    );
}

#[test]
fn input_gradient_is_zero_on_the_tail() {
    grade(
        "input_gradient must be `length` long, with zeros for a tail that no tap read",
        || check(InputGradient, TAILS),
    );
}

#[test]
fn input_gradient_with_a_dilation() {
    grade(
        "input_gradient: tap t's contribution begins at t × dilation",
        || check(InputGradient, ANY),
    );
}

#[test]
fn weight_gradient_with_one_channel() {
    grade(
        "weight_gradient: a tap's gradient is the sum, over the places, of `grad` times what that \
         tap read",
        || {
            check(WeightGradient, PLAIN);
            let grad = dense(&[1., 2., -1.], &[1, 1, 3]);
            let expected = array![[[5., 7., -2.]]].into_dyn();
            chapter_example().check_gradient(1, &grad, &expected, &|_| {});
        },
    );
}

#[test]
fn weight_gradient_with_channels_and_a_batch() {
    grade(
        "weight_gradient is [outputs, channels, taps], and sums over every example of the batch",
        || check(WeightGradient, BATCHES),
    );
}

#[test]
fn weight_gradient_with_a_stride_and_a_dilation() {
    grade(
        "weight_gradient: each tap must read just what it read in `slide`, with the same stride, \
         dilation and tail",
        || check(WeightGradient, ANY),
    );
}

#[test]
fn an_empty_batch() {
    grade_slow(
        "the batch may be empty. Then there is no example 0, and `reshape` cannot work out a size \
         of -1",
        || {
            for part in [Output, InputGradient, WeightGradient] {
                check(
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

fn check_twice(which: usize) {
    let [input, weight] = [[2, 2, 7], [3, 2, 2]].map(|shape| nonzero(&Layout::dense(&shape)));
    convolution(input, weight, &[2], &[3]).check_twice(which);
    // A 0 has a slope like any other number, and so has a kernel of one tap.
    for taps in [&[0., 2.][..], &[3.]] {
        let input = dense(&[1., 0., -2.], &[1, 1, 3]);
        convolution(input, dense(taps, &[1, 1, taps.len()]), &[1], &[1]).check_twice(which);
    }
}

#[test]
fn input_gradient_stays_on_the_graph() {
    grade(
        "input_gradient leaves the graph: use no `to_vec`, `detach` or `no_grad`, on either \
         argument",
        || check_twice(0),
    );
}

#[test]
fn weight_gradient_stays_on_the_graph() {
    grade(
        "weight_gradient leaves the graph: use no `to_vec`, `detach` or `no_grad`, on either \
         argument",
        || check_twice(1),
    );
}

#[test]
fn unusual_numbers() {
    grade(
        "every product counts as it is, in the type of the arguments: clamp nothing, convert \
         nothing, and give 0, ∞ and NaN no case of their own",
        || check_unusual_numbers(1),
    );
}

#[test]
fn unround_sizes() {
    grade(
        "a size is capped, or a last, partial block is left out: any of them may be large",
        || check_unround_sizes(1),
    );
}

#[test]
fn a_long_sequence() {
    grade_slow(
        "a loop over the places makes millions of tiny tensors: loop over the taps",
        || check_large_convolution(&[1, 1, 1 << 22], &[1, 1, 2]),
    );
}

#[test]
fn many_channels() {
    grade_slow(
        "a broadcast `*` stores every product before the sum: `matmul` sums as it goes",
        // One tap's products would fill 1.2 GB, which is more than a test may use.
        || check_large_convolution(&[1, 512, 1001], &[600, 512, 2]),
    );
}

#[test]
fn every_option_is_as_cheap() {
    grade_slow(
        "whatever the options and the shape, sum the products with `matmul`, and take all the \
         places at once",
        || check_cost_of_options(1),
    );
}
