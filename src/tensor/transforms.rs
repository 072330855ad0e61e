//! Derivatives of functions, as in `torch.func`.
//!
//! Each takes a closure of one tensor, and runs it once. To differentiate for one of several
//! tensors, let the closure capture the others.
//!
//! A result is tracked like that of any operation: if an argument is, or a tensor that the closure
//! used. So these can be nested, and a loss can be trained through them. Inside `no_grad` they still
//! work, and track nothing. Where the closure's result does not depend on its argument, a derivative
//! is zeros.
//!
//! ```
//! use matchstick::prelude::*;
//! use matchstick::tensor::transforms::{hessian, jacobian};
//!
//! let x = Tensor::new([1., 2.]);
//! assert_eq!(jacobian(|x| x * x.flip(0), &x).to_vec::<f32>(), [2., 1., 2., 1.]);
//! assert_eq!(hessian(|x| x.pow(3).sum_all(), &x).to_vec::<f32>(), [6., 0., 0., 12.]);
//! ```

use std::collections::HashSet;
use std::slice;

use super::autograd::graph::as_leaves;
use super::{Gradients, Operation, Tensor, is_recording, with_recording};

/// `f(x)`, and the vector-Jacobian product: the gradient for `x` of the sum of `f(x) * upstream`.
///
/// `upstream` has the shape, type and device of `f(x)`. This is one backward pass.
#[track_caller]
pub fn vjp(f: impl FnOnce(&Tensor) -> Tensor, x: &Tensor, upstream: &Tensor) -> (Tensor, Tensor) {
    let trace = Trace::new(f, x);
    check_alike("vector-Jacobian", &trace.output, upstream);
    let keep_graph = trace.is_tracked || is_recording() && upstream.is_tracked();
    (trace.value(), trace.pull(upstream, keep_graph))
}

/// `f(x)`, and the Jacobian-vector product: how fast `f(x)` changes as `x` moves along `tangent`.
///
/// `tangent` has the shape, type and device of `x`. This is two backward passes: the
/// vector-Jacobian product is linear in its vector, and differentiating for that transposes it.
#[track_caller]
pub fn jvp(f: impl FnOnce(&Tensor) -> Tensor, x: &Tensor, tangent: &Tensor) -> (Tensor, Tensor) {
    check_alike("Jacobian-vector", x, tangent);
    let trace = Trace::new(f, x);
    let transposed = Trace::new(|u| trace.pull(u, true), &trace.output.zeros_like());
    let keep_graph = trace.is_tracked || is_recording() && tangent.is_tracked();
    (trace.value(), transposed.pull(tangent, keep_graph))
}

/// The derivative of each element of `f(x)` for each of `x`, as `[output shape.., input shape..]`.
///
/// It takes a backward pass for each element of `f(x)`.
#[track_caller]
pub fn jacobian(f: impl FnOnce(&Tensor) -> Tensor, x: &Tensor) -> Tensor {
    let trace = Trace::new(f, x);
    let output = &trace.output;
    let shape = [output.shape(), x.shape()].concat();
    let zeros = x.number(0.0, x.dtype()).expand(&shape);
    x.check_room("take the Jacobian for", &shape, x.dtype());
    if zeros.size() == 0 {
        return zeros;
    }
    let places = output.positions(output.size(), |i| i);
    let places = places.reshape(output.shape());
    let row = |i| trace.pull(&places.eq(i).to_dtype(output.dtype()), trace.is_tracked);
    Tensor::stack(&Vec::from_iter((0..output.size()).map(row)), 0).reshape(shape)
}

/// The second derivatives of `f(x)`, which has one element, as `[input shape.., input shape..]`.
#[track_caller]
pub fn hessian(f: impl FnOnce(&Tensor) -> Tensor, x: &Tensor) -> Tensor {
    let mut shape = Vec::new();
    let gradient = |x: &Tensor| {
        let trace = Trace::new(f, x);
        shape = trace.output.shape().to_vec();
        match trace.output.size() {
            1 => trace.pull(&trace.output.ones_like(), true),
            _ => x.detach(),
        }
    };
    let second = jacobian(gradient, x);
    assert!(
        shape.iter().all(|&size| size == 1),
        "cannot take the Hessian of a result of {shape:?}: reduce it to one element, as `sum_all` does"
    );
    second
}

/// One recorded run of a function.
struct Trace {
    /// A node of its own, so that a captured `x` counts as a constant.
    input: Tensor,
    output: Tensor,
    /// Whether the caller is recording, and the output depends on a leaf of theirs.
    is_tracked: bool,
}

impl Trace {
    #[track_caller]
    fn new(f: impl FnOnce(&Tensor) -> Tensor, x: &Tensor) -> Self {
        let alias = Operation::new("alias", x.clone()).rule(x, Tensor::clone);
        let input = alias.finish().requires_grad();
        let output = with_recording(true, || f(&input));
        let dtype = output.dtype();
        assert!(
            dtype.is_float(),
            "cannot differentiate a function whose result holds {dtype}"
        );
        let is_tracked = is_recording() && (x.is_tracked() || has_other_leaves(&output, &input));
        Self {
            input,
            output,
            is_tracked,
        }
    }

    fn value(&self) -> Tensor {
        match self.is_tracked {
            true => self.output.clone(),
            false => self.output.detach(),
        }
    }

    /// The input's gradient, given that of the output.
    fn pull(&self, upstream: &Tensor, keep_graph: bool) -> Tensor {
        let backward = || self.output.propagate(upstream.clone(), keep_graph);
        let grads = match self.output.is_tracked() {
            true => as_leaves(slice::from_ref(&self.input), backward),
            false => Gradients::default(),
        };
        let found = grads.get(&self.input).cloned();
        let mut gradient = found.unwrap_or_else(|| self.input.zeros_like());
        if !keep_graph {
            return gradient.detach();
        }
        gradient.mark_if_constant();
        gradient
    }
}

fn has_other_leaves(output: &Tensor, leaf: &Tensor) -> bool {
    let mut seen = HashSet::<_>::from_iter(leaf.node().map(|node| node.id()));
    let mut waiting = Vec::from_iter(output.node());
    while let Some(node) = waiting.pop() {
        if !seen.insert(node.id()) {
            continue;
        }
        if node.is_leaf() {
            return true;
        }
        waiting.extend(node.edges().iter().map(|edge| &edge.input));
    }
    false
}

#[track_caller]
fn check_alike(product: &str, wanted: &Tensor, vector: &Tensor) {
    let describe = |x: &Tensor| format!("{} {:?} on {}", x.dtype(), x.shape(), x.device);
    let (wanted, given) = (describe(wanted), describe(vector));
    assert!(
        wanted == given,
        "cannot take a {product} product with a vector of {given}: it must be {wanted}"
    );
}
