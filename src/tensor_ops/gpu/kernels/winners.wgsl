// Gives an element's position in its slice if it is the slice's maximum, and otherwise the last position.

struct Sizes {
    count: u32,
    last: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;
@group(0) @binding(4) var<storage, read> best: array<In>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    let own = x[at.x];
    let top = best[at.y];
    // The ranks serve for floats. They cannot tell large integers apart.
    let is_equal = rank(f32(own)) == rank(f32(top)) && (own == top || !is_finite(f32(top)));
    let wins = select(is_equal, is_nan(f32(own)), is_nan(f32(top)));
    out[i] = i32(select(sizes.last, at.z, wins));
}
