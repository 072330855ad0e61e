//! Task 2.7: `gradient`, `hessian_vector_product` and `newton_step`.

use std::cell::Cell;

use matchstick::exercises::newton::{gradient, hessian_vector_product, newton_step};
use matchstick::prelude::*;
use ndarray::ArrayD;

use crate::support::layouts::{elements, shapes};
use crate::support::tensors::{array, expect_tensor, random_array, resembles, tensor};
use crate::support::{
    expect, expect_digits, expect_eq, for_all, for_each, grade, grade_slow, seed, suspect,
};

/// `f(x) = sum(exp(x)) + sum(c * x)² / 2`, at one point. The square ties the elements together, so
/// the Hessian is not diagonal, and the exponential makes it differ from place to place.
struct Bowl {
    c: ArrayD<f64>,
    x: ArrayD<f64>,
    dtype: DType,
}

impl Bowl {
    fn f(&self, x: &Tensor) -> Tensor {
        let tilt = (x * tensor(&self.c, x.dtype()).to_device(x.device())).sum_all();
        x.exp().sum_all() + &tilt * &tilt * 0.5
    }

    fn point(&self) -> Tensor {
        tensor(&self.x, self.dtype)
    }

    fn gradient(&self) -> ArrayD<f64> {
        self.x.exp() + &self.c * (&self.c * &self.x).sum()
    }

    fn hessian_times(&self, v: &ArrayD<f64>) -> ArrayD<f64> {
        self.x.exp() * v + &self.c * (&self.c * v).sum()
    }

    /// The inverse of the Hessian times the gradient, by the formula of Sherman and Morrison.
    fn correction(&self) -> ArrayD<f64> {
        let (diagonal, rank_one) = (self.gradient() / self.x.exp(), &self.c / self.x.exp());
        let weight = (&self.c * &diagonal).sum() / (1.0 + (&self.c * &rank_one).sum());
        diagonal - rank_one * weight
    }

    fn expect(&self, what: &str, got: &Tensor, expected: &ArrayD<f64>) {
        let (c, x) = (elements(&self.c), elements(&self.x));
        let what = format!("{what} of sum(exp(x)) + sum({c:?} * x)² / 2 at x = {x:?}");
        suspect(
            self.dtype == DType::F64
                && got.shape() == expected.shape()
                && resembles(got, expected)
                && (array(got) - expected)
                    .iter()
                    .any(|error| error.abs() > 1e-9),
            "only the first digits are right: f64 must not be rounded to f32 on the way",
        );
        expect_tensor(&what, got, expected);
        expect_eq(format_args!("the type of {what}"), got.dtype(), self.dtype);
    }
}

fn for_all_bowls(test: fn(Bowl)) {
    let dtypes = proptest::sample::select(&[DType::F64, DType::F32][..]);
    let cases = (shapes(0..=2, 1..=3), dtypes, 0..1000_u64);
    for_all("(shape, type, draw)", cases, |(shape, dtype, draw)| {
        manual_seed(seed().wrapping_add(draw));
        // An f32 cannot hold these values of x exactly.
        let (c, x) = (random_array(&shape), random_array(&shape) * 0.9);
        with_device(Device::Naive, || test(Bowl { c, x, dtype }));
    });
}

/// `x` as a leaf, and as a tensor computed from a leaf.
fn tracked(x: &Tensor) -> [Tensor; 2] {
    [x.clone().requires_grad(), (x * 0.5).requires_grad() * 2.0]
}

const FRESH_LEAF: &str = "`requires_grad` returns a tracked tensor as it is, with its history: \
    `detach` first, to get a leaf of your own";

#[test]
fn gradient_at_a_plain_tensor() {
    grade(
        "`f` must be called on a leaf, and the gradient looked up under that same leaf",
        || {
            for_all_bowls(|bowl| {
                let got = gradient(&|x| bowl.f(x), &bowl.point());
                bowl.expect("the gradient", &got, &bowl.gradient());
            });
        },
    );
}

#[test]
fn gradient_at_a_tracked_tensor() {
    grade(FRESH_LEAF, || {
        for_all_bowls(|bowl| {
            for x in tracked(&bowl.point()) {
                let got = gradient(&|x| bowl.f(x), &x);
                bowl.expect("the gradient", &got, &bowl.gradient());
                let got = gradient(&|y| (y * &x).sum_all(), &x);
                expect_tensor("the gradient of y ↦ sum(y * x) at y = x", &got, &bowl.x);
            }
        });
    });
}

#[test]
fn product_with_the_hessian() {
    grade(
        "the gradient must be weighed by `v` and then differentiated again, with respect to \
         the same leaf",
        || {
            for_all_bowls(|bowl| {
                let (v, calls) = (random_array(bowl.x.shape()) * 0.7, Cell::new(0));
                let f = |x: &Tensor| {
                    calls.set(calls.get() + 1);
                    bowl.f(x)
                };
                let got = hessian_vector_product(&f, &bowl.point(), &tensor(&v, bowl.dtype));
                suspect(
                    calls.get() > 1,
                    "one call of `f` is enough: take no finite differences, and do not build \
                     the Hessian row by row",
                );
                expect_eq("the number of calls of f", calls.get(), 1);
                suspect(
                    got.to_vec::<f64>().iter().all(|&value| value == 0.0),
                    "the gradient is detached from the graph, so it looks like a constant: the \
                     first pass must be `backward_with_graph`",
                );
                let what = format!("{:?} times the Hessian", elements(&v));
                bowl.expect(&what, &got, &bowl.hessian_times(&v));
            });
        },
    );
}

#[test]
fn product_with_tracked_tensors() {
    grade(FRESH_LEAF, || {
        for_all_bowls(|bowl| {
            let expected = bowl.hessian_times(&bowl.x);
            for x in tracked(&bowl.point()) {
                let got = hessian_vector_product(&|x| bowl.f(x), &x, &x);
                suspect(
                    !resembles(&got, &expected) && resembles(&got, &(&expected + bowl.gradient())),
                    "`v` was differentiated too, because it is the same tensor as `x`: it must \
                     count as a constant",
                );
                bowl.expect("x times the Hessian", &got, &expected);
            }
        });
    });
}

/// Checks the product for a linear function, whose coefficients and `v` are made by `prepare`.
fn check_linear(bowl: &Bowl, prepare: [fn(Tensor) -> Tensor; 2]) {
    let [c, v] = prepare.map(|prepare| prepare(tensor(&bowl.c, bowl.dtype)));
    let got = hessian_vector_product(&|x| (x * &c).sum_all(), &bowl.point(), &v);
    let what = "the product with the Hessian of sum(c * x)";
    expect_tensor(what, &got, &ArrayD::zeros(bowl.x.shape()));
    expect_eq(format_args!("the type of {what}"), got.dtype(), bowl.dtype);
}

#[test]
fn product_for_a_linear_function() {
    grade(
        "the gradient of a linear function is a constant, which is not tracked: the answer is \
         then zeros like `x`",
        || for_all_bowls(|bowl| check_linear(&bowl, [|c| c, |v| v])),
    );
}

#[test]
fn product_for_a_linear_function_of_tracked_tensors() {
    grade(
        "a gradient can be tracked and still not depend on `x`, and then `Gradients::get` \
         finds nothing",
        || {
            for_all_bowls(|bowl| {
                check_linear(&bowl, [Tensor::requires_grad, |v| v]);
                check_linear(&bowl, [|c| c, Tensor::requires_grad]);
            });
        },
    );
}

/// `values` as a tensor of f64.
fn list(values: &[f64]) -> Tensor {
    Tensor::from_vec(values.to_vec(), [values.len()])
}

#[test]
fn derivatives_of_any_size() {
    grade(
        "a gradient or a `v` that is 0, tiny or huge is no special case: clamp, mask and normalise \
         nothing",
        || {
            let scales = [
                (1e-200, 0.7),
                (1e200, 0.7),
                (0.3, 1e-200),
                (0.3, 1e200),
                (0.3, 0.0),
            ];
            for_each("(a, v)", scales, |&(a, v)| {
                let f = |x: &Tensor| (x * x * a).sum_all();
                for x in [0.1, 0.0] {
                    let what = |name| format!("the {name} of a × x² at {x}");
                    let got = gradient(&f, &list(&[x])).item();
                    expect_digits(what("gradient"), got, 2.0 * a * x);
                    let got = hessian_vector_product(&f, &list(&[x]), &list(&[v])).item();
                    expect_digits(what("Hessian-vector product"), got, 2.0 * a * v);
                }
            });
            let got = gradient(&|x| x.exp().sum_all(), &list(&[1000.0])).item();
            expect_eq("the gradient of exp at 1000", got, f64::INFINITY);
        },
    );
}

#[test]
fn newton_step_goes_to_the_bottom_of_the_quadratic() {
    grade(
        "one step solves H s = g, with the gradient g and the Hessian H both taken at `x` and \
         outside `no_grad`, and returns x - s",
        || {
            for_all_bowls(|bowl| {
                let got = newton_step(&|x| bowl.f(x), &bowl.point());
                let (x, s) = (&bowl.x, bowl.correction());
                suspect(
                    resembles(&got, &(x + &s)),
                    "the step goes uphill: the solution of H s = g must be subtracted",
                );
                suspect(
                    resembles(&got, &s) || resembles(&got, &-&s),
                    "this is the move, but the result is the place that it leads to",
                );
                suspect(
                    resembles(&got, &(x - bowl.gradient())),
                    "this is a step of gradient descent, which makes no use of the Hessian",
                );
                bowl.expect("the end of a Newton step", &got, &(x - s));
            });
        },
    );
}

#[test]
fn newton_step_stays_at_a_minimum() {
    grade("where the gradient is 0, the step must be 0 too", || {
        with_device(Device::Naive, || {
            let f = |x: &Tensor| (x.exp() - x).sum_all();
            let got = newton_step(&f, &Tensor::zeros([3]));
            let what = "the end of a Newton step on sum(exp(x) - x) from [0, 0, 0]";
            expect_tensor(what, &got, &ArrayD::zeros(vec![3]));
        });
    });
}

#[test]
fn newton_step_minds_no_scale() {
    grade(
        "scaling `f` scales g and H alike, and leaves the step as it was: a small gradient is not \
         0, so use no threshold and add no epsilon",
        || {
            for_all_bowls(|bowl| {
                let x = tensor(&bowl.x, DType::F64);
                let got = newton_step(&|x| bowl.f(x) * 1e-20, &x);
                let what = "the end of a Newton step on a function that is scaled by 1e-20";
                expect_tensor(what, &got, &(&bowl.x - bowl.correction()));
            });
        },
    );
}

#[test]
fn newton_step_goes_the_whole_way() {
    grade(
        "the step is the plain Newton step, however long it is and even if `f` is higher at its \
         end: no damping, limit or line search",
        || {
            for_each("x", [2.0, 100.0], |&x| {
                let got = newton_step(&|x| (x * x + 1.0).sqrt().sum_all(), &list(&[x]));
                expect_digits(
                    "the end of a Newton step on √(x² + 1)",
                    got.item(),
                    -x * x * x,
                );
            });
        },
    );
}

#[test]
fn newton_step_with_many_variables_or_none() {
    grade(
        "the Hessian must not be built row by row: `conjugate_gradient` needs only a few products",
        || {
            for_each("shape", [[5, 6, 10], [1, 0, 2]], |&shape| {
                let (x, calls) = (tensor(&random_array(&shape), DType::F64), Cell::new(0));
                let f = |x: &Tensor| {
                    calls.set(calls.get() + 1);
                    (x * x - x).sum_all()
                };
                let what = "the end of a Newton step on sum(x² - x)";
                expect_tensor(
                    what,
                    &newton_step(&f, &x),
                    &ArrayD::from_elem(&shape[..], 0.5),
                );
                let problem = format_args!("one step called f {} times", calls.get());
                expect(calls.get() < 100, problem);
            });
        },
    );
}

#[test]
fn results_are_on_the_device_of_x() {
    grade(
        "`Tensor::zeros` and its like go on the default device: use `zeros_like`",
        || {
            for (own, default) in [(Device::Naive, Device::Cpu), (Device::Cpu, Device::Naive)] {
                let x = Tensor::new([1., 2.]).to_device(own);
                let (linear, curved) = (Tensor::sum_all, |x: &Tensor| (x * x).sum_all());
                let results = with_device(default, || {
                    [
                        ("gradient", gradient(&curved, &x)),
                        (
                            "hessian_vector_product",
                            hessian_vector_product(&curved, &x, &x),
                        ),
                        (
                            "hessian_vector_product",
                            hessian_vector_product(&linear, &x, &x),
                        ),
                        ("newton_step", newton_step(&curved, &x)),
                    ]
                });
                for (name, result) in results {
                    let what = format_args!("the device of the result of {name}");
                    expect_eq(what, result.device(), own);
                }
            }
        },
    );
}

#[test]
fn no_result_is_tracked() {
    grade_slow(
        "a result keeps a history, which would grow with every step of a loop: `detach` what \
         it is made from, and let the last pass be a plain `backward`",
        || {
            for_all_bowls(|bowl| {
                let f = |x: &Tensor| bowl.f(x);
                for x in tracked(&bowl.point()) {
                    let stepped = newton_step(&f, &x);
                    let expected = &bowl.x - bowl.correction();
                    bowl.expect("the end of a Newton step", &stepped, &expected);
                    for (name, result) in [
                        ("gradient", gradient(&f, &x)),
                        ("hessian_vector_product", hessian_vector_product(&f, &x, &x)),
                        ("newton_step", stepped),
                    ] {
                        let problem = format_args!("the result of {name} is tracked");
                        expect(!result.is_tracked(), problem);
                    }
                }
            });
        },
    );
}

#[test]
fn tracked_tensors_inside_f_are_constants() {
    grade(
        "`f` may use tracked tensors of its own, even `x`: they count as constants, so differentiate \
         with respect to a leaf of your own, and return nothing tracked",
        || {
            for x in tracked(&list(&[2.0])) {
                let f = |y: &Tensor| (y * y * &x).sum_all();
                for (name, got, expected) in [
                    ("gradient", gradient(&f, &x), 8.0),
                    (
                        "product with 3",
                        hessian_vector_product(&f, &x, &list(&[3.0])),
                        12.0,
                    ),
                    (
                        "end of a Newton step, plus 1,",
                        newton_step(&f, &x) + 1.0,
                        1.0,
                    ),
                ] {
                    let what = format!("for y ↦ x y² at y = x = 2, the {name}");
                    expect_digits(&what, got.item(), expected);
                    expect(!got.is_tracked(), format_args!("{what} is tracked"));
                }
            }
        },
    );
}

#[test]
fn no_shortcut_returns_a_tracked_result() {
    grade(
        "where the step or the product is 0, the result must still have no history: `x` and `x * 0.0` are tracked if `x` is",
        || {
            for_each("x", [&[0.0, 0.0][..], &[]], |values| {
                for x in tracked(&list(values)) {
                    let (curved, ones) = (|x: &Tensor| (x * x).sum_all(), x.ones_like());
                    for (name, result) in [
                        ("the gradient at a minimum", gradient(&curved, &x)),
                        ("a Newton step from a minimum", newton_step(&curved, &x)),
                        (
                            "the product with zeros",
                            hessian_vector_product(&curved, &x, &x),
                        ),
                        (
                            "the product for a linear function",
                            hessian_vector_product(&Tensor::sum_all, &x, &ones),
                        ),
                    ] {
                        expect(!result.is_tracked(), format_args!("{name} is tracked"));
                    }
                }
            });
        },
    );
}
