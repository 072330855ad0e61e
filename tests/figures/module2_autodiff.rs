//! The figures of module 2's chapters on gradients: 2.4, 2.5 and 2.7.

use matchstick::exercises::newton::{gradient, hessian_vector_product, newton_step};
use matchstick::prelude::*;
use matchstick::tensor::unbroadcast;
use matchstick::viz::{self, Chart, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![
        ("2-4-unbroadcast", undoing_a_broadcast()),
        ("2-4-matmul", one_element_of_a_product()),
        ("2-5-layer", layer()),
        ("2-5-column-against-row", column_against_row()),
        ("2-7-parabola", parabola()),
    ]
}

/// The elements to two decimal places, coloured by `group`.
pub fn table(x: &Tensor, group: impl Fn(&[usize]) -> Option<usize>) -> Svg {
    let round = |value: f64| (value * 100.0).round() / 100.0 + 0.0;
    let rounded = x.to_vec().into_iter().map(round).collect();
    viz::grid(
        &Tensor::from_vec(rounded, x.shape()).to_data::<f64>(),
        group,
    )
}

fn undoing_a_broadcast() -> Svg {
    let grad = Tensor::new([[1., 0., 2.], [-1., 3., 4.]]);
    let undone = |shape: &[usize], axis: usize| {
        let (before, after) = (
            "grad, of shape [2, 3]".to_owned(),
            format!("unbroadcast to {shape:?}"),
        );
        Svg::row([
            (before, table(&grad, |index| Some(index[axis]))),
            (
                after,
                table(&unbroadcast(&grad, shape), |index| Some(index[0])),
            ),
        ])
    };
    Svg::column([("", undone(&[3], 1)), ("", undone(&[2, 1], 0))])
}

fn one_element_of_a_product() -> Svg {
    let a = Tensor::new([[1., 2., 3.], [4., 5., 6.]]).requires_grad();
    let b = Tensor::new([[1., 0.], [2., 5.], [-1., 3.]]);
    let grad = Tensor::new([[1., 2.], [3., 4.]]);
    let grads = a.matmul(&b).backward_from(&grad);
    let chosen = |index: &[usize]| (index == [0, 1]).then_some(0);
    Svg::row([
        ("A", table(&a, chosen)),
        ("B", table(&b, |index| (index[0] == 1).then_some(1))),
        (
            "G, the gradient for C",
            table(&grad, |index| (index[0] == 0).then_some(2)),
        ),
        ("The gradient for A", table(&grads[&a], chosen)),
    ])
}

fn layer() -> Svg {
    let layer = Linear::new(2, 3);
    layer
        .weight
        .set(Tensor::new([[1., 0.], [2., -1.], [0., 3.]]));
    layer.bias.set(Tensor::new([0., 10., -1.]));
    let input = Tensor::new([[1., 2.], [3., 4.], [0., -1.], [2., 0.]]);
    let row = |index: &[usize]| index[0] == 1;
    Svg::row([
        (
            "input [4, 2]",
            table(&input, |index| row(index).then_some(0)),
        ),
        (
            "weight [3, 2]",
            table(&layer.weight.value(), |index| row(index).then_some(1)),
        ),
        (
            "bias [3]",
            table(&layer.bias.value(), |index| row(index).then_some(1)),
        ),
        (
            "output [4, 3]",
            table(&layer.forward(&input), |index| {
                (index == [1, 1]).then_some(2)
            }),
        ),
    ])
}

fn column_against_row() -> Svg {
    let (logits, labels) = (Tensor::new([2., -1., 0.5]), Tensor::new([1., 0., 0.]));
    let losses = |z: &Tensor| (z.exp() + 1.0).log() - z * &labels;
    let panel = |z: &Tensor| {
        let (losses, shape) = (losses(z), z.shape());
        let caption = format!("Logits {shape:?}: mean {:.2}", losses.mean_all().item());
        let own_label = |index: &[usize]| index.iter().all(|&i| i == index[0]);
        (
            caption,
            table(&losses, |index| own_label(index).then_some(index[0])),
        )
    };
    Svg::row([panel(&logits), panel(&logits.unsqueeze(1))])
}

fn parabola() -> Svg {
    let f = |x: &Tensor| x.exp() - x * 2.0;
    let at = |x: f64| Tensor::from_vec(vec![x], ());
    let start = at(0.0);
    let (height, slope) = (f(&start).item(), gradient(&f, &start).item());
    let curvature = hessian_vector_product(&f, &start, &at(1.0)).item();
    let parabola = |x: f64| (x, height + slope * x + curvature * x * x / 2.0);
    Chart::new("One step of Newton's method", "x", "f(x)")
        .curve("f(x) = exp(x) − 2x", -0.5..=1.5, |x| f(&at(x)).item())
        .dashed(
            "the parabola that matches f at 0",
            (-10..=30).map(|i| parabola(f64::from(i) / 20.0)),
        )
        .mark("start", parabola(0.0))
        .mark("next", parabola(newton_step(&f, &start).item()))
        .draw()
}
