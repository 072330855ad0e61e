//! matchstick as others get it: a package, a git repository, a dependency.

use std::path::Path;
use std::process::Command;

use crate::folder::{CHECKOUT, Folder, shared_target};

const UNOPTIMISED: [&str; 2] = ["--config", "profile.dev.package.matchstick.opt-level=0"];

/// Cargo, sharing the dependencies that were compiled for this test.
fn cargo(line: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(line.split_whitespace())
        .env("CARGO_TARGET_DIR", shared_target());
    cargo
}

/// Cargo, not optimising matchstick, and leaving its programs where they cannot replace the tool
/// under test. From Rust 1.91, it still shares the dependencies.
fn cargo_apart(line: &str) -> Command {
    let mut cargo = cargo(line);
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installing");
    cargo
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_BUILD_BUILD_DIR", shared_target())
        .args(UNOPTIMISED);
    cargo
}

/// Unpacks `cargo package` into `folder`, and returns the path of what came out.
fn packaged(folder: &Folder) -> String {
    let mut package =
        cargo("package --locked --allow-dirty --no-verify --target-dir . --manifest-path");
    folder
        .run(package.arg(Path::new(CHECKOUT).join("Cargo.toml")))
        .ends(0, &[]);
    let name = concat!("matchstick-", env!("CARGO_PKG_VERSION"));
    let bytes = std::fs::metadata(folder.0.join(format!("package/{name}.crate")));
    assert!(
        bytes.unwrap().len() < 10_000_000,
        "crates.io would refuse it"
    );
    folder
        .run(Command::new("tar").args(["xzf", &format!("package/{name}.crate")]))
        .ends(0, &[]);
    // Cargo judges by dates, and a package's files are all dated long ago.
    for file in Folder(folder.0.join(name)).files() {
        let file = std::fs::File::options()
            .write(true)
            .open(folder.0.join(name).join(file));
        file.unwrap()
            .set_modified(std::time::SystemTime::now())
            .unwrap();
    }
    name.to_owned()
}

/// Commits the checkout's files to a new repository in `folder`, and returns its URL.
fn committed(folder: &Folder) -> String {
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.env("GIT_DIR", folder.0.join("repository.git"))
            .env("GIT_WORK_TREE", CHECKOUT);
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(line.split(' '));
        Folder(CHECKOUT.into()).run(&mut git).ends(0, &[]);
    };
    ["init", "add --all", "commit --message all"]
        .into_iter()
        .for_each(git);
    format!("file://{}/repository.git", folder.0.display()).replace(' ', "%20")
}

#[test]
#[ignore = "installs the tool twice, and builds two workspaces"]
fn the_installed_tool_makes_workspaces_that_need_only_cargo() {
    let folder = Folder::empty("installed");
    let sources = [("path", packaged(&folder)), ("git", committed(&folder))];
    let [from_package, from_git] = sources.map(|(kind, source)| {
        let mut install = cargo(&format!("install --locked --root {kind} --config"));
        install.arg(Path::new(CHECKOUT).join("install.toml"));
        // The two share what they compile, and a program that cannot replace the tool under test.
        install.env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed"),
        );
        folder
            .run(install.args([format!("--{kind}"), source]))
            .ends(0, &[])
            .lacks("generated");
        ["", "--solved"].map(|option| {
            let name = format!("{kind}-workspace{option}");
            let mut new = Command::new(folder.0.join(kind).join("bin/matchstick"));
            folder
                .run(new.args(["new", &name]).args(option.split_whitespace()))
                .ends(0, &[]);
            Folder(folder.0.join(name))
        })
    });
    for (one, other) in from_package.iter().zip(&from_git) {
        assert_eq!(one.files(), other.files());
        // Packaging rewrites the lock file, of which the base holds a copy.
        let is_fixed = |file: &&String| *file != "Cargo.lock" && *file != crate::older::BASE;
        for file in one.files().iter().filter(is_fixed) {
            assert_eq!(one.read(file), other.read(file), "{file}");
        }
    }
    let [blank, solved] = from_package;
    let named = [
        "task 2.1: read book/src/module2/task2_1.md",
        "FAILED. 0 passed",
    ];
    blank
        .run(&mut cargo("test task2_1"))
        .ends(101, &named)
        .lacks("warning");
    // In one target folder, cargo would take it for the blank one.
    solved.edit("Cargo.toml", "\"0.0.0\"", "\"0.0.0-solved\"");
    // A task of each stage. The audit runs them all.
    solved
        .run(&mut cargo(
            "test --tests -- task2_1 task2_7 task3_4 task7_4",
        ))
        .ends(0, &["task2_7::", "task7_4::", "0 failed; 0 ignored"])
        .lacks("warning");
}

#[test]
#[ignore = "builds the library once more"]
fn the_guides_first_program_runs_in_a_crate_of_its_own() {
    let folder = Folder::empty("dependent");
    let guide = Folder(CHECKOUT.into()).read("book/src/manual/library.md");
    let program = guide
        .split("```rust\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert!(program.contains("fn main()") && program.contains("assert_eq!"));
    folder.write("src/main.rs", program);
    folder.solve("Cargo.lock");
    let dependency = format!("matchstick = {{ path = {CHECKOUT:?}, default-features = false }}");
    let package = "[package]\nname = \"dependent\"\nedition = \"2024\"\n[workspace]";
    // With the same profiles, and the same parser for their macros, the dependencies need not be compiled again.
    let manifest = Folder(CHECKOUT.into()).read("Cargo.toml");
    let alike = "[build-dependencies]\nsyn = { version = '3', features = ['full'] }";
    let profile = &manifest[manifest.find("[profile.dev]").unwrap()..];
    folder.write(
        "Cargo.toml",
        format!("{package}\n{profile}\n{alike}\n[dependencies]\n{dependency}\n"),
    );
    folder.run(&mut cargo_apart("run")).ends(0, &[]);
    folder
        .run(&mut cargo("tree"))
        .ends(0, &["rayon"])
        .lacks("clap");
}
