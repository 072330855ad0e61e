// Adds each of `values` into its slice of `out`, where `index` says.
//
// An index may repeat, and WGSL has no atomic addition of floats. So each place in `out` belongs to one
// thread, which goes through the whole slice in order. The result is then the same on every run.

struct Sizes {
    slices: u32,
    bands: u32,
    length: u32,
    steps: vec3<u32>,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> values: array<In>;
@group(0) @binding(4) var<storage, read> index: array<i32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group_number(group) * GROUP + thread;
    if i >= sizes.slices * sizes.bands {
        return;
    }
    let band = i / sizes.slices;
    let at = positions(i % sizes.slices);
    for (var j = 0u; j < sizes.length; j++) {
        let place = u32(index[at.y + j * sizes.steps.y]);
        if place % sizes.bands == band {
            out[at.z + place * sizes.steps.z] += values[at.x + j * sizes.steps.x];
        }
    }
}
