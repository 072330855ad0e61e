//! Written by a model from the book alone, with no sight of the reference.

fn broadcast_weights(
    world: &dyn Communicator,
    model: &dyn Module<Tensor>,
) -> Result<(), GridError> {
    let mut state = model.state_dict();
    for tensor in state.values_mut() {
        *tensor = world.broadcast(0, tensor)?;
    }
    model.load_state_dict(&state)?;
    Ok(())
}

fn buckets(sizes: &[usize], limit: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let (mut start, mut total) = (0, 0);
    for (i, &size) in sizes.iter().enumerate() {
        if i > start && total + size > limit {
            runs.push(start..i);
            (start, total) = (i, 0);
        }
        total += size;
    }
    if start < sizes.len() {
        runs.push(start..sizes.len());
    }
    runs
}

fn weighted_mean(
    world: &dyn Communicator,
    tensors: &[Tensor],
    samples: usize,
) -> Result<Vec<Tensor>, GridError> {
    let mut parts: Vec<Tensor> = tensors.iter().map(|t| t.reshape([t.size()])).collect();
    parts.push(
        Tensor::ones([1])
            .to_dtype(tensors[0].dtype())
            .to_device(tensors[0].device()),
    );
    let sum = world.all_reduce(&(Tensor::cat(&parts, 0) * samples as f64))?;
    let mean = &sum / sum.select(0, -1).item();
    let mut start = 0;
    let mut results = Vec::new();
    for t in tensors {
        results.push(mean.narrow(0, start, t.size()).reshape(t.shape()));
        start += t.size();
    }
    Ok(results)
}
