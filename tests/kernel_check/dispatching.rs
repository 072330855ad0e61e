//! Buffers, the numbering of threads, counts and limits.

use matchstick::kernel_check::FaultKind::*;
use matchstick::kernel_check::Kernel;

use crate::{assert_fault, dispatch, run, source};

#[test]
fn buffers_must_suit_their_variables() {
    let items = "@group(0) @binding(2) var<uniform> size: vec3u;";
    let kernel = Kernel::parse(&source(items, "tile[i] = size.z; out[i] = tile[i];")).unwrap();
    let start = || kernel.dispatch([1, 1, 1]).output("out", 4);
    let sized = || start().input("size", &[1, 2, 3]);
    assert_eq!(sized().run().unwrap().output::<u32>("out"), [3; 4]);
    assert_fault(start().run(), Binding, Some(1), &["`size` is used"]);
    assert_fault(
        start().input("size", &[1, 2]).run(),
        Binding,
        Some(1),
        &["needs 3 words", "has 2"],
    );
    assert_fault(
        start().output("size", 4).run(),
        Binding,
        Some(1),
        &["must be `var<storage, read_write>`"],
    );
    assert_fault(
        sized().input("tile", &[0; 4]).run(),
        Binding,
        Some(1),
        &["`tile` is supplied"],
    );
    assert_fault(
        sized().output("out", 4).run(),
        Binding,
        None,
        &["`out` is supplied twice"],
    );
}

#[test]
fn what_is_unused_has_no_accesses() {
    let kernel = Kernel::parse(&source("override n = 1u;", "out[i] = n;")).unwrap();
    let run = kernel
        .dispatch([1, 1, 1])
        .input("spare", &[1.0])
        .output("out", 4)
        .run()
        .unwrap();
    for name in ["spare", "x", "tile"] {
        assert_eq!(run.reads(name), [0; 4]);
    }
    assert_eq!(kernel.workgroup_bytes(), 0);
}

#[test]
#[should_panic(expected = "`tiel`: it was neither declared nor supplied")]
fn a_misspelt_name_has_no_counts() {
    run("out[i] = 0;").unwrap().reads("tiel");
}

#[test]
fn buffers_have_wgsl_s_padding() {
    let kernel = Kernel::parse(
        "struct List { scale: i32, points: array<vec3i> }
         @group(0) @binding(0) var<storage> list: List;
         @group(0) @binding(1) var<storage, read_write> out: array<vec3i, 2>;
         @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
             out[i] = list.points[i] * list.scale + i32(arrayLength(&list.points));
         }",
    )
    .unwrap();
    let list = [-10, 9, 9, 9, 1, 2, 3, 9, 4, 5, 6, 9];
    let with = |length| {
        kernel
            .dispatch([1, 1, 1])
            .input("list", &list)
            .output("out", length)
            .run()
    };
    let run = with(8).unwrap();
    assert_eq!(
        run.output::<i32>("out"),
        [-8, -18, -28, 0, -38, -48, -58, 0]
    );
    assert_eq!(
        (run.reads("list"), run.writes("out")),
        (vec![4, 4], vec![3, 3])
    );
    assert_fault(with(9), UnwrittenOutput, Some(3), &["word 8"]);
}

#[test]
fn threads_are_numbered_with_x_fastest() {
    let kernel = Kernel::parse(
        "struct Ids { @builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3u }
         @group(0) @binding(0) var<storage, read_write> out: array<array<u32, 3>>;
         override depth = 2u;
         fn digits(v: vec3u) -> u32 { return dot(v, vec3(100, 10, 1)); }
         @compute @workgroup_size(2, 3, depth)
         fn main(ids: Ids, @builtin(local_invocation_id) local: vec3u,
                 @builtin(global_invocation_id) global: vec3u, @builtin(num_workgroups) count: vec3u) {
             let n = 12 * (ids.group.x + count.x * (ids.group.y + count.y * ids.group.z)) + ids.index;
             out[n] = array(digits(local), digits(global), digits(count));
             if n == 199 { out[n][0] = digits(local); }
         }",
    )
    .unwrap();
    assert_eq!(kernel.workgroup_size(), [2, 3, 2]);
    let run = kernel
        .dispatch([3, 2, 4])
        .output("out", 3 * 288)
        .run()
        .unwrap();
    // Thread 199 is the eighth, (1, 0, 1), of the seventeenth workgroup, (1, 1, 2).
    assert_eq!(run.output::<u32>("out")[3 * 199..][..3], [101, 335, 324]);
    assert_eq!(run.writes("out")[198..201], [3, 4, 3]);
}

#[test]
fn an_empty_dispatch_runs_nothing() {
    let kernel = Kernel::parse(&source("", "out[g] = 1;")).unwrap();
    let run = kernel
        .dispatch([u32::MAX, u32::MAX, 0])
        .output("out", 0)
        .run()
        .unwrap();
    assert!(run.writes("out").is_empty());
}

#[test]
fn what_is_too_large_is_refused() {
    assert_fault(
        dispatch("", "out[g] = 1;", u32::MAX, 4),
        Unsupported,
        None,
        &["1048576 threads"],
    );
    assert_fault(
        dispatch("", "out[g] = 1;", 1, usize::MAX),
        Unsupported,
        None,
        &["4194304 words"],
    );
    let fault = Kernel::parse("@compute @workgroup_size(64, 32) fn main() {}").unwrap_err();
    assert!(
        fault
            .to_string()
            .contains("1024 threads in a workgroup, not 2048"),
        "{fault}"
    );
}

const TILED_PRODUCT: &str = "
    @group(0) @binding(0) var<uniform> size: vec3u;
    @group(0) @binding(1) var<storage> a: array<f32>;
    @group(0) @binding(2) var<storage> b: array<f32>;
    @group(0) @binding(3) var<storage, read_write> out: array<f32>;
    var<workgroup> left: array<array<f32, 16>, 16>;
    var<workgroup> right: array<array<f32, 16>, 16>;

    @compute @workgroup_size(16, 16)
    fn main(@builtin(global_invocation_id) at: vec3u, @builtin(local_invocation_id) me: vec3u) {
        let rows = size.x; let inner = size.y; let columns = size.z;
        var sum = 0.0;
        for (var start = 0u; start < inner; start += 16) {
            left[me.y][me.x] = 0.0;
            right[me.y][me.x] = 0.0;
            if at.y < rows && start + me.x < inner { left[me.y][me.x] = a[at.y * inner + start + me.x]; }
            if at.x < columns && start + me.y < inner { right[me.y][me.x] = b[(start + me.y) * columns + at.x]; }
            workgroupBarrier();
            for (var k = 0; k < 16; k++) { sum += left[me.y][k] * right[k][me.x]; }
            workgroupBarrier();
        }
        if at.y < rows && at.x < columns { out[at.y * columns + at.x] = sum; }
    }";

#[test]
fn a_tiled_product_is_right_and_reads_each_tile_once() {
    let numbers = |count, period| (0..count).map(|n| (n % period) as f32).collect::<Vec<_>>();
    let (a, b) = (numbers(40 * 50, 7), numbers(50 * 35, 11));
    let kernel = Kernel::parse(TILED_PRODUCT).unwrap();
    let inputs = kernel
        .dispatch([3, 3, 1])
        .input("size", &[40, 50, 35])
        .input("a", &a)
        .input("b", &b);
    let run = inputs.output("out", 40 * 35).run().unwrap();

    let element = |n: usize| {
        (0..50)
            .map(|k| a[n / 35 * 50 + k] * b[k * 35 + n % 35])
            .sum()
    };
    assert_eq!(
        run.output::<f32>("out"),
        (0..40 * 35).map(element).collect::<Vec<f32>>()
    );
    assert_eq!(run.reads("a").iter().sum::<usize>(), 3 * a.len());
    assert_eq!(run.reads("left"), [64; 9 * 256]);
    assert_eq!((run.barriers(), kernel.workgroup_bytes()), (8, 2048));
}
