//! Mistake: only the first workgroup does any work
//! Message: comes from its workgroup's number

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = thread;
    if group_number(group) > 0u || i >= sizes.count {
        return;
    }
    out[i] = formula(x[positions(i).x]);
}
