//! What `chat` and `finetune` share: a pretrained Llama, and the files that say how to talk to it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use matchstick::models::{Generation, Llama, LlamaBlock, LlamaConfig, Stop};
use matchstick::prelude::*;
use matchstick::tokenizer::Tokenizer;
use serde_json::Value;

use crate::common::printable;
use crate::hub::{Source, read_json};
use crate::template::{self, Message, Template};
use crate::text;
use crate::tokens::{check_logits, end_tokens, read_tokenizer};

const TEMPLATE_FILE: &str = "chat_template.jinja";
/// The highest rank of an adapter that `finetune` trains.
pub const MOST_RANK: u64 = 256;

#[derive(clap::Args)]
pub struct Choice {
    /// A Llama's name on the Hugging Face hub, or a folder that holds its config.json,
    /// tokenizer.json, tokenizer_config.json and model.safetensors
    #[arg(long, value_name = "NAME|DIR")]
    #[arg(default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    pub model: String,
    /// How the weights are held in memory
    #[arg(long, value_name = "FORMAT", default_value = "f32")]
    weights: Weights,
    /// A system message, which opens the chat [default: the chat template's, if it has one]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub system: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Weights {
    F32,
    Bf16,
    Q8,
    Q4,
}

impl Choice {
    /// Reads the weights, which may take minutes to download. Check all else first.
    pub fn load(&self, source: &Source, config: LlamaConfig) -> Result<Llama> {
        let packing = match self.weights {
            Weights::F32 => None,
            Weights::Bf16 => Some(Packing::Bf16),
            Weights::Q8 => Some(Packing::Q8),
            Weights::Q4 => Some(Packing::Q4),
        };
        ensure!(
            packing.is_none() || !Device::current().is_gpu(),
            "the GPU has no kernels for packed weights: leave out --weights, or --device gpu"
        );
        let path = source.weights()?;
        eprintln!("loading {}", self.model);
        Ok(Llama::load(config, path, packing)?)
    }
}

pub fn read_config(path: &Path) -> Result<LlamaConfig> {
    Ok(LlamaConfig::from_json(&fs::read_to_string(path)?)?)
}

/// Gives `model` the adapter that `finetune` trains: on every block's linear layers, at a scale of 2.
pub fn add_adapter(model: &mut Llama, rank: usize) {
    model.add_lora(rank, 2.0 * rank as f64, &LlamaBlock::LINEARS);
}

/// All of a chat model but its weights.
pub struct Assistant {
    pub config: LlamaConfig,
    pub tokenizer: Tokenizer,
    pub template: Template,
    /// The tokens with which it ends its turn. The tokenizer's `eos_token` is the first.
    pub ends: Vec<i64>,
}

impl Assistant {
    pub fn read(source: &Source) -> Result<Self> {
        let config = source.read("config.json", read_config)?;
        let tokenizer = source.read("tokenizer.json", read_tokenizer)?;
        let settings = source.read("tokenizer_config.json", read_json)?;
        let tokens = named_tokens(&settings);
        let template = Template::new(&find_template(source, &settings)?, &tokens)?;

        let mut ends = Vec::new();
        if let Some(token) = tokens.get("eos_token") {
            let unknown = || format!("the eos_token {token:?} is not in tokenizer.json");
            ends.push(tokenizer.id_of(token).with_context(unknown)?);
        }
        for name in ["generation_config.json", "config.json"] {
            if source.has(name)? {
                ends.extend(source.read(name, |path| end_tokens(&read_json(path)?))?);
            }
        }
        Ok(Self {
            config,
            tokenizer,
            template,
            ends,
        })
    }

    /// The ids of `messages`, and of the opening of a reply to them.
    pub fn prompt(&self, messages: &[Message]) -> Result<Vec<i64>> {
        let text = self.template.lay_out(messages)?;
        Ok(template::encode(&text, &self.tokenizer))
    }

    /// Writes up to `most` tokens. `show` gets whole characters as they come, fit for a terminal.
    pub fn reply(
        &self,
        generation: &mut Generation,
        most: usize,
        mut show: impl FnMut(&str),
    ) -> Result<Reply> {
        let (mut decoder, mut text, mut tokens) = (self.tokenizer.decoder(), String::new(), 0);
        let mut add = |characters: String| {
            show(&printable(&characters));
            text += &characters;
        };
        let mut stop = Stop::Limit;
        // A token at a time, since damaged weights may give NaN at any.
        while stop == Stop::Limit && tokens < most {
            if generation.tokens().len() <= generation.context() {
                check_logits(generation.logits())?;
            }
            stop = generation.reply(&self.ends, 1, &mut |token| {
                add(decoder.step(token));
                tokens += 1;
            });
        }
        add(decoder.finish());
        Ok(Reply { text, tokens, stop })
    }
}

pub struct Reply {
    pub text: String,
    pub tokens: usize,
    pub stop: Stop,
}

/// A chat's first messages.
pub fn opening(system: Option<&str>, prompt: &str) -> Vec<Message> {
    let system = system.map(|text| Message::new("system", text));
    Vec::from_iter(system.into_iter().chain([Message::new("user", prompt)]))
}

/// `bos_token`, `eos_token` and their like, from a tokenizer_config.json.
fn named_tokens(settings: &Value) -> BTreeMap<String, String> {
    let token = |(name, value): (&String, &Value)| {
        let text = value.as_str().or(value["content"].as_str())?;
        (name.ends_with("_token")).then(|| (name.clone(), text.to_owned()))
    };
    let entries = settings.as_object().into_iter().flatten();
    entries.filter_map(token).collect()
}

fn find_template(source: &Source, settings: &Value) -> Result<String> {
    let listed = match &settings["chat_template"] {
        Value::Array(named) => (named.iter().find(|it| it["name"] == "default"))
            .and_then(|default| default["template"].as_str()),
        single => single.as_str(),
    };
    // The file comes first, as in transformers, but a model that has no need of it works offline.
    let looks_for_file = listed.is_none() || matches!(source, Source::Folder(_));
    let template = match listed {
        _ if looks_for_file && source.has(TEMPLATE_FILE)? => {
            source.read(TEMPLATE_FILE, |path| text::from_file(&fs::read(path)?))?
        }
        Some(template) => template.to_owned(),
        None => bail!(
            "the model has no chat template, in tokenizer_config.json or {TEMPLATE_FILE}. \
             Choose one that was trained to chat: its name often ends in Instruct"
        ),
    };
    ensure!(!template.is_empty(), "the model's chat template is empty");
    Ok(template)
}
