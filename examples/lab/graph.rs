//! The computational graph of an expression, and its backward pass one node at a time.

use anyhow::Result;
use matchstick::scalar::{Scalar, central_difference, topological_order};
use matchstick::viz::{self, Node};

use crate::expression::{Expression, SCALAR_FUNCTIONS};
use crate::request::Request;
use crate::sheet::{Sheet, brief, row, short};

const NAMES: [&str; 3] = ["x", "y", "z"];

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let expression = Expression::read(request.text("expression"), &NAMES, SCALAR_FUNCTIONS)?;
    let point = NAMES.map(|name| request.number(name, -1e6..=1e6));
    let point = point.into_iter().collect::<Result<Vec<f64>>>()?;
    let scalars = |point: &[f64]| Vec::from_iter(point.iter().copied().map(Scalar::new));
    let leaves = scalars(&point);
    let output = expression.of(&leaves)?;
    let (nodes, finished) = (topological_order(&output), output.backward());
    let place = |node: &Scalar| nodes.iter().position(|other| other.id() == node.id());
    let is_in_place = |(at, node): (usize, &Scalar)| {
        place(node) == Some(at) && node.inputs().iter().all(|input| place(input) > Some(at))
    };
    let is_sorted = place(&output) == Some(0) && nodes.iter().enumerate().all(is_in_place);
    let is_tame = expression.is_tame(&point);
    if is_tame {
        sheet.fact("the result", output.value());
    }
    sheet.fact(
        "the order of the nodes",
        if is_sorted { "topological" } else { "mixed up" },
    );
    if !is_sorted {
        sheet.warning("topological_order must start at the output, and list each node once, before all of its inputs.");
        return Ok(());
    }
    let inner: Vec<&Scalar> = nodes.iter().filter(|node| !node.is_leaf()).collect();
    let step = sheet.limit("step", request.number("step", 0..=1000)?, inner.len());
    let current = inner[..step].last();

    // The finished pass is replayed: a node shows the total of what has been sent to it so far.
    let sent_by = |node: &Scalar| node.chain_rule(finished.of(node));
    let mut sent = vec![(output.clone(), finished.of(&output))];
    sent.extend(inner[..step].iter().flat_map(|node| sent_by(node)));
    let so_far = |node: &Scalar| -> f64 {
        let arrived = sent.iter().filter(|(to, _)| to.id() == node.id());
        arrived.map(|(_, contribution)| contribution).sum()
    };
    let name = |node: &Scalar| match (node.op(), leaves.iter().position(|it| it.id() == node.id()))
    {
        (Some(op), _) => format!("{op:?}").to_lowercase(),
        (None, Some(number)) => NAMES[number].into(),
        (None, None) => "a number".into(),
    };
    sheet.note(match current {
        None => "The forward pass is done. The backward pass starts at the result.".into(),
        Some(node) => {
            let contributions = sent_by(node).into_iter();
            let contributions =
                contributions.map(|(to, it)| format!("{} to {}", short(it), name(&to)));
            format!(
                "Step {step} of {}: {} has the adjoint {}, and sends {}.",
                inner.len(),
                name(node),
                short(finished.of(node)),
                Vec::from_iter(contributions).join(" and ")
            )
        }
    });
    let describe = |node: &Scalar| Node {
        heading: name(node),
        value: brief(node.value()),
        gradient: Some(format!("grad {}", brief(so_far(node)))),
        inputs: node.inputs().iter().filter_map(place).collect(),
        is_current: node.id() == current.map_or(output.id(), |it| it.id()),
    };
    let boxes = Vec::from_iter(nodes.iter().map(describe));
    sheet.picture("The graph", viz::diagram(&boxes));

    let value = |point: &[f64]| (expression.of(&scalars(point))).map_or(f64::NAN, |y| y.value());
    let mut rows = vec![row!["", "So far", "At the end", "Central difference"]];
    for (argument, leaf) in leaves.iter().enumerate() {
        let estimate = central_difference(value, &point, argument, 1e-6);
        let [a, b, c] = [so_far(leaf), finished.of(leaf), estimate].map(short);
        rows.push(row![NAMES[argument], a, b, c]);
        if is_tame {
            let name = NAMES[argument];
            sheet.fact(format!("the gradient of {name}"), finished.of(leaf));
            let name = format!("the central difference along {name}, with a step of 0.01,");
            sheet.fact(name, central_difference(value, &point, argument, 0.01));
        }
    }
    sheet.table("The gradients", rows);
    Ok(())
}
