//! Counts from the global id, and puts its guard around the write.

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) place: vec3<u32>) {
    let i = walk.first_group * GROUP + place.x;
    if i < arrayLength(&out) {
        out[i] = formula(x[positions(i)[0]]);
    }
}
