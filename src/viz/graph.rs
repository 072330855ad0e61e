//! The computational graph of a scalar.

use std::collections::HashMap;

use super::Svg;
use super::diagram::{Node, diagram};
use super::labels::{number, shorten};
use crate::scalar::{Gradients, Op, Scalar, topological_order};

/// The graph that leads to `output`, from left to right, with each node's operation and value.
///
/// Nodes in `names` are labelled, and if there are `gradients`, each node shows its own. The limit
/// is 100 nodes; a graph that is six deep fills the width of a page.
///
/// ```
/// # use matchstick::{scalar::Scalar, viz};
/// let x = Scalar::new(3.0);
/// let y = &x * &x;
/// let picture = viz::graph(&y, &[("x", &x), ("y", &y)], Some(&y.backward()));
/// assert!(picture.to_string().contains("grad 6"));
/// ```
pub fn graph(output: &Scalar, names: &[(&str, &Scalar)], gradients: Option<&Gradients>) -> Svg {
    let nodes = topological_order(output);
    let places: HashMap<_, usize> = nodes.iter().map(Scalar::id).zip(0..).collect();
    let describe = |node: &Scalar| Node {
        heading: heading(node, names),
        value: number(node.value(), 4),
        gradient: gradients.map(|all| format!("grad {}", number(all.of(node), 3))),
        inputs: node.inputs().iter().map(|it| places[&it.id()]).collect(),
        is_current: false,
    };
    diagram(&Vec::from_iter(nodes.iter().map(describe)))
}

fn heading(node: &Scalar, names: &[(&str, &Scalar)]) -> String {
    let named = names.iter().find(|(_, scalar)| scalar.id() == node.id());
    let op = |op: Op| format!("{op:?}").to_lowercase();
    match (named, node.op().map(op)) {
        (Some((name, _)), Some(op)) => format!("{}: {op}", shorten(name, 12 - op.len())),
        (Some((name, _)), None) => shorten(name, 13),
        (None, Some(op)) => op,
        (None, None) => "leaf".to_owned(),
    }
}
