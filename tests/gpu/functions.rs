//! The formulas, where WGSL's own functions promise nothing.

use matchstick::prelude::*;
use matchstick::tensor::grad_check;

use crate::agrees;

type Unary = fn(&Tensor) -> Tensor;
type Binary = fn(&Tensor, &Tensor) -> Tensor;

fn awkward() -> Tensor {
    let sizes = [
        0.0,
        1e-20,
        1e-4,
        0.24,
        0.26,
        0.5,
        0.999,
        1.0,
        1.001,
        2.0,
        3.0,
        7.5,
        44.5,
        65.0,
        85.0,
        100.0,
        1e4,
        1e30,
        f32::INFINITY,
    ];
    let all: Vec<f32> = sizes
        .into_iter()
        .flat_map(|x| [x, -x])
        .chain([f32::NAN])
        .collect();
    let count = all.len();
    Tensor::from_vec(all, count)
}

#[test]
fn functions_of_one_number() {
    let functions: [(&str, Unary); 16] = [
        ("log1p", Tensor::log1p),
        ("expm1", Tensor::expm1),
        ("erf", Tensor::erf),
        ("atan", Tensor::atan),
        ("floor", Tensor::floor),
        ("round", Tensor::round),
        ("sign", Tensor::sign),
        ("exp", Tensor::exp),
        ("log", Tensor::log),
        ("sqrt", Tensor::sqrt),
        ("tanh", Tensor::tanh),
        ("sigmoid", Tensor::sigmoid),
        ("logsigmoid", Tensor::logsigmoid),
        ("relu", Tensor::relu),
        ("gelu", Tensor::gelu),
        ("gelu_tanh", Tensor::gelu_tanh),
    ];
    for (name, function) in functions {
        agrees(name, 5e-5, 1e-30, || function(&awkward()));
    }
}

#[test]
fn sine_and_cosine_of_any_angle() {
    // Every exponent, and the f32 nearest to many a multiple of a quarter turn.
    let scattered = (0..=u32::MAX).step_by(40_009).map(f32::from_bits);
    let quarters = (0..20_000).map(|n| (f64::from(n) * std::f64::consts::FRAC_PI_2) as f32);
    let all: Vec<f32> = scattered.chain(quarters).chain([545_000.0]).collect();
    let angles = || Tensor::cat(&[Tensor::from_vec(all.clone(), all.len()), awkward()], 0);
    agrees("sin", 1e-6, 1e-4, || angles().sin());
    agrees("cos", 1e-6, 1e-4, || angles().cos());
}

#[test]
fn functions_of_two_numbers() {
    let functions: [(&str, Binary); 9] = [
        ("atan2", |x, y| x.atan2(y)),
        ("remainder", |x, y| x.remainder(y)),
        ("pow", |x, y| x.pow(y)),
        ("maximum", |x, y| x.maximum(y)),
        ("minimum", |x, y| x.minimum(y)),
        ("eq", |x, y| x.eq(y)),
        ("ne", |x, y| x.ne(y)),
        ("lt", |x, y| x.lt(y)),
        ("ge", |x, y| x.ge(y)),
    ];
    for (name, function) in functions {
        agrees(name, 1e-4, 1e-30, || {
            function(&awkward().unsqueeze(1), &awkward())
        });
    }
}

#[test]
fn integers_are_compared_exactly_with_any_number() {
    let integers = || Tensor::from_vec(vec![-2147483648_i64, 2, 16777216, 16777217, 2147483647], 5);
    for number in [
        2.0,
        2.5,
        16777217.0,
        16777216.5,
        2147483648.0,
        -2147483649.0,
        f64::NAN,
    ] {
        for compare in [
            Tensor::eq,
            Tensor::ne,
            Tensor::lt,
            Tensor::le,
            Tensor::gt,
            Tensor::ge,
        ] {
            agrees(&number.to_string(), 0.0, 0.0, || {
                compare(&integers(), number)
            });
        }
    }
}

#[test]
fn a_cpu_function_is_checked_while_the_gpu_is_the_default() {
    let x = Tensor::new([0.5, -2.0]);
    with_device(Device::Gpu, || grad_check(|x| x[0].tanh(), &[x])).unwrap();
}

#[test]
fn a_sort_of_any_length_is_stable_and_reads_nothing_back() {
    for length in (0..20).chain([127, 128, 129, 1000]) {
        for descending in [false, true] {
            let keys = || Tensor::cat(&[awkward(), (Tensor::randn(length) * 3).round()], 0);
            agrees("argsort", 0.0, 0.0, || {
                keys().i(..length).argsort(0, descending)
            });
            agrees("argsort", 0.0, 0.0, || keys().argsort(0, descending));
        }
    }
    crate::on_gpu(|| {
        let (x, index) = (Tensor::randn([3, 50]), Tensor::randint(0..50, [3, 9]));
        let work = || (x.topk(5, 1), x.scatter(1, &index, 1.0), index.one_hot(50));
        assert_eq!(matchstick::tensor_ops::gpu::count(work).1.downloads, 0);
    });
}

#[test]
fn integers_are_clamped_and_compared_beyond_32_bits() {
    let ids = || Tensor::from_vec(vec![-5, 16_777_217, i32::MAX], 3);
    agrees("clamp", 0.0, 0.0, || {
        ids().clamp(0, i64::MAX).eq(16_777_217)
    });
    agrees("lt", 0.0, 0.0, || ids().lt(1_i64 << 31));
    agrees("remainder", 0.0, 0.0, || ids().remainder(-1000));
}
