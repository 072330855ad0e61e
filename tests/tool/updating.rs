//! `update`. Nothing here is compiled: the merged files are compared with what they should be.

use std::fs;
use std::process::{Command, Stdio};

use crate::folder::Folder;
use crate::older::BASE;

const INDEXING: &str = "src/tensor_data/indexing.rs";
const OPERATORS: &str = "src/operators.rs";
const MATMUL: &str = "src/tensor_ops/wgsl/matmul.wgsl";
const CHAPTER: &str = "book/src/module2/task2_1.md";
const BACKUP: &str = ".matchstick/backups/update-1";
const JOURNAL: &str = ".matchstick/update/journal.toml";
const REWORDED: (&str, &str) = ("Where the element at", "The place of the item at");

/// A body, an import, a helper, a method, a kernel and two files.
fn work(folder: &Folder) {
    folder.fill(INDEXING, "// Größe\n    dot(index, strides)");
    folder.edit(
        INDEXING,
        "check_permutation};\n",
        "check_permutation};\nuse std::iter::zip;\n",
    );
    let helpers = "\nfn dot(a: &[usize], b: &[usize]) -> usize {\n    zip(a, b).map(|(a, b)| a * b).sum()\n}\n\n\
        impl<T> TensorData<T> {\n    fn mine(&self) {}\n}\n";
    folder.write(INDEXING, folder.read(INDEXING) + helpers);
    folder.write(MATMUL, folder.read(MATMUL) + "fn main() {}\n");
    folder.write("src/mine.rs", "pub fn mine() {}");
    folder.write("notes/plot.png", b"\x89PNG\xff\r\n");
}

/// Updates, and checks that a second update finds nothing to do.
#[track_caller]
fn update(folder: &Folder, report: &[&str]) {
    folder.tool("update").ends(0, report);
    let after = folder.snapshot();
    folder.tool("update").ends(0, &["already up to date"]);
    folder.matches(&after);
}

#[test]
fn git_keeps_the_scripts_line_ends_whatever_the_student_has_told_it() {
    let (script, rules, own) = (".github/tasks.sh", ".github/.gitattributes", "* text\n");
    let folder = Folder::workspace("line ends", "");
    folder.rewind(&[rules], |_, _| None);
    folder.write(".gitattributes", own);
    update(&folder, &[&format!("added    {rules}")]);
    assert_eq!(folder.read(".gitattributes"), own);

    for line in [
        "init",
        "add .github README.md",
        "checkout-index --all --prefix=clone/",
    ] {
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=true"]).args(line.split(' '));
        folder.run(&mut git).ends(0, &[]);
    }
    let has_crlf = |path| folder.read(&format!("clone/{path}")).contains("\r\n");
    assert!(has_crlf("README.md") && !has_crlf(script));
}

#[test]
fn work_on_an_old_course_becomes_the_same_work_on_the_new() {
    let wanted = Folder::workspace("update wanted", "");
    work(&wanted);
    wanted.tool("update").ends(0, &["already up to date"]);

    let folder = Folder::workspace("update", "");
    // The second is on the line above the student's body, which defeats a merge by lines.
    folder.once_said(
        INDEXING,
        &[REWORDED, ("pub fn index_to", "pub(crate) fn index_to")],
    );
    folder.once_said(MATMUL, &[("// ", "// Once, ")]);
    let (added, dropped) = (".github/tasks.sh", "src/dropped.rs");
    folder.rewind(&[added, dropped], |path, _| {
        (path == dropped).then(|| "old".into())
    });
    work(&folder);
    folder
        .tool("hint 2.1")
        .ends(0, &["behind the course", "Hint 1"]);
    let before = folder.snapshot();

    let report = [
        "Updated",
        "added    .github/tasks.sh",
        "removed  src/dropped.rs",
        "changed  src/tensor_data/indexing.rs (+2 -2)",
        BACKUP,
    ];
    Folder(folder.0.join("src/tensor"))
        .tool("update")
        .ends(0, &report)
        .lacks("Look at");
    folder.matches(&wanted.snapshot());
    update(&folder, &["already up to date"]);
    assert!(!folder.0.join(".matchstick/backups/update-2").exists());
    folder.tool("hint 2.1").ends(0, &["Hint 2"]).lacks("behind");
    for path in [INDEXING, MATMUL, dropped, "src/mine.rs"] {
        assert_eq!(
            folder.read(&format!("{BACKUP}/{path}")).as_bytes(),
            before[path]
        );
    }
    let diff = folder.read(&format!("{BACKUP}/update.diff"));
    assert!(diff.contains("\n-/// The place of") && diff.contains("\n+/// Where the element"));
}

#[test]
fn a_conflict_keeps_both_sides_and_is_named() {
    let folder = Folder::workspace("update conflicts", "");
    let (operators, readme) = (folder.read(OPERATORS), folder.read("README.md"));
    folder.once_said(
        OPERATORS,
        &[
            ("= 1e-6", "= 1e-5"),
            ("add(x: f64, y: f64)", "add(a: f32, y: f64)"),
        ],
    );
    folder.once_said("README.md", &[("# Your", "# A")]);
    folder.once_said(
        INDEXING,
        &[("check_permutation};", "check_permutation, gone, needed};")],
    );
    folder.rewind(&["src/dropped.rs"], |_, _| Some("old".into()));
    folder.edit(OPERATORS, "= 1e-5", "= 1e-4");
    folder.fill(OPERATORS, "a as f64 + y");
    folder.fill(INDEXING, "needed(index)");
    folder.edit("README.md", "# A", "# My");
    folder.write("README.md.mine", "taken");
    folder.write("src/dropped.rs", "mine");

    update(
        &folder,
        &[
            "Look at these",
            "src/dropped.rs is no longer",
            "README.md.mine2",
            "changed `TOLERANCE`",
            "operators.rs.new",
            "signature of `add`",
        ],
    );
    let merged = folder.read(OPERATORS);
    assert!(
        merged.contains("= 1e-4;")
            && merged.contains("add(a: f64, y: f64) -> f64 {\n    a as f64 + y\n}")
    );
    assert_eq!(folder.read("src/operators.rs.new"), operators);
    let merged = folder.read(INDEXING);
    assert!(
        merged.contains("\nuse super::needed;\n") && !merged.contains("gone"),
        "{merged}"
    );
    assert_eq!(folder.read("README.md"), readme);
    assert_eq!(
        folder.read("README.md.mine2"),
        readme.replacen("# Your", "# My", 1)
    );
    assert_eq!(folder.read("README.md.mine"), "taken");
    assert_eq!(folder.read("src/dropped.rs"), "mine");
}

#[test]
fn a_file_keeps_its_bom_and_line_ends() {
    let as_notepad = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::workspace("update crlf", "");
    folder.once_said(INDEXING, &[REWORDED, ("pub fn index_to", "fn index_to")]);
    work(&folder);
    let old = folder.read(INDEXING);
    folder.write(INDEXING, as_notepad(old.clone()));
    folder.write(OPERATORS, as_notepad(folder.read(OPERATORS)));
    folder.tool("update").ends(0, &["(+2 -2)"]).lacks(OPERATORS);
    let new = old
        .replace(REWORDED.1, REWORDED.0)
        .replace("fn index_to", "pub fn index_to");
    assert_eq!(folder.read(INDEXING), as_notepad(new));
}

#[test]
fn a_file_that_does_not_parse_waits_until_it_does() {
    let folder = Folder::workspace("update broken", "");
    folder.once_said(INDEXING, &[("pub fn index_to", "fn index_to")]);
    folder.once_said(CHAPTER, &[("# ", "# Old ")]);
    folder.fill(INDEXING, "half(written");
    let broken = folder.read(INDEXING);
    for report in [CHAPTER, "Nothing was changed"] {
        folder
            .tool("update")
            .ends(0, &[report, INDEXING, "does not parse"]);
        assert_eq!(folder.read(INDEXING), broken);
    }
    folder.tool("status").ends(0, &["behind the course"]);
    folder.edit(INDEXING, "half(written", "whole(written)");
    update(&folder, &[INDEXING, "update-2"]);
    let wanted = broken
        .replace("half(written", "whole(written)")
        .replace("fn index_to", "pub fn index_to");
    assert_eq!(folder.read(INDEXING), wanted);
}

#[test]
fn work_survives_the_loss_of_the_base() {
    let folder = Folder::workspace("update no base", "");
    let chapter = folder.read(CHAPTER);
    folder.once_said(INDEXING, &[("pub fn index_to", "fn index_to")]);
    folder.once_said(CHAPTER, &[("# ", "# Old ")]);
    work(&folder);
    let (old, kernel) = (folder.read(INDEXING), folder.read(MATMUL));
    fs::remove_file(folder.0.join(BASE)).unwrap();
    update(&folder, &["no record of the files"]);
    assert_eq!(
        folder.read(INDEXING),
        old.replace("fn index_to", "pub fn index_to")
    );
    assert_eq!(
        (folder.read(MATMUL), folder.read(CHAPTER)),
        (kernel, chapter)
    );
    assert_eq!(folder.read("src/mine.rs"), "pub fn mine() {}");

    let whole = folder.snapshot();
    folder.write(BASE, "<<<<<<< HEAD");
    fs::remove_file(folder.0.join(OPERATORS)).unwrap();
    update(&folder, &["added    src/operators.rs"]);
    folder.matches(&whole);
}

#[test]
fn work_follows_its_holes_to_another_file() {
    let folder = Folder::workspace("update moved", "");
    let (old, new) = ("src/tensor/views.rs", "src/tensor/ops/views.rs");
    let blank = folder.read(new);
    folder.rewind(&[new, old], |path, _| (path == old).then(|| blank.clone()));
    folder.fill(old, "super::mine()");
    let written = folder.read(old);
    folder
        .tool("reset 2.4")
        .ends(2, &["matchstick update` first"]);
    update(&folder, &[&format!("moved    {old} to {new}")]);
    assert_eq!(
        folder.read(new),
        written.replace("super::", "crate::tensor::")
    );
    assert!(!folder.0.join(old).exists());
}

#[test]
fn a_class_keeps_its_course_file_tests_and_answers() {
    let instructor = Folder::empty("update class");
    instructor.tool("class class").ends(0, &[]);
    instructor
        .tool("new student --course class/course.toml")
        .ends(0, &[]);
    let folder = Folder(instructor.0.join("student"));
    for path in ["course.toml", "answers.md"] {
        folder.write(path, folder.read(path) + "\n# Mine\n");
    }
    let status = folder.tool("status").ends(0, &[]).lacks("behind").text;
    let wanted = folder.snapshot();
    for is_base_lost in [false, true] {
        folder.once_said(CHAPTER, &[("# ", "# Old ")]);
        if is_base_lost {
            fs::remove_file(folder.0.join(BASE)).unwrap();
        } else {
            folder.once_said("tests/course/task2_1.rs", &[("//! ", "//! Old ")]);
        }
        update(&folder, &[CHAPTER]);
        folder.matches(&wanted);
        assert_eq!(folder.tool("status").text, status);
    }
}

#[test]
fn what_was_given_or_passed_stays_so() {
    let folder = Folder::workspace("update standings", "--start 0.2");
    let reference = folder.read(OPERATORS);
    folder.once_said(OPERATORS, &[("The sum of", "The total of")]);
    folder.edit(OPERATORS, "x + y", "y + x");
    let lists = "src/operators/lists.rs";
    folder.once_said(lists, &[("//! ", "//! Old ")]);
    folder.fill(lists, "mine()");
    let fingerprint = |path| {
        let (text, mut sum) = (folder.read(path), flate2::Crc::new());
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.for_each(|line| sum.update(format!("{line}\n").as_bytes()));
        sum.sum()
    };
    let (given, passed) = (fingerprint(OPERATORS), fingerprint(lists));
    let records = format!(
        "format = 1\ntasks.'0.1'.given = {given}\ntasks.'0.3' = {{ checked = {passed}, passed = true }}"
    );
    folder.write(".matchstick/progress.toml", records);
    let standings = ["0.1", "given", "0.2", "0.3", "passed", "0.4"];
    folder.tool("status").ends(0, &standings);
    update(&folder, &[OPERATORS, lists]);
    folder.tool("status").ends(0, &standings);
    assert_eq!(folder.read(OPERATORS), reference);
}

#[test]
fn being_killed_at_any_stage_loses_nothing() {
    let folder = Folder::workspace("update killed", "");
    work(&folder);
    let wanted = folder.snapshot();
    let pages = wanted
        .keys()
        .filter(|path| path.starts_with("book/src/module"));
    let mut stale: Vec<&str> = pages.map(String::as_str).collect();
    stale.push(INDEXING);
    let exists = |path: &str| folder.0.join(path).exists();
    let is_new = |path: &str| !folder.read(path).starts_with("//! Old");
    let stages: [&dyn Fn() -> bool; 6] = [
        &|| exists(".matchstick/backups"),
        &|| exists(BACKUP),
        &|| exists(".matchstick/update/files"),
        &|| exists(JOURNAL),
        &|| is_new(stale[0]),
        &|| is_new(INDEXING),
    ];
    let mut cut_short = 0;
    for has_come in stages {
        let _ = fs::remove_dir_all(folder.0.join(".matchstick/backups"));
        folder.rewind(&stale, |_, text| Some(format!("//! Old\n{}", text?)));
        let before = folder.snapshot();
        let mut command = Folder::tool_command("update");
        let mut child = command
            .current_dir(&folder.0)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while !has_come() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_micros(50));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let now = folder.snapshot();
        for path in wanted.keys() {
            assert!(
                now[path] == before[path] || now[path] == wanted[path],
                "{path}"
            );
        }
        let mut wanted = wanted.clone();
        let is_pending = exists(JOURNAL);
        if is_pending {
            cut_short += 1;
            folder
                .tool("status")
                .ends(2, &["not finished", "matchstick update"]);
            // The student works on, unaware.
            folder.edit(INDEXING, "Größe", "later");
            let text = String::from_utf8_lossy(&wanted[INDEXING]).replace("Größe", "later");
            wanted.insert(INDEXING.into(), text.into());
        }
        folder.tool("update").ends(0, &[]);
        folder.matches(&wanted);
        assert_eq!(
            folder.read(&format!("{BACKUP}/{INDEXING}")).as_bytes(),
            before[INDEXING]
        );
        if is_pending {
            folder.edit(INDEXING, "later", "Größe");
        }
    }
    assert!(cut_short > 0, "no kill came in time");
}

#[test]
fn nothing_changes_without_a_backup_or_in_a_newer_workspace() {
    let folder = Folder::workspace("update refused", "");
    folder.once_said(INDEXING, &[REWORDED]);
    folder.write(".matchstick/backups", "a file in the way");
    for (marker, cause) in [
        (folder.read("matchstick.toml").as_str(), "cannot write"),
        ("format = 3", "written by a newer matchstick: install that"),
        ("format = 1\ncourse = '99.0.0'", "99.0.0, which is newer"),
    ] {
        folder.write("matchstick.toml", marker);
        let before = folder.snapshot();
        folder.tool("update").ends(2, &[cause]);
        folder.matches(&before);
    }
}
