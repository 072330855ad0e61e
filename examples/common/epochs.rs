//! The outer loop of a project that trains in epochs.

use anyhow::Result;
use matchstick::prelude::*;

use crate::checkpoint::Checkpoint;
use crate::training::check_loss;

/// Runs whichever of `epochs` epochs are left, saving after each, and returns the loss of each so far.
///
/// `train` is given the number of the epoch, from 0, and returns its mean loss.
pub fn train_epochs(
    checkpoint: &Checkpoint,
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    epochs: usize,
    mut train: impl FnMut(&mut dyn Optimizer, usize) -> Result<f64>,
) -> Result<Vec<f64>> {
    let learning_rate = optimizer.learning_rate();
    let mut progress = checkpoint.restore(model, optimizer)?;
    if progress.done > 0 {
        eprintln!("resumed after epoch {}/{epochs}", progress.done);
    }
    while progress.done < checkpoint.end(epochs) {
        let loss = train(optimizer, progress.done)?;
        progress.done += 1;
        progress.losses.push(loss);
        check_loss(loss, progress.done, learning_rate)?;
        checkpoint.save(model, optimizer, &progress)?;
        eprintln!("epoch {}/{epochs}, loss {loss:.4}", progress.done);
    }
    if progress.done < epochs {
        eprintln!("stopped early: pass the checkpoint to --resume to go on");
    }
    Ok(progress.losses)
}
