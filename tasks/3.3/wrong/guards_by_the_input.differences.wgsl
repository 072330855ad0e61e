//! Mistake: guards by the length of the input, which is one too many
//! Message: guard it by the length of `out`

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) place: vec3<u32>) {
    let i = place.x;
    if i < arrayLength(&x) {
        out[i] = x[i + 1u] - x[i];
    }
}
