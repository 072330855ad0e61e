//! The `gpt2` project. These tests are all ignored, so that they run with the rest that need a feature.

mod scripted;

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use crate::hub;
use crate::run::{Run, run_adjusted};

fn run_apart(options: &str, variables: &[(&str, &str)]) -> Run {
    hub::run_apart(&format!("gpt2 {options}"), variables)
}

fn run_folder(folder: &Path, options: &str) -> Run {
    run_adjusted(&format!("gpt2 {options}"), |command| {
        command
            .arg("--model")
            .arg(folder)
            .env("HF_HUB_OFFLINE", "1");
    })
}

/// All that was printed before the last line.
#[track_caller]
fn text(run: &Run) -> &str {
    assert_eq!(
        run.keys(),
        ["prompt_tokens", "tokens", "tokens_per_second", "seconds"]
    );
    run.stdout.rsplit_once("\nprompt_tokens=").unwrap().0
}

#[test]
#[ignore = "downloads 353 MB"]
fn distilgpt2_gives_the_logits_and_the_text_that_transformers_does() {
    #[derive(Deserialize)]
    struct Recording {
        cases: [Case; 2],
    }
    #[derive(Deserialize)]
    struct Case {
        prompt: String,
        ids: Vec<u32>,
        top_ids: [u32; 5],
        top_logits: [f64; 5],
        greedy_text: String,
    }
    let recording: Recording = serde_json::from_str(include_str!("distilgpt2.json")).unwrap();
    // Its token table is more than Mesa's adapter will give a kernel.
    let on_gpu = cfg!(feature = "gpu").then_some((&recording.cases[0], "gpu"));
    for (case, device) in recording.cases.iter().zip(["cpu"; 2]).chain(on_gpu) {
        // A software adapter takes seconds over each token.
        let tokens = if device == "gpu" { 2 } else { 20 };
        let run = run_adjusted(&format!("gpt2 --tokens {tokens} --greedy"), |command| {
            command.args(["--prompt", &case.prompt, "--device", device]);
        });
        assert!((case.prompt.clone() + &case.greedy_text).starts_with(text(&run)));
        assert_eq!(run.value("tokens"), f64::from(tokens));
        assert_eq!(run.value("prompt_tokens"), case.ids.len() as f64);
        let lines = run.stderr.lines().filter(|line| line.starts_with("  id "));
        let listed: Vec<Vec<&str>> = lines
            .map(|line| line.split_whitespace().collect())
            .collect();
        let ids: Vec<u32> = listed
            .iter()
            .map(|words| words[1].parse().unwrap())
            .collect();
        assert_eq!(ids, case.top_ids);
        for (words, expected) in listed.iter().zip(case.top_logits) {
            let error = (words[3].parse::<f64>().unwrap() - expected).abs();
            assert!(error <= 1e-3, "{words:?} is not {expected}");
        }
    }
}

#[test]
#[ignore = "needs the feature pretrained"]
fn it_prints_whole_characters_and_stops_at_the_end_of_the_text() {
    let (script, model) = ("é日🔥!", scripted::model("é日🔥!"));
    for tokens in [0, 1, 2, 4, 5, 8, 9, 50] {
        let run = run_folder(
            model.path(),
            &format!("--prompt ab --greedy --tokens {tokens}"),
        );
        let whole = (0..=tokens)
            .rev()
            .find_map(|end| script.get(..end))
            .unwrap();
        assert_eq!(text(&run), format!("ab{whole}"));
        assert_eq!(run.value("tokens"), tokens.min(script.len()) as f64);
        assert_eq!(run.value("tokens_per_second") > 0.0, tokens > 0);
        assert!(run.picture("gpt2-attention").contains("Block 0"));
    }
}

#[test]
#[ignore = "needs the feature pretrained"]
fn a_prompt_may_fill_the_context_and_no_more() {
    let model = scripted::model("cdefghijklmnopq");
    let run = |length| {
        let prompt = "a".repeat(length);
        run_folder(
            model.path(),
            &format!("--prompt={prompt} --greedy --tokens 3"),
        )
    };
    // After the q, the older half is forgotten, and the model is at its eighth position again.
    assert_eq!(text(&run(16)), "a".repeat(16) + "qij");
    fs::remove_file(model.path().join("model.safetensors")).unwrap();
    run(17).assert_fails(&["17 tokens long", "at most 16"]);
    run(0).assert_fails(&["the prompt is empty"]);
}

#[test]
#[ignore = "needs the feature pretrained"]
fn a_model_is_downloaded_once_to_where_the_variables_say() {
    let model = scripted::model("cd");
    let address = hub::serve(model.path().into());
    let options = format!("--model {} --prompt ab --greedy", hub::MODEL);
    let (endpoint, token) = (("HF_ENDPOINT", &*address), ("HF_TOKEN", hub::TOKEN));
    for (variable, inside) in [("HF_HOME", "hub"), ("HF_HUB_CACHE", "")] {
        let folder = tempfile::tempdir().unwrap();
        let cache = (variable, folder.path().to_str().unwrap());
        let offline = ("HF_HUB_OFFLINE", "1");
        run_apart(&options, &[cache, endpoint, token, offline]).assert_fails(&[
            "HF_HUB_OFFLINE",
            cache.1,
            "--model DIR",
        ]);
        let first = run_apart(&options, &[cache, endpoint, token, ("HF_HUB_OFFLINE", "0")]);
        assert_eq!(text(&first), "abcd");
        assert!(
            folder
                .path()
                .join(inside)
                .join("models--tests--scripted")
                .is_dir()
        );
        for variables in [&[cache][..], &[cache, offline]] {
            assert_eq!(text(&run_apart(&options, variables)), "abcd");
        }
    }
    run_apart(&options, &[endpoint]).assert_fails(&["refused", "HF_TOKEN"]);
    run_apart("--model tests/other", &[endpoint, token])
        .assert_fails(&["tests/other", "no such model"]);
}

#[test]
#[ignore = "needs the feature pretrained"]
fn the_cache_and_the_token_are_where_python_keeps_them() {
    let model = scripted::model("cd");
    let address = hub::serve(model.path().into());
    let options = format!("--model {} --prompt ab --greedy", hub::MODEL);
    let home_variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    for (hub_home, caches, place) in [
        ("", "", ".cache/huggingface"),
        ("", "~/caches", "caches/huggingface"),
        ("~/models", "~/caches", "models"),
    ] {
        let home = tempfile::tempdir().unwrap();
        let place = home.path().join(place);
        std::fs::create_dir_all(&place).unwrap();
        std::fs::write(place.join("token"), format!("{}\r\n", hub::TOKEN)).unwrap();
        let mut variables = vec![
            ("HF_ENDPOINT", &*address),
            (home_variable, home.path().to_str().unwrap()),
            ("HF_HOME", hub_home),
            ("XDG_CACHE_HOME", caches),
            ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"),
        ];
        run_apart(&options, &variables).assert_fails(&["refused"]);
        variables.pop();
        assert_eq!(text(&run_apart(&options, &variables)), "abcd");
        assert!(place.join("hub/models--tests--scripted").is_dir());
    }
}

#[test]
#[ignore = "needs the feature pretrained"]
fn with_no_network_it_says_so_and_how_to_give_a_folder() {
    run_apart("", &[]).assert_fails(&["distilbert/distilgpt2", "no network", "--model DIR"]);
    run_apart("", &[("HF_ENDPOINT", "no address")]).assert_fails(&["HF_ENDPOINT"]);
    for path in ["./absent", "/absent", "a/b/c", ""] {
        run_apart(&format!("--model={path}"), &[]).assert_fails(&["neither a folder nor a name"]);
    }
}

#[test]
#[ignore = "needs the feature pretrained"]
fn a_folder_that_will_not_do_is_refused_with_the_reason() {
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let model = scripted::model("c");
        let (path, run) = (model.path().join(name), || {
            run_folder(model.path(), "--prompt ab")
        });
        fs::write(&path, &fs::read(&path).unwrap()[..40]).unwrap();
        run().assert_fails(&[path.to_str().unwrap()]);
        fs::remove_file(&path).unwrap();
        run().assert_fails(&["there is no file", path.to_str().unwrap()]);
    }
    for (key, value, reason) in [
        ("model_type", json!("llama"), "only GPT-2"),
        ("activation_function", json!("relu"), "activation_function"),
        ("scale_attn_weights", json!(false), "scale_attn_weights"),
        ("n_head", json!(0), "n_head is 0"),
        ("n_head", json!(3), "does not divide"),
        ("n_embd", json!(1 << 23), "config.json describes"),
        ("vocab_size", json!(5), "not in the model's vocabulary"),
    ] {
        let model = scripted::model("c");
        scripted::configure(model.path(), key, value);
        run_folder(model.path(), "--prompt ab").assert_fails(&[reason]);
    }
}

#[test]
#[ignore = "needs the feature pretrained"]
fn it_honours_n_inner_and_a_list_of_ends() {
    let model = scripted::model("cde");
    scripted::configure(model.path(), "eos_token_id", json!([256, b'e']));
    scripted::narrow(model.path(), 5);
    let run = || run_folder(model.path(), "--prompt ab --greedy");
    assert!(
        run()
            .stderr
            .contains("blocks.0.up.bias has shape [5], not [64]")
    );
    scripted::configure(model.path(), "n_inner", json!(5));
    assert_eq!(text(&run()), "abcd");
    scripted::configure(model.path(), "eos_token_id", json!(["e"]));
    run().assert_fails(&["eos_token_id"]);
}

#[test]
#[ignore = "needs the feature pretrained"]
fn shards_are_followed_in_a_folder_and_on_the_hub() {
    let model = scripted::model("cd");
    scripted::shard(model.path());
    assert_eq!(
        text(&run_folder(model.path(), "--prompt ab --greedy")),
        "abcd"
    );
    let address = hub::serve(model.path().into());
    let options = format!("--model {} --prompt ab --greedy", hub::MODEL);
    let run = run_apart(
        &options,
        &[("HF_ENDPOINT", &address), ("HF_TOKEN", hub::TOKEN)],
    );
    assert_eq!(text(&run), "abcd");
}
