// Each thread combines one stretch of one lane, into results of [stretches, lanes].
//
// Neighbouring threads take neighbouring lanes, so they read neighbouring words at each step.

struct Sizes {
    count: u32,
    lanes: u32,
    length: u32,
    step: u32,
    stretch: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.count {
        return;
    }
    let lane = positions(i % sizes.lanes).x;
    let first = i / sizes.lanes * sizes.stretch;
    var total = x[lane + first * sizes.step];
    for (var j = first + 1u; j < min(first + sizes.stretch, sizes.length); j++) {
        total = formula(total, x[lane + j * sizes.step]);
    }
    out[i] = total;
}
