//! Mistake: draws one order for the images and another for the labels
//! Message: shuffled apart from the images

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let (count, mut total) = (set.labels.size(), 0.0);
    let (first, second) = (permutation(count), permutation(count));
    for (chosen, others) in first.chunks(batch_size).zip(second.chunks(batch_size)) {
        let (images, labels) = (take_batch(set, chosen).0, take_batch(set, others).1);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        total += mean.item() * chosen.len() as f64;
    }
    total / count as f64
}
