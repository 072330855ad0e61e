// The gradients for attention's unscaled scores and for its queries. `x` is the gradient for its
// result, `matched` is the values, and `summed` is the keys.

@group(0) @binding(7) var<storage, read> weights: array<f32>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group_number(group);
    let start = row * sizes.keys;
    let seen = match_keys(thread, row, 1.0);
    var total = 0.0;
    for (var i = start + thread; i < start + seen; i += TEAM) {
        total += out[i] * weights[i];
    }
    total = over_team(thread, total, false);
    for (var i = start + thread; i < start + seen; i += TEAM) {
        out[i] = (out[i] - total) * weights[i] * sizes.scale;
    }
    weighted_sum(thread, row, seen);
}
