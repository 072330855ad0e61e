//! What users stored with a release still opens. See `tests/released`.

use std::path::Path;

use serde_json::Value;

use crate::folder::{CHECKOUT, Folder};

/// A fresh copy of a fixture, and the fixture itself.
fn copy(name: &str) -> (Folder, Folder) {
    let stored = Folder(Path::new(CHECKOUT).join("tests/released/0.1.0").join(name));
    let folder = Folder::empty(&format!("released {name}"));
    for file in stored.files() {
        folder.write(&file, std::fs::read(stored.0.join(&file)).unwrap());
    }
    (folder, stored)
}

#[test]
fn a_workspace_keeps_its_work_its_verdicts_and_its_hints() {
    let (folder, stored) = copy("workspace");
    let base: Value = folder.base().parse().unwrap();
    for (path, text) in base["files"].as_object().unwrap() {
        if !folder.0.join(path).exists() {
            folder.write(path, text.as_str().unwrap());
        }
    }
    folder.tool("update").ends(0, &[]);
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
fn a_course_file_keeps_its_tasks_points_tests_and_questions() {
    let (instructor, _) = copy("class");
    instructor
        .tool("rubric course.toml")
        .ends(0, &["Diamonds (5 points)", "of 15"]);
    instructor
        .tool("new student --course course.toml")
        .ends(0, &["Wrote"]);
    let student = Folder(instructor.0.join("student"));
    let lines = ["1.4", "30 points", "2.4", "25 points", "0 of 15 tasks"];
    student.tool("status").ends(0, &lines);
    student.tool("solution 2.1").ends(2, &["solutions off"]);
    let added = Folder(student.0.join("tests/course/task2_1")).files();
    assert!(added.len() == 1 && added[0].starts_with("class_tests"));
}
