//! Mistake: the first thread of each row loads for all of it
//! Message: each thread loads one

var<workgroup> lefts: array<array<In, TILE>, TILE>;
var<workgroup> rights: array<array<In, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let tile = tile_of(group);
    let row = tile.row + thread.y;
    let column = tile.column + thread.x;
    var total = Out();
    for (var first = 0u; first < sizes.k; first += TILE) {
        for (var i = 0u; thread.x == 0u && i < TILE; i++) {
            lefts[thread.y][i] = In();
            rights[thread.y][i] = In();
            if row < sizes.m && first + i < sizes.k {
                lefts[thread.y][i] = left[tile.left_start + row * sizes.left_down + (first + i) * sizes.left_across];
            }
            if first + thread.y < sizes.k && column + i < sizes.n {
                rights[thread.y][i] = right[tile.right_start + (first + thread.y) * sizes.right_down + (column + i) * sizes.right_across];
            }
        }
        workgroupBarrier();
        for (var i = 0u; i < TILE; i++) {
            total += lefts[thread.y][i] * rights[i][thread.x];
        }
        workgroupBarrier();
    }
    if row < sizes.m && column < sizes.n {
        out[tile.out_start + row * sizes.n + column] = total;
    }
}
