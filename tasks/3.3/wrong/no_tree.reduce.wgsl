//! Mistake: thread 0 joins all the totals
//! Message: halve their number in each round

var<workgroup> totals: array<In, TEAM>;

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let number = group_number(group);
    let lane = positions(number / sizes.parts).x;
    let first = number % sizes.parts * PART;
    var total = sizes.identity;
    for (var i = first + thread; i < min(first + PART, sizes.length); i += TEAM) {
        total = formula(total, x[lane + i * sizes.step]);
    }
    totals[thread] = total;
    workgroupBarrier();
    if thread == 0u {
        for (var other = 1u; other < TEAM; other++) {
            total = formula(total, totals[other]);
        }
        out[number] = total;
    }
}
