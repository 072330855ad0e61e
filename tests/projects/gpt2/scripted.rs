//! A tiny GPT-2 whose weights are set so that it writes given bytes, one a token.

use std::fs;
use std::path::Path;

use matchstick::nn::StateDict;
use matchstick::prelude::*;
use matchstick::store::{load_safetensors, save_safetensors};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// Both the context and the width, so that each position has a dimension to itself.
const SIZE: usize = 16;
/// A byte's token is the byte itself, and this one follows them.
const END_OF_TEXT: usize = 256;

/// The folder of a model that follows any prompt of two bytes with `script`, and then ends the text.
pub fn model(script: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let config = json!({
        "model_type": "gpt2", "vocab_size": END_OF_TEXT + 1, "eos_token_id": END_OF_TEXT,
        "n_positions": SIZE, "n_embd": SIZE, "n_head": 2, "n_layer": 1,
    });
    for (name, json) in [("config.json", config), ("tokenizer.json", tokenizer())] {
        fs::write(folder.path().join(name), json.to_string()).unwrap();
    }
    save_safetensors(folder.path().join("model.safetensors"), &weights(script)).unwrap();
    folder
}

/// Changes one entry of a model's `config.json`.
pub fn configure(folder: &Path, key: &str, value: Value) {
    let path = folder.join("config.json");
    let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    config[key] = value;
    fs::write(path, config.to_string()).unwrap();
}

/// Cuts the feed-forward network of a model's weights down to `hidden` units.
pub fn narrow(folder: &Path, hidden: usize) {
    let mut state = load_safetensors(folder).unwrap();
    for (name, axis) in [("c_fc.weight", 1), ("c_fc.bias", 0), ("c_proj.weight", 0)] {
        let weight = state
            .get_mut(&format!("transformer.h.0.mlp.{name}"))
            .unwrap();
        *weight = weight.narrow(axis, 0, hidden);
    }
    save_safetensors(folder.join("model.safetensors"), &state).unwrap();
}

/// Puts each of a model's tensors in a file of its own, with an index.
pub fn shard(folder: &Path) {
    let mut places = Map::new();
    for (number, (name, tensor)) in load_safetensors(folder).unwrap().into_iter().enumerate() {
        let file = format!("model-{number}.safetensors");
        save_safetensors(folder.join(&file), &[(name.clone(), tensor)].into()).unwrap();
        places.insert(name, json!(file));
    }
    fs::remove_file(folder.join("model.safetensors")).unwrap();
    let index = json!({"weight_map": places}).to_string();
    fs::write(folder.join("model.safetensors.index.json"), index).unwrap();
}

/// The block adds nothing, so the position's vector reaches the head, and picks out one token's row.
fn weights(script: &str) -> StateDict {
    let mut table = vec![0_f32; (END_OF_TEXT + 1) * SIZE];
    let tokens = script.bytes().map(usize::from).chain([END_OF_TEXT]);
    for (position, token) in (1..SIZE).zip(tokens) {
        table[token * SIZE + position] = 1.0;
    }
    let mut state = StateDict::new();
    let mut set = |name: &str, tensor| state.insert(format!("transformer.{name}"), tensor);
    set(
        "wte.weight",
        Tensor::from_vec(table, [END_OF_TEXT + 1, SIZE]),
    );
    set("wpe.weight", Tensor::eye(SIZE) * 100.0);
    for name in ["ln_f", "h.0.ln_1", "h.0.ln_2"] {
        set(&format!("{name}.weight"), Tensor::ones([SIZE]));
        set(&format!("{name}.bias"), Tensor::zeros([SIZE]));
    }
    for (name, inputs, outputs) in [
        ("attn.c_attn", SIZE, 3 * SIZE),
        ("attn.c_proj", SIZE, SIZE),
        ("mlp.c_fc", SIZE, 4 * SIZE),
        ("mlp.c_proj", 4 * SIZE, SIZE),
    ] {
        set(
            &format!("h.0.{name}.weight"),
            Tensor::zeros([inputs, outputs]),
        );
        set(&format!("h.0.{name}.bias"), Tensor::zeros([outputs]));
    }
    state
}

/// GPT-2's kind of tokenizer, with no merges. It spells an unprintable byte as a character past 255.
fn tokenizer() -> Value {
    let mut spare = '\u{100}'..;
    let entry = |byte: u8| match byte {
        33..=126 | 161..=172 | 174..=255 => (char::from(byte).to_string(), json!(byte)),
        _ => (spare.next().unwrap().to_string(), json!(byte)),
    };
    let vocabulary: Map<String, Value> = (0..=255).map(entry).collect();
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    json!({
        "version": "1.0", "pre_tokenizer": bytes, "decoder": bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    })
}
