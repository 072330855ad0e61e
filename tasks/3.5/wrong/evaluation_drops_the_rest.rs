//! Mistake: leaves out the images after the last whole batch
//! Message: and on the rest

fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    model.eval();
    let batch = |start| no_grad(|| model.forward(&images.slice(0, start, start + MOST_AT_ONCE, 1)));
    let starts = (0..(images.shape()[0] / MOST_AT_ONCE).max(1)).map(|number| number * MOST_AT_ONCE);
    Tensor::cat(&starts.map(batch).collect::<Vec<_>>(), 0)
}
