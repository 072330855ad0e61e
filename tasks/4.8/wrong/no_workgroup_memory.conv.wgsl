//! Mistake: each thread reads its whole window from the buffer
//! Message: copy the tile's pixels to workgroup memory

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let tile = tile_of(group);
    var total = 0.0;
    for (var channel = 0u; channel < sizes.channels; channel++) {
        let plane = (tile.image * sizes.channels + channel) * sizes.height * sizes.width;
        var tap = (tile.output * sizes.channels + channel) * sizes.tap_rows * sizes.tap_columns;
        for (var r = 0u; r < sizes.tap_rows; r++) {
            for (var c = 0u; c < sizes.tap_columns; c++) {
                let row = tile.row + thread.y + r - sizes.pad_rows;
                let column = tile.column + thread.x + c - sizes.pad_columns;
                if row < sizes.height && column < sizes.width {
                    total += weight[tap] * x[plane + row * sizes.width + column];
                }
                tap++;
            }
        }
    }
    let row = tile.row + thread.y;
    let column = tile.column + thread.x;
    if row < sizes.out_height && column < sizes.out_width {
        let plane = tile.image * sizes.outputs + tile.output;
        out[(plane * sizes.out_height + row) * sizes.out_width + column] = total;
    }
}
