// The gradient for a layer norm's input, and each row's contributions to those for its weight and its bias.

@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read_write> contributions: array<f32>;
@group(0) @binding(4) var<storage, read> x: array<f32>;
@group(0) @binding(5) var<storage, read> weight: array<f32>;
@group(0) @binding(6) var<storage, read> grad: array<f32>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let start = group_number(group) * sizes.width;
    let row = moments(thread, start);
    var totals = vec2(0.0);
    for (var i = thread; i < sizes.width; i += TEAM) {
        let normal = normalized(x[start + i], row);
        contributions[2u * start + i] = grad[start + i] * normal;
        contributions[2u * start + sizes.width + i] = grad[start + i];
        totals += grad[start + i] * weight[i] * vec2(1.0, normal);
    }
    let shift = mean_over_team(thread, totals.x);
    let stretch = mean_over_team(thread, totals.y);
    for (var i = thread; i < sizes.width; i += TEAM) {
        let normal = normalized(x[start + i], row);
        out[start + i] = (grad[start + i] * weight[i] - shift - normal * stretch) * row.scale;
    }
}
