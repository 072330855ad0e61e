//! Mistake: subtracts two large numbers
//! Message: loses its digits

pub fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let axes: Vec<usize> = [0].into_iter().chain(2..input.dims()).collect();
    let mean = input.mean(&axes);
    (mean.clone(), (input * input).mean(&axes) - &mean * &mean)
}
