//! `--save`, `--resume` and `--stop-after`, in the projects that train.

use std::fs;
use std::path::{Path, PathBuf};

use matchstick::prelude::*;
use matchstick::store;
use tempfile::TempDir;

use crate::run::{Run, run_with};

const SMALL: &str = "images --limit 40 --hidden 4 --epochs 2 --learning-rate 0.01";

fn files<const N: usize>(names: [&str; N]) -> (TempDir, [PathBuf; N]) {
    let folder = tempfile::tempdir().unwrap();
    let paths = names.map(|name| folder.path().join(name));
    (folder, paths)
}

fn save(line: &str, file: &Path) -> Run {
    run_with(line, &[("--save", file)])
}

fn resume(line: &str, file: &Path) -> Run {
    run_with(line, &[("--resume", file)])
}

/// Every number of the model and the optimiser, and every note.
fn contents(file: &Path) -> (Vec<(String, Vec<f64>)>, store::Notes) {
    let tensors = store::load_safetensors(file).unwrap().into_iter();
    let numbers = tensors.map(|(name, x)| (name, x.to_dtype(DType::F64).to_vec()));
    (numbers.collect(), store::read_notes(file).unwrap())
}

#[test]
fn a_resumed_run_equals_the_unbroken_one() {
    for (project, options) in [
        ("images", "--model mlp --hidden 8 --limit 50"),
        ("images", "--model lenet --limit 50"),
        ("images", "--model resnet --limit 50"),
        ("sentiment", "--learning-rate 0.002"),
    ] {
        let (_folder, [whole, broken]) = files(["whole", "new/broken"]);
        let line = format!("{project} {options} --epochs 2 --batch-size 40 --seed 3");
        let unbroken = save(&line, &whole);
        let stopped = save(&format!("{line} --stop-after 1"), &broken);
        assert_ne!(stopped.value("loss"), unbroken.value("loss"));

        let resumed = run_with(project, &[("--resume", &broken), ("--save", &broken)]);
        assert!(!resumed.stderr.contains("epoch 1/2, loss"), "{resumed:#?}");
        assert!(contents(&broken) == contents(&whole), "{line}");
        let finished = resume(&line, &whole);
        assert!(!finished.stderr.contains(", loss"), "{finished:#?}");
        for run in [resumed, finished] {
            assert_eq!(run.summary()[..2], unbroken.summary()[..2], "{line}");
            let curve = format!("{project}-loss");
            assert_eq!(run.picture(&curve), unbroken.picture(&curve));
        }
    }
}

#[test]
fn options_that_do_not_fit_are_all_named() {
    let (_folder, [file]) = files(["run"]);
    save(SMALL, &file).summary();
    resume("images --model lenet --epochs 3 --seed 1", &file).assert_fails(&[
        "cannot resume",
        "--model mlp, not lenet",
        "--epochs 2, not 3",
        "--seed 0, not 1",
    ]);
    resume("images --learning-rate 1e-2 --epochs 02", &file).summary();
    resume("sentiment", &file).assert_fails(&["not a checkpoint of", "sentiment"]);
}

#[test]
fn a_file_that_is_no_checkpoint_is_neither_resumed_nor_replaced() {
    let (folder, [file, missing]) = files(["essay.txt", "missing"]);
    fs::write(&file, "a year's work").unwrap();
    resume(SMALL, &file).assert_fails(&["essay.txt"]);
    resume(SMALL, &missing).assert_fails(&["missing"]);
    save(SMALL, &file).assert_fails(&["essay.txt", "not a checkpoint"]);
    save(SMALL, folder.path()).assert_fails(&["cannot save", "folder"]);
    let unwritable = save(SMALL, &file.join("run"));
    unwritable.assert_fails(&["cannot save"]);
    assert_eq!(unwritable.stderr.lines().count(), 1, "{unwritable:#?}");
    assert_eq!(fs::read_to_string(file).unwrap(), "a year's work");
}

#[test]
fn a_saved_option_is_checked_like_a_typed_one() {
    let (_folder, [file]) = files(["run"]);
    save(SMALL, &file).summary();
    let mut notes = store::read_notes(&file).unwrap();
    notes.insert("--batch-size".into(), "0".into());
    let model = Linear::new(1, 1);
    store::save_checkpoint(&file, &model, &Sgd::new(model.parameters(), 0.1), &notes).unwrap();
    resume("images", &file).assert_fails(&["cannot resume", "--batch-size"]);
}

#[test]
fn a_diverged_run_leaves_the_earlier_checkpoint() {
    let (_folder, [file]) = files(["run"]);
    save(SMALL, &file).summary();
    let before = contents(&file);
    save("images --limit 500 --learning-rate 1e30", &file).assert_fails(&["diverged"]);
    assert!(contents(&file) == before);
}

#[test]
fn a_released_checkpoint_resumes_to_the_loss_of_its_unbroken_run() {
    for release in ["0.1.0", "0.2.0"] {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/released")
            .join(release);
        let resumed = resume("gpt", &stored.join("gpt.safetensors"));
        assert_eq!(resumed.value("steps"), 40.0);
        let loss = resumed.value("validation_loss");
        assert!((loss - 2.3373).abs() < 2e-3, "{resumed:#?}");
    }
}
