//! The audit can fail: each kind of fault is planted in a copy of the course, and must be named.

#[cfg(unix)]
use serde_json::json;

use crate::folder::{CHECKOUT, Folder};

/// Whether a path or a line of code names a task after module 2.
fn is_of_a_later_module(text: &str) -> bool {
    let starts = ["tasks/", "/task", "/module", "mod task"];
    (3..10).any(|module| {
        starts
            .iter()
            .any(|start| text.contains(&format!("{start}{module}")))
    })
}

/// The course as far as module 2, which is quicker to build than the whole.
fn copy_of_the_course(name: &str) -> Folder {
    let copy = Folder::empty(name);
    for part in [
        "book/src",
        "examples",
        "src",
        "tasks",
        "template",
        "tests/course",
    ] {
        for file in Folder([CHECKOUT, part].iter().collect()).files() {
            let path = format!("{part}/{file}");
            if !is_of_a_later_module(&path) {
                copy.solve(&path);
            }
        }
    }
    for file in ["Cargo.lock", "benches/kernels.rs", "book/book.toml"] {
        copy.solve(file);
    }
    let modules = copy.read("tests/course/main.rs");
    let (before, _) = modules.split_once("mod task3_1;").unwrap();
    // The feature above that line goes with it.
    copy.write(
        "tests/course/main.rs",
        before.rsplit_once("#[cfg").unwrap().0,
    );
    copy
}

fn wrong(message: &str, body: &str) -> String {
    format!("//! Mistake: planted\n//! Message: {message}\nfn index_to_position() {{ {body} }}")
}

fn entry(rest: &str) -> String {
    format!("[planted]\nmistake = 'planted'\nmessage = 'cause'\n{rest}\n")
}

#[test]
fn an_edit_that_does_not_fit_is_named() {
    let (course, list) = (copy_of_the_course("edits"), "tasks/2.3/wrong.toml");
    for (rest, words) in [
        ("edit.map = '- gone();'", "these lines are not in it"),
        ("edit.map = '- }'", "2 times, so add a line of context"),
        ("edit.add = '- x + y'", "`add` is not one of the task's"),
        ("edit = {}", "it edits no hole"),
        ("base = 'gone.rs'\nedit.map = ''", "tasks/2.3/gone.rs"),
        ("edits.map = ''", "unknown field `edits`"),
    ] {
        course.write(list, entry(rest));
        course.tool("audit 2.3").ends(2, &[list, words]);
    }
}

#[test]
fn a_faulty_manifest_is_named() {
    let manifest = "tasks/2.1/task.toml";
    for (old, new, words) in [
        (
            "\"to_index\"",
            "\"to_indices\"",
            "0 functions called `to_indices`",
        ),
        ("requires = []", "requires = [\"2.2\"]", "not earlier"),
        (
            "requires = []",
            "requires = [\"1.6\"]",
            "requires elective 1.6",
        ),
        ("tensor_data/indexing.rs", "operators.rs", "already holds"),
        ("indexing.rs", "indexing.wgsl", "none if it is WGSL"),
        ("points =", "pionts =", "unknown field `pionts`"),
    ] {
        let course = copy_of_the_course("manifests");
        course.edit(manifest, old, new);
        course.tool("audit").ends(2, &[manifest, words]);
    }
}

#[test]
#[ignore = "builds the library twice more"]
fn every_planted_fault_is_found() {
    let course = copy_of_the_course("unsound");
    let append = |path: &str, text: &str| course.write(path, course.read(path) + text);
    let test = |name: &str, body: &str| {
        format!("#[test] fn {name}() {{ grade(\"\", || {{ {body} }}); }}\n")
    };

    let right = "(0..index.len()).map(|i| index[i] * strides[i]).sum()";
    course.write("tasks/2.1/wrong/planted_right.rs", wrong("cause", right));
    course.write("tasks/2.1/wrong/planted_vague.rs", wrong("never said", "0"));
    let harmless = r#"edit.to_index = "- let mut rest = ordinal;\n+ let mut rest = ordinal + 0;""#;
    append("tasks/2.1/wrong.toml", &entry(harmless));
    course.write(
        "tasks/2.1/right/planted_wrong.rs",
        "fn index_to_position() { 0 }",
    );
    append("tests/course/task2_1.rs", &test("asserts_nothing", ""));
    let later = "matchstick::exercises::views::is_dense(&[], &[]);";
    append("tests/course/task2_2.rs", &test("looks_ahead", later));
    append(
        "tests/course/task2_3.rs",
        &test("needs_more", "matchstick::operators::neg(1.0);"),
    );
    append("tests/course/task2_4.rs", &test("always_fails", "panic!()"));
    append("src/exercises/views.rs", "pub fn untested() {}");
    course.edit(
        "tasks/2.6/task.toml",
        "functions = [",
        "functions = [\"untested\", ",
    );
    std::fs::remove_dir_all(course.0.join("tasks/2.7/wrong")).unwrap();
    std::fs::remove_file(course.0.join("tasks/2.7/wrong.toml")).unwrap();
    course.edit(
        "book/src/module2/task2_7.md",
        "{{#task 2.7}}",
        "```rust\nassert!(false);\n```",
    );
    append(
        "book/src/index.md",
        &format!(
            "```text\n{}```",
            course.read("src/tensor_data/broadcast.rs")
        ),
    );
    append("src/random.rs", "fn NotSnakeCase() {}");

    // The whole audit tries these.
    for task in ["2.2", "2.3", "2.4", "2.6"] {
        let folder = course.0.join("tasks").join(task);
        std::fs::remove_file(folder.join("wrong.toml")).unwrap();
        let _ = std::fs::remove_dir_all(folder.join("wrong"));
    }

    let findings = [
        "the body of `shape_broadcast` is in book/src/index.md",
        "asserts_nothing passes while the task is blank",
        "wrong.toml [planted] passes the tests",
        "planted_right.rs passes the tests",
        "planted_vague.rs fails without \"never said\"",
        "planted_wrong.rs is rejected",
        "it fails while later tasks are blank, at looks_ahead",
        "it needs a task that `requires` leaves out, at needs_more",
        "the reference fails, at always_fails",
        "2.5 A network of tensors, with",
        "wrong solutions: sound",
        "the tests pass while `untested` is blank",
        "fewer than 3 wrong solutions",
        "needs the line `{{#task 2.7}}`",
        "the book's Rust runs: UNSOUND",
        "a blank workspace builds without warnings: UNSOUND",
    ];
    course.tool("audit 2").ends(1, &findings);
    course.write(
        "tasks/2.1/wrong/planted_right.rs",
        wrong("cause", "\"text\""),
    );
    course.tool("audit 2.1").ends(
        1,
        &[
            "UNSOUND",
            "in tasks/2.1/wrong/planted_right.rs",
            "mismatched types",
        ],
    );
}

#[cfg(unix)]
#[test]
#[ignore = "builds the library once more"]
fn a_mutant_is_caught_left_out_or_accounted_for() {
    use std::os::unix::fs::PermissionsExt;

    let (course, file) = (copy_of_the_course("mutants"), "src/operators.rs");
    let line = 1 + (course.read(file).lines().position(|it| it == "    x + y")).unwrap();
    let list = ["-", "&&", "+ 0.0 +"].map(|replacement| {
        let [start, end] = [7, 8].map(|column| json!({"line": line, "column": column}));
        json!({"file": file, "span": {"start": start, "end": end}, "replacement": replacement})
    });
    course.write(
        "cargo-mutants",
        format!("#!/bin/sh\necho '{}'", json!(list)),
    );
    let mock = course.0.join("cargo-mutants");
    std::fs::set_permissions(mock, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", course.0.display(), std::env::var("PATH").unwrap());
    let audit = |account: &str| {
        course.write("tasks/0.1/survivors.toml", account);
        course.run(Folder::tool_command("audit --mutants 0.1").env("PATH", &path))
    };
    let survivor = "\"add: x + 0.0 + y\"";
    let findings = [
        "1 mutants do not compile",
        "1 of 2 caught",
        survivor,
        "survives",
    ];
    audit("").ends(1, &findings);
    audit(&format!("missed.{survivor} = 'Why'")).ends(1, &["1 of 2 caught"]);
    audit(&format!("equivalent.{survivor} = 'Why'")).ends(0, &["1 of 1 caught", "1 equivalent"]);
    audit(&format!(
        "equivalent = {{ {survivor} = 'Why', gone = 'Why' }}"
    ))
    .ends(1, &["\"gone\" is listed, but does not survive"]);
}
