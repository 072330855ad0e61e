//! Whole networks, against the same networks in PyTorch. The README describes `models.json`.

use std::collections::BTreeMap;

use matchstick::models::{LeNet, ResNet, TextCnn};
use matchstick::prelude::*;

/// Numbers with no pattern, which PyTorch can make too.
fn wave(name: &str, shape: &[usize]) -> Tensor {
    let phase: usize = name.bytes().map(usize::from).sum();
    let elements =
        (0..shape.iter().product()).map(|i: usize| ((i * i % 1009 + phase) as f64).sin());
    Tensor::from_vec(elements.collect(), shape)
}

fn weighed(x: &Tensor, weights: &str) -> f64 {
    (x.to_dtype(DType::F64) * wave(weights, x.shape()))
        .sum_all()
        .item()
}

fn compare(name: &str, network: &dyn Layer, input: &Tensor, mode: Mode) {
    network.set_dtype(DType::F64);
    network.set_mode(mode);
    for (path, parameter) in network.named_parameters() {
        parameter.set(wave(&path, parameter.value().shape()) * 0.3);
    }
    let output = network.forward(input);
    let grads = output.backward_from(&wave("upstream", output.shape()));

    let mut got = BTreeMap::from([("output".to_owned(), weighed(&output, "output"))]);
    for (path, value) in network.state_dict() {
        got.insert(path, weighed(&value, "probe"));
    }
    for (path, parameter) in network.named_parameters() {
        got.insert(path, weighed(&grads[&parameter], "probe"));
    }
    network.eval();
    got.insert(
        "evaluated".into(),
        weighed(&network.forward(input), "output"),
    );

    let recorded: BTreeMap<String, BTreeMap<String, f64>> =
        serde_json::from_str(include_str!("models.json")).unwrap();
    assert_eq!(
        Vec::from_iter(got.keys()),
        Vec::from_iter(recorded[name].keys())
    );
    for (key, expected) in &recorded[name] {
        let agree = (got[key] - expected).abs() <= 1e-8 * (1.0 + expected.abs());
        assert!(agree, "{name}: {key} is {}, not {expected}", got[key]);
    }
}

#[test]
fn convolutional_networks_match_pytorch() {
    for (device, _) in crate::devices_and_types().filter(|&(_, dtype)| dtype == DType::F64) {
        with_device(device, || {
            let images = wave("images", &[3, 2, 17, 21]);
            let ids = Tensor::from_vec(vec![3_i64, 1, 6, 1, 2, 5, 4, 2, 0, 0, 0, 0], [2, 6]);
            compare(
                "batch_norm",
                &BatchNorm::new(3),
                &wave("rows", &[5, 3]),
                Mode::Train,
            );
            compare("lenet", &LeNet::new([2, 17, 21], 3), &images, Mode::Train);
            compare("text_cnn", &TextCnn::new(7, 4, 5, 3), &ids, Mode::Eval);
            compare("resnet", &ResNet::new(2, 3), &images, Mode::Train);
        });
    }
}
