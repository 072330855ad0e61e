//! Written by a model from the book alone, with no sight of the reference.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

struct Sizes { rows: u32, columns: u32 }
@group(0) @binding(2) var<uniform> sizes: Sizes;

@compute @workgroup_size(4, 2)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < sizes.columns && id.y < sizes.rows {
        out[id.x * sizes.rows + id.y] = x[id.y * sizes.columns + id.x];
    }
}
