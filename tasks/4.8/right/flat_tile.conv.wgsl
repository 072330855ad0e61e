//! Loads the largest tile whatever the window, as one flat list, with signed rows and columns.

const SIDE = TILE + MOST_TAPS - 1u;

var<workgroup> pixels: array<f32, SIDE * SIDE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let tile = tile_of(group);
    var total = 0.0;
    for (var channel = 0u; channel < sizes.channels; channel++) {
        let plane = (tile.image * sizes.channels + channel) * sizes.height * sizes.width;
        for (var cell = thread.y * TILE + thread.x; cell < SIDE * SIDE; cell += TILE * TILE) {
            let row = i32(tile.row + cell / SIDE) - i32(sizes.pad_rows);
            let column = i32(tile.column + cell % SIDE) - i32(sizes.pad_columns);
            pixels[cell] = 0.0;
            if row >= 0 && column >= 0 && row < i32(sizes.height) && column < i32(sizes.width) {
                pixels[cell] = x[plane + u32(row) * sizes.width + u32(column)];
            }
        }
        workgroupBarrier();
        var tap = (tile.output * sizes.channels + channel) * sizes.tap_rows * sizes.tap_columns;
        for (var r = 0u; r < sizes.tap_rows; r++) {
            for (var c = 0u; c < sizes.tap_columns; c++) {
                total += weight[tap] * pixels[(thread.y + r) * SIDE + thread.x + c];
                tap++;
            }
        }
        workgroupBarrier();
    }
    let row = tile.row + thread.y;
    let column = tile.column + thread.x;
    if row < sizes.out_height && column < sizes.out_width {
        let plane = tile.image * sizes.outputs + tile.output;
        out[(plane * sizes.out_height + row) * sizes.out_width + column] = total;
    }
}
