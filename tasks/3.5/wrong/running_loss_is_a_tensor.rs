//! Mistake: adds up the losses as tensors
//! Message: keeps its graph alive

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let (count, mut total) = (
        set.labels.size(),
        Tensor::zeros([1]).to_device(set.images.device()),
    );
    for chosen in permutation(count).chunks(batch_size) {
        let (images, labels) = take_batch(set, chosen);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        total = total + mean * chosen.len() as f64;
    }
    total.item() / count as f64
}
