//! `check` and `run` through a student's ups and downs. One workspace serves many steps, since
//! each new one costs a full build.

use crate::folder::Folder;

const INDEXING: &str = "src/tensor_data/indexing.rs";
const BROADCAST: &str = "src/tensor_data/broadcast.rs";
const STRIDED: &str = "src/tensor_ops/naive/strided.rs";
const TODO: &str = "todo!(\"task 2.1: read book/src/module2/task2_1.md\")";

#[test]
fn a_student_is_always_told_what_to_do_next() {
    let folder = Folder::workspace("student", "");
    a_wrong_answer_shows_its_smallest_input(&folder);
    passing_moves_on(&folder);
    a_fault_is_traced_to_an_earlier_function(&folder);
    a_crash_costs_only_its_own_task(&folder);
    broken_code_costs_only_its_own_task(&folder);
    handing_the_work_away_fails(&folder);
    the_line_to_work_on_is_named(&folder);
}

#[test]
#[ignore = "builds the projects and their crates"]
fn a_project_runs_on_a_students_code_and_borrows_the_rest() {
    let folder = Folder::workspace("student's projects", "").unoptimised();
    folder.solve(BROADCAST);
    what_is_not_written_is_borrowed(&folder);
    a_kernel_is_checked_and_borrowed_as_a_function_is(&folder);
}

fn a_wrong_answer_shows_its_smallest_input(folder: &Folder) {
    folder.edit(
        INDEXING,
        TODO,
        "println!(\"saw {strides:?}\"); index.iter().sum()",
    );
    let before = folder.read(INDEXING);
    let report = [
        "2.1 Strides: failed test 1 of",
        "expected: 2",
        "got: 1",
        "smallest failing input: layout = (shape [2, 2], strides [2, 1], offset 0)",
        "likely cause:",
        "your code printed:\n    saw [2, 1]\n",
        "still to write: to_index, TensorData::permute",
        "Next: work on src/tensor_data/indexing.rs:",
        " (`index_to_position`), then run",
    ];
    let first = folder
        .tool("check")
        .ends(1, &report)
        .lacks("Compiling m")
        .text;
    // Before its report, either run may say that it is waiting for another test's build.
    let [first, second] = [first, folder.tool("check 2.1").text]
        .map(|text| text[text.find(report[0]).expect(&text)..].to_owned());
    assert_eq!(first, second);
    folder
        .tool("status")
        .ends(0, &["2.1 Strides", "failed", "2.2"]);
    assert_eq!(folder.read(INDEXING), before);
}

fn passing_moves_on(folder: &Folder) {
    folder.solve(INDEXING);
    folder.write(
        INDEXING,
        format!("\u{feff}{}", folder.read(INDEXING).replace('\n', "\r\n")),
    );
    folder
        .tool("status")
        .ends(0, &["2.1 Strides", "changed, not checked", "2.2"]);
    folder
        .tool("check")
        .ends(0, &["2.1 Strides: passed", "Next: task 2.2"]);
    folder
        .tool("status")
        .ends(0, &["passed 1 of ", " tasks, for 10 of"]);
    folder
        .tool("check 2")
        .ends(1, &["2.1 Strides: passed", "2.2 Broadcasting: not started"]);
    folder.solve(BROADCAST);
}

fn a_fault_is_traced_to_an_earlier_function(folder: &Folder) {
    // One build serves, since the environment picks the faults.
    let plant = |file: &str, function: &str, fault: &str| {
        folder.solve(file);
        let text = folder.read(file);
        let start = text.find(&format!("fn {function}")).unwrap();
        let (head, body) = text.split_at(start + text[start..].find("{\n").unwrap() + 1);
        let asked = format!("std::env::var_os(\"BREAK_{function}\").is_some()");
        folder.write(file, format!("{head} if {asked} {{ {fault} }} {body}"));
    };
    plant(INDEXING, "index_to_position", "return index.iter().sum();");
    plant(
        BROADCAST,
        "broadcast_index",
        "loop { std::thread::yield_now() }",
    );
    plant(STRIDED, "map", "panic!(\"my own\")");
    let check = |line: &str, broken: &[&str]| {
        let faults = broken.iter().map(|name| (format!("BREAK_{name}"), "1"));
        folder.run(Folder::tool_command(line).envs(faults))
    };
    let (first, second) = ("index_to_position (task 2.1)", "broadcast_index (task 2.2)");
    let next = "Next: work on src/tensor_data/indexing.rs";
    check("check 2.3", &["index_to_position"])
        .ends(
            1,
            &[
                "2.3",
                "failed",
                first,
                "2.3 passes",
                "check 2.3 --borrow 2.1`",
                next,
            ],
        )
        .lacks("(task 2.2)");
    check("check 2.3", &["index_to_position", "broadcast_index"])
        .ends(1, &[first, "2.3 passes", "--borrow 2.1 --borrow 2.2"])
        .ends(1, &[second]);
    check("check 2", &["index_to_position"]).ends(1, &["2.3", "(it builds on 2.1, so mend"]);
    check("check 2.3", &["map"])
        .ends(1, &["my own"])
        .lacks("earlier function");
    check("check 2.3", &["map", "index_to_position"]).ends(1, &[first, "2.3 still fails"]);

    check("check 2.3 --borrow 2.1", &["index_to_position"])
        .ends(0, &["passed on borrowed code", "As you asked, 2.1"]);
    let apart = [
        "2.3",
        "passed on code borrowed for 2.1",
        // That is 2.2, which builds on nothing.
        "passed 1 of",
        "On borrowed code you have passed 1 more",
    ];
    folder.tool("status").ends(0, &apart);
    check("check 2.1 --borrow 2.1", &[]).ends(2, &["a borrowed task cannot be checked"]);
    check("check", &[])
        .ends(0, &["2.1 Strides: passed", "2.3"])
        .lacks("borrowed");
    folder
        .tool("status")
        .ends(0, &["passed 3 of"])
        .lacks("borrowed");
    folder.solve(INDEXING);
    folder.solve(BROADCAST);
    folder.tool("reset 2.3").ends(0, &[]);
}

fn a_crash_costs_only_its_own_task(folder: &Folder) {
    // One build serves, since the environment picks the crash.
    let crashes = r#"
        fn deep(n: u64) -> u64 { std::hint::black_box(deep(std::hint::black_box(n))) + 1 }
        match std::env::var("CRASH").as_deref() {
            Ok("hang") => loop { println!("again") },
            Ok("stack") => drop(deep(0)),
            Ok("memory") => drop(std::hint::black_box(vec![0_u8; 2 << 30])),
            Ok("exit") => std::process::exit(0),
            _ => drop(index[99]),
        }
        let mut rest = ordinal;"#;
    folder.edit(INDEXING, "let mut rest = ordinal;", crashes);
    folder.tool("check 2.2").ends(0, &["passed"]);
    for (crash, words) in [
        ("hang", "stopped after 10 s"),
        ("stack", "the stack overflowed"),
        ("memory", "ran out of memory"),
        ("exit", "ended in mid-test"),
        ("panic", "panicked at src/tensor_data/indexing.rs:"),
    ] {
        let mut check = Folder::tool_command("check 2");
        let outcome = folder.run(check.env("CRASH", crash));
        let report = [
            "2.1 Strides: failed",
            "2.2 Broadcasting: passed",
            words,
            "shape = ",
            "Next:",
        ];
        assert!(outcome.ends(1, &report).text.lines().count() < 50);
    }
}

fn broken_code_costs_only_its_own_task(folder: &Folder) {
    let damage = [
        (
            "let mut rest = ordinal;",
            "let mut rest = (ordinal;",
            "src/tensor_data/indexing.rs:",
        ),
        (
            "let mut rest = ordinal;",
            "let mut rest: f64 = ordinal;",
            "mismatched types",
        ),
        (
            "fn to_index(ordinal: usize, shape: &[usize], index: &mut [usize]) {",
            "fn to_index(ordinal: u8, shape: &[usize], index: &mut [usize]) { let _: u8 = ordinal;",
            "signature of `to_index`",
        ),
        ("fn to_index(", "fn to_indices(", "no function `to_index`"),
    ];
    for (old, new, words) in damage {
        folder.solve(INDEXING);
        folder.edit(INDEXING, old, new);
        folder.tool("check 2").ends(
            1,
            &["2.1 Strides: failed", "2.2 Broadcasting: passed", words],
        );
    }
    // Only a task that builds on it hears of it.
    folder
        .tool("check 2.2")
        .ends(0, &["passed"])
        .lacks("2.1 failed");
    folder.solve(STRIDED);
    folder
        .tool("check 2.3")
        .ends(0, &["passed", "Task 2.1 failed", "the reference stood in"]);
    // That 2.1 fails too does not make it the cause.
    folder.begin(STRIDED, "zip", "let _: u8 = 1.5;");
    folder.tool("check 2").ends(
        1,
        &[
            "2.1 Strides: failed",
            "failed to compile (see `matchstick check 2.3`)",
        ],
    );
    folder.tool("reset 2.3").ends(0, &[]);
    folder.solve(INDEXING);
}

/// As in `grade`, a helper counts once a body reaches it.
fn handing_the_work_away_fails(folder: &Folder) {
    let solved = folder.read(INDEXING);
    for (code, words) in [
        ("ndarray::arr0(1);", "uses `ndarray`"),
        ("std::process::Command::new(\"cargo\");", "uses `Command`"),
    ] {
        folder.write(INDEXING, format!("{solved}fn helper() {{ {code} }}"));
        folder.begin(INDEXING, "to_index", "helper();");
        folder.tool("check 2.1").ends(1, &["failed", words]);
    }
}

fn the_line_to_work_on_is_named(folder: &Folder) {
    folder.solve(INDEXING);
    folder.solve(STRIDED);
    // It floods the output only once the shapes are large, as a leftover `println!` does.
    folder.begin(
        BROADCAST,
        "broadcast_index",
        "\nwhile index.iter().any(|&i| i > 300) { println!(\"here\"); }",
    );
    let words = [
        "your code printed",
        "`println!`",
        &folder.place(BROADCAST, "println!"),
    ];
    folder.tool("check 2.3").ends(1, &words).lacks("to_vec");
    folder.solve(BROADCAST);
    folder.tool("reset 2.3").ends(0, &[]);

    let [wrong, blank] = ["elementwise", "matmul"].map(|name| format!("src/tensor/ops/{name}.rs"));
    for file in [
        "ops/arithmetic",
        "ops/elementwise",
        "autograd/engine",
        "autograd/unbroadcast",
        "ops/reductions",
        "ops/views",
    ] {
        folder.solve(&format!("src/tensor/{file}.rs"));
    }
    folder.begin(&wrong, "log_backward", "return grad.clone();");
    let next = format!(
        "Next: work on {} (`log_backward`)",
        folder.place(&wrong, "fn log_backward")
    );
    folder.tool("check 2.4").ends(1, &[&next]);
    folder.solve(&wrong);
    folder.write(&blank, format!("// Mine.\n{}", folder.read(&blank)));
    let next = format!("Next: work on {}", folder.place(&blank, "todo!"));
    folder.tool("check 2.4").ends(1, &[&next]);
    folder.tool("reset 2.4").ends(0, &[]);
}

fn what_is_not_written_is_borrowed(folder: &Folder) {
    // Borrowing does not mind a parameter's new name.
    folder.edit(INDEXING, "fn to_index(ordinal:", "fn to_index(mut place:");
    folder.solve(STRIDED);
    folder
        .tool("check 2.3")
        .ends(0, &["passed", "2.1 was borrowed"]);
    let run = "run points -- --engine tensor --set diagonal --epochs 5";
    folder
        .tool(run)
        .ends(0, &["0.1", "2.1, 2.4", "is borrowed", "accuracy="]);
    assert!(
        folder
            .files()
            .iter()
            .any(|file| file.starts_with("out/") && file.ends_with(".svg"))
    );
    // The project runs through the student's own code, where there is some.
    folder.edit(INDEXING, TODO, "panic!(\"mine\")");
    folder
        .run(&mut Folder::tool_command(run))
        .ends(101, &["panicked at src/tensor_data/indexing.rs:", "mine"]);
    folder.edit(INDEXING, "panic!(", "panic!((");
    let advice = "matchstick run --borrow 2.1 points";
    folder
        .tool(run)
        .ends(1, &["does not compile", "indexing.rs:", advice]);
    let borrowing = run.replacen(" -- ", " --borrow 2.1 -- ", 1);
    folder
        .tool(&borrowing)
        .ends(0, &["As you asked, 2.1", "accuracy="]);
}

fn a_kernel_is_checked_and_borrowed_as_a_function_is(folder: &Folder) {
    const REVERSE: &str = "src/exercises/ladder/reverse.wgsl";
    folder.tool("reset 2.1").ends(0, &[]);
    folder.solve(REVERSE);
    folder.write(REVERSE, format!("\u{feff}{}", folder.read(REVERSE)));
    let blank = [
        "failed test 2 of",
        "\n  src/exercises/ladder/differences.wgsl is not written yet: task 3.3: read book/",
        "still to write: differences.wgsl, ",
    ];
    folder
        .tool("check 3.3")
        .ends(1, &blank)
        .lacks("likely cause");

    folder.edit(REVERSE, "7u - thread", "7u - - ");
    let text = folder.read(REVERSE);
    let line = 1 + text.lines().position(|line| line.contains("- - ")).unwrap();
    let place = format!("{REVERSE}:{line}");
    folder.tool("check 3.3").ends(1, &["test 1 of", &place]);
    // The student's own rung is run, and the four blank ones are borrowed.
    folder.tool("run exercises -- ladder").ends(
        1,
        &[
            "3.3",
            "is borrowed",
            &format!("a fault in {REVERSE}\n"),
            "[204.0, 615.0]",
        ],
    );
}
