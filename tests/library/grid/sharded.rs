//! A sharded optimiser against an ordinary one in one process.

use std::path::Path;

use matchstick::grid::{Communicator, RankError, ShardedOptimizer, on_threads, shard};
use matchstick::prelude::*;

use super::{assert_close, assert_error, on_1_to_4_threads};

/// Its middle weight is over a bucket's size, its last bias is smaller than the ranks, and its first
/// bias is frozen.
fn model(seed: u64) -> Sequential {
    manual_seed(seed);
    let model = Sequential::new().then(Linear::new(3, 400)).then(Tanh);
    let model = model.then(Linear::new(400, 330)).then(Linear::new(330, 1));
    model.set_dtype(DType::F64);
    model.parameters()[1].freeze();
    model
}

fn adamw(parameters: Vec<Parameter<Tensor>>) -> AdamW {
    AdamW::new(parameters, 0.01)
}

pub fn it_trains_saves_and_resumes_as_one_process(
    world: &dyn Communicator,
    _: &Path,
) -> Result<(), RankError> {
    let (alone, model) = (model(0), model(world.rank() as u64));
    let loss = |model: &Sequential, x: &Tensor| (model.forward(x) - 1.0).pow(2).mean_all();
    let mut whole = adamw(alone.parameters());
    let mut sharded = ShardedOptimizer::new(world, &model, adamw)?;
    manual_seed(9);
    for size in [5, 1, 4] {
        let batch = Tensor::randn([size, 3]).to_dtype(DType::F64);
        let mine = shard(size, world.rank(), world.ranks());
        let (expected, mine) = (
            loss(&alone, &batch),
            batch.narrow(0, mine.start, mine.len()),
        );
        whole.step(&expected.backward());
        let mean = sharded.step(mine.shape()[0], || loss(&model, &mine))?;
        assert!((mean - expected.item()).abs() < 1e-7);
        for (got, expected) in model.parameters().iter().zip(alone.parameters()) {
            assert_close(&got.value(), &expected.value(), 1e-7);
            // The next step must start from these, and not from the last one's pieces.
            got.set(got.value() * 0.5);
            expected.set(expected.value() * 0.5);
        }

        let mut saved = AdamW::new(model.parameters(), 0.0);
        sharded.gather_state(&mut saved)?;
        for ((_, _, got), (_, _, expected)) in saved.state().into_iter().zip(whole.state()) {
            got.set(world.broadcast(0, &got.value())?);
            assert_close(&got.value(), &expected.value(), 1e-7);
        }
        if size == 1 {
            sharded = ShardedOptimizer::new(world, &model, |pieces| AdamW::new(pieces, 0.0))?;
            sharded.load_state(&saved)?;
        }
    }
    Ok(())
}

#[test]
fn it_trains_saves_and_resumes_as_one_process_on_threads() {
    on_1_to_4_threads(it_trains_saves_and_resumes_as_one_process);
}

#[test]
fn mistakes_are_refused() {
    let differing = on_threads(2, |world| {
        let model = Linear::new(2, 2);
        model.parameters()[world.rank()].freeze();
        Ok(ShardedOptimizer::new(world, &model, adamw).map(drop)?)
    });
    assert_error(differing, "shard all parameters but");

    on_1_to_4_threads(|world, _| {
        let model = Linear::new(2, 1);
        model.parameters()[1].freeze();
        let mut sharded = ShardedOptimizer::new(world, &model, adamw)?;
        let loss = || model.forward(&Tensor::ones([1, 2])).sum_all();
        sharded.step(1, loss)?;
        assert_error(sharded.step(0, loss), "no rank has any samples");
        let mut other = Sgd::new(model.parameters(), 0.1);
        assert_error(sharded.gather_state(&mut other), "settings");
        let other = adamw(Linear::new(2, 1).parameters());
        assert_error(sharded.load_state(&other), "lacks state");
        model.unfreeze();
        assert_error(sharded.step(1, loss), "unfrozen");
        Ok(())
    });
}

#[test]
fn a_parameter_group_is_made_of_pieces() {
    let last =
        |all: &[Parameter<Tensor>]| ParameterGroup::new(all.last().cloned()).learning_rate(0.5);
    let loss = |model: &Sequential| {
        model
            .forward(&Tensor::ones([1, 3]).to_dtype(DType::F64))
            .sum_all()
    };
    let alone = model(0);
    let mut optimizer = adamw(alone.parameters()).group(last(&alone.parameters()));
    optimizer.step(&loss(&alone).backward());
    let trained = on_threads(2, |world| {
        let model = model(0);
        let of_wholes = |pieces| adamw(pieces).group(last(&model.parameters()));
        let refused = ShardedOptimizer::new(world, &model, of_wholes).err();
        assert!(refused.is_some_and(|it| it.to_string().contains("made of the pieces")));
        let of_pieces = |pieces: Vec<_>| adamw(pieces.clone()).group(last(&pieces));
        ShardedOptimizer::new(world, &model, of_pieces)?.step(1, || loss(&model))?;
        Ok(model.parameters()[5].value().item())
    });
    let expected = alone.parameters()[5].value().item();
    assert!(
        trained
            .unwrap()
            .iter()
            .all(|got| (got - expected).abs() < 1e-9)
    );
}
