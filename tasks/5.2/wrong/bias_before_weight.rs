//! Mistake: adds the bias before it weighs
//! Message: add the bias last

pub fn forward<T: Float>(x: &[T], weight: &[T], bias: &[T], epsilon: T, output: &mut [T]) {
    let (mean, scale) = mean_and_scale(x, epsilon);
    for i in 0..x.len() {
        output[i] = ((x[i] - mean) * scale + bias[i]) * weight[i];
    }
}
