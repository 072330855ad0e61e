//! What a module's fields may be, printing a model, and copying one.

use std::collections::{BTreeMap, HashMap};

use matchstick::models::{Gpt, GptConfig, ResNet, TensorNetwork};
use matchstick::nn::Field;
use matchstick::prelude::*;

use crate::errors::refusal;

#[derive(Clone)]
struct Settings(usize);

impl Field for Settings {}

struct Swish;

impl Module<Tensor> for Swish {}

impl Layer for Swish {
    fn forward(&self, x: &Tensor) -> Tensor {
        x.silu()
    }
}

define_module! {
    struct Everything {
        boxed: Box<Projection>,
        any: Vec<Box<dyn Layer>>,
        pair: (Projection, f64),
        sorted: BTreeMap<&'static str, Parameter<Tensor>>,
        hashed: HashMap<usize, Projection>,
        chain: Sequential,
        settings: Settings,
    }
}

fn everything() -> Everything {
    let (layer, tied) = (|| Projection::new(2, 2), Projection::new(2, 2));
    let chain = Sequential::new().then(Projection::tied_to(&tied.weight));
    Everything {
        boxed: Box::new(tied),
        any: vec![Box::new(Relu), Box::new(Linear::new(2, 1).without_bias())],
        pair: (layer(), 0.5),
        sorted: [("gain", Parameter::new(Tensor::ones(2)))].into(),
        hashed: (0..4).map(|key| (key, layer())).collect(),
        chain: chain
            .then(Swish)
            .then_fn(Tensor::sin)
            .then(BatchNorm::new(2))
            .then(Dropout::new(0.5)),
        settings: Settings(7),
    }
}

fn values(model: &dyn Module<Tensor>) -> Vec<(String, Vec<f32>)> {
    let state = model.state_dict().into_iter();
    state.map(|(name, x)| (name, x.to_vec())).collect()
}

#[test]
fn boxes_tuples_and_maps_are_fields() {
    let names = Vec::from_iter(everything().named_parameters().into_iter().map(|it| it.0));
    let expected = "sorted.gain boxed.weight any.1.weight pair.0.weight hashed.0.weight hashed.1.weight \
                    hashed.2.weight hashed.3.weight chain.3.weight chain.3.bias";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_model_prints_its_tree_and_counts_a_tied_parameter_once() {
    let first = Linear::new(3, 2);
    let inner = Sequential::new()
        .then(Projection::tied_to(&first.weight))
        .then_fn(Tensor::sin);
    first.bias.freeze();
    let model = Sequential::new()
        .then(first)
        .then(inner)
        .then(Conv1d::new(1, 1, 1));
    let expected = "Sequential
  0: Linear(weight [2, 3], bias [2])
  1: Sequential
    0: Projection(weight [2, 3])
    1: Function
  2: Conv1d(weight [1, 1, 1], bias [1])
10 parameters, 2 frozen";
    assert_eq!(model.to_string(), expected);
    assert!(
        everything()
            .to_string()
            .starts_with("Everything(sorted.gain [2])\n  boxed: Projection(")
    );
}

#[test]
fn a_deep_copy_is_alike_and_apart() {
    let model = everything();
    model.pair.0.freeze();
    model.eval();
    let (copy, x) = (model.deep_copy(), Tensor::randn([5, 2]));
    let before = values(&model);
    assert_eq!(
        (values(&copy), copy.to_string()),
        (before.clone(), model.to_string())
    );
    assert_eq!((copy.pair.1, copy.settings.0), (0.5, 7));
    let output = |model: &Everything| model.chain.forward(&x).to_vec::<f32>();
    let evaluated = output(&model);
    assert_eq!(output(&copy), evaluated);

    copy.train();
    copy.unfreeze();
    copy.parameters()
        .iter()
        .for_each(|it| it.set(it.value() + 1));
    assert_ne!(output(&copy), evaluated);
    assert_eq!((values(&model), output(&model)), (before, evaluated));
    assert!(model.pair.0.weight.is_frozen());
}

#[test]
fn every_layer_of_the_library_can_be_copied() {
    let layers = (Sequential::new()
        .then(Gpt::new(GptConfig::small(5)))
        .then(ResNet::new(1, 2)))
    .then(Lstm::new(2, 3))
    .then(ConvTranspose2d::new(1, 2, 3))
    .then(GroupNorm::new(1, 2))
    .then(RmsNorm::new(2))
    .then(MaxPool2d::new(2))
    .then(Upsample::new(2));
    let (copy, points) = (layers.deep_copy(), TensorNetwork::new(2));
    assert_eq!(values(&points.deep_copy()), values(&points));
    assert_eq!(values(&copy), values(&layers));
    let mut pairs = copy.parameters().into_iter().zip(layers.parameters());
    assert!(pairs.all(|(new, old)| new.id() != old.id()));
}

#[test]
fn what_cannot_be_copied_is_refused_and_not_shared() {
    trait Block: Module<Tensor> {}
    impl Block for Linear {}
    struct ByHand(Parameter<Tensor>);
    impl Module<Tensor> for ByHand {
        fn own_parameters(&self) -> Vec<(String, Parameter<Tensor>)> {
            vec![("own".into(), self.0.clone())]
        }
    }
    define_module! {
        struct Mixed {
            block: Option<Box<dyn Block>>,
            by_hand: Option<ByHand>,
            pair: Option<(Parameter<Tensor>, Settings)>,
        }
    }
    let weight = || Parameter::new(Tensor::ones(2));
    let none = || Mixed {
        block: None,
        by_hand: None,
        pair: None,
    };
    for (model, cause) in [
        (
            Mixed {
                block: Some(Box::new(Linear::new(1, 1).without_bias())),
                ..none()
            },
            "Box<dyn Layer>",
        ),
        (
            Mixed {
                by_hand: Some(ByHand(weight())),
                ..none()
            },
            "ByHand: declare it",
        ),
        (
            Mixed {
                pair: Some((weight(), Settings(1))),
                ..none()
            },
            "Field::duplicate",
        ),
    ] {
        assert_eq!(model.parameters().len(), 1);
        let (message, ..) = refusal(|| model.deep_copy());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn recurrent_and_transposed_layers_start_as_pytorchs_do() {
    manual_seed(0);
    let layers: [(Box<dyn Layer>, f64); 3] = [
        (Box::new(Lstm::new(3, 100)), 0.1),
        (Box::new(Gru::new(300, 25)), 0.2),
        (Box::new(ConvTranspose2d::new(7, 100, 2)), 0.05),
    ];
    for (layer, bound) in layers {
        for parameter in layer.parameters() {
            let largest = parameter.value().norm(f64::INFINITY, ..).item();
            assert!(
                0.9 * bound < largest && largest <= bound,
                "{layer}: {largest}"
            );
        }
    }
}

#[test]
fn recurrent_dropout_comes_between_layers_and_only_in_training() {
    let x = Tensor::ones([2, 3, 4]);
    let varies = |gru: &Gru| gru.forward(&x).to_vec::<f32>() != gru.forward(&x).to_vec::<f32>();
    manual_seed(0);
    let [one, two] =
        [1, 2].map(|n| Gru::with_options(4, 8, RecurrentOptions::new().layers(n).dropout(0.5)));
    assert!(!varies(&one) && varies(&two));
    two.eval();
    assert!(!varies(&two));
}
