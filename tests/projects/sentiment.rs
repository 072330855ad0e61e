//! The `sentiment` project.

use std::fs;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::run::{Run, data_set, run, run_with};

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn train_on(text: &str) -> Run {
    run_with("sentiment --epochs 20", &[("--data", file(text).path())])
}

#[test]
fn with_no_data_it_learns_generated_sentences_and_the_checkpoint_gives_verdicts() {
    let saved = file("");
    let trained = run_with("sentiment", &[("--save", saved.path())]);
    assert_eq!(
        trained.keys(),
        ["test_accuracy", "loss", "sentences", "seconds"]
    );
    assert!(trained.value("test_accuracy") >= 0.95, "{trained:#?}");
    assert!(trained.stderr.contains("archive.ics.uci.edu"));
    assert!(trained.picture("sentiment-loss").contains("mean loss"));

    let verdict = |text: &str| {
        let options = [("--resume", saved.path()), ("--sentence", Path::new(text))];
        run_with("sentiment", &options)
    };
    for (text, expected) in [
        ("The FILM was good!", "positive"),
        ("The film was not good", "negative"),
        ("- this food is awful", "negative"),
        ("this food is not awful", "positive"),
    ] {
        let run = verdict(text);
        assert!(run.stdout.starts_with(expected), "{run:#?}");
        assert_eq!(run.value("positive") > 0.5, expected == "positive");
        assert!(
            !run.stderr.contains(", loss") && !run.stderr.contains("--data"),
            "{run:#?}"
        );
    }
    let unknown = verdict("Zut alors");
    assert!(unknown.stdout.starts_with("no verdict") && unknown.stderr.contains("zut, alors"));
}

#[test]
fn every_fifth_sentence_is_held_out_and_teaches_nothing() {
    let run = train_on(&"good\t1\nbad\t0\ngood\t1\nbad\t0\ngood secret\t0\n".repeat(3));
    assert!(
        run.stderr
            .contains("12 to train on, with 2 different words, and 3 to test on")
    );
    assert_eq!(
        (run.value("test_accuracy"), run.value("sentences")),
        (0.0, 15.0)
    );
}

#[test]
fn a_run_may_be_given_more_epochs_but_not_other_data() {
    let rows = "good\t1\nbad\t0\nfine\t1\npoor\t0\ngood\t1\n";
    let (data, saved) = (file(rows), file(""));
    let with = |line, option| run_with(line, &[("--data", data.path()), (option, saved.path())]);
    with("sentiment --epochs 2", "--save").summary();
    let longer = with("sentiment --epochs 20", "--resume");
    assert_eq!(longer.summary()[..2], train_on(rows).summary()[..2]);
    with("sentiment --epochs 1", "--resume").assert_fails(&["--epochs 1", "has done 2"]);

    fs::write(&data, rows.replace("poor", "dull")).unwrap();
    with("sentiment", "--resume").assert_fails(&["trained on 5 sentences", "--data"]);
}

#[test]
fn columns_that_are_in_doubt_must_be_chosen() {
    let rows = "Good food,1,positive\nBad food,0,negative\n".repeat(5);
    let text = format!("content,label,label_text\n{rows}");
    train_on(&text).assert_fails(&["\"label_text\"", "--text-column"]);
    let line = "sentiment --text-column content --label-column 3";
    let run = run_with(line, &[("--data", file(&text).path())]);
    assert!(run.stderr.contains("with 3 different words"), "{run:#?}");
    assert_eq!(run.value("sentences"), 10.0);
}

#[test]
fn data_that_cannot_be_used_is_refused() {
    train_on("good\t1\nbad\t0\n").assert_fails(&["only 2"]);
    train_on(&"good\t1\n".repeat(9)).assert_fails(&["all have the label 1"]);
    train_on("good\t1\n\nbad\tmaybe\n").assert_fails(&["line 3", "\"maybe\" is not a label"]);
    run("sentiment --data nowhere").assert_fails(&["nowhere"]);
    let long = file(&format!(
        "{}\t0\n{}",
        "a ".repeat(9000),
        "good\t1\n".repeat(99)
    ));
    run_with("sentiment --batch-size 64", &[("--data", long.path())])
        .assert_fails(&["--batch-size 64", "9000 words"]);
}

#[test]
fn bad_arguments_are_refused() {
    for arguments in [
        "--epochs 0",
        "--batch-size 0",
        "--learning-rate 0",
        "--sentence ?!",
    ] {
        let option = arguments.split(' ').next().unwrap();
        run(&format!("sentiment {arguments}")).assert_refuses(option);
    }
}

#[test]
#[ignore = "needs the Sentiment Labelled Sentences"]
fn the_defaults_reach_78_percent_on_downloaded_sentences() {
    let folder = data_set("SENTENCES");
    for seed in 0..3 {
        let run = run_with(&format!("sentiment --seed {seed}"), &[("--data", &folder)]);
        assert_eq!(run.value("sentences"), 3000.0);
        assert!(run.value("test_accuracy") >= 0.78, "{run:#?}");
    }
}
