//! The figures of tasks 3.3, 3.4 and 4.8: what the threads of the reference kernels touch.

use matchstick::exercises::ladder::Rung;
use matchstick::kernel_check::{Kernel, Run};
use matchstick::tensor_data::TensorData;
use matchstick::tensor_ops::wgsl::{self, Launch, TILE};
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![
        ("3-3-guard", guard()),
        ("3-3-sharing", sharing()),
        ("3-3-tree", viz::accesses(&climb(Rung::Total, 8), "totals")),
        ("3-4-tiles", tiles()),
        ("3-4-steps", steps()),
        ("4-8-border", border()),
        ("4-8-loading", loading()),
    ]
}

fn ones(shape: &[usize]) -> TensorData<f32> {
    TensorData::new(vec![1.0; shape.iter().product()], shape).unwrap()
}

fn counting(first: usize, [rows, columns]: [usize; 2]) -> TensorData<usize> {
    TensorData::new((first..).take(rows * columns).collect(), [rows, columns]).unwrap()
}

fn climb(rung: Rung, length: usize) -> Run {
    rung.run(&ones(&[length])).unwrap()
}

fn side_by_side(run: &Run, names: [&str; 2]) -> Svg {
    Svg::row(names.map(|name| ("", viz::accesses(run, name)))).titled(format!(
        "Which thread touched each cell of {}",
        names.join(" and ")
    ))
}

fn guard() -> Svg {
    side_by_side(&climb(Rung::Differences, 7), ["x", "out"])
}

fn sharing() -> Svg {
    side_by_side(&climb(Rung::Neighbours, 8), ["x", "copies"])
}

/// Runs a launch of one workgroup on buffers of ones, with tiles small enough to draw.
fn with_tiles_of(side: usize, launch: &Launch, inputs: [(&str, usize); 2]) -> Run {
    let [real, small] = [TILE, side].map(|side| format!("const TILE = {side}u;"));
    let kernel = Kernel::parse(&launch.program.source().replace(&real, &small)).unwrap();
    let mut dispatch = kernel.dispatch([1, 1, 1]).output("out", launch.results);
    for (name, length) in inputs {
        dispatch = dispatch.input(name, &vec![1.0_f32; length]);
    }
    let dispatch = dispatch.input("sizes", &launch.sizes);
    dispatch.input("walk", &launch.walk).run().unwrap()
}

fn tiles() -> Svg {
    let (left, right) = (counting(1, [4, 4]), counting(1, [4, 4]));
    let sum = |at: usize| {
        (0..4)
            .map(|i| left.storage()[at / 4 * 4 + i] * right.storage()[i * 4 + at % 4])
            .sum()
    };
    let product = TensorData::<usize>::new((0..16).map(sum).collect(), [4, 4]).unwrap();
    Svg::row([
        (
            "left",
            viz::grid(&left, |at| (at[0] < 2).then_some(at[1] / 2)),
        ),
        (
            "right",
            viz::grid(&right, |at| (at[1] < 2).then_some(at[0] / 2)),
        ),
        (
            "out",
            viz::grid(&product, |at| (at[0] < 2 && at[1] < 2).then_some(2)),
        ),
    ])
}

fn steps() -> Svg {
    let launch = wgsl::matmul([ones(&[2, 4]).layout(), ones(&[4, 2]).layout()]);
    let run = with_tiles_of(2, &launch, [("left", 8), ("right", 8)]);
    side_by_side(&run, ["left", "lefts"])
}

fn border() -> Svg {
    let (pixels, results) = (counting(0, [6, 6]), counting(0, [4, 4]));
    let is_border = |at: &[usize]| at[0] >= 4 || at[1] >= 4;
    let in_last_window = |at: &[usize]| at[0] >= 3 && at[1] >= 3;
    Svg::row([
        (
            "The threads",
            viz::grid(&results, |at| Some(if at == [3, 3] { 2 } else { 0 })),
        ),
        (
            "The pixels that they need",
            viz::grid(&pixels, |at| Some(is_border(at).into())),
        ),
        (
            "The window of thread 15",
            viz::grid(&pixels, |at| in_last_window(at).then_some(2)),
        ),
    ])
}

fn loading() -> Svg {
    let launch = wgsl::conv([1, 1, 6, 6], [1, 1, 3, 3], [0, 0]);
    viz::accesses(&with_tiles_of(4, &launch, [("x", 36), ("weight", 9)]), "x")
}
