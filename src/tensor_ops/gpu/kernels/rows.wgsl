// What the kernels share that work on the rows of a contiguous `x`, with team.wgsl.

struct Sizes {
    width: u32,
    epsilon: f32,
}

fn mean_over_team(thread: u32, total: f32) -> f32 {
    return over_team(thread, total, false) / f32(sizes.width);
}

// What takes a row to mean 0 and variance 1.
struct Moments {
    // Measured from the row's first element, the mean is small beside the spread, so that its
    // rounding does not show, and equal elements give exactly 0.
    first: f32,
    mean: f32,
    // 1 over the standard deviation.
    scale: f32,
}

// Those of the row of `x` from `start`.
fn moments(thread: u32, start: u32) -> Moments {
    let first = x[start];
    var total = 0.0;
    var farthest = 0.0;
    for (var i = thread; i < sizes.width; i += TEAM) {
        total += (x[start + i] - first) / f32(sizes.width);
        farthest = max(farthest, abs(x[start + i] - first));
    }
    let mean = over_team(thread, total, false);
    // Large distances are shrunk, or their squares would overflow.
    let shrink = select(1.0, 0x1p-80f, over_team(thread, farthest, true) > 0x1p40f);
    var squares = 0.0;
    for (var i = thread; i < sizes.width; i += TEAM) {
        let deviation = (x[start + i] - first - mean) * shrink;
        squares += deviation * deviation;
    }
    let variance = mean_over_team(thread, squares) + sizes.epsilon * shrink * shrink;
    return Moments(first, mean, shrink / square_root(variance));
}

fn normalized(value: f32, row: Moments) -> f32 {
    return (value - row.first - row.mean) * row.scale;
}
