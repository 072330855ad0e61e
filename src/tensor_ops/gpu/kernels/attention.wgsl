// Attention, and its weights. `x` is the queries, `matched` the keys, and `summed` the values.

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = group_number(group);
    let seen = match_keys(thread, row, sizes.scale);
    softmax_in_place(thread, row * sizes.keys, seen);
    weighted_sum(thread, row, seen);
}
