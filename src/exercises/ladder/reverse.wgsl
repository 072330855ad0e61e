// Rung 1, a thread for each element: sets `out[i]` to `x[7 - i]`.
//
// Declare `x` and `out` as storage buffers of f32. Each has 8 elements. There is one workgroup, of 8
// threads, and each thread writes one result.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32) {
    out[thread] = x[7u - thread];
}
