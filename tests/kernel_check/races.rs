//! Races, and right programs that look like them.

use matchstick::kernel_check::FaultKind::Race;

use crate::{assert_fault, dispatch, output, run};

#[test]
fn a_missing_barrier_is_a_race_and_not_an_unwritten_read() {
    let fault = run("tile[i] = x[i];\nout[i] = tile[3 - i];").unwrap_err();
    let expected = "\
two threads race on `tile[3]`
  thread (3, 0, 0) of workgroup (0, 0, 0) writes it:
     2 | tile[i] = x[i];
  thread (0, 0, 0) of workgroup (0, 0, 0) reads it:
     3 | out[i] = tile[3 - i];
Either could come first. If both need this word, put a workgroupBarrier() between them.";
    assert_eq!((fault.kind(), fault.line()), (Race, Some(2)));
    assert_eq!(fault.to_string(), expected);
}

#[test]
fn a_race_is_found_though_the_result_is_right() {
    let body = "if i == 0 { tile[0] = 7; }\nout[i] = tile[0];";
    assert_fault(
        run(body),
        Race,
        Some(3),
        &["`tile[0]`", "(1, 0, 0) of workgroup (0, 0, 0) reads"],
    );
}

#[test]
fn writing_the_same_value_is_a_race() {
    assert_fault(
        run("tile[2] = 7;"),
        Race,
        Some(2),
        &["`tile[2]`", "only one thread"],
    );
}

#[test]
fn overwriting_needs_a_barrier_after_the_reads() {
    let body = |barrier| {
        format!(
            "tile[i] = x[i]; workgroupBarrier();\nout[i] = tile[3 - i]; {barrier}\ntile[i] = 0;"
        )
    };
    assert_fault(
        run(&body("")),
        Race,
        Some(3),
        &["`tile[1]`", "4 | tile[i] = 0;"],
    );
    assert_eq!(output("", &body("workgroupBarrier();")), [40, 30, 20, 10]);
}

#[test]
fn a_writer_s_own_read_does_not_hide_another_s() {
    for writer in 0..4 {
        let body = format!(
            "tile[i] = 0; workgroupBarrier();\nout[i] = tile[0]; storageBarrier();\nif i == {writer} {{ tile[0] = 1; }}"
        );
        assert_fault(run(&body), Race, Some(4), &["`tile[0]`"]);
    }
}

#[test]
fn each_barrier_orders_only_its_own_memory() {
    let shared = |barrier| format!("tile[i] = x[i];\n{barrier}();\nout[i] = tile[3 - i];");
    assert_fault(
        run(&shared("storageBarrier")),
        Race,
        Some(4),
        &["put a workgroupBarrier()"],
    );
    assert_eq!(output("", &shared("workgroupBarrier")), [40, 30, 20, 10]);

    let stored =
        |barrier| format!("out[i] = x[i];\n{barrier}();\nif i == 0 {{ out[0] += out[3]; }}");
    assert_fault(
        run(&stored("workgroupBarrier")),
        Race,
        Some(4),
        &["`out[3]`", "put a storageBarrier()"],
    );
    assert_eq!(output("", &stored("storageBarrier")), [50, 20, 30, 40]);
}

#[test]
fn nothing_orders_workgroups() {
    let phrases = ["workgroup (1, 0, 0)", "workgroup (0, 0, 0)", "No barrier"];
    let late_write = "if g < 4 { out[i] = 1; } storageBarrier();\nif g == 4 { out[0] = 2; }";
    assert_fault(dispatch("", late_write, 2, 4), Race, Some(3), &phrases);
    let early_read = "if g == 0 { let peek = out[7]; } storageBarrier();\nout[g] = 1;";
    assert_fault(dispatch("", early_read, 2, 8), Race, Some(3), &phrases);
}

#[test]
fn a_later_read_does_not_hide_another_workgroup_s() {
    let source = crate::source(
        "",
        "let v = out[0]; storageBarrier();\nif g == 4 { out[0] += v; }",
    );
    let kernel = matchstick::kernel_check::Kernel::parse(&source).unwrap();
    let result = kernel.dispatch([2, 1, 1]).input("out", &[1_u32]).run();
    assert_fault(result, Race, Some(3), &["workgroup (0, 0, 0) reads"]);
}

#[test]
fn addresses_are_named_as_in_the_source() {
    let items =
        "struct Cell { tag: u32, at: vec3f } var<workgroup> cells: array<array<Cell, 5>, 4>;";
    assert_fault(
        dispatch(items, "cells[3][4].at.y = 1.0;", 1, 0),
        Race,
        Some(2),
        &["`cells[3][4].at.y`"],
    );
}

#[test]
fn shared_reads_and_a_thread_s_own_words_are_no_race() {
    let body =
        "tile[i] = x[0]; tile[i] += i; workgroupBarrier(); out[g] = tile[3]; out[g] += tile[i];";
    let run = dispatch("", body, 2, 8).unwrap();
    assert_eq!(run.output::<u32>("out"), [23, 24, 25, 26, 23, 24, 25, 26]);
}

#[test]
fn a_tree_needs_its_barrier() {
    let body = |barrier| {
        format!(
            "tile[i] = x[i]; workgroupBarrier();
             for (var half = 2u; half > 0; half /= 2) {{
                 if i < half {{ tile[i] += tile[i + half]; }} {barrier}
             }}
             if i == 0 {{ out[0] = tile[0]; }}"
        )
    };
    let run = dispatch("", &body("workgroupBarrier();"), 1, 1).unwrap();
    assert_eq!((run.output::<u32>("out"), run.barriers()), (vec![100], 3));
    assert_fault(dispatch("", &body(""), 1, 1), Race, Some(4), &["`tile[1]`"]);
}

#[test]
fn atomics_do_not_race() {
    let body = "if i == 0 { atomicStore(&total, 0u); } workgroupBarrier();
        atomicAdd(&total, x[i]); let early = atomicLoad(&total); workgroupBarrier();
        out[i] = atomicLoad(&total);";
    assert_eq!(output("var<workgroup> total: atomic<u32>;", body), [100; 4]);
}
