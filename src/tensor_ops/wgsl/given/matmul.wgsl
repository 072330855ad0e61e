// What matmul.wgsl is given, with common.wgsl. Here `In` and `Out` are the same type.

const TILE = 16u;

struct Sizes {
    // Each product is of m by k and k by n. None is 0.
    m: u32,
    k: u32,
    n: u32,
    // The strides of a step down a column and of a step across a row, in each factor.
    left_down: u32,
    left_across: u32,
    right_down: u32,
    right_across: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> left: array<In>;
@group(0) @binding(4) var<storage, read> right: array<In>;

// The square of results that one workgroup computes. It may overhang the matrix.
struct Tile {
    // Its first row and column.
    row: u32,
    column: u32,
    // Where its matrix begins in each buffer.
    left_start: u32,
    right_start: u32,
    out_start: u32,
}

// `group` is the workgroup's `workgroup_id`.
fn tile_of(group: vec3<u32>) -> Tile {
    let tiles = (vec2(sizes.m, sizes.n) + TILE - 1u) / TILE;
    let number = group_number(group);
    let product = number / (tiles.x * tiles.y);
    let corner = vec2(number / tiles.y % tiles.x, number % tiles.y) * TILE;
    let starts = positions(product);
    return Tile(corner.x, corner.y, starts.x, starts.y, product * sizes.m * sizes.n);
}
