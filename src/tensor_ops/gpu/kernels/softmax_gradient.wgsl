// The gradient for a softmax's scores, from that for its `probabilities`, which is `x`.

@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read> x: array<f32>;
@group(0) @binding(4) var<storage, read> probabilities: array<f32>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let start = group_number(group) * sizes.width;
    var total = 0.0;
    for (var i = thread; i < sizes.width; i += TEAM) {
        total += x[start + i] * probabilities[start + i];
    }
    total = over_team(thread, total, false);
    for (var i = thread; i < sizes.width; i += TEAM) {
        out[start + i] = (x[start + i] - total) * probabilities[start + i];
    }
}
