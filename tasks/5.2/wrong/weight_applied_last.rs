//! Mistake: multiplies by the weight after taking the means
//! Message: inside both

pub fn backward<T: Float>(grad: &[T], x: &[T], weight: &[T], epsilon: T, out: RowGradients<T>) {
    let count = T::from(x.len()).expect("a length fits in a float");
    let (mean, scale) = mean_and_scale(x, epsilon);
    let (mut total, mut along) = (T::zero(), T::zero());
    for i in 0..x.len() {
        let (normal, inner) = ((x[i] - mean) * scale, grad[i]);
        (total, along) = (total + inner, along + inner * normal);
        out.weight[i] = out.weight[i] + grad[i] * normal;
        out.bias[i] = out.bias[i] + grad[i];
    }
    for i in 0..x.len() {
        let normal = (x[i] - mean) * scale;
        out.x[i] = (grad[i] - (total + normal * along) / count) * weight[i] * scale;
    }
}
