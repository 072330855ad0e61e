//! The `images` project.

use crate::run::{Run, fashion_mnist, run, run_with};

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
        "--hidden 8 --model lenet",
        "--stop-after 1",
        "--limit 0",
        "--learning-rate NaN",
        "--learning-rate -1",
        "--device abacus",
    ] {
        let option = arguments.split(' ').next().unwrap();
        run(&format!("images {arguments}")).assert_refuses(option);
    }
    run("images --hidden 16000 --batch-size 30000").assert_fails(&["--hidden", "too wide"]);
    run("images --model lenet --batch-size 30000").assert_fails(&["--batch-size", "too large"]);
}

#[test]
fn convolutional_networks_learn_and_their_pictures_agree_with_the_accuracy() {
    for (model, filters) in [("lenet", "[6, 5, 5]"), ("resnet", "[16, 3, 3]")] {
        let run = run(&format!(
            "images --model {model} --limit 800 --batch-size 16"
        ));
        assert!(run.value("test_accuracy") >= 0.7, "{run:#?}");
        let right = (800.0 * run.value("test_accuracy")).round();
        assert!(
            run.picture("images-confusion")
                .contains(&format!("{right} of 800 right"))
        );
        let mistakes = match 800.0 - right {
            0.0 => "No mistakes".to_owned(),
            wrong => format!("of {wrong} mistakes"),
        };
        assert!(run.picture("images-mistakes").contains(&mistakes));
        assert!(run.picture("images-filters").contains(filters));
    }
}

fn on_fashion_mnist(model: &str) -> Run {
    let run = run_with(
        &format!("images --model {model}"),
        &[("--data", &fashion_mnist())],
    );
    assert!(
        run.stderr.contains("60000 images of 784 pixels"),
        "{run:#?}"
    );
    assert!(run.picture("images-confusion").contains("Ankle boot"));
    run
}

#[test]
#[ignore = "needs Fashion-MNIST"]
fn the_mlp_reaches_85_percent_on_fashion_mnist() {
    let run = on_fashion_mnist("mlp");
    assert!(run.value("test_accuracy") >= 0.85, "{run:#?}");
}

#[test]
#[ignore = "needs Fashion-MNIST"]
fn the_lenet_reaches_88_percent_on_fashion_mnist() {
    let run = on_fashion_mnist("lenet");
    assert!(run.value("test_accuracy") >= 0.88, "{run:#?}");
}

#[test]
#[ignore = "needs Fashion-MNIST"]
fn the_resnet_reaches_88_percent_on_fashion_mnist() {
    let run = on_fashion_mnist("resnet");
    assert!(run.value("test_accuracy") >= 0.88, "{run:#?}");
}
