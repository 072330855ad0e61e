//! Mistake: thread 0 does all the work in a loop
//! Message: the threads take the place of the loop

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        for (var i = 0u; i < 8u; i++) {
            out[i] = x[7u - i];
        }
    }
}
