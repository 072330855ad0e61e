//! Mistake: a thread past the end returns before the barriers
//! Message: every thread must reach every barrier

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

var<workgroup> totals: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group.x * 8u + thread;
    totals[thread] = 0.0;
    if i >= arrayLength(&x) {
        return;
    }
    totals[thread] = x[i];
    for (var half = 4u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            totals[thread] += totals[thread + half];
        }
    }
    if thread == 0u {
        out[group.x] = totals[0];
    }
}
