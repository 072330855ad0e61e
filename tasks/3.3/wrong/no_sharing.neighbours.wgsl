//! Mistake: reads all three elements from the buffer
//! Message: takes its neighbours from there

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32) {
    var total = x[thread];
    if thread > 0u {
        total += x[thread - 1u];
    }
    if thread < 7u {
        total += x[thread + 1u];
    }
    out[thread] = total;
}
