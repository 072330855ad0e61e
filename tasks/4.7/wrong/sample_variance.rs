//! Mistake: calls `var`
//! Message: as `var` gives

pub fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let axes: Vec<usize> = [0].into_iter().chain(2..input.dims()).collect();
    (input.mean(&axes), input.var(&axes))
}
