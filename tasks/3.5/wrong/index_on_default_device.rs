//! Mistake: leaves the index on the default device
//! Message: move the index to the set's

fn take_batch(set: &ImageSet, chosen: &[usize]) -> (Tensor, Tensor) {
    let positions = chosen.iter().map(|&position| position as i64).collect();
    let index = Tensor::from_vec(positions, chosen.len());
    (
        set.images.index_select(0, &index),
        set.labels.index_select(0, &index),
    )
}
