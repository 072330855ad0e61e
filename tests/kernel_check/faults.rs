//! Every fault but races and bindings, beside right programs that look like them.

use matchstick::kernel_check::FaultKind::*;
use matchstick::kernel_check::Kernel;

use crate::{assert_fault, dispatch, output, run};

#[test]
fn bad_source_is_invalid() {
    assert_fault(run("\nout[i] = nothing;"), Invalid, Some(3), &["nothing"]);
    assert_fault(run("\nx[i] = 1u;"), Invalid, Some(3), &["x[i]"]);
    let entry = |name| format!("@compute @workgroup_size(1) fn {name}() {{}}");
    for (source, count) in [
        (String::new(), "has 0"),
        (entry("a") + &entry("b"), "has 2"),
    ] {
        let fault = Kernel::parse(&source).unwrap_err();
        assert_eq!((fault.kind(), fault.line()), (Invalid, None));
        assert!(fault.to_string().contains(count), "{fault}");
    }
}

#[test]
fn returning_before_a_barrier_diverges() {
    let phrases = [
        "(0, 0, 0) waits here",
        "thread (3, 0, 0) of workgroup (0, 0, 0) has returned",
    ];
    assert_fault(
        run("if i == 3 { return; }\nworkgroupBarrier();"),
        DivergentBarrier,
        Some(3),
        &phrases,
    );
    let first_returns = "if i == 0 { return; }\nstorageBarrier();";
    assert_fault(
        run(first_returns),
        DivergentBarrier,
        Some(3),
        &["(1, 0, 0) of workgroup (0, 0, 0) waits"],
    );
}

#[test]
fn a_skipped_barrier_is_blamed_and_not_the_race_that_follows() {
    let body = "if i < 2 { tile[i] = 1;\nworkgroupBarrier(); }\nout[i] = tile[0];";
    assert_fault(run(body), DivergentBarrier, Some(3), &["thread (2, 0, 0)"]);
}

#[test]
fn two_barriers_are_not_one() {
    let body = "if i < 2 { workgroupBarrier(); }\nelse { workgroupBarrier(); }";
    assert_fault(
        run(body),
        DivergentBarrier,
        Some(2),
        &["3 | else", "thread (2, 0, 0)"],
    );
}

#[test]
fn one_barrier_through_two_calls_is_two() {
    let result = dispatch(
        "fn wait() { workgroupBarrier(); }",
        "if i < 2 { wait(); }\nelse { wait(); }",
        1,
        0,
    );
    assert_fault(
        result,
        DivergentBarrier,
        Some(1),
        &["called from:\n     2 | if", "called from:\n     3 | else"],
    );
}

#[test]
fn one_barrier_on_two_turns_is_two() {
    let body = "for (var k = 0u; k < 4; k++) { for (var once = 0; once < 1; once++) {\nif k == i { workgroupBarrier(); }\n} }";
    assert_fault(
        run(body),
        DivergentBarrier,
        Some(3),
        &["on turn 1", "on turn 2", "2 | for"],
    );
}

#[test]
fn threads_may_part_between_barriers() {
    let body = "for (var turn = 0; turn < 2; turn++) {
            tile[i] = 0;
            for (var k = 0u; k < i; k++) { tile[i] += x[k]; }
            workgroupBarrier();
        }
        if i == 0 { out[0] = 1; return; }
        out[i] = tile[i];";
    assert_eq!(output("", body), [1, 10, 30, 60]);
}

#[test]
fn workgroups_may_pass_different_barriers() {
    let body = "if g / 4 == 1 { workgroupBarrier(); storageBarrier(); }";
    assert_eq!(dispatch("", body, 3, 0).unwrap().barriers(), 2);
}

#[test]
fn a_missing_guard_is_out_of_bounds() {
    let phrases = [
        "`out[6]`",
        "`out` has length 6",
        "thread (2, 0, 0) of workgroup (1, 0, 0)",
        "2 | out[g] = 1;",
    ];
    assert_fault(
        dispatch("", "out[g] = 1;", 2, 6),
        OutOfBounds,
        Some(2),
        &phrases,
    );
    assert_fault(
        run("out[i] = 1 +\nx[i32(i) - 1];"),
        OutOfBounds,
        Some(3),
        &["`x[-1]`"],
    );
    assert_fault(
        run("out[i] = x[i - 1];"),
        OutOfBounds,
        Some(2),
        &["`x[4294967295]`"],
    );
    assert_fault(run("out[i] = x[4];"), OutOfBounds, Some(2), &["`x[4]`"]);
}

#[test]
fn each_index_has_its_own_bound() {
    let items = "var<workgroup> square: array<array<u32, 16>, 16>;";
    let phrases = ["`square[0][16]`", "`square[0]` has length 16"];
    assert_fault(
        dispatch(items, "square[i][16 + i] = 1;", 1, 0),
        OutOfBounds,
        Some(2),
        &phrases,
    );
    assert_fault(
        dispatch(items, "square[0][16] = 1;", 1, 0),
        OutOfBounds,
        Some(2),
        &phrases[..1],
    );
}

#[test]
fn a_thread_s_own_arrays_have_bounds_too() {
    assert_fault(
        run("var mine: array<u32, 3>;\nmine[i] = 1;"),
        OutOfBounds,
        Some(3),
        &["`mine[3]`"],
    );
    assert_fault(
        run("let v = vec2(i, g);\nout[i] = v[i];"),
        OutOfBounds,
        Some(3),
        &["`v[2]`"],
    );
}

#[test]
fn short_circuits_guard_and_select_does_not() {
    assert_eq!(
        output("", "out[i] = u32(i < 3 && x[i + 1] > 20);"),
        [0, 1, 1, 0]
    );
    assert_eq!(
        output("", "out[i] = u32(i == 3 || x[i + 1] == 20);"),
        [1, 0, 0, 1]
    );
    assert_fault(
        run("out[i] = select(0u, x[i + 1], i < 3);"),
        OutOfBounds,
        Some(2),
        &["`x[4]`"],
    );
}

#[test]
fn unwritten_words_cannot_be_read() {
    let body = "if i < 3 { tile[i] = 1; } workgroupBarrier();\nout[i] = tile[3 - i];";
    assert_fault(
        run(body),
        UnwrittenRead,
        Some(3),
        &["`tile[3]`", "thread (0, 0, 0)"],
    );
    assert_fault(run("out[i] += 1;"), UnwrittenRead, Some(2), &["`out[0]`"]);
    let counter = dispatch("var<workgroup> n: atomic<u32>;", "atomicAdd(&n, 1u);", 1, 0);
    assert_fault(counter, UnwrittenRead, Some(2), &["`n`"]);
}

#[test]
fn an_unwritten_read_is_blamed_and_not_the_bad_index_that_follows() {
    assert_fault(
        run("let at = tile[i] - 1;\nout[i] = x[at];"),
        UnwrittenRead,
        Some(2),
        &["`tile[0]`"],
    );
}

#[test]
fn a_workgroup_inherits_no_memory() {
    let body = "if g < 4 { tile[i] = 1; } workgroupBarrier();\nout[g] = tile[i];";
    assert_fault(
        dispatch("", body, 2, 8),
        UnwrittenRead,
        Some(3),
        &["workgroup (1, 0, 0)"],
    );
}

#[test]
fn every_word_of_an_output_must_be_written() {
    assert_fault(
        dispatch("", "out[i] = 0;", 1, 6),
        UnwrittenOutput,
        Some(1),
        &["`out[4]`", "2 of its 6"],
    );
    assert_fault(
        run(""),
        UnwrittenOutput,
        None,
        &["`out`", "does not use it"],
    );
}

#[test]
fn an_endless_loop_is_blamed_and_not_those_around_or_inside_it() {
    let body = "for (var once = 0; once < 1; once++) {
        for (var k = 3u; k >= 0; k--) {
            for (var inner = 0; inner < 100000; inner++) {}
        } }";
    assert_fault(
        run(body),
        EndlessLoop,
        Some(3),
        &["thread (0, 0, 0)", "k >= 0"],
    );
}

#[test]
fn an_endless_loop_of_barriers_is_found() {
    let kernel =
        Kernel::parse("@compute @workgroup_size(256) fn main() {\nloop { workgroupBarrier(); } }");
    assert_fault(
        kernel.unwrap().dispatch([9, 9, 1]).run(),
        EndlessLoop,
        Some(2),
        &[],
    );
}

#[test]
fn a_long_loop_is_not_endless() {
    assert_eq!(
        output("", "var n = 0u; while n < 100000 { n++; } out[i] = n;"),
        [100_000; 4]
    );
}

#[test]
fn what_is_unsupported_is_named() {
    for (items, body, name) in [
        ("", "let m = mat2x2f(vec2f(f32(i)), vec2f());", "mat2x2"),
        ("enable f16;", "let h = f16(i);", "f16"),
        ("", "out[i] = pack4x8unorm(vec4f(f32(i)));", "pack4x8unorm"),
        ("", "out[i] = subgroupAdd(i);", "subgroupAdd"),
        ("", "textureBarrier();", "textureBarrier"),
        (
            "@group(1) @binding(0) var t: texture_2d<f32>;",
            "out[i] = textureDimensions(t).x;",
            "texture",
        ),
        (
            "",
            "var huge: array<u32, 100000000>; huge[i] = 1;",
            "65536 words",
        ),
        (
            "var<workgroup> huge: array<u32, 100000000>;",
            "huge[i] = 1;",
            "65536 words",
        ),
    ] {
        assert_fault(dispatch(items, body, 1, 4), Unsupported, Some(2), &[name]);
    }
    assert_fault(
        dispatch("override n: u32;", "out[i] = n;", 1, 4),
        Unsupported,
        None,
        &["`n`"],
    );
}

#[test]
fn calls_that_multiply_are_refused() {
    let double = |n| format!("fn f{n}() {{ f{0}(); f{0}(); }}", n - 1);
    let items = "fn f0() {}".to_owned() + &(1..=40).map(double).collect::<String>();
    assert_fault(
        dispatch(&items, "f40();", 1, 0),
        Unsupported,
        Some(1),
        &["instructions"],
    );
}
