// Normalises each row, then scales and shifts it.

@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read> x: array<f32>;
@group(0) @binding(4) var<storage, read> weight: array<f32>;
@group(0) @binding(5) var<storage, read> bias: array<f32>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let start = group_number(group) * sizes.width;
    let row = moments(thread, start);
    for (var i = thread; i < sizes.width; i += TEAM) {
        out[start + i] = normalized(x[start + i], row) * weight[i] + bias[i];
    }
}
