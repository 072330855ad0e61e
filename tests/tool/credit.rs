//! Credit by function and extra credit, in a student's own build and in one that a class shares.

use serde_json::Value;

use crate::class::{Class, LISTS};
use crate::folder::{CHECKOUT, Folder};

const INDEXING: &str = "src/tensor_data/indexing.rs";
const COURSE: &str = "assign = ['2.1']\nextra = ['0.3']\ncredit = 'function'\n[points]\n'2.1' = 30
[[tests]]\ntask = '2.1'\nfile = 'hidden.rs'\nhidden = true";
const HIDDEN: &str = "#[test] fn secret_test() {
    assert_eq!(matchstick::tensor_data::index_to_position(&[4711], &[1]), 4711);
}";

/// A class, of which each submission in `names` has both tasks right.
fn class(title: &str, names: &[&str]) -> (Class, Vec<Folder>) {
    let class = Class::new(title, COURSE);
    class.0.write("hidden.rs", HIDDEN);
    let hand_in = |name: &&str| {
        let work = Folder(class.0.0.join(name));
        [LISTS, INDEXING].iter().for_each(|file| work.solve(file));
        work
    };
    let works = names.iter().map(hand_in).collect();
    (class, works)
}

/// Each line of JSON that `grade` prints, without its flags.
fn reports(class: &Class, arguments: &str) -> (Vec<Value>, String) {
    let text = class
        .grade(&format!("{arguments} --format json"))
        .ends(0, &[])
        .text;
    let mut reports = Vec::from_iter(text.lines().flat_map(str::parse::<Value>));
    reports
        .iter_mut()
        .for_each(|report| drop(report["flags"].take()));
    (reports, text)
}

#[test]
fn each_function_earns_its_part_whatever_befalls_the_others() {
    let (class, works) = class("credit", &["ana"]);
    works[0].edit(LISTS, "reduce(values, 0.0, add)", "todo!()");
    works[0].begin(LISTS, "zip_with", "let _: u8 = \"eight\";");
    // Either is right on the reference of the other.
    works[0].begin(LISTS, "map", "reduce(&[], 0.0, add);");
    works[0].begin(LISTS, "reduce", "map(&[], f64::abs);");
    works[0].begin(INDEXING, "index_to_position", "assert!(index != [4711]);");
    works[0].begin(INDEXING, "to_index", "if ordinal == 1 { return; }");

    let (partial, _) = reports(&class, "ana --out out --seed 9 --partial");
    let ungraded = partial
        .iter()
        .map(|it| it.to_string().matches("not_graded").count());
    assert!(ungraded.eq([2, 1, 0, 0]));
    assert_eq!(
        class.cells(&["task 0.3", "task 2.1", "total", "out of"]),
        ["2|10|12|30"]
    );
    let feedback = class.0.read("out/feedback/ana.md");
    for words in [
        "credit for 2 of 5 functions",
        "sum: not written yet",
        "zip_with: it does not compile",
        "reduce: test",
        "to_index: test",
        "index_to_position: failed one of your instructor's hidden tests",
        "`MATCHSTICK_SEED=9 matchstick check 2.1`",
    ] {
        assert!(feedback.contains(words), "{words} is not in {feedback}");
    }
    assert!(!feedback.contains("secret_test") && !feedback.contains("4711"));
    assert!(class.0.read("out/summary.html").contains("secret_test"));

    // New points need no test, and a new test needs only its own task.
    class.0.edit("course.toml", "= 30", "= 10");
    class
        .grade("ana --out out --seed 9")
        .ends(0, &["has not changed"])
        .lacks("building");
    assert_eq!(class.cells(&["total"]), ["5.33"]);
    class.0.write("hidden.rs", HIDDEN.replace("4711", "4712"));
    class
        .grade("ana --out out --seed 9")
        .ends(0, &["building 1 of its tasks"]);
    assert_eq!(class.cells(&["total"]), ["8.67"]);
}

#[test]
#[ignore = "optimises a build"]
fn a_shared_build_gives_the_verdicts_of_each_students_own() {
    let names = [
        "helped", "namesake", "leaning", "method", "bulky", "slow", "deep",
    ];
    let (class, works) = class("shared build", &names);
    let call = "if ordinal == ONE { check(); }";
    let helpers = "use std::hint::black_box as keep;\nconst ONE: usize = 1;\n// Why.\nfn check() {\n    assert!(keep(true));\n}";
    for work in &works[..3] {
        work.begin(INDEXING, "to_index", call);
    }
    works[0].append(INDEXING, helpers);
    works[1].append(INDEXING, &helpers.replace("true", "false"));
    works[1].begin(LISTS, "sum", "if values.is_empty() { return 1.0; }");
    works[3].begin(INDEXING, "permute", "self.rest();");
    works[3].append(INDEXING, "impl<T> TensorData<T> { fn rest(&self) {} }");
    // In a frame that all versions shared, this would overflow everyone's stack.
    works[4].begin(
        INDEXING,
        "to_index",
        "std::hint::black_box(&mut [0_u8; 3 << 20]);",
    );
    let pause = "static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| std::thread::sleep(std::time::Duration::from_millis(1500)));";
    works[5].begin(LISTS, "product", pause);

    let count = "fn count(n: usize) -> usize { if std::hint::black_box(n) == 0 { 0 } else { count(n - 1) } }";
    works[6].begin(
        INDEXING,
        "to_index",
        &format!("{count} if ordinal == 1 {{ count(1 << 20); }}"),
    );
    works[6].begin(LISTS, "sum", "debug_assert!(!values.is_empty());");

    let (together, said) = reports(&class, &names.join(" "));
    let scores = together.iter().map(|report| report["score"].to_string());
    assert_eq!(
        Vec::from_iter(scores),
        ["35", "24", "25", "35", "25", "35", "24"]
    );
    let alone = names.map(|name| said.contains(&format!("{name}: building")));
    assert_eq!(
        alone,
        [false, false, true, true, false, true, false],
        "{said}"
    );
    let (apart, said) = reports(&class, "helped namesake deep");
    assert!(!said.contains("together"));
    assert_eq!(apart, [0, 1, 6].map(|at| together[at].clone()));
}

#[test]
#[ignore = "builds a project"]
fn the_models_of_the_contest_are_ranked_by_running_them() {
    const MODEL: &str = "src/builds/contest/model.rs";
    let class = Class::new("contest", "assign = ['5.7']");
    let class = Class(class.0.unoptimised());
    let reference = Folder(CHECKOUT.into()).read(MODEL);
    for name in ["ana", "idle", "spendthrift"] {
        class.0.write(&format!("{name}/{MODEL}"), &reference);
    }
    class
        .0
        .write("text.txt", "a cat sat on the hats ".repeat(200));
    // No test has this budget.
    let in_contest = "if budget.total() == 42_000_000";
    let idle = "return Box::new(|ids: &Tensor| Tensor::zeros([ids.shape()[0], ids.shape()[1], 9]).log_softmax(2));";
    let overspend =
        "while budget.left() > 0 { Tensor::ones([64, 64]).matmul(&Tensor::ones([64, 64])); }";
    for (name, code) in [("idle", idle), ("spendthrift", overspend)] {
        class.0.begin(
            &format!("{name}/{MODEL}"),
            "train",
            &format!("{in_contest} {{ {code} }}"),
        );
    }
    // A module cannot share a build.
    class
        .0
        .append(&format!("idle/{MODEL}"), "mod own { pub fn nothing() {} }");
    class
        .0
        .begin(&format!("idle/{MODEL}"), "train", "own::nothing();");
    let unreadable = class.grade("ana --out out --contest-data ana");
    unreadable.ends(2, &["--contest-data"]);
    let line = "idle spendthrift ana --out out --contest-data text.txt --contest-fraction 0.000021";
    class.grade(line).ends(0, &["idle: running the contest"]);
    assert_eq!(class.cells(&["total"]), ["40"; 3]);
    let summary = class.0.read("out/summary.html");
    let ranks = [
        ">1<td>ana<",
        ">2<td>idle<td class=number>3.1699",
        "spendthrift has no score",
        "over the budget",
    ];
    let places = ranks.map(|words| summary.find(words).expect(words));
    assert!(places.is_sorted());
    class.grade(line).ends(0, &[]).lacks("running");
}
