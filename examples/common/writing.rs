//! What the projects that write text share: how they choose each token.

use clap::builder::RangedU64ValueParser;
use matchstick::models::Sampler;

#[derive(clap::Args)]
pub struct Writing {
    /// Below 1 favours the likely tokens, and above 1 the unlikely ones
    #[arg(long, value_name = "T", default_value_t = 0.8, value_parser = temperature)]
    temperature: f64,
    /// Draw only from the K likeliest tokens
    #[arg(long, value_name = "K", default_value_t = 40)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::from(1..=u32::MAX.into()))]
    top_k: usize,
    /// Always take the likeliest token
    #[arg(long, conflicts_with_all = ["temperature", "top_k"])]
    greedy: bool,
}

impl Writing {
    pub fn sampler(&self) -> Sampler {
        if self.greedy {
            Sampler::greedy()
        } else {
            Sampler::new(self.temperature).top_k(self.top_k)
        }
    }
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(temperature) if (0.0..f64::INFINITY).contains(&temperature) => Ok(temperature),
        _ => Err("a temperature is a finite number, 0 or more"),
    }
}
