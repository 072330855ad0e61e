// The softmax of each row.

@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@group(0) @binding(3) var<storage, read> x: array<f32>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let start = group_number(group) * sizes.width;
    for (var i = thread; i < sizes.width; i += TEAM) {
        out[start + i] = x[start + i];
    }
    softmax_in_place(thread, start, sizes.width);
}
