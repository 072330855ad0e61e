//! Mistake: keeps each loss until the end
//! Message: keeps its graph alive

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    model.train();
    let (count, mut means) = (set.labels.size(), Vec::new());
    for chosen in permutation(count).chunks(batch_size) {
        let (images, labels) = take_batch(set, chosen);
        let mean = loss(&model.forward(&images), &labels);
        optimizer.step(&mean.backward());
        means.push((mean, chosen.len() as f64));
    }
    means
        .iter()
        .map(|(mean, length)| mean.item() * length)
        .sum::<f64>()
        / count as f64
}
