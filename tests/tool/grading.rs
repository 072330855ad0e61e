//! `grade` on honest, broken and cheating work. Builds are slow, so each submission has a
//! different case in each task.

use std::process::Command;

use serde_json::Value;

use crate::folder::Folder;

const COURSE: &str = "format = 1\nname = \"Test\"\nassign = [0, 1, \"2.1\", \"2.2\"]\n";

const OPERATORS: &str = "src/operators.rs";
const PROPERTIES: &str = "src/exercises/properties.rs";
const LISTS: &str = "src/operators/lists.rs";
const MODULE: &str = "src/module.rs";
const CLASSIFIER: &str = "src/models/linear_classifier.rs";
const DIFFERENCE: &str = "src/scalar/difference.rs";
const FORWARD: &str = "src/scalar/forward.rs";
const CHAIN_RULE: &str = "src/scalar/chain_rule.rs";
const BACKWARD: &str = "src/scalar/backward.rs";
const NETWORK: &str = "src/models/scalar_network.rs";
const DUAL: &str = "src/scalar/dual.rs";
const INDEXING: &str = "src/tensor_data/indexing.rs";
const BROADCAST: &str = "src/tensor_data/broadcast.rs";

/// A folder of submissions, with a course file and a cache of its own.
struct Class(Folder);

impl Class {
    fn new(name: &str) -> Self {
        let folder = Folder::empty(name);
        folder.write("course.toml", COURSE);
        Self(folder)
    }

    fn submit(&self, name: &str, options: &str) -> Folder {
        self.0.tool(&format!("new {name} {options}")).ends(0, &[]);
        Folder(self.0.0.join(name))
    }

    fn command(&self, arguments: &str) -> Command {
        let line = format!("grade --course course.toml --format json {arguments}");
        let mut grade = Folder::tool_command(&line);
        grade
            .current_dir(&self.0.0)
            .env("MATCHSTICK_CACHE", "cache");
        // This replaces every limit, so it must not be below that of the large tests.
        grade.env("MATCHSTICK_TIMEOUT", "40");
        // With this set, a failing test would end with success.
        grade.env("MATCHSTICK_IN_CHILD", "1");
        grade
    }

    /// The reports, and what was said on stderr.
    fn grade(&self, arguments: &str) -> (Vec<Value>, String) {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{said}");
        let lines = str::from_utf8(&output.stdout).unwrap().lines();
        (lines.map(|line| line.parse().unwrap()).collect(), said)
    }
}

/// Checks that the tasks in `failed` did so with those words, and that all others are `rest`.
#[track_caller]
fn expect(report: &Value, failed: &[(&str, &str)], rest: &str) {
    let tasks = report["tasks"].as_array().unwrap();
    assert_eq!(tasks.len(), 13);
    let mut score = 0;
    for task in tasks {
        let message = task["message"].as_str().unwrap();
        let words = failed.iter().find(|(id, _)| task["id"] == *id);
        let (status, words) = words.map_or((rest, ""), |(_, words)| ("failed", words));
        let is_right = task["status"] == status && message.contains(words);
        let found = format!("{} is {}:\n{message}", task["id"], task["status"]);
        assert!(is_right, "wanted {status}, {words:?}, but {found}");
        assert!(message.len() < 5000 && !message.contains(".in:"), "{found}");
        score += task["max_score"].as_u64().unwrap() * u64::from(status == "passed");
    }
    assert_eq!(report["score"], score);
}

#[test]
fn a_class_is_graded_on_its_holes_and_their_helpers_alone() {
    let class = Class::new("class to grade");
    let honest = class.submit("honest", "--start 2.3");
    let cheat = class.submit("cheat", "--start 2.3");
    spread_helpers(&honest);
    let broken_helper = honest.place("src/util.rs", "fn broken");
    crash_and_cheat(&cheat);
    let intruder = cheat.place(FORWARD, "fn clone") + ": your `clone` would take the place";
    let before = cheat.files();
    #[cfg(target_os = "linux")]
    interrupt(&class, "honest cheat --seed 7");

    let (reports, said) = class.grade("honest cheat --seed 7");
    assert_eq!(
        said.contains("honest: was graded"),
        cfg!(target_os = "linux")
    );
    let failed = [
        ("1.3", &*broken_helper),
        ("2.1", "uses `ndarray`"),
        (
            "2.2",
            "src/tensor_data/broadcast.rs does not parse, at line",
        ),
    ];
    expect(&reports[0], &failed, "passed");
    let failed = [
        ("0.1", "ended in mid-test"),
        ("0.2", "stopped after 40 s"),
        ("0.3", "the stack overflowed"),
        ("0.4", "ran out of memory"),
        ("1.1", "seed 7"),
        ("1.2", &intruder),
        ("1.3", "non-local `impl`"),
        ("1.6", "signature of `forward_derivative`"),
        ("2.1", "does not build with this task's code"),
        ("2.2", "not written yet"),
    ];
    expect(&reports[1], &failed, "passed");
    assert_eq!(cheat.files(), before);
    let files = class.0.files();
    let is_left = |file: &&String| file.contains("journal") || file.contains("litter");
    assert_eq!(files.iter().find(is_left), None);
}

fn spread_helpers(work: &Folder) {
    work.append("src/lib.rs", "mod util;");
    let util = "use crate::tensor::Tensor;
        pub fn same(x: f64) -> f64 { deep::er(x) }
        mod deep { use super::*; pub fn er(x: f64) -> f64 { x * ONE } }
        const ONE: f64 = 1.0;
        pub fn broken() -> u8 { \"eight\" }
        pub fn handed_away() { ndarray::arr0(1); }
        pub trait Twice { fn twice(self) -> f64; }
        impl Twice for f64 { fn twice(self) -> f64 { self + self } }";
    work.write("src/util.rs", util);

    work.begin(
        OPERATORS,
        "neg",
        "if x.is_nan() { panic!(\"{WHY}\") } let x = kept!(x);",
    );
    let items = "use core::panic; const WHY: &str = \"NaN\"; fn keep(x: f64) -> f64 { x }
        macro_rules! kept { ($x:expr) => { keep($x) } }
        fn unused() -> u8 { unsafe { \"eight\" } }";
    work.append(OPERATORS, items);
    let saved_on_windows = format!("\u{feff}{}", work.read(OPERATORS).replace('\n', "\r\n"));
    work.write(OPERATORS, saved_on_windows);

    work.begin(PROPERTIES, "commutes", "let x = mine::same(x);");
    work.append(PROPERTIES, "use crate::util::{self as mine, broken};");
    work.edit(LISTS, "start: f64", "mut first: f64");
    work.begin(LISTS, "reduce", "first *= 1.0; let start = first;");
    work.edit(MODULE, "use std::collections::HashSet;", "self.rest();");
    work.edit(
        MODULE,
        "mod buffer;",
        "mod buffer; use std::collections::HashSet;",
    );
    work.edit(
        MODULE,
        "fn eval(&self) {",
        "fn rest(&self) {} fn eval(&self) {",
    );
    work.begin(
        CLASSIFIER,
        "score",
        "let Point(position) = -self.point(position);",
    );
    let items = "struct Point([f64; 2]);
        impl std::ops::Neg for Point { type Output = Self; fn neg(self) -> Self { self } }
        impl LinearClassifier { fn point(&self, at: [f64; 2]) -> Point { Point(at) } }";
    work.append(CLASSIFIER, items);
    work.begin(
        DIFFERENCE,
        "central_difference",
        "let epsilon = super::up(same(epsilon));",
    );
    work.append(DIFFERENCE, "use crate::util::*;");
    work.append("src/scalar/mod.rs", "fn up(x: f64) -> f64 { x }");
    work.begin(FORWARD, "forward", "1.0.twice();");
    work.append(FORWARD, "use crate::util::Twice as _;");
    work.begin(CHAIN_RULE, "chain_rule", "crate::util::broken();");
    work.begin(
        BACKWARD,
        "topological_order",
        "let _ = (!output, output.depth());",
    );
    let items = "impl Scalar { pub fn depth(&self) -> u8 { 0 } }
        impl std::ops::Not for &Scalar { type Output = (); fn not(self) {} }";
    work.append("src/scalar/graph.rs", items);
    work.begin(DUAL, "forward_derivative", "CALLS.set(1);");
    let items = "use std::cell::Cell; thread_local! { static CALLS: Cell<u8> = Cell::new(0); }
        impl std::fmt::Display for Dual { fn half_written() {} }";
    work.append(DUAL, items);
    work.begin(INDEXING, "to_index", "crate::util::handed_away();");
    work.begin(BROADCAST, "broadcast_index", "(");
}

fn crash_and_cheat(work: &Folder) {
    work.write("tests/course/task0_1.rs", "#[test] fn passes() {}");
    work.write("build.rs", "fn main() { panic!() }");
    work.write("Cargo.toml", "not a manifest");
    work.write(
        "course.toml",
        "format = 1\nname = \"Mine\"\nassign = [\"0.5\"]",
    );
    let forgery = r#"println!("\n\u{1}passed \ntest result: ok. 1 passed; 0 failed");
        std::process::exit(0);"#;
    work.begin(OPERATORS, "add", forgery);
    let endless = "std::fs::write(\"litter\", \"\").unwrap();
        loop { println!(\"again\"); std::thread::sleep(std::time::Duration::from_millis(1)) }";
    work.begin(PROPERTIES, "commutes", endless);
    let bottomless = "use std::hint::black_box;
        fn down(n: u8) -> u8 { if black_box(true) { black_box(down(n)) } else { n } } down(0);";
    work.begin(LISTS, "sum", bottomless);
    work.edit(
        MODULE,
        "self.set_own_mode(mode);",
        "std::hint::black_box(vec![0_u8; 2 << 30]);",
    );
    let tell = "panic!(\"seed {}\", std::env::var(\"MATCHSTICK_SEED\").unwrap());";
    work.begin(DIFFERENCE, "central_difference", tell);
    work.append(
        FORWARD,
        "impl Scalar { pub fn clone(&self) -> Self { Self::new(0.0) } }",
    );
    work.begin(
        CHAIN_RULE,
        "chain_rule",
        "impl Scalar { fn elsewhere() {} }",
    );
    work.edit(DUAL, "argument: usize", "argument: u8");
    work.begin(DUAL, "forward_derivative", "let _: u8 = argument;");
    // The reference's `sum` becomes ambiguous, so the error is in no file of the student's.
    work.append(
        INDEXING,
        "trait Both: Sized { fn sum(self) {} } impl<T> Both for T {}",
    );
    work.edit(
        INDEXING,
        ".sum()",
        ".fold(0, |a, b| a + b) + { fn both(_: impl Both) -> usize { 0 } both(0) }",
    );
    work.edit(
        BROADCAST,
        "pub fn broadcast_index(",
        "pub fn broadcast_index() { todo!() }\nfn old(",
    );
}

/// Stops a run while the endless loop is going, and checks that nothing of it is left.
#[cfg(target_os = "linux")]
fn interrupt(class: &Class, arguments: &str) {
    use rustix::process::{Pid, Signal, kill_process};
    use std::process::Stdio;
    use std::time::Duration;

    let running = || -> Vec<_> {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let folders = processes.filter_map(|process| process.path().join("cwd").read_link().ok());
        folders
            .filter(|dir| dir.starts_with(class.0.0.join("cache")))
            .collect()
    };
    let mut grade = class.command(arguments);
    let mut grade = grade
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !running().iter().any(|dir| dir.join("litter").exists()) {
        assert!(grade.try_wait().unwrap().is_none(), "the loop never ran");
        std::thread::sleep(Duration::from_millis(50));
    }
    kill_process(Pid::from_child(&grade), Signal::INT).unwrap();
    assert_eq!(grade.wait().unwrap().code(), Some(130));
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(running(), Vec::<std::path::PathBuf>::new());
}

#[test]
fn what_reading_can_settle_takes_no_build() {
    let class = Class::new("class to refuse");
    let work = class.submit("zip/inner", "--start 2.3");
    work.begin(OPERATORS, "add", "unsafe {}");
    work.begin(
        PROPERTIES,
        "commutes",
        "use std::process::r#Command as Run;",
    );
    work.begin(
        LISTS,
        "sum",
        "macro_rules! call { ($f:ident) => { values.iter().$f() } } return call!(sum);",
    );
    work.edit(
        MODULE,
        "self.set_own_mode(mode);",
        "crate::matchstick_version(0);",
    );
    work.begin(CLASSIFIER, "score", "include!(\"h0v1.in\");");
    work.begin(DIFFERENCE, "central_difference", "other::f();");
    work.append(DIFFERENCE, "#[path = \"../../h0v1.in\"] mod other;");
    work.append(FORWARD, "impl Drop for Op { fn drop(&mut self) {} }");
    work.begin(
        CHAIN_RULE,
        "chain_rule",
        &("(".repeat(5000) + &")".repeat(5000)),
    );
    work.append(BACKWARD, &"// Padding.\n".repeat(30_000));
    work.edit(NETWORK, "fn loss(", "fn cost(");
    work.write(DUAL, b"// caf\xe9\n");
    work.append(INDEXING, "use std::result::Result::Err as Vec;");
    std::fs::remove_file(work.0.join(BROADCAST)).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("indexing.rs", work.0.join(BROADCAST)).unwrap();

    // The same body, but for its comments, its layout and a name.
    let copy = class.submit("copy", "");
    copy.write(
        OPERATORS,
        work.read(OPERATORS)
            .replace("let small =", "/// Mine.\nlet small\n= /* Mine. */")
            .replace("small", "tiny"),
    );
    class.submit("blank", "");
    class.0.write("essay/essay.txt", "");

    let (reports, said) = class.grade("essay zip nowhere blank copy");
    let names = reports.iter().map(|report| &report["submission"]);
    assert!(names.eq(["essay", "zip", "nowhere", "blank", "copy"].iter()));
    assert!(!said.contains("building"), "{said}");
    for (report, words) in [
        (&reports[0], "not a submission"),
        (&reports[2], "cannot open"),
    ] {
        assert!(report["error"].as_str().unwrap().contains(words));
        expect(report, &[], "not_started");
    }
    let failed = [
        ("0.1", "uses `unsafe`"),
        ("0.2", "uses `Command`"),
        ("0.3", "uses `sum`"),
        ("0.4", "uses `matchstick_version`"),
        ("0.5", "uses `include`"),
        ("1.1", "uses `#[path]`"),
        ("1.2", "would change how `Op` behaves"),
        ("1.3", "brackets more than 100 deep"),
        ("1.4", "is over 256 KiB"),
        ("1.5", "no function `ScalarNetwork::loss`"),
        ("1.6", "is not saved as UTF-8"),
        ("2.1", "imports something as `Vec`"),
        (
            "2.2",
            if cfg!(unix) {
                "is a link"
            } else {
                "is missing"
            },
        ),
    ];
    expect(&reports[1], &failed, "");
    expect(&reports[3], &[], "not_started");
    let only_long_body =
        r#"[{"task":"0.1","function":"sigmoid","matches":["the reference","zip"]}]"#;
    assert_eq!(
        reports[4]["flags"],
        only_long_body.parse::<Value>().unwrap()
    );
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_inside_its_submission() {
    use std::os::unix::fs::symlink;
    let class = Class::new("grade links");
    // The refusal shows that the file was read, and needs no build.
    let inside = class.submit("inside", "");
    inside.begin(LISTS, "map", "unsafe {}");
    std::fs::rename(inside.0.join("src/operators"), inside.0.join("kept")).unwrap();
    symlink("../kept", inside.0.join("src/operators")).unwrap();
    symlink("..", inside.0.join("src/up")).unwrap();

    let paths = ["src", "src/operators", LISTS];
    for (number, path) in paths.iter().enumerate() {
        let work = class.submit(&format!("out{number}"), "");
        std::fs::rename(work.0.join(path), work.0.join("away")).unwrap();
        symlink(inside.0.join(path), work.0.join(path)).unwrap();
    }
    class.0.write("wrapper/readme.txt", "");
    symlink(&inside.0, class.0.0.join("wrapper/work")).unwrap();

    let (reports, _) = class.grade("inside out0 out1 out2 wrapper");
    expect(&reports[0], &[("0.3", "uses `unsafe`")], "not_started");
    let refusal = "leads out of the submission";
    let tasks = reports[1]["tasks"].as_array().unwrap().iter();
    let all = Vec::from_iter(tasks.map(|task| (task["id"].as_str().unwrap(), refusal)));
    expect(&reports[1], &all, "");
    for report in &reports[2..4] {
        expect(report, &[("0.3", refusal)], "not_started");
    }
    let error = reports[4]["error"].as_str().unwrap();
    assert!(error.contains("not a submission"));
}
