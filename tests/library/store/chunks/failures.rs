//! Errors, panics and limits in an evaluation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;

use matchstick::prelude::*;
use matchstick::store::chunks::{ChunkError, EvalOptions, Evaluation, Expr, Reduce};

use super::{Chunked, chunked, options, recorder};

#[track_caller]
fn assert_says<T>(result: Result<T, ChunkError>, phrase: &str) {
    let message = result.map(drop).expect_err(phrase).to_string();
    assert!(message.contains(phrase), "{message:?} lacks {phrase:?}");
}

/// 200 chunks of one row each.
fn rows() -> Chunked {
    chunked(&Tensor::ones([200, 4]), &[1, 4], &[1, 4])
}

fn on(threads: usize) -> EvalOptions {
    options(threads, Evaluation::Automatic)
}

#[test]
fn the_first_error_of_a_source_is_returned_and_ends_the_work() {
    for threads in [1, 4] {
        let mut source = rows();
        source.on_read = |region| match region[0].start {
            ..20 => Ok(()),
            row => Err(ChunkError::Invalid(format!("row {row} is damaged"))),
        };
        let (x, options) = (Expr::source(&source), on(threads));
        assert_says(x.reduce_all(Reduce::Sum, &options), "row 20 is");
        assert!(source.reads.lock().unwrap().len() < 30);
        assert_says(x.reduce(Reduce::Max, 0, &options), "row 20 is");
        assert_says(x.to_tensor(&options), "row 20 is");

        source.on_open = || Err(ChunkError::Invalid("it is locked".to_owned()));
        assert_says(Expr::source(&source).to_tensor(&options), "it is locked");
    }
}

#[test]
fn a_sinks_error_is_returned_and_reading_never_ran_far_ahead() {
    for threads in [1, 4] {
        let (source, mut sink) = (rows(), recorder(&[200, 4], &[1, 4], DType::F32));
        sink.room = 20;
        let result = Expr::source(&source).write_to(&mut sink, &on(threads));
        assert_says(result, "the disk is full");
        assert!(source.reads.lock().unwrap().len() < 30);
    }
}

#[test]
fn a_readers_panic_reaches_the_caller() {
    let mut source = rows();
    source.on_read = |region| match region[0].start {
        9 => panic!("a bug in the reader"),
        _ => Ok(()),
    };
    let work = AssertUnwindSafe(|| Expr::source(&source).reduce_all(Reduce::Sum, &on(3)));
    let panic = catch_unwind(work).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"a bug in the reader"));
}

#[test]
fn as_many_threads_run_as_fit_in_the_memory_allowed() {
    static ALL_THREE: Barrier = Barrier::new(3);
    let mut source = rows();
    source.on_open = || {
        ALL_THREE.wait();
        Ok(())
    };
    Expr::source(&source).to_tensor(&on(3)).unwrap();
    assert_eq!(*source.readers.lock().unwrap(), 3);

    let (source, mut options) = (rows(), on(3));
    options.memory = 0;
    Expr::source(&source).to_tensor(&options).unwrap();
    assert_eq!(*source.readers.lock().unwrap(), 1);
}

#[test]
fn what_cannot_be_evaluated_is_refused() {
    let (a, b, options) = (Tensor::ones([2, 0]), Tensor::ones([2, 3]), on(0));
    let (x, y) = (Expr::source(&a), Expr::source(&b));
    assert_says((&x + &y).to_tensor(&options), "[2, 0] and [2, 3]");
    assert_says(Expr::from(1.0).to_tensor(&options), "numbers alone");
    assert_says(x.reduce_all(Reduce::Min, &options), "no elements");
    assert_says(x.reduce(Reduce::Max, 1, &options), "no elements");
    assert!(x.reduce_all(Reduce::Mean, &options).unwrap().is_nan());
    for axis in [2, -3] {
        assert_says(y.reduce(Reduce::Sum, axis, &options), "no such axis");
    }
    let write = |shape, chunks| y.write_to(&mut recorder(shape, chunks, DType::F32), &options);
    assert_says(write(&[3, 2], &[1, 1]), "[2, 3] to a sink of [3, 2]");
    assert_says(write(&[2, 3], &[1, 0]), "the sink's chunks of [1, 0]");
    let bad = chunked(&b, &[2], &[1, 1]);
    assert_says(
        Expr::source(&bad).to_tensor(&options),
        "a source's chunks of [2]",
    );
    let vast = Tensor::ones([1, 1]).expand([1_usize << 30, 1 << 30]);
    let result = Expr::source(&vast).to_tensor(&options);
    assert!(matches!(result, Err(ChunkError::Shape(_))));
}
