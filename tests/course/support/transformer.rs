//! Small transformers whose weights come from a formula, so that PyTorch can be given the same ones.

use std::fmt::Display;

use matchstick::models::{Gpt, GptConfig};
use matchstick::prelude::*;

use super::{expect, expect_all_close, expect_close, expect_eq};

/// Scattered f64 from −1 to 1, which depend only on `name` and are exact in f32 too.
pub fn pattern(name: &str, shape: &[usize]) -> Tensor {
    let salt = (name.bytes()).fold(0, |salt, byte| (salt * 31 + u64::from(byte)) % 1013);
    let element = |i: usize| ((salt + i as u64).pow(3) % 1013) as f64 / 512.0 - 1.0;
    Tensor::from_vec((0..shape.iter().product()).map(element).collect(), shape)
}

/// `module` in f64, with the [`pattern`] of its own name in each parameter.
pub fn patterned<M: Module<Tensor>>(module: M) -> M {
    for (name, parameter) in module.named_parameters() {
        parameter.set(pattern(&name, parameter.value().shape()));
    }
    module
}

/// 7 tokens, a context of 8, a width of 6 and 2 heads.
pub fn tiny_config(layers: usize) -> GptConfig {
    let mut config = GptConfig::small(7);
    (config.context, config.width, config.heads, config.layers) = (8, 6, 2, layers);
    config
}

/// A [`patterned`] model of [`tiny_config`].
pub fn tiny_gpt(layers: usize) -> Gpt {
    patterned(without_lookup(Gpt::new(tiny_config(layers))))
}

/// `model`, with its token table in a plain `Embedding`, so that a test of it does not need task 5.1.
pub fn without_lookup(mut model: Gpt) -> Gpt {
    let table = model.token.weight;
    model.token = Embedding::new(0, 0);
    model.token.weight = table;
    model
}

/// Two rows of `count` ids, up to 9, for a model of [`tiny_config`].
pub fn some_ids(count: usize) -> Tensor {
    let ids = vec![3_i64, 1, 4, 1, 5, 2, 6, 5, 0, 6, 0, 2, 2, 4, 3, 1, 0, 5];
    Tensor::from_vec(ids, [2, 9]).narrow(1, 0, count)
}

/// Fails unless `got` has `shape`, and the elements `recorded`, which have six decimal places.
pub fn expect_recorded(what: impl Display, got: &Tensor, shape: &[usize], recorded: &[f64]) {
    expect_eq(format_args!("the shape of {what}"), got.shape(), shape);
    let tolerance = match got.dtype() {
        DType::F64 => 1e-6,
        _ => 1e-4,
    };
    expect_all_close(what, &got.to_vec(), recorded, tolerance);
}

/// Whether what `run` returns changes when `parameter` does.
pub fn depends_on(parameter: &Parameter<Tensor>, run: &dyn Fn() -> Tensor) -> bool {
    let (value, before) = (parameter.value(), run().to_vec::<f64>());
    parameter.set(&value + pattern("change", value.shape()));
    let after = run().to_vec::<f64>();
    parameter.set(value);
    before != after
}

/// Fails unless the gradients of `run`, for each of the f64 `parameters`, match finite differences.
pub fn expect_gradients(parameters: &[(String, Parameter<Tensor>)], run: &dyn Fn() -> Tensor) {
    const STEP: f64 = 1e-6;
    let output = run();
    expect(output.is_tracked(), "the result is not tracked");
    let upstream = pattern("upstream", output.shape());
    let grads = output.backward_from(&upstream);
    for (name, parameter) in parameters {
        let value = parameter.value();
        let direction = pattern("direction", value.shape());
        let moved_by = |step: f64| {
            parameter.set(&value + &direction * step);
            (run() * &upstream).sum_all().item()
        };
        let expected = (moved_by(STEP) - moved_by(-STEP)) / (2.0 * STEP);
        parameter.set(value);
        let along = |grad: &Tensor| (grad * &direction).sum_all().item();
        let what = format_args!("the gradient for {name}, along one direction,");
        expect_close(
            what,
            grads.get(parameter).map_or(0.0, along),
            expected,
            1e-5,
        );
    }
}

/// The likely cause when values are right and gradients are not.
pub const OFF_THE_GRAPH: &str = "a step leaves the graph: `to_vec`, `item`, `detach` and `no_grad` \
    all lose a tensor's history, so use layers and tensor operations alone";
