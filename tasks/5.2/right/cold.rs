//! Written by a model from the book alone, with no sight of the reference.

fn mean_and_scale<T: Float>(x: &[T], epsilon: T) -> (T, T) {
    let n = T::from(x.len()).unwrap();
    let mean = x.iter().fold(T::zero(), |a, &b| a + b) / n;
    let var = x.iter().fold(T::zero(), |a, &b| a + (b - mean).powi(2)) / n;
    (mean, T::one() / (var + epsilon).sqrt())
}

fn backward<T: Float>(grad: &[T], x: &[T], weight: &[T], epsilon: T, out: RowGradients<T>) {
    let (mean, scale) = mean_and_scale(x, epsilon);
    let count = T::from(x.len()).unwrap();
    let n: Vec<T> = x.iter().map(|&v| (v - mean) * scale).collect();
    let h: Vec<T> = grad.iter().zip(weight).map(|(&g, &w)| g * w).collect();
    let (mut sum_h, mut sum_hn) = (T::zero(), T::zero());
    for i in 0..x.len() {
        sum_h = sum_h + h[i];
        sum_hn = sum_hn + h[i] * n[i];
    }
    for i in 0..x.len() {
        out.x[i] = scale * (h[i] - sum_h / count - n[i] * sum_hn / count);
        out.weight[i] = out.weight[i] + grad[i] * n[i];
        out.bias[i] = out.bias[i] + grad[i];
    }
}
