//! Mistake: reads a neighbour's cell without waiting
//! Message: a barrier is missing

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

var<workgroup> copies: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32) {
    copies[thread] = x[thread];
    var total = copies[thread];
    if thread > 0u {
        total += copies[thread - 1u];
    }
    if thread < 7u {
        total += copies[thread + 1u];
    }
    out[thread] = total;
}
