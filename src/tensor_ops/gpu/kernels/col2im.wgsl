// Each thread adds up the taps that fell on one pixel, from contiguous [.., taps, places].
//
// Along each axis, a pixel is a place times the stride plus a tap times the dilation. The thread goes
// through whichever of the two takes the longer steps, and works out the other.

// For each axis: how many there are, the pixels from one to the next, and their stride in `columns`.
struct Counter {
    @align(16) count: vec2<u32>,
    step: vec2<u32>,
    @size(16) stride: vec2<u32>,
}

struct Sizes {
    count: u32,
    coarse: Counter,
    fine: Counter,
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
    let reach = (sizes.fine.count - 1u) * sizes.fine.step;
    let first = (max(pixel, reach) - reach + sizes.coarse.step - 1u) / sizes.coarse.step;
    let last = min(pixel / sizes.coarse.step, sizes.coarse.count - 1u);
    var total = 0.0;
    for (var row = first.x; row <= last.x; row++) {
        for (var column = first.y; column <= last.y; column++) {
            let rest = pixel - vec2(row, column) * sizes.coarse.step;
            let other = rest / sizes.fine.step;
            if all(other * sizes.fine.step == rest) {
                total += columns[at.x + dot(vec2(row, column), sizes.coarse.stride) + dot(other, sizes.fine.stride)];
            }
        }
    }
    out[i] = total;
}
