//! Written by a model from the book alone, with no sight of the reference.

var<workgroup> a: array<array<In, TILE>, TILE>;
var<workgroup> b: array<array<In, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(local_invocation_id) id: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
    let tile = tile_of(group);
    let row = tile.row + id.y;
    let column = tile.column + id.x;
    var total = Out();
    for (var start = 0u; start < sizes.k; start += TILE) {
        if row < sizes.m && start + id.x < sizes.k {
            a[id.y][id.x] = left[tile.left_start + row * sizes.left_down + (start + id.x) * sizes.left_across];
        } else {
            a[id.y][id.x] = In();
        }
        if column < sizes.n && start + id.y < sizes.k {
            b[id.y][id.x] = right[tile.right_start + (start + id.y) * sizes.right_down + column * sizes.right_across];
        } else {
            b[id.y][id.x] = In();
        }
        workgroupBarrier();
        for (var i = 0u; i < TILE; i++) {
            total += a[id.y][i] * b[i][id.x];
        }
        workgroupBarrier();
    }
    if row < sizes.m && column < sizes.n {
        out[tile.out_start + row * sizes.n + column] = total;
    }
}
