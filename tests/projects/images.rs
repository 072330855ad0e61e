//! The `images` project.

use std::{env, path};

use crate::run::{run, run_with};

#[test]
fn with_no_data_it_learns_generated_digits_and_says_where_to_get_more() {
    let run = run("images --model mlp");
    assert_eq!(run.keys(), ["test_accuracy", "loss", "seconds"]);
    assert!(run.value("test_accuracy") >= 0.9, "{run:#?}");
    assert!(run.stderr.contains("dataset-fashion-mnist") && run.stderr.contains("zalandoresearch"));
    assert!(run.picture("images-loss").contains("mean loss"));
}

#[test]
fn the_seed_decides_the_result_and_the_device_does_not() {
    let loss = |options: &str| {
        let run = run(&format!(
            "images --limit 70 --batch-size 16 --hidden 8 --epochs 2 {options}"
        ));
        assert!(run.stderr.contains("\n70 images"), "{run:#?}");
        run.value("loss")
    };
    let first = loss("--seed 1");
    assert_eq!(first, loss("--seed 1"));
    assert_ne!(first, loss("--seed 2"));
    assert!((first - loss("--seed 1 --device naive")).abs() < 1e-3);
}

#[test]
fn a_diverged_run_says_so() {
    run("images --limit 500 --learning-rate 1e30")
        .assert_fails(&["diverged", "--learning-rate lower"]);
}

#[test]
fn bad_arguments_are_refused() {
    for arguments in [
        "--model oracle",
        "--epochs 0",
        "--batch-size 0",
        "--hidden 0",
        "--hidden 99999999999",
        "--limit 0",
        "--learning-rate NaN",
        "--learning-rate -1",
        "--device abacus",
    ] {
        let option = arguments.split(' ').next().unwrap();
        run(&format!("images {arguments}")).assert_refuses(option);
    }
    run("images --hidden 16000 --batch-size 30000").assert_fails(&["--hidden", "too wide"]);
}

#[test]
#[ignore = "needs Fashion-MNIST"]
fn the_defaults_reach_85_percent_on_fashion_mnist() {
    let folder = env::var_os("FASHION_MNIST").expect("set FASHION_MNIST to the data set's folder");
    let run = run_with(
        "images --model mlp",
        &[("--data", &path::absolute(folder).unwrap())],
    );
    assert!(
        run.stderr.contains("60000 images of 784 pixels"),
        "{run:#?}"
    );
    assert!(run.value("test_accuracy") >= 0.85, "{run:#?}");
}
