//! The 13 workloads. `../pytorch_workloads.py` defines the same for PyTorch.
//!
//! All are in f32, on random data, and each call makes its result afresh. A step is a forward pass,
//! a backward pass and an update by plain gradient descent.

use std::hint::black_box;

use matchstick::models::{Gpt, GptConfig};
use matchstick::prelude::*;

use crate::workload::{Definition, Sizes, Workload};

pub const WORKLOADS: [Definition; 13] = [
    ("add_broadcast", |s| {
        on([&square(s), &[s.of(2048)]], |[a, b]| a + b)
    }),
    ("add_transposed", |s| {
        on([&square(s), &[s.of(2048), s.batch(2048)]], |[a, b]| {
            a + b.transpose(0, 1)
        })
    }),
    ("exp", |s| on([&square(s)], |[a]| a.exp())),
    ("sum_axis0", |s| on([&square(s)], |[a]| a.sum(0))),
    ("sum_axis1", |s| on([&square(s)], |[a]| a.sum(1))),
    ("softmax", |s| on([&square(s)], |[a]| a.softmax(1))),
    ("matmul_1024", |s| {
        on(
            [&[s.batch(1024), s.of(1024)], &[s.of(1024); 2]],
            |[a, b]| a.matmul(b),
        )
    }),
    ("matmul_batched", |s| {
        let (batch, long, short) = (s.batch(48), s.of(64), s.of(32));
        on([&[batch, long, short], &[batch, short, long]], |[a, b]| {
            a.matmul(b)
        })
    }),
    ("conv2d", |s| {
        let shapes: [&[usize]; 2] = [
            &[s.batch(32), s.of(32), s.of(28), s.of(28)],
            &[s.of(64), s.of(32), 3, 3],
        ];
        on(shapes, |[x, weight]| {
            x.conv2d(weight, ConvOptions::new().padding(1))
        })
    }),
    ("xor_step", |s| {
        step(
            mlp(&[2, s.of(10), s.of(10), 2]),
            Tensor::randn([s.batch(50), 2]),
            2,
        )
    }),
    ("mlp_step", |s| {
        step(
            mlp(&[s.of(784), s.of(256), 10]),
            Tensor::randn([s.batch(128), s.of(784)]),
            10,
        )
    }),
    ("lenet_step", |s| {
        step(lenet(s), Tensor::randn([s.batch(64), 1, 28, 28]), 10)
    }),
    ("gpt_step", |s| {
        step(
            Transformer::new(s),
            Tensor::randint(0..65, [s.batch(12), s.of(64)]),
            65,
        )
    }),
];

fn square(s: Sizes) -> [usize; 2] {
    [s.batch(2048), s.of(2048)]
}

fn on<const N: usize>(shapes: [&[usize]; N], operation: fn(&[Tensor; N]) -> Tensor) -> Workload {
    let inputs = shapes.map(Tensor::randn);
    Box::new(move || drop(black_box(operation(&inputs))))
}

fn step(model: impl Layer + 'static, x: Tensor, classes: i64) -> Workload {
    let rows = no_grad(|| model.forward(&x)).shape()[0];
    let labels = Tensor::randint(0..classes, [rows]);
    let mut optimizer = Sgd::new(model.parameters(), 0.01);
    Box::new(move || optimizer.step(&cross_entropy(&model.forward(&x), &labels).backward()))
}

fn mlp(widths: &[usize]) -> Sequential {
    let first = Sequential::new().then(Linear::new(widths[0], widths[1]));
    widths[1..].windows(2).fold(first, |model, pair| {
        model.then(Relu).then(Linear::new(pair[0], pair[1]))
    })
}

fn lenet(s: Sizes) -> Sequential {
    Sequential::new()
        .then(Conv2d::with_options(
            1,
            s.of(6),
            5,
            ConvOptions::new().padding(2),
        ))
        .then(Relu)
        .then(MaxPool2d::new(2))
        .then(Conv2d::new(s.of(6), s.of(16), 5))
        .then(Relu)
        .then(MaxPool2d::new(2))
        .then(Flatten)
        .then(mlp(&[25 * s.of(16), s.of(120), s.of(84), 10]))
}

define_module! {
    /// The library's GPT, with a bias on its head as PyTorch's model has.
    struct Transformer {
        gpt: Gpt,
        bias: Parameter<Tensor>,
    }
}

impl Transformer {
    fn new(s: Sizes) -> Self {
        let mut config = GptConfig::small(65);
        (config.context, config.width) = (s.of(64), 4 * s.of(32));
        Self {
            gpt: Gpt::new(config),
            bias: Parameter::new(Tensor::zeros([65])),
        }
    }
}

impl Layer for Transformer {
    fn forward(&self, ids: &Tensor) -> Tensor {
        (self.gpt.forward(ids) + self.bias.value()).reshape([-1, 65])
    }
}
