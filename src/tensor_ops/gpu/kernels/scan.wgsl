// Adds to each element of a contiguous array the one that is `distance` before it in its slice.

struct Sizes {
    count: u32,
    distance: u32,
    step: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    var total = x[i];
    if positions(i).x >= sizes.distance {
        total += x[i - sizes.distance * sizes.step];
    }
    out[i] = total;
}
