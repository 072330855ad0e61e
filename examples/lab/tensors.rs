//! The graph of an expression in tensors, with the shape, the value and the gradient of each node.

use anyhow::{Context, Result, ensure};
use matchstick::prelude::*;
use matchstick::tensor_data::shape_broadcast;
use matchstick::viz::{self, Node};

use crate::expression::{Expression, Kind, check_domain};
use crate::request::{Request, can_be_drawn};
use crate::sheet::{Cell, Sheet, brief};

const NAMES: [&str; 3] = ["x", "w", "b"];
const FUNCTIONS: &[&str] = &["exp", "log", "relu", "sigmoid", "sum", "transpose"];

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    with_device(Device::Naive, || draw_graph(request, sheet))
}

fn draw_graph(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let expression = Expression::read(request.text("expression"), &NAMES, FUNCTIONS)?;
    // A backward pass returns only the leaves' gradients. A leaf of zeros that is added to a node
    // changes nothing, and gets that node's.
    let mut taps = Vec::new();
    let values = expression.evaluate(|kind, inputs| {
        let value = apply(request, kind, inputs)?;
        let tap = value.zeros_like().requires_grad();
        taps.push(tap.clone());
        Ok(value + tap)
    })?;
    let (terms, last) = (&expression.0, values.len() - 1);
    let gradients = values[last].sum_all().backward();
    let gradient = |term: usize| gradients.get(&taps[term]);
    let name = |term: usize| match terms[term].kind {
        Kind::Number(number) => brief(number),
        Kind::Variable(number) => NAMES[number].into(),
        Kind::Operation(name) => name.into(),
        Kind::SumAlong(axis) => format!("sum({axis})"),
    };
    if sheet.is_for_facts {
        let full_name = |term: usize| format!("{} (step {})", name(term), last - term);
        for (term, value) in values.iter().enumerate() {
            sheet.fact(format!("the shape of {}", full_name(term)), value.shape());
            sheet.facts(full_name(term), &value.to_vec::<f64>());
        }
        for term in (0..=last).rev() {
            let elements = gradient(term)
                .map(Tensor::to_vec::<f64>)
                .unwrap_or_default();
            sheet.facts(format!("the gradient of {}", full_name(term)), &elements);
        }
    }

    let step = sheet.limit("step", request.number("step", 0..=1000)?, last);
    let current = last - step;
    let stretched = terms[current].inputs.iter().filter(|&&input| {
        matches!(terms[current].kind, Kind::Operation("+" | "-" | "*" | "/"))
            && values[input].shape() != values[current].shape()
    });
    let remarks = stretched.map(|&input| {
        let (name, shape) = (name(input), values[input].shape());
        format!(" Its input {name} was broadcast, so what goes to it is summed back to {shape:?}.")
    });
    sheet.note(format!(
        "Step {step} of {last}: {} is {:?}.{}{}",
        name(current),
        values[current].shape(),
        match (step, values[last].size()) {
            (0, 1) => " The backward pass starts here, from 1.",
            (0, _) => " The backward pass starts from the sum of its elements.",
            _ => "",
        },
        String::from_iter(remarks)
    ));
    let describe = |term: usize| Node {
        heading: name(term),
        value: format!("{:?}", values[term].shape()),
        gradient: Some(match gradient(term) {
            _ if term < current => String::new(),
            Some(gradient) => format!("grad {:?}", gradient.shape()),
            None => "no gradient".into(),
        }),
        inputs: terms[term]
            .inputs
            .iter()
            .map(|input| last - input)
            .collect(),
        is_current: term == current,
    };
    let boxes = Vec::from_iter((0..=last).rev().map(describe));
    sheet.picture("The graph", viz::diagram(&boxes));
    sheet.new_row();
    elements(sheet, "Its value", &values[current], "blue");
    match gradient(current) {
        Some(gradient) => elements(sheet, "Its gradient", gradient, "orange"),
        None => sheet.warning("The backward pass gave it no gradient."),
    }
    Ok(())
}

/// The library panics on a shape that does not fit, so each is checked here first.
fn apply(request: &Request, kind: Kind, inputs: &[&Tensor]) -> Result<Tensor> {
    let operation = match kind {
        Kind::Number(number) => return Ok(Tensor::from_vec(vec![number], [0; 0])),
        Kind::Variable(number) => return Ok(sample(&request.shape(NAMES[number])?, number)),
        Kind::SumAlong(axis) => {
            let shape = inputs[0].shape();
            ensure!(axis < shape.len(), "sum: {shape:?} has no axis {axis}");
            return Ok(inputs[0].sum(axis));
        }
        Kind::Operation(name) => name,
    };
    let (x, y) = (inputs[0], inputs[inputs.len() - 1]);
    let (left, right) = (x.shape(), y.shape());
    let result = match (operation, left.split_last_chunk(), right.split_last_chunk()) {
        ("@", Some((first, &[m, k])), Some((second, &[inner, n]))) if k == inner => {
            shape_broadcast(first, second).map(|batch| [batch, vec![m, n]].concat())
        }
        ("@", ..) => anyhow::bail!("@ takes [.., m, k] and [.., k, n], not {left:?} and {right:?}"),
        ("transpose", None, _) => anyhow::bail!("transpose needs two axes, and gets {left:?}"),
        _ => shape_broadcast(left, right),
    };
    can_be_drawn(operation, &result.context(operation)?)?;
    check_domain(operation, &y.to_vec())?;
    Ok(match operation {
        "+" => x + y,
        "-" => x - y,
        "*" => x * y,
        "/" => x / y,
        "@" => x.matmul(y),
        "neg" => -x,
        "exp" => x.exp(),
        "log" => x.log(),
        "relu" => x.relu(),
        "sigmoid" => x.sigmoid(),
        "sum" => x.sum_all(),
        _ => x.transpose(-2, -1),
    })
}

/// Numbers that are easy to work with by hand. Those of `x` are positive, so that it has a log.
fn sample(shape: &[usize], variable: usize) -> Tensor {
    let cycle: &[f64] = [
        &[1., 2., 3., 2., 1.][..],
        &[1., -1., 2., -2., 1., 3., -1.],
        &[0.5, -1.5, 2.5],
    ][variable];
    let elements = cycle.iter().copied().cycle().take(shape.iter().product());
    Tensor::from_vec(elements.collect(), shape)
}

/// Rows of cells, with a gap between one matrix and the next.
fn elements(sheet: &mut Sheet, title: &str, x: &Tensor, colour: &str) {
    let columns = x.shape().last().copied().unwrap_or(1);
    let matrix: usize = x.shape().iter().rev().take(2).product();
    let cell = |(number, value): (usize, f64)| {
        let is_first_row = number >= matrix && number % matrix < columns;
        Cell {
            text: brief(value),
            look: format!("{colour} {}", if is_first_row { "top" } else { "" }),
            detail: format!("Element {number}: {value}"),
        }
    };
    let cells = x.to_vec().into_iter().enumerate().map(cell).collect();
    sheet.cells(title, columns, cells);
}
