//! Mistake: sums the samples in an all-reduce of their own
//! Message: all-reduce that once

pub fn weighted_mean(
    world: &dyn Communicator,
    tensors: &[Tensor],
    samples: usize,
) -> Result<Vec<Tensor>, GridError> {
    let mut parts: Vec<Tensor> = tensors.iter().map(|x| x.reshape([x.size()])).collect();
    // Weighted and summed like the rest, this 1 becomes the total of the samples.
    let one = Tensor::ones([1]).to_dtype(tensors[0].dtype());
    parts.push(one.to_device(tensors[0].device()));
    let sums = world.all_reduce(&(Tensor::cat(&parts, 0) * samples as f64))?;
    let means = &sums / world.all_reduce(&Tensor::full((), samples as f64))?.item();
    let mut start = 0;
    let unpack = |tensor: &Tensor| {
        let part = means.narrow(0, start, tensor.size());
        start += tensor.size();
        part.reshape(tensor.shape())
    };
    Ok(tensors.iter().map(unpack).collect())
}
