// Rung 3, two dimensions: writes the transpose of the matrix `x` to `out`. Both are row-major.
//
// Declare `x` and `out` as storage buffers of f32, and a uniform `sizes` that holds two u32: the
// number of rows of `x`, and then of its columns. A workgroup is 4 threads along x, which runs across
// the columns of `x`, by 2 along y, which runs down its rows. There are just enough workgroups along
// each to cover the matrix. No thread writes more than one result.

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
        out[column * sizes.rows + row] = x[row * sizes.columns + column];
    }
}
