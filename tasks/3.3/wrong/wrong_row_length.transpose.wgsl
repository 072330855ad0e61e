//! Mistake: gives the result the input's row length
//! Message: a row of `out` is as long as a column of `x`

struct Sizes {
    rows: u32,
    columns: u32,
}

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;
@group(0) @binding(2) var<uniform> sizes: Sizes;

@compute @workgroup_size(4, 2)
fn main(@builtin(global_invocation_id) place: vec3<u32>) {
    let row = place.y;
    let column = place.x;
    if row < sizes.rows && column < sizes.columns {
        out[column * sizes.columns + row] = x[row * sizes.columns + column];
    }
}
