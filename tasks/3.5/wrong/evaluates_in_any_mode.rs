//! Mistake: never sets evaluation mode
//! Message: call `eval`

fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    let batch = |start| no_grad(|| model.forward(&images.slice(0, start, start + MOST_AT_ONCE, 1)));
    let starts = (0..images.shape()[0]).step_by(MOST_AT_ONCE);
    Tensor::cat(&starts.map(batch).collect::<Vec<_>>(), 0)
}
