//! Written by a model from the book alone, with no sight of the reference.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

var<workgroup> board: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3<u32>) {
    let i = group.x * 8u + thread;
    board[thread] = 0.0;
    if i < arrayLength(&x) { board[thread] = x[i]; }
    for (var half = 4u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half { board[thread] += board[thread + half]; }
    }
    if thread == 0u { out[group.x] = board[0]; }
}
