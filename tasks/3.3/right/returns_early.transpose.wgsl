//! Finds its place from the workgroup and the thread, and takes the sizes as a vector.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;
@group(0) @binding(2) var<uniform> sizes: vec2<u32>;

@compute @workgroup_size(4, 2)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let at = group.yx * vec2(2u, 4u) + thread.yx;
    if any(at >= sizes) {
        return;
    }
    out[at.y * sizes.x + at.x] = x[at.x * sizes.y + at.y];
}
