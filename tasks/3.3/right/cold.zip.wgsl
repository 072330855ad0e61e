//! Written by a model from the book alone, with no sight of the reference.

@compute @workgroup_size(GROUP)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3<u32>) {
    let i = group_number(group) * GROUP + thread;
    if i < sizes.count {
        let at = positions(i);
        out[i] = formula(x[at.x], y[at.y]);
    }
}
