//! Replays what PyTorch computed, on every device and in both float types.

mod case;
mod layers;
mod models;
mod operations;
mod training;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, bail, ensure};
use case::{Case, Numbers, Step};
use matchstick::prelude::*;
use matchstick::tensor::grad_check;

/// With the feature `gpu`, a test that uses these fails if there is no adapter.
const DEVICES: &[Device] = &[
    Device::Naive,
    Device::Cpu,
    #[cfg(feature = "gpu")]
    Device::Gpu,
];

/// Each device, with each float type that it has.
fn devices_and_types() -> impl Iterator<Item = (Device, DType)> {
    let pairs = DEVICES
        .iter()
        .flat_map(|&device| [(device, DType::F32), (device, DType::F64)]);
    pairs.filter(|&(device, dtype)| dtype == DType::F32 || !device.is_gpu())
}

/// A tensor of `dtype`, by way of the CPU, which alone has f64.
fn tensor(elements: Vec<f64>, shape: &[usize], dtype: DType) -> Tensor {
    let converted = with_device(Device::Cpu, || {
        Tensor::from_vec(elements, shape).to_dtype(dtype)
    });
    converted.to_device(Device::current())
}

fn recorded_cases() -> Vec<Case> {
    let files = [
        include_str!("cases.jsonl"),
        include_str!("more.jsonl"),
        include_str!("corners.jsonl"),
    ];
    files.into_iter().flat_map(parse).collect()
}

fn parse(text: &str) -> Vec<Case> {
    let cases = serde_json::Deserializer::from_str(text).into_iter();
    cases
        .collect::<Result<_, _>>()
        .expect("each line is a case")
}

#[test]
fn values_and_derivatives_match() {
    let cases = match std::env::var_os("MATCHSTICK_CASES") {
        Some(path) => parse(&std::fs::read_to_string(path).expect("MATCHSTICK_CASES names a file")),
        None => recorded_cases(),
    };
    report("cases", &cases, |case| {
        for (device, dtype) in devices_and_types() {
            with_device(device, || replay(case, dtype))
                .with_context(|| format!("{device} {dtype}"))?;
        }
        Ok(())
    });
}

/// The recorded second derivative of a linear operation is zero even if its rule leaves the graph.
/// With a sine after the operation, it is not.
#[test]
fn every_rule_stays_on_the_graph() {
    let mut cases = recorded_cases();
    // The numbered cases are the random ones. Those named in words sit on corners.
    cases.retain(|case| case.grads.is_some() && case.name.ends_with(|c: char| c.is_ascii_digit()));
    report("finite-difference checks", &cases, |case| {
        let is_float = |step: &&Step| step.kind == "float";
        // Recorded inputs are multiples of 1/64, so some tie or are 0. This moves them apart.
        manual_seed(0);
        let nudged =
            |step| input(step, DType::F64) + Tensor::rand(&step.shape).to_dtype(DType::F64) / 128.0;
        let leaves: Vec<Tensor> = case.steps.iter().filter(is_float).map(nudged).collect();
        let gradients = |leaves: &[Tensor]| {
            let output = run(&case.steps, leaves).expect("every operation is known");
            let grads = output.sin().sum_all().backward_with_graph();
            let flat: Vec<_> = leaves
                .iter()
                .map(|leaf| gradient(&grads, leaf).reshape(-1))
                .collect();
            Tensor::cat(&flat, 0)
        };
        Ok(grad_check(gradients, &leaves)?)
    });
}

#[test]
fn an_unknown_operation_fails_even_where_an_error_is_expected() {
    let line = r#"{"name": "x", "error": true, "steps": [
        {"op": "input", "kind": "float", "shape": [], "data": [1]}, {"op": "frobnicate", "in": [0]}]}"#;
    let error = replay(&parse(line)[0], DType::F32).unwrap_err();
    assert_eq!(error.to_string(), "unknown operation frobnicate");
}

fn report(what: &str, cases: &[Case], check: impl Fn(&Case) -> Result<()>) {
    // Writing to the stream itself gets past the test runner's capture.
    let mut out = std::io::stdout();
    let mut passed = 0;
    for case in cases {
        match catch(|| check(case)).unwrap_or_else(|message| bail!("panicked: {message}")) {
            Ok(()) => passed += 1,
            Err(error) => writeln!(out, "FAILED {}: {error:#}", case.name).unwrap(),
        }
    }
    writeln!(out, "{passed} of {} {what} passed", cases.len()).unwrap();
    assert!(passed > 0 && passed == cases.len());
}

fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap_or(&"").to_string(),
    })
}

fn input(step: &Step, float: DType) -> Tensor {
    tensor(
        step.data.0.clone(),
        &step.shape,
        match step.kind.as_str() {
            "float" => float,
            "int" => DType::I64,
            "bool" => DType::Bool,
            other => panic!("unknown kind of input {other}"),
        },
    )
}

/// The last value of `steps`, with `leaves` as the float inputs.
fn run(steps: &[Step], leaves: &[Tensor]) -> Result<Tensor> {
    let (mut values, mut leaves) = (Vec::<Tensor>::new(), leaves.iter());
    for step in steps {
        let inputs: Vec<&Tensor> = step.inputs.iter().map(|&i| &values[i]).collect();
        values.push(match step.op.as_str() {
            "input" if step.kind == "float" => leaves.next().context("too few leaves")?.clone(),
            "input" => input(step, DType::F64),
            op => operations::apply(op, &inputs, &step.args)
                .context(format!("unknown operation {op}"))?,
        });
    }
    values.pop().context("there are no steps")
}

fn gradient(grads: &Gradients, leaf: &Tensor) -> Tensor {
    grads
        .get(leaf)
        .cloned()
        .unwrap_or_else(|| leaf.zeros_like())
}

fn replay(case: &Case, dtype: DType) -> Result<()> {
    let floats = case.steps.iter().filter(|step| step.kind == "float");
    let leaves: Vec<Tensor> = floats
        .map(|step| input(step, dtype).requires_grad())
        .collect();
    if case.error {
        run(&case.steps[..case.steps.len() - 1], &leaves)?;
        return match catch(|| run(&case.steps, &leaves)) {
            Err(message) if message.starts_with("cannot ") => Ok(()),
            Err(message) => bail!("refused, but without saying what failed: {message}"),
            Ok(result) => bail!("should be refused, but gave {:?}", result?),
        };
    }
    let output = run(&case.steps, &leaves)?;
    // A function of integers gives f32 in either run.
    let tolerance = if dtype == DType::F32 || output.dtype() == DType::F32 {
        case.tolerance
    } else {
        1e-8
    };
    ensure!(
        output.shape() == case.shape,
        "shape {:?}, not {:?}",
        output.shape(),
        case.shape
    );
    compare(&output, &case.output, tolerance, false).context("output")?;

    let (Some(upstream), Some(expected)) = (&case.upstream, &case.grads) else {
        ensure!(!output.is_tracked(), "the result should have no gradient");
        return Ok(());
    };
    if case.output.0.iter().any(|value| value.is_nan()) {
        return Ok(());
    }
    let compare_all = |grads: &Gradients, expected: &[Numbers]| {
        leaves
            .iter()
            .zip(expected)
            .enumerate()
            .try_for_each(|(number, (leaf, expected))| {
                let got = gradient(grads, leaf);
                ensure!(
                    got.shape() == leaf.shape(),
                    "input {number} got shape {:?}",
                    got.shape()
                );
                compare(&got, expected, tolerance, true).with_context(|| format!("input {number}"))
            })
    };
    let upstream = tensor(upstream.0.clone(), &case.shape, output.dtype());
    let weighted = (output * upstream).sum_all();
    compare_all(&weighted.backward(), expected).context("gradient")?;
    let grads = weighted.backward_with_graph();
    compare_all(&grads, expected).context("gradient with graph")?;

    if let (Some(expected), DType::F64) = (&case.second, dtype) {
        let squares = leaves
            .iter()
            .map(|leaf| gradient(&grads, leaf))
            .map(|g| (&g * &g).sum_all());
        let norm = squares
            .reduce(|a, b| a + b)
            .context("there are no float inputs")?
            / 2.0;
        let second = if norm.is_tracked() {
            norm.backward()
        } else {
            Gradients::default()
        };
        compare_all(&second, expected).context("second derivative")?;
    }
    Ok(())
}

fn compare(got: &Tensor, want: &Numbers, tolerance: f64, skip_nan: bool) -> Result<()> {
    for (i, (got, &want)) in got.to_vec::<f64>().into_iter().zip(&want.0).enumerate() {
        let agrees = match want {
            _ if want.is_nan() => skip_nan || got.is_nan(),
            _ if want.is_infinite() => got == want,
            _ => (got - want).abs() <= tolerance * (1.0 + want.abs()),
        };
        ensure!(agrees, "element {i} is {got}, not {want}");
    }
    Ok(())
}
