//! Mistake: has a workgroup size of its own
//! Message: counts on the `@workgroup_size`

@compute @workgroup_size(64u)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * 64u + thread;
    if i >= sizes.count {
        return;
    }
    out[i] = formula(x[positions(i).x]);
}
