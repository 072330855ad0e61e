//! Expressions and reductions over arrays.

use matchstick::prelude::*;
use matchstick::store::blosc2::{Array, Backing, Config, Storage, with_config};
use matchstick::store::chunks::{Evaluation, Expr, Reduce};
use matchstick::store::load_b2nd;

use super::{config, pattern};
use crate::store::{exact, scratch};

#[test]
fn an_expression_runs_over_any_storage_into_any_other() {
    let ((_folder, path), shape) = (scratch("out.b2nd"), [37, 50]);
    let (x, y) = (
        pattern(&shape, DType::F32),
        pattern(&[50, 37], DType::F32).transpose(0, 1),
    );
    let mask = pattern(&shape, DType::Bool);
    let expected = (&x * &y + 1.5) * mask.to_dtype(DType::F32);
    let store = |tensor, storage| Array::from_tensor(tensor, &storage).unwrap();
    let a = store(&x, Storage::default().shapes([10, 20], [4, 8]));
    let b = store(&y, Storage::memory(Backing::Plain));
    let c = store(
        &mask,
        Storage::memory(Backing::Frame).shapes([7, 50], [7, 9]),
    );
    let expression = (Expr::source(&a) * Expr::source(&b) + 1.5) * Expr::source(&c);
    for evaluation in [
        Evaluation::ByChunk,
        Evaluation::ByBlock,
        Evaluation::Automatic,
    ] {
        let config = config(|c| c.evaluation = evaluation);
        for storage in [
            Storage::file(&path).shapes([8, 16], [4, 16]),
            Storage::default(),
            Storage::memory(Backing::Plain),
        ] {
            let result = with_config(config.clone(), || Array::evaluate(&expression, &storage));
            assert_eq!(
                exact(&result.unwrap().unwrap().to_tensor().unwrap()),
                exact(&expected)
            );
        }
        assert_eq!(exact(&load_b2nd(&path).unwrap()), exact(&expected));
        let sums = expression
            .reduce(Reduce::Sum, 0, &config.eval_options())
            .unwrap();
        assert_eq!(sums.to_vec::<f32>(), expected.sum(0).to_vec::<f32>());
    }

    let mut sink = Array::open_mut(&path).unwrap();
    Expr::source(&a)
        .write_to(&mut sink, &Config::current().eval_options())
        .unwrap();
    assert_eq!(exact(&load_b2nd(&path).unwrap()), exact(&x));
}

#[test]
fn a_reduction_decompresses_each_block_once() {
    let tensor = pattern(&[64, 48], DType::F64);
    for evaluation in [
        Evaluation::ByChunk,
        Evaluation::ByBlock,
        Evaluation::Automatic,
    ] {
        let array =
            Array::from_tensor(&tensor, &Storage::default().shapes([16, 24], [8, 8])).unwrap();
        let options = config(|c| c.evaluation = evaluation).eval_options();
        let sum = Expr::source(&array)
            .reduce_all(Reduce::Sum, &options)
            .unwrap();
        assert_eq!(sum, tensor.sum_all().item());
        assert_eq!(
            (array.chunks_read(), array.blocks_read()),
            (8, 48),
            "{evaluation:?}"
        );
    }
}
