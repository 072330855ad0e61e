// A step of Adam, for updates.rs. `x` is a parameter, its gradient, the mean and the mean square.

// `moments` is how much of the mean is kept and gained, and then the same for the mean square.
// `step` is the shrinking, the rate, the root and epsilon.
fn update(moments: vec4<f32>, step: vec4<f32>, x: vec4<f32>) -> vec3<f32> {
    let mean = x.z * moments.x + x.y * moments.y;
    let square = x.w * moments.z + x.y * x.y * moments.w;
    return vec3(x.x * step.x - step.y * mean / (square_root(square) / step.z + step.w), mean, square);
}
