//! Data-parallel training against training in one process.

use std::path::Path;

use matchstick::grid::{Communicator, DataParallel, RankError, on_threads};
use matchstick::models::{Gpt, GptConfig, LeNet};
use matchstick::prelude::*;
use matchstick::store::Notes;

use super::{assert_close, assert_error, on_1_to_4_threads};

/// Even shards, uneven ones, and fewer samples than ranks.
const BATCH_SIZES: [usize; 4] = [12, 7, 1, 5];

fn assert_same_weights(got: &impl Model, expected: &impl Model, tolerance: f64) {
    for (got, expected) in got
        .state_dict()
        .values()
        .zip(expected.state_dict().values())
    {
        assert_close(got, expected, tolerance);
    }
}

fn compare<M: Module<Tensor>>(
    world: &dyn Communicator,
    make: impl Fn() -> M,
    batch: impl Fn(usize) -> Tensor,
    loss: impl Fn(&M, &Tensor) -> Tensor,
) -> Result<(), RankError> {
    let [alone, model] = [0, world.rank() as u64].map(|seed| {
        manual_seed(seed);
        make()
    });
    let parallel = DataParallel::new(world, &model)?.bucket_bytes(4000);
    let [mut first, mut second] = [&alone, &model].map(|model| Sgd::new(model.parameters(), 0.1));
    manual_seed(9);
    for batch in BATCH_SIZES.map(batch) {
        let (whole, mine) = (loss(&alone, &batch), parallel.shard(&batch));
        first.step(&whole.backward());
        let (mean, grads) = parallel.backward(mine.shape()[0], || loss(&model, &mine))?;
        second.step(&grads);
        assert!((mean - whole.item()).abs() < 1e-5);
    }
    assert_same_weights(&model, &alone, 1e-5);
    for weights in model.state_dict().values() {
        assert_close(&world.broadcast(0, weights)?, weights, 0.0);
    }
    Ok(())
}

pub fn weights_match_one_process(world: &dyn Communicator, _: &Path) -> Result<(), RankError> {
    let labels = |images: &Tensor| images.sum([1, 2, 3]).gt(0.0).to_dtype(DType::I64);
    compare(
        world,
        || LeNet::new([1, 16, 16], 2),
        |size| Tensor::randn([size, 1, 16, 16]),
        |model, images| cross_entropy(&model.forward(images), &labels(images)),
    )?;
    let mut config = GptConfig::small(11);
    (config.width, config.layers) = (16, 1);
    let text = |size| Tensor::randint(0..11, [size, 6]);
    compare(world, || Gpt::new(config), text, Gpt::loss)
}

#[test]
fn ranks_train_as_one_process_does() {
    on_1_to_4_threads(weights_match_one_process);
}

#[test]
fn a_checkpoint_resumes_on_another_number_of_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.safetensors");
    manual_seed(0);
    let batches = BATCH_SIZES.map(|size| Tensor::randn([size, 3]));
    let train = |ranks, steps: std::ops::Range<usize>| {
        manual_seed(1);
        let models = on_threads(ranks, |world| {
            let model = Linear::new(3, 3);
            let parallel = DataParallel::new(world, &model)?;
            let mut optimizer = Adam::new(model.parameters(), 0.1);
            if steps.start > 0 {
                let notes = parallel.load_checkpoint(&path, &mut optimizer)?;
                assert_eq!(notes["done"], steps.start.to_string());
            }
            for batch in &batches[steps.clone()] {
                let x = parallel.shard(batch);
                let loss = || mse_loss(&model.forward(&x), &x);
                optimizer.step(&parallel.backward(x.shape()[0], loss)?.1);
            }
            let notes = Notes::from([("done".into(), steps.end.to_string())]);
            parallel.save_checkpoint(&path, &optimizer, &notes)?;
            Ok((model, Tensor::rand(()).item()))
        });
        models.unwrap()
    };
    let straight = train(1, 0..4);
    train(2, 0..2);
    let resumed = train(3, 2..4);
    assert_same_weights(&resumed[2].0, &straight[0].0, 1e-5);
    assert!(resumed[0].1 != resumed[1].1 && resumed[1].1 != resumed[2].1);
}

#[test]
fn only_parameters_that_some_rank_used_get_gradients() {
    on_threads(2, |world| {
        let layers = [0; 3].map(|_| Linear::new(1, 1));
        layers[2].set_dtype(DType::F64);
        layers[0].bias.freeze();
        let biases = layers.each_ref().map(|layer| layer.bias.clone());
        let [first, second, third] = layers;
        let model = Sequential::new().then(first).then(second).then(third);
        let (_, grads) = DataParallel::new(world, &model)?.backward(1, || match world.rank() {
            0 => (biases[0].value() + biases[1].value()).sum_all(),
            _ => biases[2].value().sum_all(),
        })?;
        assert_eq!([1, 2].map(|i| grads[&biases[i]].item()), [0.5, 0.5]);
        assert_eq!(grads[&biases[2]].dtype(), DType::F64);
        let all = model.parameters();
        assert_eq!(all.iter().filter_map(|p| grads.get(p)).count(), 2);
        Ok(())
    })
    .unwrap();
}

#[test]
fn unlike_models_and_empty_batches_are_refused() {
    let unlike = on_threads(2, |world| {
        Ok(DataParallel::new(world, &Linear::new(2 + world.rank(), 1)).map(drop)?)
    });
    assert_error(unlike, "rank 1: share a model with weight of f32 [1, 3]");
    let empty = on_threads(2, |world| {
        let model = Linear::new(1, 1);
        Ok(DataParallel::new(world, &model)?.backward(0, || unreachable!())?)
    });
    assert_error(empty, "no rank has any samples");
}
