// Each thread adds up the taps that fell on one pixel, from contiguous [.., taps, places].

struct Sizes {
    count: u32,
    taps: vec2<u32>,
    places: vec2<u32>,
    stride: vec2<u32>,
    dilation: vec2<u32>,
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
    let reach = (sizes.taps - 1u) * sizes.dilation;
    let first = (max(pixel, reach) - reach + sizes.stride - 1u) / sizes.stride;
    let last = min(pixel / sizes.stride, sizes.places - 1u);
    var total = 0.0;
    for (var row = first.x; row <= last.x; row++) {
        for (var column = first.y; column <= last.y; column++) {
            let inside = pixel - vec2(row, column) * sizes.stride;
            let tap = inside / sizes.dilation;
            if all(tap * sizes.dilation == inside) {
                let number = tap.x * sizes.taps.y + tap.y;
                total += columns[at.x + (number * sizes.places.x + row) * sizes.places.y + column];
            }
        }
    }
    out[i] = total;
}
