//! Turning an operation into cases: at each size, in each layout and type, and along each axis.
//!
//! Its inputs are described by a word each, such as `rc c:mask`. A word has a letter of [`SIZES`] or a
//! digit for each axis, and after a colon perhaps what the input holds. `|` parts other sets of inputs.
//! The first set is also run with its first input transposed, and with that broadcast along axis 0.

use matchstick::prelude::*;
use serde::Serialize;

/// What each letter stands for: in a small case, in one that fits in a cache, and in one that does not.
const SIZES: [(char, [usize; 3]); 16] = [
    // Rows and columns, a vector as large, and the rows of a narrow matrix.
    ('r', [24, 256, 1536]),
    ('c', [32, 384, 3072]),
    ('z', [768, 98_304, 4_718_592]),
    ('s', [80, 10_000, 500_000]),
    // The sides of a product.
    ('m', [24, 192, 1024]),
    ('p', [32, 256, 1536]),
    ('q', [16, 160, 768]),
    // Images: the batch, the channels, the height and the width.
    ('n', [2, 4, 16]),
    ('k', [8, 24, 64]),
    ('h', [8, 32, 64]),
    ('w', [8, 32, 72]),
    // Sequences: the batch, the positions and the width, or the heads and their size.
    ('b', [2, 8, 24]),
    ('t', [8, 64, 256]),
    ('d', [16, 128, 384]),
    ('e', [4, 4, 6]),
    ('f', [8, 32, 64]),
];

/// What `letter` stands for at one of the three sizes.
pub fn length(letter: char, size: usize) -> usize {
    let found = SIZES.iter().find(|it| it.0 == letter);
    found.expect("it is listed").1[size]
}

#[derive(Clone, Copy)]
enum Body {
    Function(fn(&[Tensor]) -> Tensor),
    Along(fn(&[Tensor], usize) -> Tensor),
    Parts(fn(&[Tensor], usize) -> Vec<Tensor>),
    /// It is given the input's shape.
    Layer(fn(&[usize]) -> Box<dyn Layer>),
    Optimizer(fn(Parameter<Tensor>) -> Box<dyn Optimizer>),
    Clip(fn(&mut Gradients, &[Parameter<Tensor>])),
}

pub struct Operation {
    pub name: &'static str,
    inputs: &'static str,
    body: Body,
    other_types: &'static [DType],
}

fn operation(name: &'static str, inputs: &'static str, body: Body) -> Operation {
    Operation {
        name,
        inputs,
        body,
        other_types: &[],
    }
}

pub fn function(
    name: &'static str,
    inputs: &'static str,
    body: fn(&[Tensor]) -> Tensor,
) -> Operation {
    operation(name, inputs, Body::Function(body))
}

/// An operation that is run along each axis of its first input.
pub fn along(
    name: &'static str,
    inputs: &'static str,
    body: fn(&[Tensor], usize) -> Tensor,
) -> Operation {
    operation(name, inputs, Body::Along(body))
}

/// Likewise, with several results. To take their gradient, they are stacked.
pub fn parts(
    name: &'static str,
    inputs: &'static str,
    body: fn(&[Tensor], usize) -> Vec<Tensor>,
) -> Operation {
    operation(name, inputs, Body::Parts(body))
}

pub fn layer(
    name: &'static str,
    inputs: &'static str,
    make: fn(&[usize]) -> Box<dyn Layer>,
) -> Operation {
    operation(name, inputs, Body::Layer(make))
}

/// A step of one parameter, by one gradient.
pub fn optimizer(
    name: &'static str,
    make: fn(Parameter<Tensor>) -> Box<dyn Optimizer>,
) -> Operation {
    operation(name, "| rc:target rc:target", Body::Optimizer(make))
}

pub fn clip(name: &'static str, body: fn(&mut Gradients, &[Parameter<Tensor>])) -> Operation {
    operation(name, "| rc:target", Body::Clip(body))
}

#[derive(Clone, Debug, Serialize)]
pub struct Input {
    pub shape: Vec<usize>,
    /// Nothing for normal draws, or `positive`, `near_1`, `target`, `mask`, `index`, `label` or `shape`.
    pub holds: &'static str,
    /// `contiguous`, `transposed` or `broadcast`.
    pub layout: &'static str,
    /// What an index or a label is below.
    pub bound: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Case {
    pub operation: &'static str,
    pub inputs: Vec<Input>,
    pub dtype: DType,
    pub axis: usize,
    pub gradient: bool,
}

impl Input {
    fn new(word: &'static str, length: &dyn Fn(char) -> usize) -> Self {
        let (letters, holds) = word.split_once(':').unwrap_or((word, ""));
        let size = |letter: char| {
            letter
                .to_digit(10)
                .map_or_else(|| length(letter), |digit| digit as usize)
        };
        let (holds, layout) = if holds == "transposed" {
            ("", holds)
        } else {
            (holds, "contiguous")
        };
        Self {
            shape: letters.chars().map(size).collect(),
            holds,
            layout,
            bound: 0,
        }
    }

    fn draw(&self, dtype: DType) -> Tensor {
        let (mut shape, dims) = (self.shape.clone(), self.shape.len());
        match self.layout {
            "transposed" => shape.swap(dims - 2, dims - 1),
            "broadcast" => shape[0] = 1,
            _ => {}
        }
        let spread = if dtype.is_float() { 1.0 } else { 100.0 };
        let x = match self.holds {
            "shape" => return Tensor::zeros(()).expand(shape),
            "mask" => Tensor::rand(shape).lt(0.5),
            "index" | "label" => Tensor::randint(0..self.bound as i64, shape),
            "positive" => ((Tensor::rand(shape) + 0.5) * spread).to_dtype(dtype),
            "near_1" => (Tensor::rand(shape) * 0.01 + 1.0).to_dtype(dtype),
            "target" => Tensor::rand(shape),
            _ => (Tensor::randn(shape) * spread).to_dtype(dtype),
        };
        match self.layout {
            "transposed" => x.transpose(-2, -1),
            _ => x.expand(&self.shape),
        }
    }

    fn has_gradient(&self) -> bool {
        matches!(self.holds, "" | "positive" | "near_1")
    }
}

/// One call. It gives its results, and then any gradients.
pub type Call = Box<dyn FnMut() -> Vec<Tensor>>;

impl Operation {
    pub fn also_in(self, other_types: &'static [DType]) -> Self {
        Self {
            other_types,
            ..self
        }
    }

    /// Every case in which each letter has the `length` given.
    pub fn cases(&self, length: &dyn Fn(char) -> usize) -> Vec<Case> {
        let words = |set: &'static str| {
            Vec::from_iter(set.split_whitespace().map(|word| Input::new(word, length)))
        };
        let mut sets = Vec::from_iter(self.inputs.split('|').map(words));
        if sets[0]
            .first()
            .is_some_and(|first| first.shape.len() > 1 && first.holds != "shape")
        {
            for layout in ["transposed", "broadcast"] {
                sets.push(sets[0].clone());
                sets.last_mut().expect("it was pushed")[0].layout = layout;
            }
        }
        let mut cases = Vec::new();
        for mut inputs in sets.into_iter().filter(|set| !set.is_empty()) {
            let first = inputs[0].shape.clone();
            let has_axis = matches!(self.body, Body::Along(_) | Body::Parts(_));
            for axis in 0..if has_axis { first.len() } else { 1 } {
                for input in &mut inputs {
                    input.bound = first[if input.holds == "label" { 1 } else { axis }];
                }
                for &dtype in [DType::F32].iter().chain(self.other_types) {
                    let (operation, inputs) = (self.name, inputs.clone());
                    cases.extend([false, true].map(|gradient| Case {
                        operation,
                        inputs: inputs.clone(),
                        dtype,
                        axis,
                        gradient,
                    }));
                }
            }
        }
        cases
    }

    /// Whether `case` can be run: not everything has a gradient.
    pub fn has(&self, case: &Case) -> bool {
        let mut small = self.cases(&|letter| length(letter, 0)).into_iter();
        let like = small.find(|it| (it.dtype, it.gradient) == (case.dtype, case.gradient));
        like.is_some_and(|it| self.prepare(&it).is_some())
    }

    /// Draws the inputs of `case`. `None` if it asks for a gradient, and there is none.
    pub fn prepare(&self, case: &Case) -> Option<Call> {
        if case.gradient
            && (!case.dtype.is_float() || matches!(self.body, Body::Optimizer(_) | Body::Clip(_)))
        {
            return None;
        }
        let leaf = |input: &Input| match input.draw(case.dtype) {
            x if case.gradient && input.has_gradient() => x.requires_grad(),
            x => x,
        };
        let (x, axis, mut parameters) = (
            Vec::from_iter(case.inputs.iter().map(leaf)),
            case.axis,
            Vec::new(),
        );
        let leaves = x.clone();
        let mut forward: Call = match self.body {
            Body::Function(body) => Box::new(move || vec![body(&x)]),
            Body::Along(body) => Box::new(move || vec![body(&x, axis)]),
            Body::Parts(body) if case.gradient => {
                Box::new(move || vec![Tensor::stack(&body(&x, axis), 0)])
            }
            Body::Parts(body) => Box::new(move || body(&x, axis)),
            Body::Layer(make) => {
                let layer = make(x[0].shape());
                parameters = layer.parameters();
                Box::new(move || vec![layer.forward(&x[0])])
            }
            Body::Clip(body) => {
                let parameters = [Parameter::new(x[0].clone())];
                let mut grads = parameters[0].value().backward_from(&x[0]);
                Box::new(move || {
                    body(&mut grads, &parameters);
                    vec![grads[&parameters[0]].clone()]
                })
            }
            Body::Optimizer(make) => {
                let parameter = Parameter::new(x[0].clone());
                let (mut optimizer, grads) = (
                    make(parameter.clone()),
                    parameter.value().backward_from(&x[1]),
                );
                Box::new(move || {
                    optimizer.step(&grads);
                    vec![parameter.value()]
                })
            }
        };
        if !case.gradient {
            return Some(Box::new(move || no_grad(&mut forward)));
        }
        let output = forward().pop().filter(Tensor::is_tracked)?;
        let upstream = Tensor::randn(output.shape()).to_dtype(output.dtype());
        Some(Box::new(move || {
            let mut results = forward();
            let grads = results[0].backward_from(&upstream);
            results.extend(leaves.iter().filter_map(|leaf| grads.get(leaf)).cloned());
            results.extend(parameters.iter().map(|parameter| grads[parameter].clone()));
            results
        }))
    }
}
