//! BERT's encoder (Devlin and others, 2019).

use std::path::Path;

use anyhow::{Result, ensure};
use matchstick::prelude::*;
use matchstick::store::{LoadOptions, load_model_with};
use serde::Deserialize;

/// What is needed of a model's `config.json`.
#[derive(Deserialize)]
pub struct Config {
    model_type: String,
    hidden_act: String,
    position_embedding_type: Option<String>,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    type_vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: u8,
    layer_norm_eps: f64,
}

impl Config {
    fn norm(&self) -> LayerNorm {
        let mut norm = LayerNorm::new(self.hidden_size);
        norm.epsilon = self.layer_norm_eps;
        norm
    }
}

define_module! {
    /// The end of a sublayer: a projection, a residual connection and a layer norm.
    struct Output {
        dense: Linear,
        norm: LayerNorm,
    }
}

impl Output {
    fn new(inputs: usize, config: &Config) -> Self {
        let dense = Linear::new(inputs, config.hidden_size);
        Self {
            dense,
            norm: config.norm(),
        }
    }

    fn forward(&self, x: &Tensor, residual: &Tensor) -> Tensor {
        self.norm.forward(&(self.dense.forward(x) + residual))
    }
}

define_module! {
    struct Block {
        query: Linear,
        key: Linear,
        value: Linear,
        attention_output: Output,
        intermediate: Linear,
        output: Output,
        heads: usize,
    }
}

impl Block {
    fn new(config: &Config) -> Self {
        let (width, hidden) = (config.hidden_size, config.intermediate_size);
        Self {
            query: Linear::new(width, width),
            key: Linear::new(width, width),
            value: Linear::new(width, width),
            attention_output: Output::new(width, config),
            intermediate: Linear::new(width, hidden),
            output: Output::new(hidden, config),
            heads: config.num_attention_heads,
        }
    }

    fn forward(&self, x: &Tensor, mask: &Tensor) -> Tensor {
        let by_head = (x.shape()[0], x.shape()[1], self.heads, -1);
        let [q, k, v] = [&self.query, &self.key, &self.value]
            .map(|layer| layer.forward(x).reshape(by_head).transpose(1, 2));
        let mixed = q.attention(&k, &v, mask).transpose(1, 2).flatten(2);
        let x = self.attention_output.forward(&mixed, x);
        self.output
            .forward(&self.intermediate.forward(&x).gelu(), &x)
    }
}

define_module! {
    pub struct Bert {
        word_embeddings: Embedding,
        position_embeddings: Embedding,
        token_type_embeddings: Embedding,
        norm: LayerNorm,
        layer: Vec<Block>,
    }
}

impl Bert {
    pub fn load(config: &Config, weights: &Path) -> Result<Self> {
        let positions = config
            .position_embedding_type
            .as_deref()
            .unwrap_or("absolute");
        let (kind, width) = (
            [&config.model_type, &config.hidden_act, positions],
            config.hidden_size,
        );
        ensure!(
            kind == ["bert", "gelu", "absolute"],
            "config.json describes {kind:?}, and this runs only BERT, with GELU and absolute positions"
        );
        ensure!(
            (1..1 << 16).contains(&width) && width.is_multiple_of(config.num_attention_heads),
            "config.json has a hidden_size of {width}, which is too large or does not split among the heads"
        );
        let model = skip_init(|| Self {
            word_embeddings: Embedding::new(config.vocab_size, width),
            position_embeddings: Embedding::new(config.max_position_embeddings, width),
            token_type_embeddings: Embedding::new(config.type_vocab_size, width),
            norm: config.norm(),
            layer: (0..config.num_hidden_layers)
                .map(|_| Block::new(config))
                .collect(),
        });
        let names = LoadOptions::new()
            .skip("pooler.")
            .skip("embeddings.position_ids")
            .rename("embeddings.LayerNorm", "norm")
            .rename("embeddings.word", "word")
            .rename("embeddings.position", "position")
            .rename("embeddings.token", "token")
            .rename("encoder.", "")
            .rename("attention.self.", "")
            .rename("attention.output", "attention_output")
            .rename("intermediate.dense", "intermediate")
            .rename("LayerNorm", "norm");
        load_model_with(weights, &model, &names)?;
        Ok(model)
    }

    /// A vector of length 1 for each row of `ids`: the mean over its tokens, which `is_token` tells from padding.
    pub fn embed(&self, ids: &Tensor, is_token: &Tensor) -> Tensor {
        let positions = self.position_embeddings.weight.value().i(..ids.shape()[1]);
        let first_segment = self.token_type_embeddings.weight.value().i(0);
        let mut x = self
            .norm
            .forward(&(self.word_embeddings.forward(ids) + first_segment + positions));
        for block in &self.layer {
            x = block.forward(&x, &is_token.unsqueeze(1).unsqueeze(1));
        }
        let total = (x * is_token.unsqueeze(2)).sum(1);
        &total / total.norm(2, keepdim(1))
    }
}
