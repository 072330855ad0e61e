//! The course file, and what an instructor hands out and uploads.

use std::process::Command;

use crate::folder::{CHECKOUT, Folder};
use crate::older::BASE;

const INDEXING: &str = "src/tensor_data/indexing.rs";

/// A folder with the sample course file in `class`.
fn instructor(name: &str) -> Folder {
    let folder = Folder::empty(name);
    folder.tool("class class").ends(0, &["Wrote"]);
    folder
}

fn hand_out(instructor: &Folder) -> Folder {
    instructor
        .tool("new student --course class/course.toml")
        .ends(0, &["Wrote"]);
    Folder(instructor.0.join("student"))
}

#[test]
fn a_student_gets_the_questions_but_no_rubric_or_hidden_test() {
    let instructor = instructor("handed out");
    instructor.edit("class/course.toml", "Counts paths", "Tallies paths");
    instructor
        .tool("rubric class/course.toml")
        .ends(0, &["Diamonds (5 points)", "2: Tallies paths", "of 15"]);
    let student = hand_out(&instructor);
    assert!(student.read("answers.md").contains("## Biases (5 points)"));
    for file in student.files() {
        let text = match file == BASE {
            true => student.base(),
            false => student.read(&file),
        };
        // The manual says how such a file is named.
        let text = text.replace("`hidden_testsN.rs`", "");
        for private in ["Tallies", "an_ordinal_comes_back", "hidden_tests"] {
            assert!(!text.contains(private), "{file} has {private}");
        }
        let recommends = file.starts_with("book/") && text.contains("matchstick solution");
        assert!(!recommends, "{file}");
    }
    let lines = [
        "30 points  not started",
        "not started, extra credit",
        "0 points  given",
        "0 of 17 tasks",
        "of 180 points",
    ];
    student.tool("status").ends(0, &lines);
}

#[test]
fn a_week_is_graded_by_a_list_and_a_forgotten_course_file_is_noticed() {
    let instructor = instructor("weekly");
    hand_out(&instructor);
    let grade = |options: &str| {
        let mut command = Folder::tool_command(&format!("grade student --format json {options}"));
        instructor.run(command.env("MATCHSTICK_CACHE", "cache"))
    };
    let week = ["\"max_score\":55", "1.4", "2.4"];
    grade("--course class/course.toml --only 2.4,1.4 --only 1.4")
        .ends(0, &week)
        .lacks("warning");
    grade("--course class/course.toml --only 1.4,3").ends(2, &["assigns nothing in 3"]);
    grade("--only 0.1").ends(0, &["student was made for a class. Without --course"]);
}

#[test]
fn solutions_are_off_for_assigned_tasks_only() {
    let instructor = instructor("solutions off");
    let refusal = ["is assigned", "turned solutions off"];
    let student = hand_out(&instructor);
    for option in ["--solved", "--start 0.2"] {
        let line = format!("new other --course class/course.toml {option}");
        instructor.tool(&line).ends(2, &refusal);
        student
            .tool(&format!("new ../other {option}"))
            .ends(2, &refusal);
    }
    assert!(!instructor.0.join("other").exists());
    student.tool("solution 2.1").ends(2, &refusal);
    student.tool("solution 2.6").ends(0, &["fn "]);
    for _ in 0..3 {
        student.tool("hint 2.1").lacks("matchstick solution");
    }
    student.tool("hint 2.1").ends(0, &["That was the last."]);
}

#[test]
fn what_is_not_assigned_is_given_and_passed_over() {
    let instructor = Folder::empty("unassigned");
    // As Notepad saves it.
    let file = "\u{feff}format = 1\r\nname = 'a'\r\nassign = [1, '3.2']\r\n";
    instructor.write("class/course.toml", file);
    let student = hand_out(&instructor);
    student.tool("status").ends(0, &["Next: task 1.1"]);
    student.write(INDEXING, "spoiled");
    student
        .tool("reset 2.1")
        .ends(0, &["as it was given again"]);
    assert_eq!(
        student.read(INDEXING),
        Folder(CHECKOUT.into()).read(INDEXING)
    );
    student.tool("status").ends(0, &["0 of 7 tasks"]);
}

#[test]
fn a_faulty_course_file_is_refused_with_the_cause() {
    let instructor = instructor("faulty");
    let sample = instructor.read("class/course.toml");
    for (old, new, cause) in [
        ("format = 3", "", "must say `format = 3`"),
        ("format = 3", "format = 4\nnew = 1", "newer matchstick"),
        ("Machine Learning Systems", "", "`name` is empty"),
        ("solutions =", "solution =", "unknown field `solution`"),
        ("[0, ", "[19, ", "there is no module 19"),
        ("[0, ", "[0.1, ", "write a task in quotes"),
        ("\"1.4\" = 30", "1.4 = 30", "write a task in quotes"),
        ("\"1.4\" = 30", "\"2.6\" = 30", "task 2.6 is not assigned"),
        ("\"1.4\" = 30", "\"1.4\" = -1", "needs a whole number"),
        ("task = \"2.1\"", "task = \"2.9\"", "there is no task 2.9"),
        ("task = \"2.1\"", "task = \"2.6\"", "2.6 is not assigned"),
        ("[0, ", "[\"0 electives\", ", "module 0 has no electives"),
        ("\"2.7\"]", "\"2.9\"]", "in `extra`: there is no task 2.9"),
        ("\"function\"", "\"half\"", "unknown variant `half`"),
        ("task = \"1.4\"", "task = \"3.1\"", "3.1 is not assigned"),
        ("images.rs", "gone.rs", "cannot read class/gone.rs"),
        ("\"Biases\"", "\"Diamonds\"", "two questions have the id"),
    ] {
        instructor.write("class/course.toml", sample.replacen(old, new, 1));
        instructor
            .tool("new student --course class/course.toml")
            .ends(2, &["class/course.toml", cause]);
    }
    assert!(!instructor.0.join("student").exists());
}

#[test]
fn the_guide_shows_the_sample_course_file() {
    let checkout = Folder(CHECKOUT.into());
    let guide = checkout.read("book/src/manual/teaching.md");
    let (_, rest) = guide.split_once("```toml\n").unwrap();
    let (shown, _) = rest.split_once("```").unwrap();
    assert!(shown.contains("[[questions]]"));
    assert!(
        checkout
            .read("template/class/course.toml")
            .starts_with(shown)
    );
}

#[test]
fn the_autograder_holds_its_scripts_the_class_and_a_package() {
    let instructor = instructor("autograder");
    instructor
        .tool("gradescope class/course.toml")
        .ends(2, &["must end in .zip"]);
    instructor
        .tool("gradescope a.zip --course class/course.toml --seed 7 --only 1.4,2 --minutes 20")
        .ends(0, &["Wrote"]);
    let file = std::fs::File::open(instructor.0.join("a.zip")).unwrap();
    let mut zip = zip::ZipArchive::new(file).unwrap();
    let source = Folder(instructor.0.join("source"));
    zip.extract(&source.0).unwrap();
    for script in ["setup.sh", "run_autograder"] {
        let mode = zip.by_name(script).unwrap().unix_mode().unwrap();
        assert_eq!(mode & 0o777, 0o755);
        assert!(source.read(script).starts_with("#!/bin/bash\n"));
    }
    assert_eq!(source.read("seed"), "7");
    assert_eq!(source.read("only"), "1.4,2.1,2.2,2.3,2.4,2.5,2.7");
    assert_eq!(source.read("deadline"), "1155");
    let hidden = source.read("class/tests/course/task2_1/hidden_tests2.rs");
    assert_eq!(hidden, instructor.read("class/round_trip.rs"));
    source.tool("rubric class/course.toml").ends(0, &["of 15"]);
    // The tool adds the instructor's tests when it grades, so they must not be there already.
    let tests = "tests/course/task2_1.rs";
    let package = Folder(source.0.join("matchstick"));
    assert_eq!(package.read(tests), Folder(CHECKOUT.into()).read(tests));
    let mut tree = Command::new(env!("CARGO"));
    package
        .run(tree.args(["tree", "--locked", "--offline", "--depth=1"]))
        .ends(0, &["clap"]);

    // With no setup, there is no tool to grade with.
    #[cfg(target_os = "linux")]
    {
        instructor.write("submission/README.md", "");
        let mut run = Command::new("bash");
        run.arg("source/run_autograder");
        instructor
            .run(run.env("AUTOGRADER_ROOT", &instructor.0))
            .ends(0, &[]);
        let results = instructor.read("results/results.json");
        let results: serde_json::Value = serde_json::from_str(&results).unwrap();
        assert_eq!(results["score"], 0);

        // In the tool's place is one that is cut off in mid-line.
        let tool = "#!/bin/bash\nprintf '{\"score\":1}\\n{\"score\":2}\\n{\"sco'; sleep 60";
        instructor.write("rust/cargo/bin/setpriv", tool);
        instructor.write("work/empty", "");
        source.write("deadline", "2");
        let mut chmod = Command::new("chmod");
        instructor.run(chmod.args(["+x", "rust/cargo/bin/setpriv"]));
        instructor.run(&mut run).ends(0, &[]);
        assert_eq!(instructor.read("results/results.json"), "{\"score\":2}\n");
    }
}

#[test]
#[cfg(unix)]
#[ignore = "builds every stage"]
fn the_workflow_fails_only_for_what_is_written_and_isolates_added_tests() {
    let instructor = Folder::empty("workflow");
    let tests = "[[tests]]\ntask = '0.1'\nfile = 'exits.rs'";
    let file = format!("format = 1\nname = 'a'\n{tests}");
    instructor.write("class/course.toml", file);
    let exits =
        "#[test]\nfn exits() { if std::env::var(\"EXIT\").is_ok() { std::process::exit(0) } }";
    instructor.write("class/exits.rs", exits);
    let student = hand_out(&instructor);
    let workflow = student.read(".github/workflows/tasks.yml");
    assert!(workflow.contains("run: bash .github/tasks.sh"));
    // Only what the script will run is worth compiling.
    for file in student.files() {
        let is_run = file.contains("task0_1") || file.contains("task2_3");
        if file.starts_with("tests/course/task") && !is_run {
            student.write(&file, "");
        }
    }
    student.edit("Cargo.toml", "\"0.0.0\"", "\"0.0.0-workflow\"");
    // `update` leaves such a copy after a conflict.
    student.write("src/operators.rs.new", student.read("src/operators.rs"));
    student.solve("src/operators.rs");
    let kernel = "src/tensor_ops/wgsl/matmul.wgsl";
    student.write(kernel, student.read(kernel) + "fn main() {}\n");
    student.solve("src/tensor_ops/naive/strided.rs");

    let mut script = Command::new("bash");
    script
        .arg(".github/tasks.sh")
        .env("GITHUB_STEP_SUMMARY", "summary.md")
        .env("CARGO_TARGET_DIR", crate::folder::shared_target());
    let rows = [
        "0.1 | passed",
        "0.2 | has blanks left",
        "2.3 | waits for task 2.",
        "3.3 | has blanks left",
        "3.4 | passed",
    ];
    student.run(&mut script).ends(0, &rows);
    assert!(student.read("summary.md").contains("| 0.1 | passed |"));
    let failure = ["Task 0.1 failed", "ended in mid-test", "0.1 | **failed**"];
    student.run(script.env("EXIT", "1")).ends(1, &failure);
}
