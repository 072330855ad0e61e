//! Mistake: takes a run of images from the first position
//! Message: in the order given

fn take_batch(set: &ImageSet, chosen: &[usize]) -> (Tensor, Tensor) {
    let (start, end) = (chosen[0], chosen[0] + chosen.len());
    (
        set.images.slice(0, start, end, 1),
        set.labels.slice(0, start, end, 1),
    )
}
