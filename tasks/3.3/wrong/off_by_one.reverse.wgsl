//! Mistake: takes the last element to be number 8
//! Message: the last of 8 elements is number 7

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32) {
    out[thread] = x[8u - thread];
}
