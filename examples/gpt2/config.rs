//! A model's `config.json`, as Hugging Face's transformers library writes it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use matchstick::models::GptConfig;
use matchstick::nn::StateDict;
use serde_json::{Value, json};

/// A JSON file, which may begin with a byte order mark.
pub fn read_json(path: &Path) -> Result<Value> {
    let text = fs::read_to_string(path)?;
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}

pub struct Config {
    pub sizes: GptConfig,
    /// The token with which the model ends a text.
    pub end_of_text: Option<i64>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let json = read_json(path)?;
        // A model that differs in one of these might load, and would then give the wrong logits.
        for (key, supported) in [
            ("model_type", vec![json!("gpt2")]),
            (
                "activation_function",
                vec![json!("gelu_new"), json!("gelu_pytorch_tanh")],
            ),
            ("scale_attn_weights", vec![json!(true)]),
            ("scale_attn_by_inverse_layer_idx", vec![json!(false)]),
        ] {
            let (given, usual) = (&json[key], &supported[0]);
            ensure!(
                given.is_null() || supported.contains(given),
                "{key} is {given}, and this runs only GPT-2, where it is {usual}"
            );
        }
        let size = |key: &str| {
            let size = json[key]
                .as_u64()
                .filter(|size| (1..1 << 24).contains(size));
            size.map(|size| size as usize)
                .with_context(|| format!("{key} is {}, which is not a usable size", json[key]))
        };
        let mut sizes = GptConfig::small(size("vocab_size")?);
        (sizes.context, sizes.layers) = (size("n_positions")?, size("n_layer")?);
        (sizes.width, sizes.heads) = (size("n_embd")?, size("n_head")?);
        sizes.epsilon = json["layer_norm_epsilon"].as_f64().unwrap_or(1e-5);
        ensure!(
            sizes.width.is_multiple_of(sizes.heads),
            "n_head does not divide n_embd"
        );
        let end_of_text = json["eos_token_id"].as_i64();
        Ok(Self { sizes, end_of_text })
    }

    /// Fails if these sizes are far beyond `weights`, before a model of such sizes is allocated.
    ///
    /// A smaller difference is left to the loader, which names each entry at fault.
    pub fn check_room(&self, weights: &StateDict) -> Result<()> {
        let sizes = self.sizes;
        let [rows, layers, width] =
            [sizes.vocabulary + sizes.context, sizes.layers, sizes.width].map(|size| size as u128);
        let needed = rows * width + 12 * layers * width * width;
        let held: usize = weights.values().map(|tensor| tensor.size()).sum();
        ensure!(
            needed <= 4 * held as u128,
            "it holds {held} numbers, and config.json describes a model of at least {needed}"
        );
        Ok(())
    }
}
