//! Mistake: has no bounds guard
//! Message: the guard that map has

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    let at = positions(i);
    out[i] = formula(x[at.x], y[at.y]);
}
