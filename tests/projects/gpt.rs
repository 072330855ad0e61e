//! The `gpt` project.

use std::fs;
use std::path::Path;

use matchstick::data::Alphabet;
use matchstick::models::{Gpt, GptConfig};
use matchstick::prelude::*;
use matchstick::store::{load_model, load_safetensors};

use crate::run::{Run, run, run_with};

const TINY: &str = "gpt --context 8 --width 8 --heads 2 --layers 1 --batch-size 3 --tokens 30";

/// 420 characters, of one to four bytes each.
fn verse() -> String {
    "A <b> & a café;\n日本 🔥.\n\n"
        .repeat(20)
        .chars()
        .take(420)
        .collect()
}

/// Runs a tiny model on a file of `bytes`.
fn run_on(bytes: impl AsRef<[u8]>, options: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("verse.txt");
    fs::write(&file, bytes).unwrap();
    run_with(&format!("{TINY} {options}"), &[("--data", &file)])
}

/// All that a run printed and drew, but for its time.
fn outcome(run: &Run) -> [String; 3] {
    assert_eq!(run.keys(), ["validation_loss", "steps", "seconds"]);
    let printed = run.stdout.rsplit_once(" seconds=").unwrap().0.to_owned();
    [
        printed,
        run.picture("gpt-loss"),
        run.picture("gpt-attention"),
    ]
}

fn samples(run: &Run) -> Vec<&str> {
    let printed = run.stdout.rsplit_once("validation_loss=").unwrap().0;
    let parts = printed.split("--- sample ").skip(1);
    parts
        .map(|part| part.split_once('\n').unwrap().1.strip_suffix('\n').unwrap())
        .collect()
}

#[test]
fn with_no_data_it_learns_generated_fables_and_says_where_to_get_more() {
    let run = run(
        "gpt --width 32 --layers 2 --context 32 --steps 300 --learning-rate 0.01 --greedy --tokens 60",
    );
    // Knowing only the character before, the best possible loss is above 1.
    assert!(run.value("validation_loss") < 0.5, "{run:#?}");
    assert!(run.stderr.contains("Tiny Shakespeare") && run.stderr.contains("char-rnn"));
    let sample = samples(&run)[0];
    assert!(
        sample.starts_with("The ") && sample.contains(", and the "),
        "{sample}"
    );
    assert!(run.picture("gpt-loss").contains("validation"));
    assert!(run.picture("gpt-attention").contains("Block 1, head 3"));
}

#[test]
fn a_sample_continues_the_prompt_past_the_context_as_the_options_say() {
    let sample = |options: &str| {
        let run = run_on(
            verse(),
            &format!("--steps 2 --prompt <b> --samples 3 {options}"),
        );
        assert!(run.picture("gpt-attention").contains(">&lt;</text>"));
        Vec::from_iter(samples(&run).into_iter().map(str::to_owned))
    };
    let (drawn, greedy) = (sample(""), sample("--greedy"));
    assert_eq!(drawn.len(), 3);
    for text in &drawn {
        assert!(
            text.starts_with("<b>") && text.chars().count() == 33,
            "{text}"
        );
    }
    assert!(drawn[0] != drawn[1] && greedy[0] == greedy[1] && drawn[0] != greedy[0]);
    assert_eq!(drawn, sample(""));
    assert_ne!(drawn, sample("--seed 1"));
    assert_eq!(greedy, sample("--top-k 1"));
    assert_eq!(greedy, sample("--temperature 0"));
}

#[test]
fn the_validation_loss_is_that_of_every_character_in_the_last_tenth() {
    let folder = tempfile::tempdir().unwrap();
    let [text, saved] = ["text", "saved"].map(|name| folder.path().join(name));
    fs::write(&text, verse()).unwrap();
    let line = format!("{TINY} --steps 20 --learning-rate 0.03");
    let run = run_with(&line, &[("--data", &text), ("--save", &saved)]);

    let alphabet = Alphabet::of(&verse());
    let mut config = GptConfig::small(alphabet.characters().len());
    (config.context, config.width, config.heads, config.layers) = (8, 8, 2, 1);
    let model = Gpt::new(config);
    load_model(&saved, &model).unwrap();
    // 41 predictions: a full batch of stretches, a part of one, and one left over.
    let ids = &alphabet.encode(&verse()).unwrap()[378..];
    let surprise = |at: usize| {
        let before = &ids[(at - 1) / 8 * 8..at];
        let logits = model.forward(&Tensor::from_vec(before.to_vec(), [1, before.len()]));
        let logits: Vec<f64> = logits.select(1, -1).to_vec();
        logits.iter().map(|x| x.exp()).sum::<f64>().ln() - logits[ids[at] as usize]
    };
    let expected = (1..42).map(surprise).sum::<f64>() / 41.0;
    assert!(
        (run.value("validation_loss") - expected).abs() < 1e-4,
        "{expected} {run:#?}"
    );
}

#[test]
fn a_stopped_and_resumed_run_equals_the_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    let [text, whole, parts] = ["text", "whole", "parts"].map(|name| folder.path().join(name));
    fs::write(&text, verse()).unwrap();
    let line = format!("{TINY} --steps 120");
    let (data, save, resume) = (
        ("--data", &*text),
        ("--save", &*parts),
        ("--resume", &*parts),
    );
    let unbroken = run_with(&line, &[data, ("--save", &whole)]);

    let stopped = run_with(&format!("{line} --stop-after 37"), &[data, save]);
    assert_eq!(stopped.value("steps"), 37.0);
    run_with("gpt", &[resume]).assert_fails(&["420 characters", "same --data"]);
    run_with("gpt --width 16", &[data, resume]).assert_fails(&["--width 8"]);
    let resumed = run_with("gpt --tokens 30", &[data, resume, save]);
    assert_eq!(outcome(&resumed), outcome(&unbroken));
    let numbers = |file: &Path| -> Vec<Vec<f64>> {
        let tensors = load_safetensors(file).unwrap();
        tensors.values().map(Tensor::to_vec).collect()
    };
    assert_eq!(numbers(&parts), numbers(&whole));

    // A finished checkpoint needs no more training, and so no text.
    for paths in [&[resume][..], &[resume, data]] {
        let again = run_with("gpt --tokens 30", paths);
        assert_eq!(outcome(&again), outcome(&unbroken));
        assert!(!again.stderr.contains("step "), "{again:#?}");
    }
    let other = run_with("gpt --tokens 30 --seed 1", &[resume]);
    assert_ne!(samples(&other), samples(&unbroken));
}

#[test]
fn line_endings_and_a_byte_order_mark_make_no_difference() {
    let (clean, windows) = (verse(), verse().replace('\n', "\r\n"));
    let expected = outcome(&run_on(&clean, "--steps 3"));
    for text in [
        format!("\u{feff}{clean}"),
        format!("\u{feff}{windows}"),
        clean.replace('\n', "\r"),
        windows,
    ] {
        assert_eq!(outcome(&run_on(&text, "--steps 3")), expected, "{text:?}");
    }
}

#[test]
fn a_text_that_will_not_do_is_refused_with_the_reason() {
    run_on(b"one\ncaf\xe9\n", "").assert_fails(&["verse.txt", "line 2", "UTF-8"]);
    run_on(b"o\0n\0e\0", "").assert_fails(&["verse.txt", "line 1", "UTF-8"]);
    for text in ["", "\u{feff}", "ten in all"] {
        run_on(text, "").assert_fails(&["too short"]);
    }
    // The shortest that will do, and with no line break to begin a sample.
    assert_eq!(run_on("just eleven", "--steps 9").value("steps"), 9.0);
    run("gpt --data absent.txt").assert_fails(&["absent.txt"]);
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((256 << 20) + 1).unwrap();
    run_with("gpt", &[("--data", huge.path())]).assert_fails(&["256 MiB"]);
}

#[test]
fn a_prompt_that_will_not_do_is_refused_before_training() {
    for (prompt, reason) in [
        ("cafe", "holds 'e'"),
        (
            "aaaaaaaaa",
            "9 tokens long, and the model can read at most 8",
        ),
        ("", "empty"),
    ] {
        let run = run_on(verse(), &format!("--prompt={prompt}"));
        run.assert_fails(&["prompt", reason]);
        assert!(!run.stderr.contains("step "), "{run:#?}");
    }
}

#[test]
fn bad_arguments_are_refused() {
    for arguments in [
        "--steps 0",
        "--context 0",
        "--width 99999999999",
        "--temperature -1",
        "--temperature NaN",
        "--top-k 0",
        "--greedy --temperature 2",
    ] {
        let option = arguments.split(' ').next().unwrap();
        run(&format!("gpt {arguments}")).assert_refuses(option);
    }
    run("gpt --heads 3").assert_fails(&["--heads 3", "--width 128"]);
    run("gpt --width 4096 --layers 48").assert_fails(&["too much memory"]);
    run("gpt --context 4096").assert_fails(&["too much memory"]);
    run_on(verse(), "--steps 9 --learning-rate 1e30").assert_fails(&["diverged"]);
}
