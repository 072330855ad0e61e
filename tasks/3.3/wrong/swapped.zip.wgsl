//! Mistake: gives the formula its arguments in the wrong order
//! Message: its `x` before its `y`

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    out[i] = formula(y[at.y], x[at.x]);
}
