//! Gives each thread a run of elements, and joins neighbours first.

var<workgroup> totals: array<In, TEAM>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let number = group_number(group);
    let lane = positions(number / sizes.parts).x;
    let first = number % sizes.parts * PART + thread * (PART / TEAM);
    totals[thread] = sizes.identity;
    for (var i = first; i < first + PART / TEAM && i < sizes.length; i++) {
        totals[thread] = formula(x[lane + i * sizes.step], totals[thread]);
    }
    workgroupBarrier();
    for (var gap = 1u; gap < TEAM; gap *= 2u) {
        if thread % (2u * gap) == 0u {
            totals[thread] = formula(totals[thread + gap], totals[thread]);
        }
        workgroupBarrier();
    }
    if thread == TEAM - 1u {
        out[number] = totals[0];
    }
}
