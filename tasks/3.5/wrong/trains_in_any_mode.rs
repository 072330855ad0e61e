//! Mistake: never sets training mode
//! Message: call `train`

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    let (count, mut total) = (set.labels.size(), 0.0);
    for chosen in permutation(count).chunks(batch_size) {
        let (images, labels) = take_batch(set, chosen);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        total += mean.item() * chosen.len() as f64;
    }
    total / count as f64
}
