//! Mistake: gives each pixel its own mean
//! Message: every axis but axis 1

pub fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let axes = vec![0_usize];
    let gap = input - input.mean(keepdim(&axes));
    (input.mean(&axes), (&gap * &gap).mean(&axes))
}
