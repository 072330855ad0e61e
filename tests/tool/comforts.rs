//! `doctor`, colour, completions and suggestions.

use crate::folder::Folder;

#[test]
fn doctor_looks_at_the_toolchain_and_the_workspace() {
    let folder = Folder::workspace("doctor", "");
    let deep = Folder(folder.0.join("src/tensor"));
    let found = [
        "rustc 1.",
        "cargo 1.",
        "links a program",
        "tool tests",
        "mdBook",
        "GPU",
        "You have all",
    ];
    deep.tool("doctor").ends(0, &found).lacks("not ok");

    std::fs::remove_file(folder.0.join("src/operators.rs")).unwrap();
    deep.tool("doctor").ends(
        1,
        &["not ok", "src/operators.rs is missing", "matchstick update"],
    );
    deep.tool("update").ends(0, &["added    src/operators.rs"]);
    deep.tool("doctor").ends(0, &[]);
    folder.write("course.toml", "[");
    deep.tool("doctor")
        .ends(1, &["not ok", "course.toml", "mdBook"]);
}

#[cfg(target_os = "linux")]
#[test]
fn doctor_says_how_to_get_what_is_missing() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::empty("bare machine");
    let doctor = || {
        let mut command = Folder::tool_command("doctor");
        command.env_clear().env("PATH", &folder.0);
        folder.run(command.env("VK_DRIVER_FILES", "none.json"))
    };
    let advice = [
        "not ok   Rust",
        "https://rustup.rs",
        "missing  mdBook",
        "cargo install mdbook",
        "missing  GPU",
        "vulkan",
        "missing  C compiler",
        "missing  HDF5",
        "missing  CMake",
    ];
    doctor().ends(1, &advice);
    let mut of_the_gpu = Folder::tool_command("doctor --gpu");
    (folder.run(of_the_gpu.env("VK_DRIVER_FILES", "none.json")))
        .ends(2, &["no GPU driver", "vulkan"]);
    folder.write("rustc", "#!/bin/sh\necho rustc 1.70.0-nightly");
    std::fs::set_permissions(folder.0.join("rustc"), PermissionsExt::from_mode(0o755)).unwrap();
    doctor().ends(1, &["1.70.0-nightly is older than", "rustup update"]);
}

#[cfg(unix)]
#[test]
fn colour_is_for_a_terminal_without_no_color() {
    use std::io::{BufRead, BufReader};

    let folder = Folder::workspace("colour", "");
    let command = |line| {
        let mut command = Folder::tool_command(line);
        command
            .env_clear()
            .env("TERM", "xterm")
            .current_dir(&folder.0);
        command
    };
    for line in ["status", "check", "hint", "doctor", "check 9.9", "--help"] {
        let output = command(line).output().unwrap();
        let text = [output.stdout, output.stderr].concat();
        assert!(!text.is_empty() && !text.contains(&0x1b), "{line}");
    }
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let (person, program) = crate::watching::terminal();
        let mut check = command("check");
        check
            .env("NO_COLOR", no_color)
            .stdout(program)
            .status()
            .unwrap();
        let mut lines = BufReader::new(person).lines().map(Result::unwrap);
        let next = lines.find(|line| line.contains("Next:")).unwrap();
        assert_eq!(next.contains('\x1b'), is_coloured, "{next:?}");
    }
}

#[test]
fn each_shell_gets_completions() {
    let folder = Folder::empty("completions");
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = folder.tool(&format!("completions {shell}"));
        script.ends(0, &["matchstick", "watch", "borrow"]);
    }
    folder.tool("completions csh").ends(2, &["bash", "zsh"]);
    if cfg!(target_os = "linux") {
        folder.write("script", folder.tool("completions bash").text);
        let press_tab = ". ./script; COMP_WORDS=(matchstick wa); COMP_CWORD=1; \
            _matchstick matchstick wa matchstick; echo \"<${COMPREPLY[*]}>\"";
        let mut bash = std::process::Command::new("bash");
        folder
            .run(bash.args(["-c", press_tab]))
            .ends(0, &["<watch>"]);
    }
}

#[test]
fn a_typo_gets_a_suggestion() {
    let folder = Folder::workspace("typos", "");
    for (line, guess) in [
        ("check 21", "Did you mean 2.1 (Strides)?"),
        ("check 2,1", "Did you mean 2.1 (Strides)?"),
        ("reset 0.9", "Did you mean 0.5 ("),
        ("hint brodcasting", "Did you mean 2.2 (Broadcasting)"),
        ("solution index_to_postion", "Did you mean 2.1 (Strides)?"),
        ("watch --borrow strids", "Did you mean 2.1 (Strides)"),
        ("run pionts", "Did you mean points?"),
        ("updat", "'update'"),
    ] {
        folder.tool(line).ends(2, &[guess]);
    }
    for line in ["check xyzzy", "check 99.1", "run xyzzy", "hint é"] {
        folder.tool(line).ends(2, &[]).lacks("Did you mean");
    }
}
