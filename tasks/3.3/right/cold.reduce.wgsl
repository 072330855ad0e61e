//! Written by a model from the book alone, with no sight of the reference.

var<workgroup> board: array<In, TEAM>;

@compute @workgroup_size(TEAM)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3<u32>) {
    let g = group_number(group);
    let start = positions(g / sizes.parts).x;
    let first = (g % sizes.parts) * PART;
    let end = min(first + PART, sizes.length);
    var total = sizes.identity;
    for (var i = first + thread; i < end; i += TEAM) {
        total = formula(total, x[start + i * sizes.step]);
    }
    board[thread] = total;
    for (var half = TEAM / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half { board[thread] = formula(board[thread], board[thread + half]); }
    }
    if thread == 0u { out[g] = board[0]; }
}
