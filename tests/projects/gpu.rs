//! Each project with `--device gpu`.

use matchstick::tensor_ops::gpu;

use crate::run::{run, run_adjusted};

#[test]
fn each_project_names_the_adapter_and_ends_as_on_the_cpu() {
    let adapter = format!("adapter: {}", gpu::adapter().unwrap().name);
    for (project, key) in [
        ("points --engine tensor --set xor --epochs 20", "loss"),
        ("images --model mlp --limit 300 --epochs 2", "loss"),
        ("images --model lenet --limit 100 --epochs 1", "loss"),
        ("images --model resnet --limit 16 --epochs 1", "loss"),
        (
            "gpt --context 8 --width 8 --heads 2 --layers 1 --steps 20 --tokens 9",
            "validation_loss",
        ),
    ] {
        let [cpu, gpu] = ["cpu", "gpu"].map(|device| run(&format!("{project} --device {device}")));
        assert!(gpu.stderr.contains(&adapter), "{gpu:#?}");
        assert!(
            (cpu.value(key) - gpu.value(key)).abs() < 2e-3,
            "{cpu:#?}{gpu:#?}"
        );
    }
}

#[test]
fn a_run_on_the_gpu_is_saved_and_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let (text, checkpoint) = (
        folder.path().join("reviews.txt"),
        folder.path().join("run.safetensors"),
    );
    std::fs::write(
        &text,
        "a fine film\t1\na dull film\t0\nnot at all good\t0\n".repeat(10),
    )
    .unwrap();
    let loss = |options: &str, option: &str| {
        let line = format!("sentiment --device gpu {options}");
        crate::run::run_with(&line, &[("--data", &text), (option, &checkpoint)]).value("loss")
    };
    let unbroken = loss("--epochs 2", "--save");
    assert_ne!(loss("--epochs 2 --stop-after 1", "--save"), unbroken);
    assert_eq!(loss("", "--resume"), unbroken);
}

#[test]
fn with_no_adapter_it_says_what_to_install() {
    // This backend is not built in.
    let run = run_adjusted("images --device gpu", |command| {
        command.env("WGPU_BACKEND", "gl");
    });
    run.assert_fails(&["no adapter was found", "mesa-vulkan-drivers"]);
}

#[test]
fn a_model_past_the_adapters_limit_is_an_error() {
    let limit = gpu::adapter().unwrap().largest_tensor;
    // A block's widest weight has 4 × width × width numbers, of 4 bytes each.
    let width = (limit / 16).isqrt() + 1;
    let run = run(&format!(
        "gpt --device gpu --width {width} --heads 1 --layers 1"
    ));
    run.assert_fails(&["cannot use the GPU", &format!("limit of {limit}")]);
}

#[test]
fn the_adapter_passes_its_own_checks() {
    let run = run("adapter --no-times");
    assert_eq!(["checks", "failed"].map(|key| run.value(key)), [8.0, 0.0]);
    assert!(run.stdout.contains(&gpu::adapter().unwrap().driver));
}
