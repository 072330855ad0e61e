//! Mistakes in training that would give a wrong result in silence, and their lawful neighbours.

use std::path::Path;

use matchstick::data::{ImageSet, PointSet};
use matchstick::grid::{DataParallel, GridError, on_threads};
use matchstick::models::{Classifier, TensorNetwork, accuracy};
use matchstick::optim::{ParameterGroup, clip_grad_norm, clip_grad_value};
use matchstick::prelude::*;
use matchstick::store::{Notes, load_checkpoint, load_model, save_checkpoint};

use crate::errors::refusal;

type MakeOptimizer = fn(Vec<Parameter<Tensor>>) -> Box<dyn Optimizer>;

const OPTIMIZERS: [MakeOptimizer; 4] = [
    |p| Box::new(Sgd::new(p, 0.1)),
    |p| Box::new(Sgd::new(p, 0.1).momentum(0.9)),
    |p| Box::new(Adam::new(p, 0.1)),
    |p| Box::new(AdamW::new(p, 0.1)),
];

#[track_caller]
fn assert_panics<R>(cause: &str, work: impl FnOnce() -> R) {
    let (message, ..) = refusal(work);
    assert!(message.contains(cause), "{message}");
}

fn values(x: &Tensor) -> Vec<f64> {
    x.to_vec()
}

fn weights(model: &dyn Module<Tensor>) -> Vec<f64> {
    model.state_dict().values().flat_map(values).collect()
}

/// A loss for a model of two inputs.
fn loss(model: &dyn Layer) -> Tensor {
    let inputs = Tensor::new([[1., 2.], [-3., 0.5]]);
    (model.forward(&inputs) - 1).pow(2).mean_all()
}

#[test]
fn a_derivative_of_a_lost_history() {
    let x = Tensor::new(2.0).requires_grad();
    let plain = x.pow(3).backward()[&x].clone();
    assert_panics("`backward_with_graph`", || plain.gradient_for(&x));
    assert_panics("not tracked", || (&plain * 2).gradient_for(&x));
    assert_panics("`no_grad`", || no_grad(|| x.pow(3).gradient_for(&x)));
    assert_panics("`detach`", || x.pow(3).detach().gradient_for(&x));

    let slope = (3 * &x).gradient_for(&x);
    assert_panics("`no_grad`", || no_grad(|| &slope * &x).gradient_for(&x));
    assert_panics("`detach`", || slope.detach().gradient_for(&x));
    assert_panics("is constant", || slope.backward());
}

#[test]
fn the_derivatives_of_a_constant_slope_are_zeros() {
    let x = Tensor::new([1., -2.]).requires_grad();
    let other = Tensor::ones(2).requires_grad();
    for y in [3 * &x, x.relu(), x.clone(), other.exp() + &x] {
        let recorded = y.sum_all().backward_with_graph()[&x].clone();
        for slope in [y.gradient_for(&x), recorded] {
            assert!(!slope.is_tracked());
            let joined = Tensor::cat(&[&slope, &Tensor::ones(1)], 0);
            let (scaled, fused) = ((2 * &slope).exp().sum_all(), slope.softmax(0));
            for constant in [slope.gradient_for(&x), joined, scaled, fused, slope.clone()] {
                assert_eq!(values(&constant.gradient_for(&x)), [0., 0.]);
            }
            assert_eq!(values(&(&slope * &x).gradient_for(&x)), values(&slope));
        }
    }
    assert_eq!(values(&other.exp().gradient_for(&x)), [0., 0.]);
}

#[test]
fn another_models_gradients() {
    let (model, other) = (Linear::new(2, 1), Linear::new(2, 1));
    let (mut grads, all) = (loss(&other).backward(), model.parameters());
    let cause = "for none of these 2 parameters";
    for make in OPTIMIZERS {
        assert_panics(cause, || make(all.clone()).step(&grads));
        assert_panics(cause, || make(all.clone()).step(&Gradients::default()));
    }
    assert_panics(cause, || clip_grad_norm(&mut grads, &all, 1.0));
    assert_panics(cause, || clip_grad_value(&mut grads, &all, 1.0));
    model.weight.freeze();
    assert_panics(cause, || Sgd::new(all.clone(), 0.1).step(&grads));

    model.freeze();
    let before = weights(&model);
    for make in OPTIMIZERS {
        make(all.clone()).step(&grads);
    }
    assert_eq!(clip_grad_norm(&mut grads, &all, 1.0).item(), 0.0);
    assert_eq!(weights(&model), before);
}

#[test]
fn nothing_to_train() {
    for make in OPTIMIZERS {
        assert_panics("no parameters", || make(Relu.parameters()));
    }
    let model = Linear::new(2, 1);
    let mut grads = loss(&model).backward();
    assert_panics("no parameters", || clip_grad_norm(&mut grads, &[], 1.0));
    model.freeze();
    assert_panics("all frozen", || loss(&model).backward());
}

#[test]
fn a_gradient_replaced_by_one_unlike_it_moves_nothing() {
    let model = Linear::new(2, 3);
    let (before, mut grads) = (weights(&model), loss(&model).backward());
    for (unlike, cause) in [
        (Tensor::ones(1), "gradient of f32 [1]"),
        (Tensor::ones([3, 1]), "gradient of f32 [3, 1]"),
        (Tensor::ones(3).to_dtype(DType::F64), "gradient of f64"),
        (Tensor::ones(3).to_device(Device::Naive), "on naive"),
    ] {
        *grads.get_mut(&model.bias).unwrap() = unlike;
        for make in OPTIMIZERS {
            assert_panics(cause, || make(model.parameters()).step(&grads));
        }
    }
    assert_eq!(weights(&model), before);
}

#[test]
fn a_cell_set_to_another_shape_keeps_its_value() {
    let layer = BatchNorm::new(3);
    let before = weights(&layer);
    for shape in [&[1][..], &[], &[3, 1], &[1, 3], &[4]] {
        let cause = format!("shape [3] to a tensor of shape {shape:?}");
        assert_panics(&cause, || layer.bias.set(Tensor::ones(shape)));
        assert_panics(&cause, || layer.running_mean.set(Tensor::ones(shape)));
    }
    assert_eq!(weights(&layer), before);
}

#[test]
fn one_parameter_set_to_another_type_or_device_stops_the_model() {
    let (model, bias) = (Linear::new(2, 1), Tensor::ones(1));
    model.bias.set(bias.to_dtype(DType::F64));
    assert_panics("f64", || loss(&model));
    model.bias.set(bias.to_device(Device::Naive));
    assert_panics("naive", || loss(&model));
}

define_module! {
    struct Holder {
        plain: Tensor,
        optional: Option<Tensor>,
        nested: Vec<[Tensor; 1]>,
        inner: Linear,
    }
}

#[test]
fn a_field_that_is_a_tracked_tensor() {
    let holder = |[plain, optional, nested]: [Tensor; 3]| Holder {
        plain,
        optional: Some(optional),
        nested: vec![[nested]],
        inner: Linear::new(1, 1),
    };
    let constants = || [(); 3].map(|()| Tensor::ones(2));
    assert_eq!(holder(constants()).parameters().len(), 2);
    for (place, name) in ["`plain`", "`optional`", "`nested.0.0`"].iter().enumerate() {
        let mut fields = constants();
        fields[place] = Tensor::ones(2).requires_grad();
        let model = holder(fields);
        assert_panics(name, || model.parameters());
        assert_panics("`Parameter<Tensor>`", || model.state_dict());
    }
}

#[test]
fn labels_that_do_not_fit_the_logits() {
    let images = Tensor::eye(3).reshape([3, 1, 1, 3]);
    let set = ImageSet::new(images, Tensor::from_vec(vec![0_i64, 1, 1], 3));
    assert_eq!(accuracy(&Flatten, &set), 2.0 / 3.0);
    for (labels, cause) in [
        (set.labels.unsqueeze(1), "labels of [3, 1]"),
        (set.labels.unsqueeze(0), "labels of [1, 3]"),
        (set.labels.narrow(0, 0, 1), "labels of [1]"),
        (Tensor::arange(1..4), "the label 3"),
    ] {
        let mut set = set.clone();
        set.labels = labels;
        assert_panics(cause, || accuracy(&Flatten, &set));
    }
    let deep = Sequential::new().then_fn(|x| x.reshape([3, 3, 1]));
    assert_panics("logits of [3, 3, 1]", || accuracy(&deep, &set));
}

#[test]
fn a_classifier_of_points_pairs_each_with_one_label() {
    struct OneAnswer;
    impl Classifier for OneAnswer {
        fn probabilities(&self, _: &[[f64; 2]]) -> Vec<f64> {
            vec![1.0]
        }
    }
    let points = PointSet::ALL[0].sample(4);
    assert_panics("on 4 points", || OneAnswer.accuracy(&points));

    let (network, positions) = (TensorNetwork::new(4), Tensor::randn([3, 2]));
    let loss = |labels: &Tensor| network.loss(&positions, labels).item();
    let labels = Tensor::new([0., 1., 1.]);
    assert_eq!(loss(&labels.unsqueeze(1)), loss(&labels));
    assert_panics("[3, 1]", || loss(&Tensor::ones(1)));
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, GridError>, cause: &str) {
    let message = outcome.err().expect("it should fail").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn one_model_for_several_ranks() {
    let wrap = |models: &[&dyn Layer]| {
        on_threads(models.len(), |world| {
            Ok(DataParallel::new(world, models[world.rank()]).map(drop)?)
        })
    };
    let [first, second, mut tied] = [(); 3].map(|()| Linear::new(2, 1));
    tied.bias = first.bias.clone();
    wrap(&[&first]).unwrap();
    wrap(&[&first, &second]).unwrap();
    assert_fails(wrap(&[&first, &first]), "weight is shared between ranks");
    assert_fails(wrap(&[&first, &second, &second]), "weight is shared");
    assert_fails(wrap(&[&first, &tied]), "bias is shared");

    let normalized = Sequential::new().then(BatchNorm::new(2));
    normalized.freeze();
    let outcome = wrap(&[&normalized, &normalized]);
    assert_fails(outcome, "buffer 0.running_mean is shared");
}

#[test]
fn ranks_may_share_a_parameter_while_it_is_frozen() {
    let weight = Linear::new(2, 1).weight;
    weight.freeze();
    let train = |unfreeze: bool| {
        on_threads(2, |world| {
            let mut model = Linear::new(2, 1);
            model.weight = weight.clone();
            let parallel = DataParallel::new(world, &model)?;
            world.agree("start training")?;
            if unfreeze {
                model.unfreeze();
            }
            let (_, grads) = parallel.backward(2, || loss(&model))?;
            Ok([&model.weight, &model.bias].map(|p| grads.get(p).is_some()))
        })
    };
    assert_eq!(train(false).unwrap(), [[false, true]; 2]);
    assert_fails(train(true), "weight is shared");
}

#[test]
fn a_checkpoint_of_another_optimiser_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.safetensors");
    let [sgd, momentum, adam, adamw] = OPTIMIZERS;
    let cases: [(MakeOptimizer, MakeOptimizer, &str); 9] = [
        (adam, adamw, "kind was Adam, and is now AdamW"),
        (adamw, adam, "kind was AdamW, and is now Adam"),
        (adam, sgd, "kind was Adam, and is now Sgd"),
        (
            adam,
            |p| Box::new(Adam::new(p, 0.1).betas(0.9, 0.95)),
            "betas was (0.9, 0.999), and is now (0.9, 0.95)",
        ),
        (
            adam,
            |p| Box::new(Adam::new(p, 0.1).epsilon(0.1)),
            "epsilon",
        ),
        (
            adamw,
            |p| Box::new(AdamW::new(p, 0.1).weight_decay(0.0)),
            "weight_decay was 0.01",
        ),
        (
            sgd,
            |p| Box::new(Sgd::new(p, 0.1).weight_decay(0.5)),
            "weight_decay was 0,",
        ),
        (
            momentum,
            |p| Box::new(Sgd::new(p, 0.1).momentum(0.5)),
            "momentum was 0.9",
        ),
        (
            momentum,
            |p| Box::new(Sgd::new(p, 0.1).nesterov(0.9)),
            "nesterov was false",
        ),
    ];
    for (first, second, cause) in cases {
        let (saved, model) = (Linear::new(2, 1), Linear::new(2, 1));
        let mut optimizer = first(saved.parameters());
        optimizer.set_learning_rate(0.003);
        save_checkpoint(&path, &saved, &*optimizer, &Notes::new()).unwrap();

        let (before, mut other) = (weights(&model), second(model.parameters()));
        let error = load_checkpoint(&path, &model, &mut *other).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((weights(&model), other.learning_rate()), (before, 0.1));

        let mut same = first(model.parameters());
        load_checkpoint(&path, &model, &mut *same).unwrap();
        assert_eq!(weights(&model), weights(&saved));
        assert_eq!(same.learning_rate(), 0.003);
    }
}

#[test]
fn a_released_checkpoint_knows_its_optimiser_and_its_groups() {
    resumes_as_released("adamw", false);
    resumes_as_released("groups", true);
}

fn resumes_as_released(name: &str, has_group: bool) {
    let start = || {
        let model = Linear::new(2, 1);
        model.weight.set(Tensor::new([[0.5, -0.25]]));
        model.bias.set(Tensor::zeros(1));
        let mut optimizer = AdamW::new(model.parameters(), 0.1).betas(0.8, 0.95);
        if has_group {
            optimizer =
                optimizer.group(ParameterGroup::new([model.bias.clone()]).learning_rate(0.03));
        }
        (model, optimizer)
    };
    let train = |model: &Linear, optimizer: &mut AdamW, steps| {
        (0..steps).for_each(|_| optimizer.step(&loss(model).backward()));
        weights(model)
    };
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("tests/released/0.2.0/{name}.safetensors"));
    let (model, mut optimizer) = start();
    let unbroken = train(&model, &mut optimizer, 6);

    let (model, mut optimizer) = start();
    let notes = load_checkpoint(&path, &model, &mut optimizer).unwrap();
    assert_eq!(notes["steps"], "3");
    for (got, expected) in train(&model, &mut optimizer, 3).iter().zip(unbroken) {
        assert!((got - expected).abs() < 1e-5, "{got} is not {expected}");
    }

    let mut usual = AdamW::new(model.parameters(), 0.1);
    let error = load_checkpoint(&path, &model, &mut usual).unwrap_err();
    assert!(error.to_string().contains("(0.8, 0.95)"), "{error}");
    load_model(&path, &model).unwrap();
}
