// Takes each element from `yes` or `no`, as `mask` says.

struct Sizes {
    count: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> yes: array<In>;
@group(0) @binding(4) var<storage, read> no: array<In>;
@group(0) @binding(5) var<storage, read> mask: array<i32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    out[i] = select(no[at.y], yes[at.x], mask[at.z] != 0);
}
