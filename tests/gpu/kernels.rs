//! The kernel checker and the adapter check each other, on every kernel of the library.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::LazyLock;

use matchstick::kernel_check::{Fault, Kernel};
use matchstick::prelude::*;
use matchstick::tensor_ops::gpu::{Recorded, record};
use matchstick::tensor_ops::wgsl::WordType;

use crate::{close, on_gpu};

/// Every kernel's runs, on sizes that leave threads and tiles partly idle.
static RUNS: LazyLock<Vec<Recorded>> = LazyLock::new(|| {
    manual_seed(0);
    on_gpu(|| {
        record(|| {
            let leaf = |shape: &[usize]| Tensor::randn(shape).requires_grad();
            let [x, weight] = [leaf(&[3, 70]), leaf(&[70])];
            x.layer_norm(&weight, &weight, 1e-5)
                .softmax(1)
                .backward_from(&x.detach());
            x.transpose(0, 1)
                .gt(0.0)
                .if_else(x.transpose(0, 1).tanh(), 2.0)
                .cumsum(1)
                .argmax(1);
            Tensor::randn([2, 1100]).amax(1);
            (Tensor::randn([9]) * 1e6).sin().mean(0);
            Tensor::cat(&[&x, &x.narrow(0, 1, 1)], 0);
            x.embedding(&Tensor::from_vec(vec![2_i64, 0, 2], 3))
                .sum_all()
                .backward();
            Tensor::randn([2, 17, 19]).matmul(&Tensor::randn([5, 19]).transpose(0, 1));
            Tensor::randn([33, 19]).matmul(&Tensor::randn([19, 35]));
            Tensor::randn([1, 2, 17, 9])
                .conv2d(&Tensor::randn([1, 2, 3, 2]), ConvOptions::new().padding(1));
            let dilated = ConvOptions::new().dilation(2);
            leaf(&[1, 1, 6, 7])
                .conv2d(&Tensor::randn([1, 1, 2, 2]), dilated)
                .sum_all()
                .backward();
            let layer = Linear::new(3, 2);
            let loss = layer.forward(&Tensor::randn([4, 3])).sum_all();
            Adam::new(layer.parameters(), 0.1).step(&loss.backward());
        })
    })
});

/// Whether the checker, running `source` on what `run` was given, gets what the adapter got.
fn replay(run: &Recorded, source: &str) -> Result<bool, Fault> {
    let (launch, kernel) = (&run.launch, Kernel::parse(source)?);
    let declared = source
        .lines()
        .filter_map(|line| line.split_once("var<storage")?.1.split_once("> "));
    let names: Vec<&str> = declared
        .filter_map(|(_, rest)| rest.split(':').next())
        .collect();
    let mut sizes = launch.sizes.clone();
    sizes.resize(64, 0);
    let mut dispatch = kernel
        .dispatch([launch.groups as u32, 1, 1])
        .input("sizes", &sizes)
        .input("walk", &launch.walk);
    // These two write into an array that holds something already.
    let in_place = ["place", "scatter_add"].contains(&launch.program.name);
    for (number, (name, words)) in names.iter().zip(&run.before).enumerate() {
        dispatch = match number < run.after.len() && !in_place {
            true => dispatch.output(name, words.len()),
            false => dispatch.input(name, words),
        };
    }
    let checked = dispatch.run()?;
    let same = |(got, &expected): (u32, &u32)| match launch.program.types[1] {
        WordType::Float => close(f32::from_bits(got), f32::from_bits(expected), 1e-5, 1.0),
        WordType::Integer => got == expected,
    };
    Ok(names
        .iter()
        .zip(&run.after)
        .all(|(name, after)| checked.output(name).into_iter().zip(after).all(same)))
}

#[test]
fn the_checker_finds_no_fault_and_gets_the_adapters_results() {
    for run in &*RUNS {
        let program = run.launch.program;
        match replay(run, &program.source()) {
            Ok(same) => assert!(same, "{} differs", program.name),
            Err(fault) => panic!("{}: {fault}", program.name),
        }
    }
    let seen: BTreeSet<_> = RUNS
        .iter()
        .map(|run| run.launch.program.name.to_owned() + ".wgsl")
        .collect();
    let folders = ["wgsl", "gpu/kernels"]
        .map(|folder| format!("{}/src/tensor_ops/{folder}", env!("CARGO_MANIFEST_DIR")));
    let paths = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let kernels = paths
        .filter(|path| std::fs::read_to_string(path).is_ok_and(|text| text.contains("@compute")));
    assert_eq!(
        seen,
        kernels
            .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned())
            .collect()
    );
}

/// Each way to take one barrier, or one clause of one `if`, out of a line.
fn deletions(line: &str) -> Vec<String> {
    if line.trim() == "workgroupBarrier();" {
        return vec![String::new()];
    }
    let Some(test) = line
        .trim()
        .strip_prefix("if ")
        .and_then(|rest| rest.strip_suffix(" {"))
    else {
        return Vec::new();
    };
    // A guard of this form leads to a `return`.
    let absent = if test.starts_with("i >= ") {
        "false"
    } else {
        "true"
    };
    test.split(" && ")
        .map(|clause| line.replacen(clause, absent, 1))
        .collect()
}

#[test]
fn every_deleted_barrier_or_guard_is_caught() {
    let names: BTreeSet<_> = RUNS.iter().map(|run| run.launch.program.name).collect();
    let (mut faults, mut wrong, mut missed) = (0, 0, Vec::new());
    for name in names {
        let runs: Vec<_> = RUNS
            .iter()
            .filter(|run| run.launch.program.name == name)
            .collect();
        let source = runs[0].launch.program.source();
        let own = source
            .lines()
            .take_while(|line| !line.starts_with("// What every kernel is given"));
        for (number, line) in own.enumerate() {
            for changed in deletions(line) {
                let outcome = |run: &&Recorded| {
                    let source = run.launch.program.source();
                    let mut lines: Vec<&str> = source.lines().collect();
                    lines[number] = &changed;
                    replay(run, &lines.join("\n"))
                };
                match runs
                    .iter()
                    .map(outcome)
                    .find(|outcome| !matches!(outcome, Ok(true)))
                {
                    Some(Err(fault)) => {
                        assert_ne!(
                            fault.kind(),
                            matchstick::kernel_check::FaultKind::Invalid,
                            "{fault}"
                        );
                        faults += 1;
                    }
                    Some(Ok(_)) => wrong += 1,
                    None => missed.push((name, line.trim().to_owned())),
                }
            }
        }
    }
    writeln!(
        std::io::stdout(),
        "deletions: {faults} were faults, and {wrong} gave wrong results"
    )
    .unwrap();
    let harmless = [
        // The threads that it stops have a band that no place is in.
        (
            "scatter_add",
            "if i >= sizes.slices * sizes.bands {".to_owned(),
        ),
        // The last of `over_team`, which this kernel calls only once.
        ("softmax_gradient", "workgroupBarrier();".to_owned()),
    ];
    assert_eq!(missed, harmless);
}
