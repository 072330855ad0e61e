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

// The mean of the row of `x` from `start`, and 1 over its standard deviation.
fn moments(thread: u32, start: u32) -> vec2<f32> {
    var total = 0.0;
    for (var i = thread; i < sizes.width; i += TEAM) {
        total += x[start + i];
    }
    let mean = mean_over_team(thread, total);
    var squares = 0.0;
    for (var i = thread; i < sizes.width; i += TEAM) {
        let deviation = x[start + i] - mean;
        squares += deviation * deviation;
    }
    return vec2(mean, 1.0 / square_root(mean_over_team(thread, squares) + sizes.epsilon));
}
