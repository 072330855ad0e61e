// Sets `out[i]` to `formula` of element `i` of `x`, for each `i` below `sizes.count`.
//
// Element `i` is at `positions(i).x`. A workgroup has `GROUP` threads, and there are just enough
// workgroups for each element to have a thread. See given/map.wgsl and given/common.wgsl.

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    out[i] = formula(x[positions(i).x]);
}
