//! A physics-informed network: it learns how a damped spring moves from the equation of motion
//! alone, u″ + 2du′ + w²u = 0, where u(0) = 1 and u′(0) = 0.

#[path = "../common/mod.rs"]
mod common;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use matchstick::prelude::*;
use matchstick::tensor::{Operation, grad_check};
use matchstick::viz::Chart;

const DAMPING: f64 = 0.4;
const FREQUENCY: f64 = 3.0;
const SECONDS: f64 = 4.0;

/// Solves a differential equation by training a network, through its second derivative
#[derive(Parser)]
#[command(name = "oscillator")]
struct Options {
    /// How many steps of Adam to take
    #[arg(long, default_value_t = 3000, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    #[command(flatten)]
    common: common::Common,
}

/// x + sin² x, an activation for things that swing, from Ziyin, Hartwig and Ueda (2020).
fn snake(x: &Tensor) -> Tensor {
    let saved = x.clone();
    Operation::new("snake", no_grad(|| x + x.sin().pow(2)))
        .rule(x, move |grad| grad * (1 + (2 * &saved).sin()))
        .finish()
}

/// How far `network` is from obeying the equation at `times`, and from starting as it should.
fn loss(network: &Sequential, times: &Tensor) -> Tensor {
    let position = network.forward(times);
    let velocity = position.gradient_for(times);
    let acceleration = velocity.gradient_for(times);
    let residual = acceleration + 2.0 * DAMPING * &velocity + FREQUENCY.powi(2) * &position;
    let start = (position.select(0, 0) - 1).pow(2) + velocity.select(0, 0).pow(2);
    (residual / FREQUENCY).pow(2).mean_all() + start.sum_all()
}

/// The closed form, which training never sees.
fn exact(times: &Tensor) -> Tensor {
    let rate = (FREQUENCY.powi(2) - DAMPING.powi(2)).sqrt();
    (-DAMPING * times).exp() * ((rate * times).cos() + DAMPING / rate * (rate * times).sin())
}

fn run(options: &Options) -> Result<String> {
    options.common.prepare()?;
    let began = Instant::now();
    let samples = [Tensor::randn([2, 3])];
    grad_check(|x| snake(&x[0]), &samples)?;
    grad_check(|x| snake(&x[0]).gradient_for(&x[0]), &samples)?;

    let network = Sequential::new()
        .then_fn(|times| times - SECONDS / 2.0)
        .then(Linear::new(1, 32))
        .then_fn(snake)
        .then(Linear::new(32, 32))
        .then_fn(snake)
        .then(Linear::new(32, 1));
    let grid = |count| Tensor::linspace(0.0, SECONDS, count).unsqueeze(1);
    let (times, steps) = (grid(64).requires_grad(), options.steps as usize);
    let mut optimizer = Adam::new(network.parameters(), 0.01);
    let schedule = RateSchedule::cosine(0.01, steps);
    for step in 0..steps {
        let loss = loss(&network, &times);
        if step % 500 == 0 {
            eprintln!("step {step}/{steps}, loss {:.2e}", loss.item());
        }
        optimizer.set_learning_rate(schedule.rate(step));
        optimizer.step(&loss.backward());
    }

    let times = grid(401);
    let (learnt, exact) = (no_grad(|| network.forward(&times)), exact(&times));
    let curve = |values: &Tensor| times.to_vec::<f64>().into_iter().zip(values.to_vec());
    let chart = Chart::new("A damped spring", "time", "position")
        .line("exact", curve(&exact))
        .line("learnt", curve(&learnt));
    options.common.save("oscillator", &chart.draw())?;
    let error = (learnt - exact).abs().amax([0, 1]).item();
    let seconds = began.elapsed().as_secs_f64();
    Ok(format!("largest_error={error:.4} seconds={seconds:.1}"))
}

fn main() -> ExitCode {
    common::finish(run(&Options::parse()))
}
