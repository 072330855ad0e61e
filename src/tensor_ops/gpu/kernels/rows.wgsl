// What the kernels share that give each row of a contiguous array to a workgroup of `TEAM` threads.

struct Sizes {
    width: u32,
    epsilon: f32,
}

var<workgroup> shares: array<f32, TEAM>;

// The sum, or else the largest, of the threads' values. Every thread must call it.
fn over_team(thread: u32, value: f32, largest: bool) -> f32 {
    shares[thread] = value;
    workgroupBarrier();
    for (var half = TEAM / 2u; half > 0u; half /= 2u) {
        if thread < half {
            let other = shares[thread + half];
            shares[thread] = select(shares[thread] + other, maximum(shares[thread], other), largest);
        }
        workgroupBarrier();
    }
    let result = shares[0];
    // The next call will write over it.
    workgroupBarrier();
    return result;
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
