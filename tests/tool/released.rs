//! What users stored with a release still opens. See `tests/released`.

use std::path::Path;

use serde_json::Value;

use crate::folder::{CHECKOUT, Folder};
use crate::older::BASE;

const ENGINE: &str = "src/tensor/autograd/engine.rs";

/// A fresh copy of a fixture for one `purpose`, and the fixture itself.
fn copy(name: &str, purpose: &str) -> (Folder, Folder) {
    let stored = Folder(Path::new(CHECKOUT).join("tests/released").join(name));
    let folder = Folder::empty(&format!("released {} {purpose}", name.replace('/', " ")));
    for file in stored.files() {
        folder.write(&file, std::fs::read(stored.0.join(&file)).unwrap());
    }
    (folder, stored)
}

/// The same for a workspace, whose fixture holds only what its student changed.
fn workspace(name: &str, purpose: &str) -> (Folder, Folder, Value) {
    let (folder, stored) = copy(name, purpose);
    for record in [BASE, "matchstick.toml"] {
        let shared = stored.0.with_file_name("workspace").join(record);
        folder.write(record, std::fs::read(shared).unwrap());
    }
    let base: Value = folder.base().parse().unwrap();
    for (path, text) in base["files"].as_object().unwrap() {
        if !folder.0.join(path).exists() {
            folder.write(path, text.as_str().unwrap());
        }
    }
    (folder, stored, base["files"].clone())
}

#[test]
fn a_workspace_keeps_its_work_its_verdicts_and_its_hints() {
    for release in ["0.1.0", "0.2.0"] {
        keeps_its_work(&format!("{release}/workspace"));
    }
}

fn keeps_its_work(name: &str) {
    let (folder, stored, _) = workspace(name, "updated");
    folder.tool("update").ends(0, &[]).lacks("filled in");
    for new in [ENGINE, "src/builds/autodiff/engine.rs"] {
        assert!(folder.read(new).contains("todo!"), "{new}");
    }
    assert_eq!(folder.read("notes.md"), stored.read("notes.md"));
    for (path, work) in [
        ("src/operators/lists.rs", "// My first fold."),
        ("src/tensor_data/indexing.rs", "fn step_of("),
        ("src/tensor_data/broadcast.rs", "// Half done."),
    ] {
        assert!(folder.read(path).contains(work), "{path} lost {work:?}");
    }
    let status = folder.tool("status").ends(0, &["passed 1 of"]).text;
    for (task, standing) in [
        ("0.1", "not started"),
        ("0.3", "passed on code borrowed for 0.1"),
        ("2.1", "passed"),
        ("2.2", "failed"),
    ] {
        let line = status.lines().find(|line| line.contains(task)).unwrap();
        assert!(line.contains(standing), "{line}");
    }
    folder.tool("hint 2.2").ends(0, &["Hint 2 of 3"]);
}

#[test]
fn a_student_who_is_past_the_engine_is_given_it() {
    for (gone, is_past) in [
        ("", true),
        // The first has begun 2.4 and gone on, and the second is still at it.
        ("views", true),
        ("views pool ../exercises/embedding ../grid/ring", false),
    ] {
        let (folder, _, given) = workspace("0.1.0/every_module", "past the engine");
        for name in gone.split_whitespace() {
            let path = format!("src/tensor/{name}.rs").replace("tensor/../", "");
            folder.write(&path, given[&path].as_str().unwrap());
        }
        let report = folder.tool("update").ends(0, &[]).text;
        let is_filled = folder.read(ENGINE) == Folder(CHECKOUT.into()).read(ENGINE);
        let is_told = report.contains(ENGINE) && report.contains("filled in for you");
        assert_eq!((is_filled, is_told), (is_past, is_past), "{gone}: {report}");
        folder.tool("update").ends(0, &[]).lacks("filled in");
    }
}

#[test]
fn a_submission_with_no_root_is_not_given_the_engine() {
    let work = Folder::workspace("no engine", "--solved");
    for file in [ENGINE, "src/lib.rs"] {
        std::fs::remove_file(work.0.join(file)).unwrap();
    }
    work.write("own.toml", "format = 1\nname = 'a'\nassign = ['2.4']");
    let mut grade = Folder::tool_command("grade . --course own.toml");
    grade.env("MATCHSTICK_CACHE", work.0.join("target/cache"));
    work.run(&mut grade)
        .ends(0, &["0 of", "engine.rs is missing"]);
}

#[test]
fn an_engine_that_the_grader_lent_is_not_flagged_as_a_copy() {
    let folder = Folder::empty("lent engine");
    let engine = Folder(CHECKOUT.into()).read(ENGINE);
    folder.write(&format!("new/{ENGINE}"), engine);
    // Neither has `src/lib.rs`, or enough of the task to be built.
    let begun = "fn permute_backward() {}";
    folder.write("old/src/tensor/views.rs", begun);
    folder.write("new/src/tensor/ops/views.rs", begun);
    for (name, is_flagged) in [("old", false), ("new", true)] {
        let mut grade = Folder::tool_command(&format!("grade {name}"));
        let report = folder.run(grade.env("MATCHSTICK_CACHE", "cache"));
        let text = report.ends(0, &["0 of"]).text;
        assert_eq!(text.contains("matches the reference"), is_flagged, "{text}");
    }
}

/// The tasks that are done in `every_module`.
const DONE: [&str; 9] = [
    "0.1", "1.1", "2.1", "2.4", "3.7", "4.3", "5.1", "6.5", "7.4",
];

/// Its files that move, by how their paths begin, and where they go.
const MOVED: &[(&str, &str)] = &[
    ("src/exercises/embedding", "src/tensor/functional/embedding"),
    ("src/grid/error", "given/grid/error"),
    ("src/tensor/arithmetic", "src/tensor/ops/arithmetic"),
    ("src/tensor/elementwise", "src/tensor/ops/elementwise"),
    ("src/tensor/matmul", "src/tensor/ops/matmul"),
    ("src/tensor/pool", "src/tensor/functional/pool"),
    ("src/tensor/reductions", "src/tensor/ops/reductions"),
    ("src/tensor/unbroadcast", "src/tensor/autograd/unbroadcast"),
    ("src/tensor/views", "src/tensor/ops/views"),
];

/// The paths in its student's lines whose meaning those moves would change.
const MENDED: &[(&str, &str)] = &[
    ("super::super::Tensor", "crate::tensor::Tensor"),
    ("super::Tensor", "crate::tensor::Tensor"),
    ("super::toolbox", "crate::tensor::toolbox"),
    ("super::keepdim", "crate::tensor::keepdim"),
    ("super::width_of", "crate::exercises::width_of"),
    ("fn width_of", "pub(crate) fn width_of"),
    ("{Tensor, pool}", "{Tensor, functional::pool}"),
    ("pub(super) fn rank_of", "pub(in crate::tensor) fn rank_of"),
];

fn replaced(text: &str, changes: &[(&str, &str)]) -> String {
    let change = |text: String, (old, new): &(&str, &str)| text.replace(old, new);
    changes.iter().fold(text.into(), change)
}

#[test]
#[ignore = "builds every stage twice"]
fn work_in_every_module_is_graded_as_it_is_and_passes_after_an_update() {
    let (folder, stored, given) = workspace("0.1.0/every_module", "graded");
    let mut grade = Folder::tool_command("grade --format json .");
    grade.env("MATCHSTICK_CACHE", folder.0.join("target/cache"));
    let output = grade.current_dir(&folder.0).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    for task in report["tasks"].as_array().unwrap() {
        let is_done = DONE.contains(&task["id"].as_str().unwrap());
        assert_eq!(task["score"] == task["max_score"], is_done, "{task}");
        assert_ne!(task["status"], "failed", "{task}");
    }
    let flags = report["flags"].to_string();
    assert!(!flags.contains("backpropagate"), "{flags}");
    let passed = DONE.map(|task| [task, "passed"]).concat();
    let all_passed = |command| folder.tool(command).ends(0, &passed).lacks("not checked");
    all_passed("status");
    folder
        .tool("run points")
        .ends(2, &["matchstick update` first"]);

    let report = folder.tool("update").ends(0, &["moved"]).lacks("Look at");
    assert!(report.text.lines().count() < 30, "{}", report.text);
    for old in stored.files().iter().filter(|path| path.ends_with(".rs")) {
        let new = replaced(old, MOVED);
        assert!(new == *old || !folder.0.join(old).exists(), "{old}");
        let (now, given) = (folder.read(&new), given[old].as_str().unwrap_or_default());
        for line in stored.read(old).lines() {
            let is_in = |text: &str, line: &str| text.lines().any(|other| other == line);
            let is_kept = is_in(given, line) || is_in(&now, &replaced(line, MENDED));
            assert!(is_kept, "{new} lost {line:?}");
        }
    }
    for emptied in ["src/viz", "src/tensor/pool", "src/tensor_ops/gpu"] {
        assert!(!folder.0.join(emptied).exists(), "{emptied}");
    }
    all_passed("status").lacks("behind");
    folder.tool("check --all").ends(1, &passed).lacks("failed");
}

#[test]
fn a_course_file_keeps_its_tasks_points_tests_and_questions() {
    keeps_its_tasks("0.1.0/class", "0 of 15 tasks");
    keeps_its_tasks("0.2.0/class", "0 of 17 tasks");
}

fn keeps_its_tasks(name: &str, standing: &str) {
    let (instructor, _) = copy(name, "handed out");
    instructor
        .tool("rubric course.toml")
        .ends(0, &["Diamonds (5 points)", "of 15"]);
    instructor
        .tool("new student --course course.toml")
        .ends(0, &["Wrote"]);
    let student = Folder(instructor.0.join("student"));
    let lines = ["1.4", "30 points", "2.4", "25 points", standing];
    student.tool("status").ends(0, &lines);
    student.tool("solution 2.1").ends(2, &["solutions off"]);
    let added = Folder(student.0.join("tests/course/task2_1")).files();
    assert!(added.len() == 1 && added[0].starts_with("class_tests"));
}

#[test]
fn a_course_file_of_format_1_assigns_no_newer_task_unasked() {
    let (folder, _, _) = workspace("0.1.0/workspace", "assigned");
    let tasks = |format: u32, assign: &str| {
        folder.write(
            "own.toml",
            format!("format = {format}\nname = 'a'\n{assign}"),
        );
        // This holds no submission, so nothing is built.
        let mut grade = Folder::tool_command("grade book --course own.toml --format json");
        grade
            .env("MATCHSTICK_CACHE", "cache")
            .current_dir(&folder.0);
        let report: Value = serde_json::from_slice(&grade.output().unwrap().stdout).unwrap();
        let count = report["tasks"].as_array().unwrap().len();
        (count, report["max_score"].as_u64().unwrap())
    };
    assert_eq!(tasks(1, ""), (50, 725));
    assert_eq!(tasks(1, "assign = [2, '3']").0, 14);
    assert_eq!(tasks(1, "assign = [2, '2.8']").0, 8);
    assert_eq!(tasks(2, "assign = [2, '3']").0, 17);
}
