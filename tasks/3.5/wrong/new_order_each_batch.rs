//! Mistake: shuffles again for each batch, so some images are missed
//! Message: cut one permutation

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let (count, mut total) = (set.labels.size(), 0.0);
    for start in (0..count).step_by(batch_size) {
        let chosen = &permutation(count)[start..count.min(start + batch_size)];
        let (images, labels) = take_batch(set, chosen);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        total += mean.item() * chosen.len() as f64;
    }
    total / count as f64
}
