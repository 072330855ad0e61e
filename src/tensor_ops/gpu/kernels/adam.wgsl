// A step of Adam, on contiguous arrays.

struct Sizes {
    count: u32,
    mean_kept: f32,
    mean_gained: f32,
    square_kept: f32,
    square_gained: f32,
    shrink: f32,
    rate: f32,
    root: f32,
    epsilon: f32,
}

@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read_write> next_mean: array<f32>;
@group(0) @binding(4) var<storage, read_write> next_square: array<f32>;
@group(0) @binding(5) var<storage, read> value: array<f32>;
@group(0) @binding(6) var<storage, read> grad: array<f32>;
@group(0) @binding(7) var<storage, read> mean: array<f32>;
@group(0) @binding(8) var<storage, read> square: array<f32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let slope = grad[i];
    let average = mean[i] * sizes.mean_kept + slope * sizes.mean_gained;
    let spread = square[i] * sizes.square_kept + slope * slope * sizes.square_gained;
    next_mean[i] = average;
    next_square[i] = spread;
    out[i] = value[i] * sizes.shrink - sizes.rate * average / (square_root(spread) / sizes.root + sizes.epsilon);
}
