//! A language model's memory does not grow as it trains or writes.
//!
//! The allocator counts for the whole process, so this is one test, in a program of its own.

use std::alloc::System;

use matchstick::models::{Gpt, GptConfig, Sampler};
use matchstick::prelude::*;

#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

/// The most bytes in use after any of `count` calls of `step`.
fn most_held(count: usize, mut step: impl FnMut()) -> usize {
    let held = |_| {
        step();
        ALLOCATOR.allocated()
    };
    (0..count).map(held).max().unwrap()
}

#[test]
fn memory_is_flat_over_training_and_generation() {
    // Keeping one tensor a step, however small, would pass this many bytes.
    const SLACK: usize = 16_000;

    manual_seed(0);
    let mut config = GptConfig::small(11);
    (config.context, config.width, config.layers) = (16, 16, 2);
    let model = Gpt::new(config);
    let mut optimizer = AdamW::new(model.parameters(), 1e-3);
    let mut train = || optimizer.step(&model.loss(&Tensor::randint(0..11, [2, 17])).backward());
    let (early, late) = (most_held(20, &mut train), most_held(500, &mut train));
    assert!(
        late <= early + SLACK,
        "training grew from {early} to {late}"
    );

    let before = ALLOCATOR.allocated();
    let mut generation = model.generate(&[0], Sampler::new(1.0)).unwrap();
    let most = most_held(2_000, || assert!(generation.next().is_some()));
    let keys_and_values = 2 * config.layers * config.context * config.width * size_of::<f32>();
    assert!(
        most <= before + keys_and_values + SLACK,
        "generation grew from {before} to {most}"
    );
}
