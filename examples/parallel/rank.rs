//! What each rank does.

use std::time::Instant;

use anyhow::Result;
use matchstick::data::{ImageData, ImageSet};
use matchstick::grid::{Communicator, DataParallel, shard};
use matchstick::models::{LeNet, accuracy, take_batch};
use matchstick::prelude::*;
use matchstick::random::permutation;

use crate::Options;
use crate::checkpoint::Checkpoint;
use crate::images::WHERE_TO_GET_DATA;
use crate::training::{check_loss, loss_curve};

/// Trains this rank's copy of the model. Rank 0 alone prints, saves, and returns a summary.
pub fn train(
    world: &dyn Communicator,
    options: &Options,
    mut checkpoint: Checkpoint,
    data: &ImageData,
) -> Result<Option<String>> {
    let (start, leads, ranks) = (Instant::now(), world.rank() == 0, world.ranks());
    let say = |line: String| leads.then(|| eprintln!("{line}"));
    let [count, channels, height, width] = data.train.images.shape().try_into()?;
    let threads = rayon::current_num_threads();
    if options.data.is_none() {
        say(WHERE_TO_GET_DATA.into());
    }
    say(format!("{count} images, on {ranks} × {threads} threads"));

    let model = LeNet::new([channels, height, width], data.classes);
    let parallel = DataParallel::new(world, &model)?;
    let mut optimizer = AdamW::new(model.parameters(), options.learning_rate);
    checkpoint.saves = leads;
    let mut progress = checkpoint.restore(&model, &mut optimizer)?;
    world.agree(&format!("start after epoch {}", progress.done))?;

    let (epochs, batches) = (options.epochs, count.div_ceil(options.batch_size));
    let steps = epochs * batches;
    let schedule = RateSchedule::linear(options.learning_rate, steps).warmup(steps / 20);
    while progress.done < checkpoint.end(epochs) {
        // Every rank must shuffle alike, so that their shards make up one batch.
        manual_seed(options.common.seed.wrapping_add(progress.done as u64));
        let (order, mut total) = (permutation(count), 0.0);
        for (step, batch) in (progress.done * batches..).zip(order.chunks(options.batch_size)) {
            let mine = &batch[shard(batch.len(), world.rank(), ranks)];
            let (loss, grads) =
                parallel.backward(mine.len(), || loss(&model, &data.train, mine))?;
            optimizer.set_learning_rate(schedule.rate(step));
            optimizer.step(&grads);
            total += loss * batch.len() as f64;
        }
        let loss = total / count as f64;
        progress.done += 1;
        progress.losses.push(loss);
        check_loss(loss, progress.done, options.learning_rate)?;
        checkpoint.save(&model, &optimizer, &progress)?;
        say(format!("epoch {}/{epochs}, loss {loss:.4}", progress.done));
    }
    if progress.done < epochs {
        say("stopped early: pass the checkpoint to --resume to go on".into());
    }
    if !leads {
        return Ok(None);
    }
    let curve = loss_curve("Data-parallel training", &progress.losses);
    options.common.save("parallel-loss", &curve)?;
    Ok(Some(format!(
        "test_accuracy={:.4} loss={:.4} ranks={ranks} threads_each={threads} seconds={:.1}",
        accuracy(&model, &data.test),
        progress.losses[progress.losses.len() - 1],
        start.elapsed().as_secs_f64()
    )))
}

fn loss(model: &LeNet, set: &ImageSet, chosen: &[usize]) -> Tensor {
    let (images, labels) = take_batch(set, chosen);
    cross_entropy(&model.forward(&images), &labels)
}
