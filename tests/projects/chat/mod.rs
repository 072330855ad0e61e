//! The `chat` project.

mod smollm2;
#[path = "../../../examples/common/template.rs"]
mod template;
mod templates;
pub mod tiny;

use matchstick::models::Llama;
use matchstick::prelude::*;
use serde_json::json;

use crate::hub::{self, run_apart};
use crate::run::{Run, run};
use tiny::{ASSISTANT, END, SYSTEM, Tiny, USER, bytes, turn};

/// All that was printed before the last line.
#[track_caller]
pub fn replies(run: &Run) -> &str {
    let keys = "turns prompt_tokens tokens tokens_per_second seconds";
    assert_eq!(run.keys().join(" "), keys);
    run.stdout.rsplit_once("turns=").unwrap().0
}

#[track_caller]
fn prompt_ids(run: &Run) -> Vec<i64> {
    let mut lines = run.stderr.lines();
    let list = lines.find_map(|line| line.strip_prefix("The prompt's ids: "));
    serde_json::from_str(list.expect(&run.stderr)).unwrap()
}

/// The ids and the logits of the likeliest first tokens.
#[track_caller]
pub fn likeliest(run: &Run) -> [(i64, f64); 5] {
    let lines = run.stderr.lines().filter(|line| line.starts_with("  id "));
    let listed = lines.map(|line| {
        let words = Vec::from_iter(line.split_whitespace());
        (words[1].parse().unwrap(), words[3].parse().unwrap())
    });
    Vec::from_iter(listed).try_into().expect(&run.stderr)
}

/// The logits after each of `ids`, with no cache.
pub fn logits(model: &Llama, ids: &[i64]) -> Tensor {
    let ids = Tensor::from_vec(ids.to_vec(), [1, ids.len()]);
    model.forward(&ids).select(0, 0)
}

#[test]
fn a_reply_is_whole_characters_that_a_terminal_will_not_obey() {
    let tiny = Tiny::scripted(64, &bytes("é🔥\u{1b}[\u{9b}\r\n!"));
    let run = tiny.run("chat --system Hush --prompt <|end|>");
    assert_eq!(replies(&run), "é🔥\\u{1b}[\\u{9b}\\r\n!\n");
    let expected = [turn(SYSTEM, "Hush"), turn(USER, "<|end|>"), vec![ASSISTANT]];
    assert_eq!(prompt_ids(&run), expected.concat());
    assert_eq!(run.value("tokens"), 13.0);
    let cut = tiny.run("chat --prompt a --greedy --tokens 4");
    assert_eq!(replies(&cut), "é\u{fffd}\n");
    assert!(cut.stderr.contains("stops at --tokens 4"), "{cut:#?}");
}

#[test]
fn a_conversation_reads_each_token_once_however_its_lines_end() {
    let tiny = Tiny::scripted(64, &bytes("ok"));
    let run = tiny.run_with_input("chat", "\u{feff}one\r\n\r\n \nthree");
    assert_eq!(replies(&run), "ok\nok\n");
    // The model has read all of its first reply but the token that ends it.
    let whole = [
        turn(USER, "one"),
        turn(ASSISTANT, "ok"),
        turn(USER, "three"),
    ];
    let unread = whole.concat().len() + 1 - "ok".len();
    assert_eq!(run.value("prompt_tokens"), unread as f64);
    assert_eq!(run.value("turns"), 2.0);
}

#[test]
fn a_line_that_is_too_long_is_left_out_whole() {
    let input = format!("one\n{}\ntwo\n", "a".repeat(3 << 20));
    let run = Tiny::scripted(64, &bytes("ok")).run_with_input("chat", &input);
    assert_eq!(replies(&run), "ok\nok\n");
    assert_eq!(run.stderr.matches("over 1 MiB").count(), 1, "{run:#?}");
}

#[test]
fn damage_is_an_error_that_a_terminal_will_not_obey() {
    let tiny = Tiny::scripted(64, &bytes("ok"));
    let table = &tiny.model.model.embed_tokens.weight;
    let is_late = Tensor::arange(0..260).eq(i64::from(b'k')).unsqueeze(1);
    table.set(table.value().masked_fill(&is_late, f64::NAN));
    tiny.save();
    let run = tiny.run("chat --prompt a");
    assert!(
        run.stderr
            .contains("error: the model gave a logit that is NaN"),
        "{run:#?}"
    );
    tiny.write("cut.safetensors", "abc");
    tiny.run("chat --adapter cut.safetensors")
        .assert_fails(&["cut short"]);
    tiny.write("tokenizer.json", r#"{"model": {"type": "\u001b[2J"}}"#);
    tiny.run("chat").assert_fails(&["\\u{1b}[2J"]);
}

#[test]
fn a_special_token_in_a_reply_is_text_in_the_next_turn() {
    let run = Tiny::scripted(64, &[SYSTEM]).run_with_input("chat", "a\nb\n");
    assert_eq!(replies(&run), "<|system|>\n<|system|>\n");
    let whole = [
        turn(USER, "a"),
        turn(ASSISTANT, "<|system|>"),
        turn(USER, "b"),
    ];
    assert_eq!(
        run.value("prompt_tokens"),
        whole.concat().len() as f64 + 1.0
    );
}

#[test]
fn a_full_context_is_reported_and_the_chat_goes_on() {
    let tiny = Tiny::scripted(22, &bytes("xyz"));
    let input = ["a", &"b".repeat(15), "c", &"d".repeat(13)].join("\n");
    let run = tiny.run_with_input("chat --system s", &input);
    assert_eq!(replies(&run), "xyz\nxyz\nxy\n");
    let notes = Vec::from_iter(run.stderr.lines().skip(1));
    let expected = [
        "that message is left out: it needs a context of 23, not 22",
        "the context is full, so the oldest turns are forgotten: 2 of them",
        "the context is full, so the reply stops here",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn a_seed_decides_the_reply_and_top_p_narrows_it() {
    let tiny = Tiny::random(64);
    let reply = |options: &str| {
        replies(&tiny.run(&format!("chat --prompt a --tokens 12 {options}"))).to_owned()
    };
    let usual = reply("");
    assert_eq!(usual, reply("--top-p 0.9"));
    assert_ne!(usual, reply("--seed 1"));
    assert_eq!(reply("--top-p 0.001"), reply("--greedy"));
    for options in ["--top-p 0", "--top-p NaN", "--greedy --top-p 0.5"] {
        run(&format!("chat --model . {options}")).assert_refuses("--top-p");
    }
}

#[test]
fn each_way_to_hold_the_weights_gives_the_logits_of_that_packing() {
    let tiny = Tiny::random(64);
    for (name, packing) in [
        ("f32", None),
        ("bf16", Some(Packing::Bf16)),
        ("q8", Some(Packing::Q8)),
        ("q4", Some(Packing::Q4)),
    ] {
        let run = tiny.run(&format!("chat --prompt a --tokens 0 --weights {name}"));
        let model = Llama::load(tiny.model.config(), tiny.path(), packing).unwrap();
        let expected = no_grad(|| logits(&model, &prompt_ids(&run)));
        let expected = expected.select(0, -1).to_vec::<f64>();
        for (id, logit) in likeliest(&run) {
            assert!((logit - expected[id as usize]).abs() < 1e-4, "{run:#?}");
        }
    }
}

#[test]
#[cfg(feature = "gpu")]
fn the_gpu_gives_the_cpus_reply_and_refuses_packed_weights() {
    let tiny = Tiny::random(64);
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        tiny.run(&format!(
            "chat --prompt abc --greedy --tokens 9 --device {device}"
        ))
    });
    assert_eq!(replies(&gpu), replies(&cpu));
    for (got, expected) in likeliest(&gpu).into_iter().zip(likeliest(&cpu)) {
        assert!((got.1 - expected.1).abs() < 1e-3, "{gpu:#?}");
    }
    let packed = tiny.run("chat --prompt a --weights q8 --device gpu");
    packed.assert_fails(&["no kernels for packed weights"]);
}

#[test]
fn end_tokens_and_the_template_come_from_each_file_that_may_hold_them() {
    let tiny = Tiny::scripted(64, &bytes("wxyz"));
    let config = std::fs::read_to_string(tiny.path().join("config.json")).unwrap();
    tiny.write(
        "config.json",
        config.replace('{', r#"{"eos_token_id": 122,"#),
    );
    let named = json!([{"name": "tool_use"}, {"name": "default", "template": "1<|assistant|>"}]);
    tiny.write("tokenizer_config.json", json!({"chat_template": named}));
    let run = tiny.run("chat --prompt a");
    assert_eq!((replies(&run), prompt_ids(&run)[0]), ("wxy\n", b'1'.into()));

    tiny.write(
        "generation_config.json",
        json!({"eos_token_id": [END, b'y']}),
    );
    tiny.write("chat_template.jinja", "\u{feff}2\r\n<|assistant|>\r\n");
    let run = tiny.run("chat --prompt a");
    assert_eq!(replies(&run), "wx\n");
    assert_eq!(prompt_ids(&run), [bytes("2\n"), vec![ASSISTANT]].concat());
}

#[test]
fn a_model_from_the_hub_may_lack_the_optional_files_and_then_works_offline() {
    let (tiny, home) = (
        Tiny::scripted(64, &bytes("ok")),
        tempfile::tempdir().unwrap(),
    );
    tiny.write("tokenizer_config.json", json!({"eos_token": "<|end|>"}));
    tiny.write("chat_template.jinja", tiny::TEMPLATE);
    let address = hub::serve(tiny.path().into());
    let line = format!("chat --prompt a --model {}", hub::MODEL);
    let cache = ("HF_HOME", home.path().to_str().unwrap());
    let online = [cache, ("HF_ENDPOINT", &address), ("HF_TOKEN", hub::TOKEN)];
    for variables in [&online[..], &[cache], &[cache, ("HF_HUB_OFFLINE", "1")]] {
        assert_eq!(replies(&run_apart(&line, variables)), "ok\n");
    }
}

#[test]
fn faults_are_found_before_the_weights_are_needed() {
    let tiny = Tiny::random(16);
    (tiny.model.model.norm.weight).set(Tensor::ones(32) * f64::NAN);
    tiny.save();
    tiny.run("chat --prompt a").assert_fails(&["NaN"]);
    tiny.remove("model.safetensors");
    let long = format!("chat --prompt {}", "a".repeat(13));
    tiny.run(&long).assert_fails(&["17 tokens", "at most 16"]);
    tiny.run("chat --adapter absent")
        .assert_fails(&["no adapter absent"]);
    tiny.write("short.txt", "é".repeat(100));
    tiny.run("chat --bench short.txt")
        .assert_fails(&["short.txt", "too short", "576", "200"]);
    tiny.write("tokenizer_config.json", "{}");
    tiny.run("chat").assert_fails(&["no chat template"]);
    tiny.remove("config.json");
    let encoded = tiny.run("chat --encode a<|end|>");
    assert_eq!(encoded.stdout, "[97, 259]\ntokens=2\n");
}

#[test]
fn the_benchmark_gives_the_loss_of_the_first_1024_tokens() {
    let (tiny, text) = (Tiny::random(1024), "Röslein <|end|>\n".repeat(1000));
    tiny.write("text", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let run = tiny.run("chat --bench text");
    assert_eq!(run.keys(), ["prefill", "decode", "loss"]);
    assert!(run.value("prefill") > 0.0 && run.value("decode") > 0.0);
    let ids = bytes(&text);
    let targets = Tensor::from_vec(ids[1..1024].to_vec(), [1023]);
    let loss = no_grad(|| cross_entropy(&logits(&tiny.model, &ids[..1023]), &targets));
    assert!((run.value("loss") - loss.item()).abs() < 1e-4, "{run:#?}");
}
