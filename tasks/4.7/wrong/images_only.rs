//! Mistake: assumes four axes
//! Message: any number of axes

pub fn channel_moments(input: &Tensor) -> (Tensor, Tensor) {
    let axes = vec![0_usize, 2, 3];
    let gap = input - input.mean(keepdim(&axes));
    (input.mean(&axes), (&gap * &gap).mean(&axes))
}
