//! Mistake: pads a maximum with 0
//! Message: which need not be 0

var<workgroup> totals: array<In, TEAM>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let number = group_number(group);
    let lane = positions(number / sizes.parts).x;
    let first = number % sizes.parts * PART;
    var total = In();
    for (var i = first + thread; i < min(first + PART, sizes.length); i += TEAM) {
        total = formula(total, x[lane + i * sizes.step]);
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
