//! Mistake: gives the model every image at once
//! Message: each 250 images

fn logits(model: &dyn Layer, images: &Tensor) -> Tensor {
    model.eval();
    no_grad(|| model.forward(images))
}
