//! Layers and parameter groups, against what `record_layers.py` recorded from PyTorch.

use matchstick::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::training::{assert_close, everywhere, wave};

#[derive(Deserialize)]
struct Recording {
    output: Vec<f64>,
    /// Each one's name, shape and gradient.
    parameters: Vec<(String, Vec<usize>, Vec<f64>)>,
}

fn recorded<T: DeserializeOwned>(name: &str) -> T {
    let all: serde_json::Value = serde_json::from_str(include_str!("layers.json")).unwrap();
    T::deserialize(&all[name]).expect(name)
}

fn flat<const N: usize>(tensors: [Tensor; N]) -> Tensor {
    Tensor::cat(&tensors.map(|x| x.flatten(0)), 0)
}

fn matches<M: Model>(name: &str, make: fn() -> M, run: fn(&M, DType) -> Tensor) {
    let expected: Recording = recorded(name);
    everywhere(|dtype| {
        let layer = make();
        let parameters = layer.named_parameters();
        for (path, parameter) in &parameters {
            let phase = path.bytes().map(usize::from).sum();
            parameter.set(wave(parameter.value().shape(), phase, dtype) / 2);
        }
        let output = run(&layer, dtype).flatten(0);
        assert_close(&output.to_vec(), &expected.output, dtype, name);
        let grads = output.backward_from(&wave(output.shape(), 1, dtype));
        assert_eq!(parameters.len(), expected.parameters.len());
        for ((path, parameter), (its_path, shape, grad)) in
            parameters.iter().zip(&expected.parameters)
        {
            assert_eq!((path, parameter.value().shape()), (its_path, &shape[..]));
            assert_close(&grads[parameter].to_vec(), grad, dtype, path);
        }
    });
}

fn deep() -> RecurrentOptions {
    RecurrentOptions::new().layers(2).bidirectional()
}

#[test]
fn recurrent_layers_match_pytorch() {
    matches(
        "lstm",
        || Lstm::new(3, 2),
        |lstm, dtype| lstm.forward(&wave(&[2, 4, 3], 0, dtype)),
    );
    matches(
        "deep_lstm",
        || Lstm::with_options(3, 2, deep()),
        |lstm, dtype| {
            let start = [1, 2].map(|phase| wave(&[4, 2, 2], phase, dtype));
            let (outputs, (hidden, cell)) =
                lstm.forward_from(&wave(&[2, 4, 3], 0, dtype), Some(start.into()));
            flat([outputs, hidden, cell])
        },
    );
    matches(
        "deep_gru",
        || Gru::with_options(3, 2, deep()),
        |gru, dtype| {
            let start = Some(wave(&[4, 2, 2], 1, dtype));
            flat(gru.forward_from(&wave(&[2, 4, 3], 0, dtype), start).into())
        },
    );
}

#[test]
fn attention_with_padding_matches_pytorch() {
    matches(
        "cross",
        || MultiheadAttention::new(4, 2, Mask::None),
        |layer, dtype| {
            let [key, value] = [1, 2].map(|phase| wave(&[2, 3, 4], phase, dtype));
            let padding = Tensor::new([[0., 0., 1.], [1., 0., 0.]]).eq(1);
            layer.attend(&wave(&[2, 2, 4], 0, dtype), &key, &value, Some(&padding))
        },
    );
    matches(
        "causal_padded",
        || MultiheadAttention::new(4, 2, Mask::Causal),
        |layer, dtype| {
            let x = wave(&[1, 3, 4], 0, dtype);
            layer.attend(&x, &x, &x, Some(&Tensor::new([[0., 1., 0.]]).eq(1)))
        },
    );
}

#[test]
fn a_decoder_of_images_matches_pytorch() {
    let decoder = || {
        let options = ConvOptions::new()
            .stride(2)
            .padding(1)
            .groups(2)
            .dilation([1, 2]);
        Sequential::new()
            .then(ConvTranspose2d::with_options(2, 4, [3, 2], options).output_padding([1, 0]))
            .then(GroupNorm::new(2, 4))
            .then(Upsample::new(2).mode(Interpolation::Bilinear))
            .then(Identity)
            .then(AdaptiveAvgPool2d::new([3, 2]))
            .then(Upsample::new([1, 2]))
            .then(RmsNorm::new(4))
            .then(Linear::new(4, 2).without_bias())
    };
    matches("decoder", decoder, |model, dtype| {
        model.forward(&wave(&[2, 2, 3, 3], 0, dtype))
    });
}

#[test]
fn parameter_groups_follow_pytorch_under_a_schedule() {
    macro_rules! follows {
        ($name:literal, $optimizer:ident) => {
            everywhere(|dtype| {
                let [a, b, c] = [0, 1, 2].map(|phase| Parameter::new(wave(&[2], phase, dtype)));
                // One group takes a parameter that the optimiser has, and the other brings its own.
                let mut optimizer = $optimizer::new([a.clone(), b.clone()], 0.1)
                    .group(ParameterGroup::new([b.clone()]).weight_decay(0.0))
                    .group(ParameterGroup::new([c.clone()]).learning_rate(0.3))
                    .weight_decay(0.2);
                for step in 0..10 {
                    optimizer.set_learning_rate(RateSchedule::cosine(0.1, 10).rate(step));
                    optimizer.step(&(a.value() * &b + &c).sin().sum_all().backward());
                }
                let got = flat([a, b, c].map(|it| it.value())).to_vec();
                assert_close(&got, &recorded::<Vec<f64>>($name), dtype, $name);
            })
        };
    }
    follows!("sgd_groups", Sgd);
    follows!("adam_groups", Adam);
    follows!("adamw_groups", AdamW);
}
