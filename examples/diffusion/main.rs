//! A diffusion model: a U-Net learns to take noise out of images, and then makes new ones from noise alone.
//!
//! At time t, an image x is mixed with noise ε as cos(θ) x + sin(θ) ε, where θ = tπ/2. The network
//! predicts the *velocity* of that mixture, cos(θ) ε − sin(θ) x (Salimans and Ho, 2022). Sampling turns
//! θ back from π/2 to 0, which is DDIM (Song and others, 2021).

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/device.rs"]
mod device;
#[path = "../common/images.rs"]
#[expect(dead_code, reason = "this project keeps no checkpoint")]
mod images;
#[path = "../common/training.rs"]
#[expect(dead_code, reason = "this project counts steps, and not epochs")]
mod training;
mod unet;

use std::f64::consts::FRAC_PI_2;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use matchstick::optim::clip_grad_norm;
use matchstick::prelude::*;
use matchstick::viz::{self, Chart};

use training::{count, rate};
use unet::UNet;

const SAMPLES: usize = 40;
const SAMPLING_STEPS: usize = 40;
const REPORT_EVERY: usize = 50;

/// Trains a small U-Net to take noise out of images, and draws new images of each class
#[derive(Parser)]
#[command(name = "diffusion", allow_negative_numbers = true)]
struct Options {
    /// A folder of IDX files, such as Fashion-MNIST's. Without one, it learns generated digits
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// How many steps of AdamW to take
    #[arg(long, value_name = "N", default_value_t = 1500, value_parser = count(10_000_000))]
    steps: usize,
    /// The images in each step
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = count(1024))]
    batch_size: usize,
    /// The highest learning rate
    #[arg(long, value_name = "RATE", default_value_t = 0.004, value_parser = rate)]
    learning_rate: f64,
    /// naive, cpu or gpu
    #[arg(long, default_value_t = Device::Cpu)]
    device: Device,
    #[command(flatten)]
    common: common::Common,
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::finish(device::on_device(options.device, || run(&options)))
}

fn run(options: &Options) -> Result<String> {
    options.common.prepare()?;
    let start = Instant::now();
    if options.data.is_none() {
        eprintln!("{}", images::WHERE_TO_GET_DATA);
    }
    let host = options.device.host();
    let data = with_device(host, || images::read(options.data.as_deref()))?;
    let (all, shape) = (&data.train, data.train.images.shape());
    ensure!(
        shape[2..].iter().all(|&side| side <= 40 && side % 4 == 0),
        "the images are {} by {}: each side must be a multiple of 4, up to 40",
        shape[2],
        shape[3]
    );
    let model = UNet::new(16, data.classes);
    let mut optimizer = AdamW::new(model.parameters(), options.learning_rate);
    let schedule =
        RateSchedule::cosine(options.learning_rate, options.steps).warmup(options.steps / 20);
    let mut losses = Vec::new();
    for step in 0..options.steps {
        let picks = with_device(host, || {
            Tensor::randint(0..shape[0] as i64, options.batch_size)
        });
        let [batch, labels] =
            [&all.images, &all.labels].map(|x| x.index_select(0, &picks).to_device(options.device));
        let loss = loss(&model, &(batch * 2 - 1), &labels);
        ensure!(
            loss.item().is_finite(),
            "training diverged: try a lower --learning-rate"
        );
        losses.push(loss.item());
        let mut grads = loss.backward();
        clip_grad_norm(&mut grads, &model.parameters(), 1.0);
        optimizer.set_learning_rate(schedule.rate(step));
        optimizer.step(&grads);
        if (step + 1) % REPORT_EVERY == 0 {
            eprintln!(
                "step {}/{}, loss {:.4}",
                step + 1,
                options.steps,
                recent(&losses)
            );
        }
    }
    let curve = (1..=losses.len()).map(|done| (done as f64, recent(&losses[..done])));
    let chart = Chart::new("Diffusion", "step", "mean of the latest losses").log_y();
    options
        .common
        .save("diffusion-loss", &chart.line("", curve).draw())?;

    let labels = Tensor::arange(0..SAMPLES as i64).remainder(data.classes);
    let noise = Tensor::randn([SAMPLES, 1, shape[2], shape[3]]);
    let samples = (no_grad(|| sample(&model, noise, &labels)).squeeze(1) + 1) / 2;
    let captions = Vec::from_iter((0..SAMPLES).map(|i| format!("class {}", i % data.classes)));
    let picture = viz::images(&samples.to_data(), &captions).titled("Images made from noise");
    options.common.save("diffusion-samples", &picture)?;
    let (loss, seconds) = (recent(&losses), start.elapsed().as_secs_f64());
    Ok(format!("loss={loss:.4} seconds={seconds:.1}"))
}

/// The error in the velocities of `clean` images, which run from −1 to 1, each at a random time.
fn loss(model: &UNet, clean: &Tensor, labels: &Tensor) -> Tensor {
    let (times, noise) = (Tensor::rand(labels.shape()), clean.randn_like());
    let angles = (&times * FRAC_PI_2).reshape([-1, 1, 1, 1]);
    let noisy = angles.cos() * clean + angles.sin() * &noise;
    let velocity = angles.cos() * noise - angles.sin() * clean;
    mse_loss(&model.forward(&noisy, &times, labels), &velocity)
}

/// Each step guesses the clean image and the noise in `x`, and mixes them again with less of the noise.
fn sample(model: &UNet, mut x: Tensor, labels: &Tensor) -> Tensor {
    for step in (1..=SAMPLING_STEPS).rev() {
        let [time, next] = [step, step - 1].map(|step| step as f64 / SAMPLING_STEPS as f64);
        let (sin, cos) = (time * FRAC_PI_2).sin_cos();
        let velocity = model.forward(&x, &Tensor::full(labels.shape(), time), labels);
        let clean = (&x * cos - velocity * sin).clamp(-1, 1);
        let noise = (x - &clean * cos) / sin;
        x = clean * (next * FRAC_PI_2).cos() + noise * (next * FRAC_PI_2).sin();
    }
    x
}

fn recent(losses: &[f64]) -> f64 {
    let latest = &losses[losses.len().saturating_sub(REPORT_EVERY)..];
    latest.iter().sum::<f64>() / latest.len() as f64
}
