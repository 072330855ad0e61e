//! A build, whose hole is a whole file, under each command.

use std::process::Command;

use crate::agreement::agree;
use crate::folder::{CHECKOUT, Folder, shared_target};

const ENGINE: &str = "src/builds/autodiff/engine.rs";
const INDEXING: &str = "src/tensor_data/indexing.rs";

/// A right solution whose types and functions are not the reference's.
fn another_design() -> String {
    Folder(CHECKOUT.into()).read("tasks/2.8/right/graph_of_closures.rs")
}

#[test]
fn a_build_starts_empty_and_is_reset_and_updated_as_a_whole() {
    let folder = Folder::workspace("empty build", "");
    let blank = folder.read(ENGINE);
    let code = blank
        .lines()
        .filter(|it| !it.is_empty() && !it.starts_with("//"));
    assert_eq!(code.count(), 3, "{blank}");
    folder
        .tool("solution 2.8")
        .ends(0, &["struct Tape", "fn sum_to"]);

    let own = "struct Mine;\n\nimpl Mine {\n    fn begun(&self) {}\n}\n";
    folder.write(ENGINE, format!("{blank}\n{own}"));
    let status = folder.tool("status").text;
    let line = status.lines().find(|line| line.starts_with("2.8")).unwrap();
    assert!(
        line.contains("build") && line.contains("not checked"),
        "{line}"
    );

    folder.once_said(ENGINE, &[("reverse-mode", "backward")]);
    folder.tool("update").ends(0, &[ENGINE]).lacks("Look at");
    assert_eq!(folder.read(ENGINE), format!("{blank}\n{own}"));

    folder.tool("reset 2.8").ends(0, &["blank again"]);
    assert_eq!(folder.read(ENGINE), blank);
    let backup = folder.read(&format!(".matchstick/backups/2.8-1/{ENGINE}"));
    assert!(backup.contains(own));
}

#[test]
#[ignore = "builds the tensors for check and grade, and the projects"]
fn a_build_of_any_design_is_judged_and_borrowed() {
    let folder = Folder::workspace("own build", "").unoptimised();
    let (run, borrowed) = ("run exercises autodiff", "2.8");
    let reference = folder.tool(run).ends(0, &[borrowed, "accuracy="]).text;

    // Its names may be the reference's, the library's, or those of another task's helpers.
    let names = "struct Tape; struct Layout; mod own { pub fn map() {} }
        macro_rules! named { ($name:ident) => { fn $name() {} } } named!(made);\n";
    folder.write(ENGINE, another_design() + names);
    folder.begin(
        ENGINE,
        "new_engine",
        "let _ = (Tape, Layout, own::map(), made());",
    );
    agree(&folder, "2.8", true, &["passed"]);
    folder.solve(INDEXING);
    let helper = "impl super::Layout { fn helper(&self) {} }\n";
    folder.write(INDEXING, folder.read(INDEXING) + helper);
    folder.begin(INDEXING, "to_index", "let _ = super::Layout::helper;");
    agree(&folder, "2.1", true, &["passed"]);

    folder.begin(ENGINE, "post_order", "panic!(\"mine\");");
    let place = folder.place(ENGINE, "\"mine\"");
    agree(&folder, "2.8", false, &[&place]);
    let mut own = Folder::tool_command(run);
    folder.run(&mut own).ends(101, &[&place, "mine"]);
    let summary = reference.lines().last().unwrap();
    folder
        .tool("run --borrow 2.8 exercises autodiff")
        .ends(0, &["As you asked, 2.8", summary]);

    folder.begin(ENGINE, "post_order", "crate::tensor::Tensor::ones([1]);");
    agree(&folder, "2.8", false, &["uses `tensor`"]);

    // Its types come from `define_module!`.
    folder.solve("src/builds/contest/model.rs");
    agree(&folder, "5.7", true, &["passed"]);
}

#[test]
#[ignore = "builds the projects for run, and for cargo"]
fn run_and_cargo_each_keep_their_own_build_of_a_project() {
    let folder = Folder::workspace("two builds", "").unoptimised();
    // In one target folder, cargo would take it for another test's.
    folder.edit("Cargo.toml", "\"0.0.0\"", "\"0.0.0-two-builds\"");
    let project = "fn main() {
        <Options as clap::Parser>::parse();
        println!(\"sum={}\", matchstick::operators::add(1.0, 2.0));
    }
    #[derive(clap::Parser)]
    struct Options {}";
    folder.write("examples/my-sum.rs", project);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--example=my-sum", "--features=projects"]);
    cargo.env("CARGO_TARGET_DIR", shared_target());
    let own = shared_target().join("debug/examples/my-sum");

    folder.run(&mut cargo).ends(0, &[]);
    folder.tool("run my-sum").ends(0, &["borrowed", "sum=3"]);
    folder.run(&mut Command::new(own)).ends(101, &["task 0.1"]);
    let usage = format!("Usage: my-sum{}\n", std::env::consts::EXE_SUFFIX);
    folder.tool("run my-sum -- --help").ends(0, &[&usage]);
    folder.write("examples/my-sum.rs", "");
    folder.tool("run my-sum").ends(1, &["in crate `my_sum`"]);
}
