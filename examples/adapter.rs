//! Tests the GPU against the CPU, and times both. `matchstick doctor --gpu` runs this.

#[expect(dead_code, reason = "this project draws no pictures")]
#[path = "common/mod.rs"]
mod common;

use std::env::consts::{ARCH, OS};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use matchstick::models::{Gpt, GptConfig};
use matchstick::prelude::*;
use matchstick::tensor_ops::gpu;

/// How far a result may be from the CPU's, as a share of the larger of it and 1.
const TOLERANCE: f32 = 1e-3;
const INFINITY: f32 = f32::INFINITY;

type Check = fn() -> Vec<Tensor>;
type Benchmark = fn() -> Box<dyn FnMut()>;

/// Tests the GPU against the CPU, and times both
#[derive(Parser)]
#[command(name = "adapter")]
struct Options {
    /// Decides the numbers that are tested
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Test only, and time nothing
    #[arg(long)]
    no_times: bool,
}

const CHECKS: [(&str, Check); 8] = [
    ("functions", || {
        let x = Tensor::randn([1000]) * 20.0;
        let size = x.abs();
        vec![
            x.tanh(),
            x.sin(),
            x.gelu(),
            (-&size).exp(),
            size.log(),
            size.pow(0.3),
        ]
    }),
    ("infinity and NaN", || {
        let x = Tensor::new([-INFINITY, -1.0, 0.0, 100.0, INFINITY, f32::NAN]);
        vec![x.exp(), x.log(), x.relu(), x.gt(0.0), x.ne(&x), x.argmax(0)]
    }),
    ("masks and maxima", || {
        let x = Tensor::randn([70, 70]);
        let x = x.masked_fill(&x.ones_like().triu(1).eq(1.0), f64::NEG_INFINITY);
        vec![x.softmax(1), x.log_softmax(1), x.amax(1), x.argmax(1)]
    }),
    ("sums and indices", || {
        let ids = Tensor::randint(0..50, [999]);
        differentiated([&[50, 70]], |[x]| x.embedding(&ids).cumsum(1).mean(0))
    }),
    ("products", || {
        let sizes = [[600, 70, 600], [30, 5000, 9], [1, 577, 300]];
        let product =
            |[m, k, n]: [usize; 3]| differentiated([&[m, k], &[k, n]], |[a, b]| a.matmul(b));
        sizes.map(product).concat()
    }),
    ("convolution", || {
        let options = ConvOptions::new().stride(2).padding(1).groups(2);
        differentiated([&[3, 4, 9, 9], &[6, 2, 3, 3]], |[x, weight]| {
            x.conv2d(weight, options).max_pool2d(2, 2, 0)
        })
    }),
    ("attention", || {
        differentiated([&[2, 4, 70, 16], &[2, 2, 70, 16]], |[x, y]| {
            x.attention(y, y, Mask::Causal)
        })
    }),
    ("training a GPT", || {
        let (mut by_adam, mut by_sgd) = (gpt_step(16, AdamW::new), gpt_step(16, Sgd::new));
        (0..3).flat_map(|_| [by_adam(), by_sgd()]).collect()
    }),
];

const BENCHMARKS: [(&str, Benchmark); 4] = [
    ("add, 4M numbers", || {
        let x = Tensor::randn([1 << 22]);
        Box::new(move || drop(&x + &x))
    }),
    ("matmul, 1024", || {
        let x = Tensor::randn([1024, 1024]);
        Box::new(move || drop(x.matmul(&x)))
    }),
    ("one row, 2048", || {
        let (layer, x) = (Linear::new(2048, 2048), Tensor::randn([1, 2048]));
        Box::new(move || drop(layer.forward(&x)))
    }),
    ("a GPT's step", || {
        let mut step = gpt_step(128, AdamW::new);
        Box::new(move || drop(step()))
    }),
];

fn main() -> ExitCode {
    common::finish(run(&Options::parse()))
}

fn run(options: &Options) -> Result<String> {
    println!("system   {OS} on {ARCH}");
    let adapter = gpu::adapter().context("cannot use the GPU")?;
    let kind = adapter.is_software.then_some(", which is software");
    println!("adapter  {}{}", adapter.name, kind.unwrap_or_default());
    println!("driver   {}", adapter.driver);
    println!("tensors  up to {} MiB\n", adapter.largest_tensor >> 20);

    // A panic's message goes into the report.
    panic::set_hook(Box::new(|_| {}));
    let mut failed = 0;
    for (name, check) in CHECKS {
        match caught(|| compare(check, options.seed)).flatten() {
            Ok(()) => println!("{name:18}ok"),
            Err(fault) => {
                println!("{name:18}FAILED: {fault}");
                failed += 1;
            }
        }
    }
    let checks = CHECKS.len();
    ensure!(
        failed == 0,
        "{failed} of {checks} checks failed, so do not trust --device gpu here"
    );

    if !options.no_times {
        println!("\n{:18}{:>10}{:>10}", "milliseconds", "gpu", "cpu");
        for (name, benchmark) in BENCHMARKS {
            let times = caught(|| [Device::Gpu, Device::Cpu].map(|it| milliseconds(it, benchmark)));
            let [gpu, cpu] = times?;
            println!("{name:18}{gpu:10.2}{cpu:10.2}");
        }
    }
    Ok(format!("\nchecks={checks} failed={failed}"))
}

fn caught<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().cloned();
        anyhow::Error::msg(message.unwrap_or("it panicked".into()))
    })
}

fn compare(check: Check, seed: u64) -> Result<()> {
    let [got, expected] = [Device::Gpu, Device::Cpu].map(|device| {
        manual_seed(seed);
        with_device(device, check)
    });
    for (result, (got, expected)) in got.iter().zip(&expected).enumerate() {
        let pairs = got
            .to_vec::<f32>()
            .into_iter()
            .zip(expected.to_vec::<f32>());
        for (i, (got, expected)) in pairs.enumerate() {
            let is_near = (got - expected).abs() / expected.abs().max(1.0) <= TOLERANCE;
            ensure!(
                is_near || got == expected || (got.is_nan() && expected.is_nan()),
                "element {i} of result {result} is {got}, where the CPU has {expected}"
            );
        }
    }
    Ok(())
}

/// The value of `function` on random inputs of these `shapes`, and its gradients.
fn differentiated<const N: usize>(
    shapes: [&[usize]; N],
    function: impl Fn(&[Tensor; N]) -> Tensor,
) -> Vec<Tensor> {
    let leaves = shapes.map(|shape| Tensor::randn(shape).requires_grad());
    let value = function(&leaves);
    let grads = value.backward_from(&Tensor::randn(value.shape()));
    let grads = leaves.iter().map(|leaf| grads[leaf].clone());
    grads.chain([value]).collect()
}

/// A step of training on one batch, which returns the loss.
fn gpt_step<O: Optimizer>(
    width: usize,
    optimizer: fn(Vec<Parameter<Tensor>>, f64) -> O,
) -> impl FnMut() -> Tensor {
    let mut config = GptConfig::small(65);
    config.width = width;
    let (model, text) = (Gpt::new(config), Tensor::randint(0..65, [12, 65]));
    let mut optimizer = optimizer(model.parameters(), 0.01);
    move || {
        let loss = model.loss(&text);
        optimizer.step(&loss.backward());
        loss.detach()
    }
}

/// The mean time of a call, once its kernels have been compiled.
fn milliseconds(device: Device, benchmark: Benchmark) -> f64 {
    let mut call = with_device(device, benchmark);
    let mut time = |calls| {
        let start = Instant::now();
        (0..calls).for_each(|_| call());
        device.synchronize();
        start.elapsed()
    };
    time(2);
    let mut calls = 1;
    loop {
        match time(calls) {
            taken if taken < Duration::from_millis(200) => calls *= 2,
            taken => return 1e3 * taken.as_secs_f64() / f64::from(calls),
        }
    }
}
