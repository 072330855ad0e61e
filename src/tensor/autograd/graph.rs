//! The record of a computation. A node holds no values of its own, only rules, and each rule
//! keeps what it needs.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use crate::module::{Id, ParameterValue};
use crate::scoped::{self, Setting};
use crate::tensor::Tensor;
use crate::tensor_data::Dims;
use crate::tensor_ops::{Array, DType, Device};

pub(in crate::tensor) struct Node {
    /// Later than the ids of all its inputs, so sorting by id is a topological order.
    pub id: Id,
    pub name: &'static str,
    pub shape: Dims,
    pub dtype: DType,
    pub device: Device,
    /// One for each input that is tracked. A leaf has none.
    pub edges: Vec<Edge>,
}

pub(in crate::tensor) struct Edge {
    pub input: Arc<Node>,
    pub rule: Rule,
}

type RuleOfOutput = dyn Fn(&Tensor, &Tensor) -> Tensor + Send + Sync;
pub(in crate::tensor) type Contributions = Vec<Option<Tensor>>;

pub(in crate::tensor) enum Rule {
    Plain(Box<dyn Fn(&Tensor) -> Tensor + Send + Sync>),
    // The output is kept as an array, because as a tensor it would hold the node that holds it.
    OfOutput(Box<RuleOfOutput>, Array),
    // One run gives the contributions of all a node's inputs, of which this edge's is at that place.
    Joint(Arc<dyn Fn(&Tensor) -> Contributions + Send + Sync>, usize),
}

thread_local! {
    static RECORDING: Setting<bool> = const { Setting::new(None) };
}

/// Runs `work` without recording what the calling thread computes, which saves time and memory.
///
/// ```
/// # use matchstick::prelude::*;
/// let x = Tensor::ones([2]).requires_grad();
/// assert!(!no_grad(|| x.exp()).is_tracked());
/// ```
pub fn no_grad<R>(work: impl FnOnce() -> R) -> R {
    with_recording(false, work)
}

pub(crate) fn is_recording() -> bool {
    scoped::get(&RECORDING).unwrap_or(true)
}

pub(crate) fn with_recording<R>(recording: bool, work: impl FnOnce() -> R) -> R {
    let _restore = scoped::set(&RECORDING, recording);
    work()
}

/// Makes a value differentiable, by giving a rule for each input that it was computed from.
///
/// A rule takes the gradient of the value and returns that of its input. It may leave the result
/// in a shape that the input was broadcast to. It runs only if its input is tracked. Write it with
/// tensor operations on the inputs themselves, and second derivatives work too.
///
/// ```
/// use matchstick::prelude::*;
/// use matchstick::tensor::{Operation, grad_check};
///
/// fn cube(x: &Tensor) -> Tensor {
///     let saved = x.clone();
///     Operation::new("cube", no_grad(|| x * x * x))
///         .rule(x, move |grad| grad * 3.0 * &saved * &saved)
///         .finish()
/// }
///
/// grad_check(|inputs| cube(&inputs[0]), &[Tensor::randn([2, 3])]).unwrap();
/// ```
#[must_use = "call `finish` to get the tensor"]
pub struct Operation {
    name: &'static str,
    value: Tensor,
    edges: Vec<Edge>,
}

impl Operation {
    /// Begins with the result, whose own history is dropped. `name` appears in error messages.
    pub fn new(name: &'static str, value: Tensor) -> Self {
        Self {
            name,
            value: value.into_constant(),
            edges: Vec::new(),
        }
    }

    /// Adds the rule for `input`.
    pub fn rule(
        self,
        input: &Tensor,
        rule: impl Fn(&Tensor) -> Tensor + Send + Sync + 'static,
    ) -> Self {
        match self.tracked(input) {
            Some(input) => self.edge(input, Rule::Plain(Box::new(rule))),
            None => self.no_edge(input),
        }
    }

    /// Adds a rule for `input` that is given the operation's own result after the gradient.
    pub fn rule_with_output(
        self,
        input: &Tensor,
        rule: impl Fn(&Tensor, &Tensor) -> Tensor + Send + Sync + 'static,
    ) -> Self {
        let Some(input) = self.tracked(input) else {
            return self.no_edge(input);
        };
        let output = self.value.array.clone();
        self.edge(input, Rule::OfOutput(Box::new(rule), output))
    }

    /// Adds one rule that gives the gradients of all `inputs`. It may leave out those not tracked.
    pub(in crate::tensor) fn joint_rule(
        mut self,
        inputs: &[&Tensor],
        rule: impl Fn(&Tensor) -> Contributions + Send + Sync + 'static,
    ) -> Self {
        let rule = Arc::new(rule);
        for (place, input) in inputs.iter().enumerate() {
            self = match self.tracked(input) {
                Some(input) => self.edge(input, Rule::Joint(rule.clone(), place)),
                None => self.no_edge(input),
            };
        }
        self
    }

    /// The result, which is tracked if any input is.
    pub fn finish(self) -> Tensor {
        if self.edges.is_empty() {
            return self.value;
        }
        self.value.with_node(Id::fresh(), self.name, self.edges)
    }

    fn tracked(&self, input: &Tensor) -> Option<Arc<Node>> {
        let node = input.node.as_ref()?;
        (is_recording() && self.value.dtype().is_float()).then(|| Arc::clone(node))
    }

    fn edge(mut self, input: Arc<Node>, rule: Rule) -> Self {
        self.edges.push(Edge { input, rule });
        self
    }

    fn no_edge(mut self, input: &Tensor) -> Self {
        self.value.constant_slope |= input.constant_slope && is_recording();
        self
    }
}

impl Tensor {
    /// This tensor as a *leaf*, for which [`backward`](Self::backward) will return a gradient.
    ///
    /// A tensor that is already tracked is returned as it is.
    #[track_caller]
    #[must_use = "the leaf is the tensor returned"]
    pub fn requires_grad(self) -> Tensor {
        if self.is_tracked() {
            self
        } else {
            self.into_leaf(Id::fresh())
        }
    }

    /// Whether gradients flow through this tensor: it is a leaf, or was computed from one.
    pub fn is_tracked(&self) -> bool {
        self.node.is_some()
    }

    /// The same values with no history, so that gradients stop here.
    pub fn detach(&self) -> Tensor {
        self.sibling(self.array.clone())
    }

    pub(in crate::tensor) fn with_node(
        mut self,
        id: Id,
        name: &'static str,
        edges: Vec<Edge>,
    ) -> Tensor {
        let (shape, dtype, device) = (self.shape().into(), self.dtype(), self.device);
        self.constant_slope = false;
        self.node = Some(Arc::new(Node {
            id,
            name,
            shape,
            dtype,
            device,
            edges,
        }));
        self
    }
}

thread_local! {
    /// The edges still to drop, while this thread is dropping a graph. Having no destructor, it can
    /// be used even as the thread ends.
    static DOOMED: RefCell<ManuallyDrop<Option<Vec<Edge>>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

impl Drop for Node {
    // A rule is a closure that may hold any tensor, so a graph cannot be taken apart from outside.
    // Instead, the first node to be dropped runs a loop, and those that it frees only add to its list.
    fn drop(&mut self) {
        if self.edges.is_empty() {
            return;
        }
        let first = DOOMED.with_borrow_mut(|doomed| {
            let first = doomed.is_none();
            doomed.get_or_insert_default().append(&mut self.edges);
            first
        });
        if first {
            let _end = scopeguard::guard((), |()| drop(DOOMED.with_borrow_mut(|list| list.take())));
            while let Some(edge) = DOOMED.with_borrow_mut(|doomed| doomed.as_mut()?.pop()) {
                drop(edge);
            }
        }
    }
}
