//! Mistake: adds to the output
//! Message: `output` may hold anything

pub fn forward<T: Float>(x: &[T], weight: &[T], bias: &[T], epsilon: T, output: &mut [T]) {
    let (mean, scale) = mean_and_scale(x, epsilon);
    for i in 0..x.len() {
        output[i] = output[i] + (x[i] - mean) * scale * weight[i] + bias[i];
    }
}
