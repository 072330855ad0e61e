//! Shuffles a copy of the set, and takes each batch as a view of that.

fn take_batch(set: &ImageSet, chosen: &[usize]) -> (Tensor, Tensor) {
    let pick = |x: &Tensor| {
        Tensor::cat(
            &Vec::from_iter(chosen.iter().map(|&at| x.slice(0, at, at + 1, 1))),
            0,
        )
    };
    (pick(&set.images), pick(&set.labels))
}

fn train_epoch(
    model: &dyn Layer,
    optimizer: &mut dyn Optimizer,
    set: &ImageSet,
    batch_size: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> f64 {
    let count = set.images.shape()[0];
    let (images, labels) = take_batch(set, &permutation(count));
    let mut mean = 0.0;
    for start in (0..count).step_by(batch_size) {
        model.train();
        let end = count.min(start + batch_size);
        let value = loss(
            &model.forward(&images.slice(0, start, end, 1)),
            &labels.slice(0, start, end, 1),
        );
        mean += (value.item() - mean) * (end - start) as f64 / end as f64;
        optimizer.step(&value.backward());
    }
    mean
}

fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    model.eval();
    no_grad(|| {
        let (count, mut parts) = (images.shape()[0], Vec::new());
        for number in 0..count.div_ceil(250) {
            parts.push(model.forward(&images.slice(
                0,
                250 * number,
                count.min(250 * (number + 1)),
                1,
            )));
        }
        Tensor::cat(&parts, 0)
    })
}
