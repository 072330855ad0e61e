//! What layers and modules promise besides their arithmetic: starting values, modes and state.

use matchstick::optim::{clip_grad_norm, clip_grad_value};
use matchstick::prelude::*;

fn values(x: &Tensor) -> Vec<f32> {
    x.to_vec()
}

#[test]
fn parameters_start_in_the_ranges_that_pytorch_uses() {
    manual_seed(0);
    let grouped = Conv2d::with_options(8, 600, [2, 3], ConvOptions::new().groups(2));
    let attention = MultiheadAttention::new(48, 4, Mask::None);
    for (parameter, bound) in [
        (Linear::new(25, 600).weight, 0.2),
        (Linear::new(25, 600).bias, 0.2),
        (Projection::new(25, 600).weight, 0.2),
        (Conv1d::new(4, 600, 4).weight, 0.25),
        (grouped.weight, 24_f64.powf(-0.5)),
        (grouped.bias.unwrap(), 24_f64.powf(-0.5)),
        (attention.in_proj.weight, (6.0_f64 / (48.0 + 144.0)).sqrt()),
        (attention.out_proj.weight, 48_f64.powf(-0.5)),
    ] {
        let x = parameter.value().reshape(-1);
        for extreme in [x.amax(0).item(), -x.amin(0).item()] {
            assert!(
                (0.97..=1.000_001).contains(&(extreme / bound)),
                "{extreme} for {bound}"
            );
        }
    }
    assert_eq!(values(&attention.in_proj.bias.value()), [0.0; 144]);
    assert_eq!(values(&attention.out_proj.bias.value()), [0.0; 48]);
    let spread = Embedding::new(100, 100).weight.value().var([0, 1]).item();
    assert!((spread - 1.0).abs() < 0.05, "{spread}");
}

define_module! {
    struct Everything {
        gain: Parameter<Tensor>,
        seen: Buffer<Tensor>,
        pair: [Projection; 2],
        nested: Vec<Vec<LayerNorm>>,
        absent: Option<Linear>,
        r#box: Box<dyn Layer>,
        mode: ModeCell,
        label: String,
    }
}

fn everything() -> Everything {
    let first = Projection::new(2, 2);
    let second = Projection::tied_to(&first.weight);
    Everything {
        gain: Parameter::new(Tensor::randn(2)),
        seen: Buffer::new(Tensor::randn(3)),
        pair: [first, second],
        nested: vec![vec![], vec![LayerNorm::new(2)]],
        absent: None,
        r#box: Box::new(
            Sequential::new()
                .then(Dropout::new(1.0))
                .then(Projection::new(2, 2)),
        ),
        mode: ModeCell::default(),
        label: "not a parameter".into(),
    }
}

#[test]
fn the_macro_finds_what_each_kind_of_field_holds() {
    let model = everything();
    let names: Vec<_> = model
        .named_parameters()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    let trained = [
        "gain",
        "pair.0.weight",
        "nested.1.0.weight",
        "nested.1.0.bias",
        "box.1.weight",
    ];
    assert_eq!(names, trained);
    let state = model.state_dict();
    assert_eq!(state.len(), trained.len() + 1);
    assert_eq!(values(&state["seen"]), values(&model.seen.value()));
}

#[test]
fn a_mode_reaches_every_level() {
    let (model, x) = (everything(), Tensor::ones(2));
    let silenced = || values(&model.r#box.forward(&x)) == [0.0, 0.0];
    assert!(model.mode.get() == Mode::Train && silenced());
    model.eval();
    assert!(model.mode.get() == Mode::Eval && !silenced());
    model.train();
    assert!(model.mode.get() == Mode::Train && silenced());
}

#[test]
fn a_state_that_does_not_fit_lists_every_fault_and_changes_nothing() {
    let (model, mut state) = (everything(), everything().state_dict());
    let before = format!("{:?}", model.state_dict());
    state.remove("gain");
    state.insert("seen".into(), Tensor::ones(4));
    state.insert("stray".into(), Tensor::ones(1));
    state.insert("pair.1.weight".into(), Tensor::ones([2, 2]));
    state.insert("nested.1.0.bias".into(), Tensor::arange(0..2));
    let faults = [
        "gain is missing",
        "seen has shape [4], not [3]",
        "pair.1.weight differs from pair.0.weight, to which it is tied",
        "nested.1.0.bias holds i64, not f32",
        "stray is extra",
    ];
    assert_eq!(model.load_state_dict(&state).unwrap_err().faults(), faults);
    assert_eq!(format!("{:?}", model.state_dict()), before);
}

#[test]
fn a_tied_weight_loads_under_either_name_and_keeps_its_type() {
    let (model, mut state) = (everything(), everything().state_dict());
    model.set_dtype(DType::F64);
    model.set_device(Device::Naive);
    let weight = state.remove("pair.0.weight").unwrap();
    state.insert("pair.1.weight".into(), weight.clone());
    model.load_state_dict(&state).unwrap();
    let loaded = model.pair[0].weight.value();
    assert_eq!(values(&loaded), values(&weight));
    assert_eq!(
        (loaded.dtype(), loaded.device()),
        (DType::F64, Device::Naive)
    );
}

#[test]
fn the_copies_of_a_tied_weight_may_share_a_nan() {
    let first = Projection::new(2, 1);
    let second = Projection::tied_to(&first.weight);
    let model = Sequential::new().then(first).then(second);
    let loads = |first: [f32; 2], second: [f32; 2]| {
        let entries = [("0.weight", first), ("1.weight", second)];
        let state = entries.map(|(name, row)| (name.to_owned(), Tensor::new([row])));
        model.load_state_dict(&state.into()).is_ok()
    };
    assert!(loads([1., f32::NAN], [1., f32::NAN]));
    assert!(!loads([1., f32::NAN], [2., f32::NAN]));
    assert!(!loads([1., f32::NAN], [1., 2.]));
    assert!(!loads([1., 2.], [1., f32::NAN]));
}

#[test]
fn a_frozen_layer_passes_gradients_on_and_does_not_move() {
    manual_seed(0);
    let (first, second) = (Linear::new(2, 2), Linear::new(2, 1));
    let all = [first.parameters(), second.parameters()].concat();
    let mut optimizer = AdamW::new(all, 0.1).weight_decay(0.5);
    let mut moved = || {
        let weights = || [&first, &second].map(|layer| values(&layer.weight.value()));
        let before = weights();
        let grads = second.forward(&first.forward(&Tensor::ones(2))).backward();
        assert_eq!(
            grads.get(&second.weight).is_none(),
            second.weight.is_frozen()
        );
        optimizer.step(&grads);
        [0, 1].map(|layer| weights()[layer] != before[layer])
    };
    second.freeze();
    assert_eq!(moved(), [true, false]);
    second.unfreeze();
    assert_eq!(moved(), [true, true]);
}

#[test]
fn clipping_counts_a_tied_parameter_once_and_spares_small_gradients() {
    let parameter = Parameter::new(Tensor::zeros(2));
    let twice = [parameter.clone(), parameter.clone()];
    let mut grads = parameter.value().backward_from(&Tensor::new([30., -40.]));
    assert_eq!(clip_grad_norm(&mut grads, &twice, 60.0).item(), 50.0);
    assert_eq!(values(&grads[&parameter]), [30., -40.]);
    clip_grad_value(&mut grads, &twice, 35.0);
    assert_eq!(values(&grads[&parameter]), [30., -35.]);
}

#[test]
fn schedules_hold_their_floor_after_the_end() {
    let stepped = RateSchedule::stepped(8.0, 2, 0.5);
    assert_eq!(
        [0, 1, 2, 5].map(|step| stepped.rate(step)),
        [8., 8., 4., 2.]
    );
    let cosine = RateSchedule::cosine(3.0, 4).warmup(2).floor(1.0);
    assert_eq!(
        [0, 2, 3, 4, usize::MAX].map(|step| cosine.rate(step)),
        [1.5, 3., 2., 1., 1.]
    );
    let all_warmup = RateSchedule::linear(1.0, 2).warmup(4);
    assert_eq!([1, 3, 4].map(|step| all_warmup.rate(step)), [0.5, 1., 0.]);
}
