//! The `images` project on `.beton` files.

use std::fs;
use std::path::{Path, PathBuf};

use matchstick::nn::StateDict;
use matchstick::prelude::*;
use matchstick::store::records::Records;
use matchstick::store::{load_safetensors, save_beton};
use tempfile::TempDir;

use crate::run::{Run, fashion_mnist, run, run_with};

fn new_file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("set.beton");
    (folder, file)
}

/// A file of `count` generated digits to train on, and as many to test on.
fn digits(count: usize) -> (TempDir, PathBuf) {
    let (folder, file) = new_file();
    let line = format!("images --limit {count}");
    let written = run_with(&line, &[("--write-beton", &file)]);
    let count = count as f64;
    assert_eq!(
        written.summary(),
        [("train_images", count), ("test_images", count)]
    );
    (folder, file)
}

fn train(options: &str, file: &Path) -> Run {
    run_with(&format!("images {options}"), &[("--data", file)])
}

fn train_on_fields<const N: usize>(options: &str, fields: [(&str, Tensor); N]) -> Run {
    let (_folder, file) = new_file();
    let fields = fields.map(|(name, tensor)| (name.to_owned(), tensor));
    save_beton(&file, &StateDict::from(fields)).unwrap();
    train(options, &file)
}

fn integers(values: impl IntoIterator<Item = i64>) -> Tensor {
    let values = Vec::from_iter(values);
    let count = values.len();
    Tensor::from_vec(values, count)
}

#[test]
fn it_learns_the_digits_that_it_wrote() {
    let (_folder, file) = digits(800);
    let records = Records::open(&file).unwrap();
    assert!(records.names().eq(["image", "label", "test"]));
    let run = train("--model lenet --batch-size 16 --epochs 10", &file);
    assert!(run.value("test_accuracy") >= 0.7, "{run:#?}");
    assert!(
        run.stderr.starts_with("800 images of 256 pixels"),
        "{run:#?}"
    );
    assert!(run.picture("images-confusion").contains("of 800 right"));
}

#[test]
fn the_seed_and_the_shift_decide_the_result_and_the_device_does_not() {
    let (_folder, file) = digits(60);
    let loss = |options: &str| {
        let line = format!("--limit 40 --batch-size 16 --hidden 8 --epochs 2 {options}");
        let run = train(&line, &file);
        assert!(run.stderr.starts_with("40 images"), "{run:#?}");
        assert!(run.picture("images-confusion").contains("of 40 right"));
        run.value("loss")
    };
    let first = loss("");
    assert_eq!(first, loss("--shift 0"));
    assert_ne!(first, loss("--shift 2"));
    assert_ne!(first, loss("--seed 2"));
    assert!((first - loss("--device naive")).abs() < 1e-3);
    #[cfg(feature = "gpu")]
    {
        let on_gpu = train(
            "--limit 40 --batch-size 16 --hidden 8 --epochs 2 --device gpu",
            &file,
        );
        assert!((first - on_gpu.value("loss")).abs() < 2e-3);
    }
}

#[test]
fn a_resumed_run_equals_the_unbroken_one() {
    let (folder, file) = digits(30);
    let [whole, broken] = ["whole", "broken"].map(|name| folder.path().join(name));
    let numbers = |path: &Path| {
        let tensors = load_safetensors(path).unwrap().into_values();
        Vec::from_iter(tensors.map(|tensor| tensor.to_vec::<f64>()))
    };
    let line = "images --model resnet --epochs 2 --batch-size 20 --shift 1 --seed 3";
    run_with(line, &[("--data", &file), ("--save", &whole)]).summary();
    let stopping = format!("{line} --stop-after 1");
    run_with(&stopping, &[("--data", &file), ("--save", &broken)]).summary();
    assert!(numbers(&broken) != numbers(&whole));

    let (_other_folder, other) = digits(31);
    run_with("images", &[("--data", &other), ("--resume", &broken)]).assert_fails(&["same --data"]);
    let paths = [
        ("--data", &*file),
        ("--resume", &broken),
        ("--save", &broken),
    ];
    run_with("images", &paths).summary();
    assert!(numbers(&broken) == numbers(&whole));
}

#[test]
fn a_file_with_no_test_field_has_some_held_back_in_any_layout() {
    // The label is the channel that is lit.
    let lit = |i: usize| {
        if i % 3 == i / (4 * 5 * 3) % 3 {
            255_u8
        } else {
            0
        }
    };
    let pixels = Tensor::from_vec((0..60 * 4 * 5 * 3).map(lit).collect(), [60, 4, 5, 3]);
    let floats = pixels.permute([0, 3, 1, 2]).to_dtype(DType::F64) / 255.0;
    let runs = [pixels, floats].map(|images| {
        let fields = [
            ("image", images),
            ("label", integers((0..60).map(|i| i % 3))),
        ];
        train_on_fields("--batch-size 8 --hidden 16", fields)
    });
    for run in &runs {
        assert_eq!(run.value("test_accuracy"), 1.0, "{run:#?}");
        assert!(
            run.stderr.contains("6 of the 60 images are held back"),
            "{run:#?}"
        );
        assert!(
            run.stderr.contains("54 images of 60 pixels, in 3 classes"),
            "{run:#?}"
        );
        assert!(run.picture("images-filters").contains("[16, 4, 5]"));
    }
    assert_eq!(runs[0].value("loss"), runs[1].value("loss"));
}

#[test]
fn a_file_that_does_not_suit_is_named_with_the_reason() {
    let (image, label) = (
        || ("image", Tensor::ones([3, 2, 2])),
        || ("label", integers([0, 1, 0])),
    );
    let refused = |fields: [(&str, Tensor); 2], reason: &str| {
        train_on_fields("", fields).assert_fails(&["set.beton", reason]);
    };
    refused([("picture", image().1), label()], "\"image\"");
    refused([image(), ("class", label().1)], "\"label\"");
    refused([("image", Tensor::ones([3, 4])), label()], "shape [4]");
    refused([image(), ("label", Tensor::ones([3]))], "not one integer");
    refused([image(), ("label", integers([0, -1, 0]))], "label -1");
    refused([image(), ("label", integers([0, 1 << 40, 0]))], "0 to 4095");
    refused(
        [("image", Tensor::ones([1, 2, 2])), ("label", integers([0]))],
        "has 1",
    );
    train_on_fields("", [image(), label(), ("test", integers([1, 1, 1]))])
        .assert_fails(&["set.beton", "0 images to train on"]);

    let (_folder, file) = new_file();
    train("", &file).assert_fails(&["set.beton"]);
    fs::write(&file, "no records").unwrap();
    train("", &file).assert_fails(&["set.beton"]);
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    run("images --write-beton essay.txt").assert_refuses("must end in .beton");
    run("images --write-beton a.beton --save run").assert_refuses("--save");
    run("images --write-beton a.beton --data b.beton").assert_fails(&["already"]);
    run("images --shift 1").assert_fails(&["--shift", ".beton"]);
}

#[test]
#[ignore = "needs Fashion-MNIST"]
fn the_mlp_reaches_85_percent_on_fashion_mnist_as_records() {
    let (idx, (_folder, file)) = (fashion_mnist(), new_file());
    let written = run_with("images", &[("--data", &idx), ("--write-beton", &file)]);
    assert_eq!(
        written.summary(),
        [("train_images", 60_000.0), ("test_images", 10_000.0)]
    );
    let run = train("--model mlp", &file);
    assert!(run.value("test_accuracy") >= 0.85, "{run:#?}");
    assert!(run.picture("images-confusion").contains("Ankle boot"));
}
