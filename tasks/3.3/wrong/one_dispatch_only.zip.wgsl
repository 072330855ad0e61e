//! Mistake: uses the workgroup id as its number in the whole job
//! Message: use `group_number`

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group.x * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    out[i] = formula(x[at.x], y[at.y]);
}
