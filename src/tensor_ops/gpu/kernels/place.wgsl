// Copies two parts of one shape into their places in a larger array. They may be the same part.

struct Sizes {
    count: u32,
    x_start: u32,
    y_start: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;
@group(0) @binding(4) var<storage, read> y: array<In>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    out[sizes.x_start + at.z] = x[at.x];
    if sizes.y_start != sizes.x_start {
        out[sizes.y_start + at.z] = y[at.y];
    }
}
