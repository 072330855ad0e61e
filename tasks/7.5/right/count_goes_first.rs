//! Puts the count at the front, weights each tensor by itself, and finds runs from their starts.

pub fn buckets(sizes: &[usize], limit: usize) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < sizes.len() {
        let (mut end, mut total) = (start + 1, sizes[start]);
        while end < sizes.len() && total + sizes[end] <= limit {
            total += sizes[end];
            end += 1;
        }
        runs.push(start..end);
        start = end;
    }
    runs
}

pub fn weighted_mean(
    world: &dyn Communicator,
    tensors: &[Tensor],
    samples: usize,
) -> Result<Vec<Tensor>, GridError> {
    let mut parts = vec![Tensor::full([1], samples as f64).to_dtype(tensors[0].dtype())];
    for tensor in tensors {
        parts.push((tensor * samples as f64).reshape([tensor.size()]));
    }
    let sums = world.all_reduce(&Tensor::cat(&parts, 0))?;
    let (total, mut at, mut means) = (sums.select(0, 0).item(), 1, Vec::new());
    for tensor in tensors {
        means.push(sums.narrow(0, at, tensor.size()).reshape(tensor.shape()) / total);
        at += tensor.size();
    }
    Ok(means)
}
