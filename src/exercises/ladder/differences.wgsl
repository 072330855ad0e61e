// Rung 2, a guard: sets `out[i]` to `x[i + 1] - x[i]`.
//
// Declare `x` and `out` as storage buffers of f32. `out` has any length from 1 up, and `x` has one
// element more. A workgroup has 4 threads, and there are just enough workgroups for each result to
// have a thread. No thread writes more than one.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) place: vec3<u32>) {
    let i = place.x;
    if i < arrayLength(&out) {
        out[i] = x[i + 1u] - x[i];
    }
}
