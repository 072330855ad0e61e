//! Mistake: has no bounds guard
//! Message: not below `sizes.count` must do nothing

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    out[i] = formula(x[positions(i).x]);
}
