//! Task 4.3: `average_pool` and `max_pool`, reached through `avg_pool2d` and `max_pool2d`.
//!
//! The right results come from listing the real pixels under each window.

use std::ops::RangeInclusive;

use matchstick::prelude::*;
use matchstick::random::permutation;
use matchstick::tensor_data::TensorData;
use ndarray::{ArrayD, IxDyn, array};
use proptest::prelude::*;

use crate::support::calls::{Call, dense, nonzero};
use crate::support::layouts::{Layout, elements, read, twists};
use crate::support::networks::{expect_leading_digits, unround};
use crate::support::tensors::{array, quarters, resembles, tensor, without_looping};
use crate::support::{
    expect, expect_close, expect_eq, for_all, for_each, grade, grade_slow, seed, suspect,
};

#[derive(Clone, Copy, PartialEq)]
enum Pool {
    Average,
    Max,
}

#[derive(Clone, Copy, Debug)]
struct Windows {
    size: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
}

const TWO_BY_TWO: Windows = Windows {
    size: [2, 2],
    stride: [2, 2],
    padding: [0, 0],
};
const PADDED: Windows = Windows {
    padding: [1, 1],
    ..TWO_BY_TWO
};

impl Windows {
    fn pool(self, pool: Pool, x: &Tensor) -> Tensor {
        match pool {
            Pool::Average => x.avg_pool2d(self.size, self.stride, self.padding),
            Pool::Max => x.max_pool2d(self.size, self.stride, self.padding),
        }
    }

    fn call(self, pool: Pool, input: TensorData<f64>) -> Call {
        let name = if pool == Pool::Max {
            "max_pool"
        } else {
            "average_pool"
        };
        let written = format!("{name} with {self:?}");
        Call::new(written, vec![("input", input)], move |x| {
            self.pool(pool, &x[0])
        })
    }

    /// The indices of the real pixels under the window at `place`, in row-major order.
    fn under(self, place: &IxDyn, shape: &[usize]) -> Vec<[usize; 4]> {
        let [rows, columns] = [0, 1].map(|a| {
            let start = place[2 + a] * self.stride[a];
            let end = start + self.size[a] - self.padding[a];
            start.saturating_sub(self.padding[a])..end.min(shape[2 + a])
        });
        let row = |r: usize| columns.clone().map(move |c| [place[0], place[1], r, c]);
        rows.flat_map(row).collect()
    }
}

/// How a test's windows lie. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq)]
enum Lie {
    SideBySide,
    AnyStride,
    Padded,
}

type Case = (Layout, Windows, Layout);

fn cases(lie: Lie, batch: RangeInclusive<usize>) -> impl Strategy<Value = Case> {
    let axis = move || {
        let choices = (1..=4_usize, 1..=3_usize, 0..=2_usize, 0..=4_usize);
        choices.prop_map(move |(size, stride, padding, room)| match lie {
            Lie::SideBySide => (size * stride, size, size, 0),
            Lie::AnyStride => (size + room, size, stride, 0),
            Lie::Padded => {
                let padding = padding.min(size / 2);
                ((size - 2 * padding).max(1) + room, size, stride, padding)
            }
        })
    };
    let choices = (batch, 1..=2_usize, [axis(), axis()], twists(), twists());
    choices.prop_map(|(batch, channels, axes, input, grad)| {
        let [down, across] =
            axes.map(|(length, size, stride, padding)| (length + 2 * padding - size) / stride + 1);
        let windows = Windows {
            size: axes.map(|a| a.1),
            stride: axes.map(|a| a.2),
            padding: axes.map(|a| a.3),
        };
        let input = input.apply(&[batch, channels, axes[0].0, axes[1].0]);
        (input, windows, grad.apply(&[batch, channels, down, across]))
    })
}

/// For each window, the pixels that its result is made of, and the weight of each.
fn recipes(pool: Pool, windows: Windows, x: &ArrayD<f64>, places: &[usize]) -> Recipes {
    ArrayD::from_shape_fn(places, |place| {
        let pixels = windows.under(&place, x.shape()).into_iter();
        let weight = 1.0 / (windows.size[0] * windows.size[1]) as f64;
        match pool {
            Pool::Average => pixels.map(|at| (at, weight)).collect(),
            Pool::Max => {
                let beats = |at: [usize; 4], best: [usize; 4]| x[at] > x[best] || x[at].is_nan();
                let first_best = pixels.reduce(|best, at| if beats(at, best) { at } else { best });
                vec![(first_best.expect("no window is all padding"), 1.0)]
            }
        }
    })
}

type Recipes = ArrayD<Vec<([usize; 4], f64)>>;

fn pooled(recipes: &Recipes, x: &ArrayD<f64>) -> ArrayD<f64> {
    recipes.map(|parts| parts.iter().map(|&(at, weight)| x[at] * weight).sum())
}

fn sent_back(recipes: &Recipes, grad: &ArrayD<f64>, shape: &[usize]) -> ArrayD<f64> {
    let mut totals = ArrayD::zeros(shape);
    for (parts, g) in recipes.iter().zip(grad) {
        for &(at, weight) in parts {
            totals[at] += g * weight;
        }
    }
    totals
}

fn check_values(pool: Pool, lie: Lie, batch: RangeInclusive<usize>, pixel: fn() -> f64) {
    for_all(
        "(input, windows, result)",
        cases(lie, batch),
        |(input, windows, result)| {
            manual_seed(seed());
            let input = input.filled(|_| pixel());
            let x = read(&input);
            let recipes = recipes(pool, windows, &x, &result.shape);
            let expected = pooled(&recipes, &x);
            windows.call(pool, input).check_value(&expected, &|got| {
                let transposed = expected.clone().permuted_axes(vec![0, 1, 3, 2]);
                suspect(
                    got.shape() == transposed.shape() && resembles(got, &transposed),
                    "the result is transposed: place rows come before place columns",
                );
                if pool == Pool::Average {
                    let taps = (windows.size[0] * windows.size[1]) as f64;
                    let scaled = &expected * taps;
                    suspect(
                        lie != Lie::Padded && resembles(got, &scaled),
                        "this is each window's sum, not its mean",
                    );
                    suspect(
                        resembles(got, &(scaled / recipes.map(|parts| parts.len() as f64))),
                        "this divides by the number of real pixels, but padding counts too",
                    );
                } else if lie == Lie::Padded {
                    suspect(
                        array(got)
                            .iter()
                            .zip(&expected)
                            .any(|(&got, &best)| got == 0.0 && best < 0.0),
                        "padding wins the maximum: a 0 beats every negative pixel",
                    );
                }
            });
        },
    );
}

fn check_gradients(pool: Pool, fill: fn(&Layout) -> TensorData<f64>) {
    for_all(
        "(input, windows, grad)",
        cases(Lie::Padded, 1..=2),
        |(input, windows, grad)| {
            manual_seed(seed());
            let (input, grad) = (fill(&input), nonzero(&grad));
            let x = read(&input);
            let recipes = recipes(pool, windows, &x, grad.shape());
            let expected = sent_back(&recipes, &read(&grad), x.shape());
            windows
                .call(pool, input)
                .check_gradient(0, &grad, &expected, &|_| {});
        },
    );
}

/// Checks the leading digits of both poolings, and of their gradients for one of about `size`.
fn check_digits(windows: Windows, x: &ArrayD<f64>, dtype: DType, size: f64) {
    let input = tensor(x, dtype).to_device(Device::Naive).requires_grad();
    let (x, mut places) = (array(&input), x.shape().to_vec());
    for a in 0..2 {
        let room = places[2 + a] + 2 * windows.padding[a] - windows.size[a];
        places[2 + a] = room / windows.stride[a] + 1;
    }
    for (pool, name) in [(Pool::Average, "average_pool"), (Pool::Max, "max_pool")] {
        let (got, recipes) = (
            windows.pool(pool, &input),
            recipes(pool, windows, &x, &places),
        );
        let expected = pooled(&recipes, &x);
        expect_leading_digits(format_args!("{name}'s result"), &got, &expected);
        if pool == Pool::Average || expected.iter().all(|&best| best > f64::NEG_INFINITY) {
            let grad = unround(&places) * size;
            expect(
                got.is_tracked(),
                format_args!("{name}'s result is not tracked"),
            );
            let grads = got.backward_from(&tensor(&grad, dtype).to_device(Device::Naive));
            let expected = sent_back(&recipes, &grad, x.shape());
            expect_leading_digits(format_args!("{name}'s gradient"), &grads[&input], &expected);
        }
    }
}

/// Never 0, which has a test of its own.
fn any_pixel() -> f64 {
    quarters(1, 20).copysign(quarters(-1, 0))
}

/// Pixels of either sign that all differ, so that no window has a tie.
fn distinct(layout: &Layout) -> TensorData<f64> {
    let count: usize = layout.shape.iter().product();
    let centred = |rank: usize| rank as f64 - (count / 2) as f64;
    let pixels: Vec<f64> = permutation(count).into_iter().map(centred).collect();
    dense(&pixels, &layout.shape)
}

#[test]
fn average_pool_of_windows_side_by_side() {
    grade_slow(
        "average_pool: im2col gives [batch, channels, tap rows, tap columns, place rows, place \
         columns], and the mean is over both axes of taps",
        || check_values(Pool::Average, Lie::SideBySide, 1..=2, any_pixel),
    );
}

#[test]
fn average_pool_with_any_stride() {
    grade(
        "average_pool: windows may overlap, or leave gaps and a tail, so a reshape cannot find \
         them",
        || check_values(Pool::Average, Lie::AnyStride, 1..=2, any_pixel),
    );
}

#[test]
fn average_pool_with_padding() {
    grade(
        "average_pool: `padding` is [rows, columns] and goes on both sides, but `pad` takes the \
         last axis first",
        || check_values(Pool::Average, Lie::Padded, 1..=2, any_pixel),
    );
}

#[test]
fn average_pool_shares_its_gradient() {
    grade_slow(
        "average_pool must be made by tensor operations alone, and a pixel of 0 has a gradient too",
        || {
            check_gradients(Pool::Average, nonzero);
            check_gradients(Pool::Average, |layout| layout.filled(|_| quarters(-1, 1)));
        },
    );
}

#[test]
fn max_pool_of_windows_side_by_side() {
    grade_slow(
        "max_pool takes one maximum over both axes of taps, for each channel and place by itself, \
         and it may be negative",
        || check_values(Pool::Max, Lie::SideBySide, 1..=2, any_pixel),
    );
}

#[test]
fn max_pool_with_any_stride() {
    grade(
        "max_pool: windows may overlap, or leave gaps and a tail, so a reshape cannot find them",
        || check_values(Pool::Max, Lie::AnyStride, 1..=2, any_pixel),
    );
}

#[test]
fn max_pool_with_padding() {
    grade(
        "max_pool: `padding` is [rows, columns] and goes on both sides, but `pad` takes the last \
         axis first",
        || check_values(Pool::Max, Lie::Padded, 1..=2, || quarters(1, 20)),
    );
}

#[test]
fn max_pool_never_picks_the_padding() {
    grade("max_pool: padding must lose to every real pixel", || {
        check_values(Pool::Max, Lie::Padded, 1..=2, || quarters(-20, -1));
    });
}

#[test]
fn max_pool_tells_a_real_zero_from_padding() {
    grade(
        "max_pool: a real pixel may be 0 too, so find the padding by its place, and not by its \
         value",
        || check_values(Pool::Max, Lie::Padded, 1..=2, || quarters(-2, 0)),
    );
}

#[test]
fn max_pool_at_the_extremes() {
    grade(
        "max_pool must hand on a pixel untouched: no finite padding is low enough, adding to the \
         pixels rounds them, and 0 × ∞ is NaN",
        || {
            let inf = f64::INFINITY;
            let pixels = [-1e300, -inf, -2.0, -inf, 1e-300, -1e300, 3.0, 4.0, inf];
            let x = Tensor::from_vec(pixels.to_vec(), [1, 1, 3, 3]);
            let got = PADDED.pool(Pool::Max, &x).to_vec::<f64>();
            let what = format_args!("max_pool of {pixels:?}, as 3 × 3, with {PADDED:?}");
            expect_eq(what, got, [-1e300, -2.0, 3.0, inf]);
            for pixel in [-inf, 1e-300] {
                let x = Tensor::from_vec(vec![pixel, -inf], [1, 1, 1, 2]);
                let got = PADDED.pool(Pool::Max, &x).to_vec::<f64>();
                let what = format_args!("max_pool of [{pixel:?}, -inf] with {PADDED:?}");
                expect_eq(what, got, [pixel, -inf]);
            }
        },
    );
}

#[test]
fn max_pool_passes_on_a_nan() {
    grade(
        "max_pool: every comparison with NaN is false, so `gt` and `eq` lose it. `argmax` picks it",
        || {
            for position in 0..4 {
                let mut pixels = [1., 2., 5., 6., 3., 4., 7., 8.];
                pixels[position / 2 * 4 + position % 2] = f64::NAN;
                let x = Tensor::from_vec(pixels.to_vec(), [1, 1, 2, 4]);
                let got = TWO_BY_TWO.pool(Pool::Max, &x).to_vec::<f64>();
                expect(
                    got[0].is_nan() && got[1] == 8.0,
                    format_args!("max_pool of {pixels:?}, as 2 × 4, is {got:?} and not [NaN, 8.0]"),
                );
            }
        },
    );
}

#[test]
fn max_pool_sends_the_gradient_to_the_winner() {
    grade(
        "max_pool must pick its result from the input by tensor operations, such as `gather`",
        || check_gradients(Pool::Max, distinct),
    );
}

#[test]
fn max_pool_gives_a_tie_to_the_first() {
    grade(
        "max_pool: of equal maxima, the first in row-major order takes the whole gradient. `amax` \
         and `maximum` would share it",
        || {
            let call = TWO_BY_TWO.call(Pool::Max, dense(&[1., 7., 7., 7.], &[1, 1, 2, 2]));
            let expected = array![[[[0., 6.], [0., 0.]]]].into_dyn();
            call.check_gradient(0, &dense(&[6.], &[1; 4]), &expected, &|got| {
                suspect(
                    elements(&array(got)) == [0., 0., 6., 0.],
                    "the tie went to the first in column-major order: rows come first",
                );
            });
            check_gradients(Pool::Max, |layout| layout.filled(|_| quarters(-1, 1)));
        },
    );
}

#[test]
fn pooling_unusual_numbers() {
    grade(
        "each window's result comes from its own pixels as they are, in their own type: clamp \
         nothing, convert nothing, and add nothing to break a tie",
        || {
            let windows = Windows {
                size: [2, 3],
                stride: [1, 2],
                padding: [1, 1],
            };
            let image = || unround(&[1, 2, 3, 5]);
            let [wide, narrow] = [DType::F64, DType::F32];
            let sizes = [
                (wide, 1e300),
                (wide, -1e-300),
                (narrow, -1e37),
                (narrow, 1e-30),
            ];
            for_each("(type, size of the pixels)", sizes, |&(dtype, size)| {
                check_digits(windows, &(image() * size), dtype, size);
            });
            let specials = [1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            for_each("one pixel", specials, |&special| {
                // Between them, these lie under every tap of a window.
                for [row, column] in [[0, 0], [1, 1], [2, 4]] {
                    let mut x = image();
                    x[[0, row.min(1), row, column]] = special;
                    check_digits(windows, &x, wide, 1.0);
                    check_digits(windows, &x, narrow, 1.0);
                }
            });
            let rivals = [[1.0, 1.0 + f64::EPSILON], [-0.0, 0.0], [0.0, -0.0]];
            for_each("two pixels", rivals, |pair| {
                check_digits(PADDED, &read(&dense(pair, &[1, 1, 1, 2])), wide, 1.0);
                let x = dense(&[*pair, *pair].concat(), &[1, 1, 2, 2]);
                check_digits(TWO_BY_TWO, &read(&x), wide, 1.0);
            });
        },
    );
}

#[test]
fn a_window_of_one_pixel_or_of_the_whole_image() {
    grade(
        "the stride and the padding count even when the window is one pixel, or as large as the \
         image",
        || {
            let cases = [
                ([3, 4], [3, 4], [0, 0]),
                ([3, 4], [3, 4], [1, 0]),
                ([3, 4], [3, 4], [0, 2]),
                ([3, 4], [1, 1], [1, 1]),
                ([5, 6], [5, 6], [1, 1]),
                ([1, 1], [1, 1], [0, 0]),
                ([1, 1], [2, 3], [0, 0]),
            ];
            for_each(
                "(size, stride, padding)",
                cases,
                |&(size, stride, padding)| {
                    let windows = Windows {
                        size,
                        stride,
                        padding,
                    };
                    let x = unround(&[2, 2, 3, 4]);
                    check_digits(windows, &x, DType::F64, 1.0);
                    check_digits(windows, &x.mapv(|_| -2.0), DType::F64, 1.0);
                },
            );
        },
    );
}

#[test]
fn pooling_unround_sizes() {
    grade(
        "a size is capped, or a last, partial block is left out: any of them may be large",
        || {
            let large = Windows {
                size: [17, 19],
                stride: [11, 13],
                padding: [8, 9],
            };
            let cases = [
                ([131, 1, 2, 2], TWO_BY_TWO),
                ([1, 131, 2, 2], TWO_BY_TWO),
                ([1, 1, 2, 521], TWO_BY_TWO),
                ([1, 1, 521, 2], TWO_BY_TWO),
                ([1, 1, 23, 29], large),
            ];
            for_each("(shape, windows)", cases, |(shape, windows)| {
                // The pixels rise, so that each window's winner is its last.
                let rising = (0..shape.iter().product::<usize>()).map(|i| i as f64 + 1.0);
                let x = dense(&Vec::from_iter(rising), shape);
                check_digits(*windows, &read(&x), DType::F64, 1.0);
            });
        },
    );
}

#[test]
fn pooling_an_empty_batch() {
    grade(
        "the batch may be empty. Then there is no example 0, and `reshape` cannot work out a size \
         of -1",
        || {
            check_values(Pool::Average, Lie::Padded, 0..=0, any_pixel);
            check_values(Pool::Max, Lie::Padded, 0..=0, any_pixel);
            check_digits(PADDED, &unround(&[0, 2, 3, 4]), DType::F64, 1.0);
        },
    );
}

#[test]
fn pooling_has_second_derivatives() {
    grade(
        "part of the pooling is off the graph: use tensor operations alone",
        || {
            for pool in [Pool::Average, Pool::Max] {
                PADDED
                    .call(pool, distinct(&Layout::dense(&[1, 2, 3, 4])))
                    .check_twice(0);
            }
        },
    );
}

#[test]
fn pooling_a_large_image() {
    grade(
        "a loop over the places makes a million tiny tensors: unroll the image once",
        || {
            let x = Tensor::ones([1, 1, 1024, 1025])
                .to_device(Device::Cpu)
                .requires_grad();
            let windows = Windows {
                size: [1, 2],
                stride: [1, 1],
                padding: [0, 0],
            };
            for pool in [Pool::Average, Pool::Max] {
                let total = windows.pool(pool, &x).sum_all().item();
                expect_close("the sum of 1024 × 1024 pooled ones", total, 1048576.0, 1e-9);
            }
        },
    );
}

#[test]
fn pooling_a_tall_image_or_a_wide_one() {
    grade(
        "a loop over the rows or the columns of places is a loop over places too: unroll the \
         image once",
        || {
            for_each("shape", [[1, 1, 2018, 2], [2, 1, 2, 2018]], |&shape| {
                let x = Tensor::ones(shape).to_device(Device::Cpu);
                let overlapping = Windows {
                    stride: [1, 1],
                    ..TWO_BY_TWO
                };
                for windows in [TWO_BY_TWO, PADDED, overlapping] {
                    for pool in [Pool::Average, Pool::Max] {
                        without_looping(1009, || windows.pool(pool, &x));
                    }
                }
            });
        },
    );
}
