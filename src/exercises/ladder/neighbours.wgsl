// Rung 4, workgroup memory: sets `out[i]` to `x[i - 1] + x[i] + x[i + 1]`, leaving out a neighbour
// that is not there.
//
// Declare `x` and `out` as storage buffers of f32. Each has 8 elements. There is one workgroup, of 8
// threads. Each thread reads `x` only once, and writes one result.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

var<workgroup> copies: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32) {
    copies[thread] = x[thread];
    workgroupBarrier();
    var total = copies[thread];
    if thread > 0u {
        total += copies[thread - 1u];
    }
    if thread < 7u {
        total += copies[thread + 1u];
    }
    out[thread] = total;
}
