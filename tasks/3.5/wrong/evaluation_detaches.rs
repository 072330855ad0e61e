//! Mistake: records each graph, and then throws it away
//! Message: `detach` comes too late

fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    model.eval();
    let batch = |start| {
        model
            .forward(&images.slice(0, start, start + MOST_AT_ONCE, 1))
            .detach()
    };
    let starts = (0..images.shape()[0]).step_by(MOST_AT_ONCE);
    Tensor::cat(&starts.map(batch).collect::<Vec<_>>(), 0)
}
