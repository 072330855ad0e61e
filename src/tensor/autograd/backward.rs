//! Starting a backward pass, running one node's rules, and looking up the gradients.

use std::collections::HashMap;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Index};
use std::sync::Arc;

use super::engine::backpropagate;
use super::graph::{Contributions, Edge, Node, Rule, as_leaves, with_recording};
use crate::module::{Id, Parameter};
use crate::tensor::Tensor;
use crate::tensor_data::shape_broadcast;

impl Tensor {
    /// The gradient of this tensor, which has one element, with respect to each leaf behind it.
    ///
    /// The graph is left as it was, so this may be called again.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::new([1., 2.]).requires_grad();
    /// let grads = (&x * &x).sum_all().backward();
    /// assert_eq!(grads[&x].to_vec::<f32>(), [2., 4.]);
    /// ```
    #[track_caller]
    pub fn backward(&self) -> Gradients {
        self.propagate(self.seed(), false)
    }

    /// Like [`backward`](Self::backward), but the gradients are tracked, so that they can be
    /// differentiated in turn. One that does not depend on any leaf is not tracked.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let x = Tensor::new(2.0).requires_grad();
    /// let first = x.pow(3.0).backward_with_graph()[&x].clone();
    /// assert_eq!((first.item(), first.backward()[&x].item()), (12.0, 12.0));
    /// ```
    #[track_caller]
    pub fn backward_with_graph(&self) -> Gradients {
        let mut grads = self.propagate(self.seed(), true);
        grads.0.values_mut().for_each(Tensor::mark_if_constant);
        grads
    }

    /// The gradient of the sum of this tensor's elements for `x`, which may be a leaf or lie in the
    /// middle of the graph. It can be differentiated in turn. It is zeros if this tensor was computed
    /// from others alone, or from a constant gradient that this method or `backward_with_graph` gave.
    ///
    /// If each row depends on its own row of `x` alone, that is each row's derivative:
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let t = Tensor::new([1., 2.]).requires_grad();
    /// let speed = t.pow(3).gradient_for(&t);
    /// assert_eq!(speed.gradient_for(&t).to_vec::<f32>(), [6., 12.]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `x` is not tracked, or if this tensor is not and comes from no such gradient.
    #[track_caller]
    pub fn gradient_for(&self, x: &Tensor) -> Tensor {
        if let Some(reason) = x.why_no_leaf().filter(|_| !x.is_tracked()) {
            panic!("cannot take a gradient for this tensor: {reason}");
        }
        let grads = match self.constant_slope {
            true => Gradients::default(),
            // Outside the closure, the refusal is blamed on the caller's line.
            false if !self.is_tracked() => self.propagate(self.clone(), true),
            false => as_leaves(std::slice::from_ref(x), || {
                self.propagate(self.ones_like(), true)
            }),
        };
        let mut gradient = grads.get(x).cloned().unwrap_or_else(|| x.zeros_like());
        gradient.mark_if_constant();
        gradient
    }

    pub(in crate::tensor) fn mark_if_constant(&mut self) {
        self.constant_slope = !self.is_tracked();
    }

    /// The vector-Jacobian product for each leaf: the gradients of the sum of this tensor's
    /// elements, each weighted by its own in `upstream`.
    #[track_caller]
    pub fn backward_from(&self, upstream: &Tensor) -> Gradients {
        let describe = |x: &Tensor| format!("{} {:?} on {}", x.dtype(), x.shape(), x.device);
        assert!(
            (self.dtype(), self.shape(), self.device)
                == (upstream.dtype(), upstream.shape(), upstream.device),
            "cannot run backward through {} from a gradient of {}",
            describe(self),
            describe(upstream)
        );
        self.propagate(upstream.detach(), false)
    }

    #[track_caller]
    fn seed(&self) -> Tensor {
        assert!(
            self.size() == 1,
            "cannot run backward from {:?}: reduce it to one element, as `sum_all` does",
            self.shape()
        );
        self.ones_like()
    }

    /// The backward pass from `seed`, which is itself recorded if `keep_graph`.
    #[track_caller]
    pub(in crate::tensor) fn propagate(&self, seed: Tensor, keep_graph: bool) -> Gradients {
        let Some(root) = &self.node else {
            let cause = match self.constant_slope {
                true => "It comes from a gradient that is constant, whose own derivatives are 0",
                false => {
                    "It was computed under `no_grad`, or after `detach`, or from parameters that are \
                     all frozen (see `unfreeze`) and no `requires_grad` tensor. Or it is a gradient \
                     that came from `backward` and not `backward_with_graph`"
                }
            };
            panic!("cannot run backward: this tensor is not tracked. {cause}");
        };
        let _pass = super::parts::begin_pass();
        Gradients(with_recording(keep_graph, || backpropagate(root, seed)))
    }
}

impl Node {
    /// For each edge in turn, its input and the contribution that its rule makes of `grad`, which
    /// is this node's gradient. A contribution may be in a shape that the input was broadcast to.
    pub fn chain_rule<'a>(
        self: &'a Arc<Self>,
        grad: &Tensor,
    ) -> impl Iterator<Item = (&'a Arc<Node>, Tensor)> {
        let (mut joint, label) = (None, crate::profile::backward_of(self.called));
        self.edges().iter().map(move |edge| {
            // The iterator holds the label, so the profiler counts the caller's sums under it too.
            let _label = &label;
            (&edge.input, contribution(self, edge, grad, &mut joint))
        })
    }
}

/// What reaches an edge's input when `grad` reaches `node`. `joint` keeps a joint rule's results.
fn contribution(
    node: &Arc<Node>,
    edge: &Edge,
    grad: &Tensor,
    joint: &mut Option<Contributions>,
) -> Tensor {
    let contribution = match &edge.rule {
        Rule::Plain(rule) => rule(grad),
        Rule::Joint(rule, place) => {
            let contribution = joint.get_or_insert_with(|| rule(grad))[*place].take();
            contribution.expect("a joint rule covers every tracked input")
        }
        Rule::OfOutput(rule, output) => {
            let (array, device) = (output.clone(), node.device);
            rule(
                grad,
                &Tensor {
                    array,
                    device,
                    node: Some(Arc::clone(node)),
                    constant_slope: false,
                },
            )
        }
    };
    let (input, shape) = (&edge.input, contribution.shape());
    let exact = shape == input.shape();
    assert!(
        (exact || shape_broadcast(shape, input.shape()).is_ok_and(|both| both == shape))
            && (contribution.dtype(), contribution.device) == (input.dtype, input.device),
        "the rule for {} gave a gradient of {} {shape:?} on {} to an input of {} {:?} on {}",
        node.name,
        contribution.dtype(),
        contribution.device,
        input.dtype,
        input.shape(),
        input.device,
    );
    contribution
}

/// What a backward pass returns: a gradient for each leaf and parameter that it reached.
///
/// `grads[&x]` is the gradient for `x`, in its shape. It panics where [`get`](Self::get) is `None`.
#[derive(Clone, Debug, Default)]
pub struct Gradients(HashMap<Id, Tensor>);

impl Gradients {
    /// The gradient for a leaf or parameter, or `None` if the result was not computed from it.
    ///
    /// Gradients for tensors in between are not kept: [`Tensor::gradient_for`] finds those.
    pub fn get(&self, key: &impl GradientKey) -> Option<&Tensor> {
        self.0.get(&key.gradient_id()?)
    }

    /// Like [`get`](Self::get), for changing a gradient before an optimiser sees it.
    pub fn get_mut(&mut self, key: &impl GradientKey) -> Option<&mut Tensor> {
        self.0.get_mut(&key.gradient_id()?)
    }

    pub(crate) fn insert(&mut self, parameter: &Parameter<Tensor>, gradient: Tensor) {
        self.0.insert(parameter.id(), gradient);
    }
}

/// Gradient accumulation: each leaf gets the sum of its gradients, where either side has one.
impl AddAssign for Gradients {
    #[track_caller]
    fn add_assign(&mut self, other: Self) {
        for (id, mut total) in other.0 {
            if let Some(so_far) = self.0.get(&id) {
                total += so_far;
            }
            self.0.insert(id, total);
        }
    }
}

impl Add for Gradients {
    type Output = Self;

    #[track_caller]
    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl Sum for Gradients {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl<K: GradientKey> Index<&K> for Gradients {
    type Output = Tensor;

    #[track_caller]
    fn index(&self, key: &K) -> &Tensor {
        let Some(gradient) = self.get(key) else {
            let unused = "the result does not depend on it. Use `get` where that may be so";
            let reason = key.why_no_leaf().unwrap_or(unused);
            panic!("cannot find a gradient for this: {reason}");
        };
        gradient
    }
}

/// What a gradient can be looked up by: a [`Tensor`] or a [`Parameter`].
pub trait GradientKey {
    /// What the gradient is filed under, if there can be one.
    fn gradient_id(&self) -> Option<Id>;

    /// Why no backward pass can give it a gradient, if none can.
    #[doc(hidden)]
    fn why_no_leaf(&self) -> Option<&'static str> {
        None
    }
}

impl GradientKey for Tensor {
    fn gradient_id(&self) -> Option<Id> {
        Some(self.node()?.id())
    }

    fn why_no_leaf(&self) -> Option<&'static str> {
        match &self.node {
            None => Some("it is not tracked. Call `requires_grad` before computing with it"),
            Some(node) if node.is_leaf() => None,
            Some(_) => Some(
                "it is not a leaf, as it was computed from one. `gradient_for` finds such a gradient",
            ),
        }
    }
}

impl GradientKey for Parameter<Tensor> {
    fn gradient_id(&self) -> Option<Id> {
        Some(self.id())
    }

    fn why_no_leaf(&self) -> Option<&'static str> {
        self.is_frozen().then_some("it is frozen")
    }
}

impl<K: GradientKey> GradientKey for &K {
    fn gradient_id(&self) -> Option<Id> {
        K::gradient_id(self)
    }

    fn why_no_leaf(&self) -> Option<&'static str> {
        K::why_no_leaf(self)
    }
}
