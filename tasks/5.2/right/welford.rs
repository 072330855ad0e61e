//! Finds the variance in one pass by Welford's method, and keeps the normalised row.

pub fn mean_and_scale<T: Float>(x: &[T], epsilon: T) -> (T, T) {
    let (mut count, mut mean, mut squares) = (T::zero(), T::zero(), T::zero());
    for &value in x {
        count = count + T::one();
        let step = value - mean;
        mean = mean + step / count;
        squares = squares + step * (value - mean);
    }
    (mean, T::one() / (squares / count + epsilon).sqrt())
}

pub fn forward<T: Float>(x: &[T], weight: &[T], bias: &[T], epsilon: T, output: &mut [T]) {
    let (mean, scale) = mean_and_scale(x, epsilon);
    for (i, slot) in output.iter_mut().enumerate() {
        *slot = (x[i] * scale - mean * scale).mul_add(weight[i], bias[i]);
    }
}

pub fn backward<T: Float>(grad: &[T], x: &[T], weight: &[T], epsilon: T, out: RowGradients<T>) {
    let (mean, scale) = mean_and_scale(x, epsilon);
    let n = T::from(x.len()).unwrap();
    let normal: Vec<T> = x.iter().map(|&x| (x - mean) * scale).collect();
    let inner: Vec<T> = grad.iter().zip(weight).map(|(&g, &w)| g * w).collect();
    let first = inner.iter().fold(T::zero(), |sum, &h| sum + h);
    let second = inner
        .iter()
        .zip(&normal)
        .fold(T::zero(), |sum, (&h, &z)| sum + h * z);
    for i in 0..x.len() {
        out.x[i] = scale / n * (n * inner[i] - first - normal[i] * second);
        out.weight[i] = grad[i].mul_add(normal[i], out.weight[i]);
        out.bias[i] = grad[i] + out.bias[i];
    }
}
