//! Says what a photograph shows, with a ResNet that was trained on ImageNet.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this project draws nothing")]
mod common;
#[path = "../common/device.rs"]
mod device;
#[path = "../common/hub.rs"]
mod hub;
mod photo;
mod resnet;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::Parser;
use matchstick::prelude::*;
use matchstick::store::{load_model, save_npy};
use serde::Deserialize;

use hub::{Source, read_json};
use photo::{Preparation, read_jpeg};
use resnet::ResNet;

const LISTED: usize = 5;
/// timm's files do not name ImageNet's classes, and this model's do.
const IMAGENET_LABELS: &str = "microsoft/resnet-50";

/// Classifies a JPEG with a pretrained ResNet from timm
#[derive(Parser)]
#[command(name = "classify")]
struct Options {
    /// The JPEG
    #[arg(long, value_name = "FILE")]
    data: PathBuf,
    /// A model's name on the Hugging Face hub, or a folder that holds its config.json and
    /// model.safetensors
    #[arg(long, value_name = "NAME|DIR", default_value = "timm/resnet18.a1_in1k")]
    model: String,
    /// A model whose config.json names the classes in id2label. For a --model from the hub with
    /// 1,000 classes, it is microsoft/resnet-50 by default
    #[arg(long, value_name = "NAME|DIR")]
    labels: Option<String>,
    /// naive, cpu or gpu
    #[arg(long, default_value_t = Device::Cpu)]
    device: Device,
    #[command(flatten)]
    common: common::Common,
}

#[derive(Deserialize)]
struct Config {
    architecture: String,
    num_classes: u16,
    pretrained_cfg: Preparation,
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::finish(device::on_device(options.device, || {
        no_grad(|| run(&options))
    }))
}

fn run(options: &Options) -> Result<String> {
    options.common.prepare()?;
    let (start, path) = (Instant::now(), &options.data);
    let pixels = read_jpeg(path).with_context(|| format!("cannot use {}", path.display()))?;
    let source = Source::new(&options.model)?;
    let config: Config = source.read("config.json", |it| {
        Ok(serde_json::from_value(read_json(it)?)?)
    })?;
    let (image, classes) = (
        config.pretrained_cfg.apply(&pixels)?,
        config.num_classes.into(),
    );
    let blocks = match &config.architecture[..] {
        "resnet18" => [2, 2, 2, 2],
        "resnet34" => [3, 4, 6, 3],
        other => bail!("the model is a {other:?}, and this runs only resnet18 and resnet34"),
    };
    let model = skip_init(|| ResNet::new(blocks, classes));
    load_model(source.weights()?, &model)?;
    model.eval();
    let usual = (matches!(source, Source::Hub(_)) && classes == 1000).then_some(IMAGENET_LABELS);
    let labels = match options.labels.as_deref().or(usual) {
        Some(model) => Source::new(model)?.read("config.json", read_json)?["id2label"].take(),
        None => serde_json::Value::Null,
    };

    let logits = model.forward(&image.unsqueeze(0)).i(0);
    let path = options.common.out.join("classify-logits.npy");
    save_npy(&path, &logits)?;
    eprintln!("wrote {}", path.display());
    let (probabilities, best) = logits.softmax(0).topk(LISTED.min(classes), 0);
    for (probability, class) in probabilities
        .to_vec::<f64>()
        .iter()
        .zip(best.to_vec::<i64>())
    {
        let name = labels[class.to_string()].as_str().unwrap_or_default();
        println!("{probability:.4}  class {class:<4} {name}");
    }
    let (class, probability) = (best.i(0).item(), probabilities.i(0).item());
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!(
        "class={class} probability={probability:.4} seconds={seconds:.1}"
    ))
}
