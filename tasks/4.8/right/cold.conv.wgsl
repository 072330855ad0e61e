//! Written by a model from the book alone, with no sight of the reference.

const SIDE = TILE + MOST_TAPS - 1u;
var<workgroup> pixels: array<array<f32, SIDE>, SIDE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(local_invocation_id) id: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
    let tile = tile_of(group);
    let rows = TILE + sizes.tap_rows - 1u;
    let columns = TILE + sizes.tap_columns - 1u;
    var total = 0.0;
    for (var channel = 0u; channel < sizes.channels; channel++) {
        let start = (tile.image * sizes.channels + channel) * sizes.height * sizes.width;
        for (var r = id.y; r < rows; r += TILE) {
            for (var c = id.x; c < columns; c += TILE) {
                let row = tile.row + r - sizes.pad_rows;
                let column = tile.column + c - sizes.pad_columns;
                var pixel = 0.0;
                if row < sizes.height && column < sizes.width {
                    pixel = x[start + row * sizes.width + column];
                }
                pixels[r][c] = pixel;
            }
        }
        workgroupBarrier();
        let taps = (tile.output * sizes.channels + channel) * sizes.tap_rows * sizes.tap_columns;
        for (var r = 0u; r < sizes.tap_rows; r++) {
            for (var c = 0u; c < sizes.tap_columns; c++) {
                total += weight[taps + r * sizes.tap_columns + c] * pixels[id.y + r][id.x + c];
            }
        }
        workgroupBarrier();
    }
    let row = tile.row + id.y;
    let column = tile.column + id.x;
    if row < sizes.out_height && column < sizes.out_width {
        out[((tile.image * sizes.outputs + tile.output) * sizes.out_height + row) * sizes.out_width + column] = total;
    }
}
