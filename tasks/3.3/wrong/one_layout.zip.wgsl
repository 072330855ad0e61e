//! Mistake: reads both inputs at the first one's position
//! Message: a layout of its own

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    out[i] = formula(x[at.x], y[at.x]);
}
