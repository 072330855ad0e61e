// What attention and its gradient share, with team.wgsl. A workgroup takes one query of one head.
//
// It multiplies that query's row of `x` by each row of `matched`, makes a row of `out` from the products,
// and with those as weights sums the rows of `summed` into `sums`.

struct Sizes {
    heads: u32,
    queries: u32,
    keys: u32,
    // The causal offset: query i sees keys 0 to i + lead.
    lead: u32,
    // Each is the strides down and across, and then the length of a row.
    matched: vec3<u32>,
    x_across: u32,
    summed: vec3<u32>,
    // 1 over the root of the head dimension.
    scale: f32,
}

// [.., heads, queries, keys]
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
// [.., queries, heads, length], so that joining the heads takes no copy.
@group(0) @binding(3) var<storage, read_write> sums: array<f32>;
@group(0) @binding(4) var<storage, read> x: array<f32>;
@group(0) @binding(5) var<storage, read> matched: array<f32>;
@group(0) @binding(6) var<storage, read> summed: array<f32>;

// Writes the products, times `scale`, for the keys that the row sees, and 0 for the rest. Gives how many it sees.
fn match_keys(thread: u32, row: u32, scale: f32) -> u32 {
    let at = positions(row);
    let seen = min(row % sizes.queries + sizes.lead + 1u, sizes.keys);
    for (var key = thread; key < sizes.keys; key += TEAM) {
        var product = 0.0;
        for (var i = 0u; i < select(0u, sizes.matched.z, key < seen); i++) {
            product += x[at.x + i * sizes.x_across] * scale * matched[at.y + dot(vec2(key, i), sizes.matched.xy)];
        }
        out[row * sizes.keys + key] = product;
    }
    return seen;
}

fn weighted_sum(thread: u32, row: u32, seen: u32) {
    storageBarrier();
    let start = positions(row).z;
    let head = row / sizes.queries;
    let place = (head / sizes.heads * sizes.queries + row % sizes.queries) * sizes.heads + head % sizes.heads;
    for (var i = thread; i < sizes.summed.z; i += TEAM) {
        var total = 0.0;
        // Short running totals lose less to rounding.
        for (var first = 0u; first < seen; first += TEAM) {
            var part = 0.0;
            for (var key = first; key < min(first + TEAM, seen); key++) {
                part += out[row * sizes.keys + key] * summed[start + dot(vec2(key, i), sizes.summed.xy)];
            }
            total += part;
        }
        sums[place * sizes.summed.z + i] = total;
    }
}
