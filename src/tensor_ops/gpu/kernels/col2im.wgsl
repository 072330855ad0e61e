// Each thread adds up the taps that fell on one pixel, from contiguous [.., taps, places].
//
// Along each axis, a pixel is a place times the stride plus a tap times the dilation. The thread goes
// through whichever of the two takes the longer steps, and works out the other.

struct Sizes {
    count: u32,
    // For each axis: how many there are, the pixels from one to the next, and their stride in `columns`.
    coarse_count: vec2<u32>,
    coarse_step: vec2<u32>,
    coarse_stride: vec2<u32>,
    fine_count: vec2<u32>,
    fine_step: vec2<u32>,
    fine_stride: vec2<u32>,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> columns: array<In>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let at = positions(i);
    let pixel = at.yz;
    let reach = (sizes.fine_count - 1u) * sizes.fine_step;
    let first = (max(pixel, reach) - reach + sizes.coarse_step - 1u) / sizes.coarse_step;
    let last = min(pixel / sizes.coarse_step, sizes.coarse_count - 1u);
    var total = 0.0;
    for (var row = first.x; row <= last.x; row++) {
        for (var column = first.y; column <= last.y; column++) {
            let rest = pixel - vec2(row, column) * sizes.coarse_step;
            let other = rest / sizes.fine_step;
            if all(other * sizes.fine_step == rest) {
                total += columns[at.x + dot(vec2(row, column), sizes.coarse_stride) + dot(other, sizes.fine_stride)];
            }
        }
    }
    out[i] = total;
}
