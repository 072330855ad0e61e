// Reads each slice of `x` where `index` says. The caller has checked the index.
//
// `x` may be only the `length` places from `first` of a larger array. Other runs then do the rest.

struct Sizes {
    count: u32,
    step: u32,
    first: u32,
    length: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;
@group(0) @binding(4) var<storage, read> index: array<i32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    let place = u32(index[at.y]) - sizes.first;
    if place < sizes.length {
        out[i] = x[at.x + place * sizes.step];
    }
}
