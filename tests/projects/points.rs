//! The `points` project.

use matchstick::data::PointSet;

use crate::run::run;

#[test]
fn the_defaults_learn_xor_and_draw_it() {
    let run = run("points");
    assert_eq!(run.keys(), ["accuracy", "test_accuracy", "loss", "seconds"]);
    assert!(
        run.value("accuracy") >= 0.95 && run.value("test_accuracy") >= 0.9,
        "{run:#?}"
    );
    assert!(run.picture("xor-boundary").len() < 60_000);
    assert!(run.picture("xor-loss").contains("Training on xor"));
    assert!(run.stderr.contains("epoch"));
}

#[test]
fn tensors_learn_every_set() {
    let run = run("points --engine tensor --set all");
    assert!(run.value("accuracy") >= 0.95, "{run:#?}");
    for name in PointSet::ALL.iter().map(|set| set.name()) {
        assert!(run.picture(&format!("{name}-boundary")).contains(name));
    }
}

#[test]
fn the_seed_decides_the_result() {
    for engine in ["scalar", "tensor", "tensor --device cpu"] {
        let with_seed = |seed| {
            let run = run(&format!(
                "points --engine {engine} --epochs 3 --hidden 4 --seed {seed}"
            ));
            (run.value("loss"), run.picture("xor-boundary"))
        };
        let first = with_seed(1);
        assert!(first == with_seed(1) && first != with_seed(2), "{engine}");
    }
}

#[test]
fn the_lines_set_by_hand_are_right() {
    let run = run("points --engine manual --set all");
    assert_eq!(
        (run.value("accuracy"), run.value("test_accuracy")),
        (1.0, 1.0)
    );
    assert_eq!(run.stdout.matches("weight_x = ").count(), 2);
}

#[test]
fn a_line_may_have_negative_numbers() {
    let backward = run("points --engine manual --weights -4,-0 --bias 1");
    assert_eq!(backward.value("accuracy"), 0.0);
    let undecided = run("points --engine manual --set circle --weights 0,0 --bias -1e-9");
    assert!((undecided.value("loss") - 2_f64.ln()).abs() < 1e-4);
    run("points --engine manual --set xor").assert_fails(&["xor", "--weights"]);
}

#[test]
fn three_kinds_of_derivative_agree_and_training_is_undisturbed() {
    let checked = run("points --epochs 2 --check-gradients");
    let gap = |label: &str| -> f64 {
        let (_, rest) = checked.stdout.split_once(label).expect(label);
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    assert!(
        (1e-14..1e-8).contains(&gap("central differences:")),
        "{checked:#?}"
    );
    assert!(gap("dual numbers:") < 1e-14, "{checked:#?}");
    assert_eq!(
        checked.value("loss"),
        run("points --epochs 2").value("loss")
    );
}

#[test]
fn a_diverged_run_says_so() {
    for engine in ["scalar", "tensor"] {
        let run = run(&format!("points --engine {engine} --learning-rate 1e30"));
        run.assert_fails(&["diverged", "--learning-rate lower"]);
    }
}

#[test]
fn bad_arguments_are_refused() {
    for arguments in [
        "--epochs 0",
        "--epochs -1",
        "--points 0",
        "--points 99999999999",
        "--hidden 0",
        "--hidden 1000000",
        "--learning-rate NaN",
        "--learning-rate inf",
        "--learning-rate -0.1",
        "--learning-rate 0",
        "--set square",
        "--device abacus --engine tensor",
        "--device cpu",
        "--check-gradients --engine tensor",
        "--epochs 5 --engine manual",
        "--weights 1,2",
        "--weights 1 --engine manual",
        "--weights 1,2,3 --engine manual",
        "--weights NaN,2 --engine manual",
        "--bias 1 --engine manual",
    ] {
        let option = arguments.split(' ').next().unwrap();
        run(&format!("points {arguments}")).assert_refuses(option);
    }
}
