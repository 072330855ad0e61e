//! Mistake: each thread reads its whole row and column from the buffers
//! Message: copy a tile of each factor to workgroup memory

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let tile = tile_of(group);
    let row = tile.row + thread.y;
    let column = tile.column + thread.x;
    if row >= sizes.m || column >= sizes.n {
        return;
    }
    var total = Out();
    for (var i = 0u; i < sizes.k; i++) {
        total += left[tile.left_start + row * sizes.left_down + i * sizes.left_across]
            * right[tile.right_start + i * sizes.right_down + column * sizes.right_across];
    }
    out[tile.out_start + row * sizes.n + column] = total;
}
