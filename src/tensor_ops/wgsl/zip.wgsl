// Sets `out[i]` to `formula` of element `i` of `x` and of `y`, for each `i` below `sizes.count`.
//
// Those are at `positions(i).x` and `positions(i).y`. A workgroup has `GROUP` threads, and there are
// just enough workgroups for each element to have a thread. See given/zip.wgsl and given/common.wgsl.

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    out[i] = formula(x[at.x], y[at.y]);
}
