//! The kernel checker and the adapter check each other, on every kernel of the library.

use std::collections::{BTreeMap, BTreeSet};

use matchstick::kernel_check::{Fault, FaultKind, Kernel};
use matchstick::prelude::*;
use matchstick::tensor_ops::gpu::{Recorded, record};
use matchstick::tensor_ops::wgsl::WordType;

use crate::runs::{COMMON, RUNS, kernel_files, stamp};
use crate::{close, on_gpu};

/// Whether the checker, running `source` on what `run` was given, gets what the adapter got.
fn replay(run: &Recorded, source: &str) -> Result<bool, Fault> {
    let (launch, kernel) = (&run.launch, Kernel::parse(source)?);
    let declared = source.lines().filter_map(|line| {
        let (binding, rest) = line
            .split_once("@binding(")?
            .1
            .split_once(") var<storage")?;
        let name = rest.split_once("> ")?.1.split(':').next()?;
        Some((binding.parse::<u32>().unwrap(), name))
    });
    let names = Vec::from_iter(BTreeMap::from_iter(declared).into_values());
    let mut sizes = launch.sizes.clone();
    sizes.resize(128, 0);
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
    let sources = Vec::from_iter(
        RUNS.iter()
            .map(|run| run.launch.program.source())
            .chain([stamp()]),
    );
    for (path, text) in kernel_files() {
        let is_run = sources.iter().any(|source| source.contains(&text));
        assert!(is_run, "nothing runs {}", path.display());
    }
}

/// Fast math lets a compiler give any value to a constant that is not finite.
#[test]
fn masks_and_maxima_rest_on_no_constant_that_is_not_finite() {
    const HIDDEN: f32 = f32::NEG_INFINITY;
    let runs = on_gpu(|| {
        record(|| {
            let x = Tensor::new([[HIDDEN, -3e38, HIDDEN], [0.5, HIDDEN, -2.0]]);
            let _ = [
                x.softmax(1),
                x.log_softmax(1),
                x.amax(1),
                x.amin(0),
                x.argmax(1),
            ];
            let _ = [x.eq(f64::NEG_INFINITY), x.maximum(x.flip(0))];
            let wide = Tensor::full([2, 100], HIDDEN.into());
            let _ = [
                wide.amax(1),
                cross_entropy(&x, &Tensor::from_vec(vec![1_i64, 2], 2)),
            ];
            let y = Tensor::randn([5, 4]);
            let _ = y.attention(&y, &y, Mask::Causal);
        })
    });
    for run in &runs {
        let (source, name) = (run.launch.program.source(), run.launch.program.name);
        let spoilt = source.replace("bitcast<f32>(bits | walk.zero)", "12345.0");
        assert_ne!(spoilt, source);
        assert!(replay(run, &spoilt).unwrap(), "{name}");
    }
}

/// Each way to take one barrier, or one clause of one `if`, out of a line.
fn deletions(line: &str) -> Vec<String> {
    if line.ends_with("Barrier();") {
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
    let mut kernels = BTreeMap::<_, Vec<_>>::new();
    for run in &*RUNS {
        let (name, source) = (run.launch.program.name, run.launch.program.source());
        let own = source.split(COMMON).next().unwrap().to_owned();
        kernels.entry((name, own)).or_default().push(run);
    }
    // Several kernels share some files, and it is enough that one of them needs a line.
    let (mut caught, mut missed) = (BTreeSet::new(), BTreeSet::new());
    for ((_, own), runs) in kernels {
        let lines = Vec::from_iter(own.lines());
        for (number, &line) in lines.iter().enumerate() {
            for changed in deletions(line) {
                let context = &lines[number.saturating_sub(1)..lines.len().min(number + 2)];
                let deletion = (context.join("\n"), changed.clone());
                if caught.contains(&deletion) {
                    continue;
                }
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
                    Some(Err(fault)) if fault.kind() == FaultKind::Invalid => panic!("{fault}"),
                    Some(_) => caught.insert(deletion),
                    None => missed.insert(deletion),
                };
            }
        }
    }
    let missed = missed.difference(&caught);
    let missed =
        BTreeSet::from_iter(missed.map(|(context, _)| context.lines().nth(1).unwrap().trim()));
    let harmless = [
        // These three only save time.
        "if sizes.y_start != sizes.x_start {",
        "if has_query && first <= row + sizes.lead {",
        "if any(sizes.spacing > vec2(1u)) {",
        // The threads that it stops have a band that no place is in.
        "if i >= sizes.slices * sizes.bands {",
        // It is for a table that is read in parts, which is too large for the checker.
        "if place < sizes.length {",
    ];
    assert_eq!(missed, harmless.into());
    assert!(caught.len() > 40, "{}", caught.len());
}
