// Combines each part of each slice of `x` into one number, by `formula`, in any order.
//
// Workgroup number `g` takes part `g % sizes.parts` of slice `g / sizes.parts`, and sets `out[g]`. Slice
// `l` begins at `positions(l).x`. A part has `PART` elements, or fewer if it is the slice's last.
//
// A workgroup has `TEAM` threads. They share the reading evenly, read each element once, and join
// their results by a tree in workgroup memory, so that no element passes through `formula` more than
// 32 times. See given/reduce.wgsl and given/common.wgsl.

var<workgroup> totals: array<In, TEAM>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let number = group_number(group);
    let slice = positions(number / sizes.parts).x;
    let first = number % sizes.parts * PART;
    var total = sizes.identity;
    for (var i = first + thread; i < min(first + PART, sizes.length); i += TEAM) {
        total = formula(total, x[slice + i * sizes.step]);
    }
    totals[thread] = total;
    for (var half = TEAM / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            totals[thread] = formula(totals[thread], totals[thread + half]);
        }
    }
    if thread == 0u {
        out[number] = totals[0];
    }
}
