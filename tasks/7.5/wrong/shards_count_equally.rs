//! Mistake: takes the mean of the means
//! Message: unequal shards must not count equally

pub fn weighted_mean(
    world: &dyn Communicator,
    tensors: &[Tensor],
    samples: usize,
) -> Result<Vec<Tensor>, GridError> {
    let mut parts: Vec<Tensor> = tensors.iter().map(|x| x.reshape([x.size()])).collect();
    // Weighted and summed like the rest, this 1 becomes the total of the samples.
    let one = Tensor::ones([1]).to_dtype(tensors[0].dtype());
    parts.push(one.to_device(tensors[0].device()));
    let sums = world.all_reduce(&(Tensor::cat(&parts, 0) * samples.min(1) as f64))?;
    let means = &sums / sums.select(0, -1);
    let mut start = 0;
    let unpack = |tensor: &Tensor| {
        let part = means.narrow(0, start, tensor.size());
        start += tensor.size();
        part.reshape(tensor.shape())
    };
    Ok(tensors.iter().map(unpack).collect())
}
