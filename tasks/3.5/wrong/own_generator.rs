//! Mistake: shuffles with a generator that no seed reaches
//! Message: the library's generator

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let (count, mut total) = (set.labels.size(), 0.0);
    use rand::seq::SliceRandom;
    let mut order = Vec::from_iter(0..count);
    order.shuffle(&mut rand::rng());
    for chosen in order.chunks(batch_size) {
        let (images, labels) = take_batch(set, chosen);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        total += mean.item() * chosen.len() as f64;
    }
    total / count as f64
}
