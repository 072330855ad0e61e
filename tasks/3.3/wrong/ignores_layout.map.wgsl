//! Mistake: takes the input to be contiguous
//! Message: ask `positions`

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    out[i] = formula(x[i]);
}
