//! Mistake: thread 0 adds all eight
//! Message: add in three rounds

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

var<workgroup> totals: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let i = group.x * 8u + thread;
    var own = 0.0;
    if i < arrayLength(&x) {
        own = x[i];
    }
    totals[thread] = own;
    workgroupBarrier();
    if thread == 0u {
        var total = 0.0;
        for (var cell = 0u; cell < 8u; cell++) {
            total += totals[cell];
        }
        out[group.x] = total;
    }
}
