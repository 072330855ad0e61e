//! Written by a model from the book alone, with no sight of the reference.

fn take_batch(set: &ImageSet, chosen: &[usize]) -> (Tensor, Tensor) {
    let positions: Vec<i64> = chosen.iter().map(|&i| i as i64).collect();
    let index = Tensor::from_vec(positions, [chosen.len()]).to_device(set.images.device());
    (
        set.images.index_select(0, &index),
        set.labels.index_select(0, &index),
    )
}

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let count = set.labels.size();
    let mut total = 0.0;
    for chosen in permutation(count).chunks(batch_size) {
        let (images, labels) = take_batch(set, chosen);
        let batch_loss = loss(&model.forward(&images), &labels);
        total += batch_loss.item() * chosen.len() as f64;
        optimizer.step(&batch_loss.backward());
    }
    total / count as f64
}

fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    model.eval();
    no_grad(|| {
        let mut parts = Vec::new();
        for start in (0..images.shape()[0]).step_by(MOST_AT_ONCE) {
            parts.push(model.forward(&images.slice(0, start, start + MOST_AT_ONCE, 1)));
        }
        Tensor::cat(&parts, 0)
    })
}
