// What the kernels share that give each row of `out` to a workgroup of `TEAM` threads.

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

// Turns `count` scores from `start` in `out` into their softmax. It gives the top score, and the sum
// that the weights were divided by. A thread touches only every `TEAM`th place from its own.
fn softmax_in_place(thread: u32, start: u32, count: u32) -> vec2<f32> {
    var top = -0x1.fffffep127f;
    for (var i = thread; i < count; i += TEAM) {
        top = maximum(top, out[start + i]);
    }
    top = over_team(thread, top, true);
    var total = 0.0;
    for (var i = thread; i < count; i += TEAM) {
        // A masked score takes part in no arithmetic.
        let is_masked = bitcast<u32>(out[start + i]) == 0xff800000u;
        let weight = select(exponential(select(out[start + i], top, is_masked) - top), 0.0, is_masked);
        out[start + i] = weight;
        total += weight;
    }
    total = over_team(thread, total, false);
    for (var i = thread; i < count; i += TEAM) {
        out[start + i] /= total;
    }
    return vec2(top, total);
}
