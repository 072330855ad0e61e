// Each row's share of the mean cross-entropy, and the gradient of that row's own loss for its logits.

@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read_write> losses: array<f32>;
@group(0) @binding(4) var<storage, read> x: array<f32>;
@group(0) @binding(5) var<storage, read> labels: array<u32>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group_number(group);
    let start = row * sizes.width;
    for (var i = thread; i < sizes.width; i += TEAM) {
        out[start + i] = x[start + i];
    }
    let scale = softmax_in_place(thread, start, sizes.width);
    let label = labels[row];
    if thread == label % TEAM {
        out[start + label] -= 1.0;
        losses[row] = (logarithm(scale.y) - (x[start + label] - scale.x)) / f32(arrayLength(&losses));
    }
}
