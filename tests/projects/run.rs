//! Building a project, running it, and reading what it said.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

/// Each example's program, by name. `cargo test --test projects` does not build them by itself.
static PROGRAMS: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--examples",
        "--message-format=json-render-diagnostics",
    ]);
    // With the profile and features of this test, most of the work is already done.
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    cargo.args((!cfg!(feature = "cli")).then_some("--no-default-features"));
    cargo.args(cfg!(feature = "pretrained").then_some("--features=pretrained"));
    cargo.args(cfg!(feature = "classify").then_some("--features=classify"));
    cargo.args(cfg!(feature = "embed").then_some("--features=embed"));
    cargo.args(cfg!(feature = "gpu").then_some("--features=gpu"));
    cargo.args(cfg!(feature = "translate").then_some("--features=translate"));
    cargo.args(cfg!(feature = "hdf5").then_some("--features=hdf5"));
    cargo.args(cfg!(feature = "blosc2").then_some("--features=blosc2"));
    cargo.args(cfg!(feature = "mpi").then_some("--features=mpi"));
    let output = cargo
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let program = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let name = message["target"]["name"].as_str()?;
        Some((name.to_owned(), message["executable"].as_str()?.into()))
    };
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(program)
        .collect()
});

/// A finished run, and the folder that it ran in.
#[derive(Debug)]
pub struct Run {
    pub stdout: String,
    pub stderr: String,
    code: Option<i32>,
    folder: TempDir,
}

/// Runs a project's name and arguments, split at spaces, in an empty folder.
pub fn run(line: &str) -> Run {
    run_with(line, &[])
}

/// Like [`run`], with further options whose values are paths.
pub fn run_with(line: &str, paths: &[(&str, &Path)]) -> Run {
    run_adjusted(line, |command| {
        for (option, path) in paths {
            command.arg(option).arg(path);
        }
    })
}

/// Like [`run`], once `adjust` has changed the command, such as its environment.
pub fn run_adjusted(line: &str, adjust: impl FnOnce(&mut Command)) -> Run {
    let (mut words, folder) = (line.split_whitespace(), tempfile::tempdir().unwrap());
    let mut command = Command::new(&PROGRAMS[words.next().unwrap()]);
    command
        .args(words)
        .current_dir(&folder)
        .env("RUST_BACKTRACE", "1");
    adjust(&mut command);
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        stdout,
        stderr,
        code: output.status.code(),
        folder,
    }
}

/// The folder of a real data set, which the environment `variable` names.
pub fn data_set(variable: &str) -> PathBuf {
    let Some(folder) = std::env::var_os(variable) else {
        panic!("set {variable} to the data set's folder");
    };
    std::path::absolute(folder).unwrap()
}

pub fn fashion_mnist() -> PathBuf {
    data_set("FASHION_MNIST")
}

impl Run {
    /// The last line of a run that succeeded, which must be all `key=number` pairs.
    #[track_caller]
    pub fn summary(&self) -> Vec<(&str, f64)> {
        assert_eq!(self.code, Some(0), "{self:#?}");
        let pairs = self.stdout.lines().last().unwrap().split(' ');
        let pairs = pairs.map(|pair| pair.split_once('=').expect(pair));
        pairs
            .map(|(key, value)| (key, value.parse().expect(value)))
            .collect()
    }

    #[track_caller]
    pub fn keys(&self) -> Vec<&str> {
        self.summary().into_iter().map(|(key, _)| key).collect()
    }

    #[track_caller]
    pub fn value(&self, key: &str) -> f64 {
        self.summary()
            .into_iter()
            .find(|pair| pair.0 == key)
            .expect(key)
            .1
    }

    /// The text of a whole picture in the default folder.
    #[track_caller]
    pub fn picture(&self, name: &str) -> String {
        let text =
            fs::read_to_string(self.folder.path().join(format!("out/{name}.svg"))).expect(name);
        assert!(
            text.starts_with("<svg") && text.ends_with("</svg>\n") && !text.contains("Not drawn"),
            "{text}"
        );
        text
    }

    /// The path of a file in the default folder.
    #[cfg(any(feature = "classify", feature = "embed"))]
    pub fn output(&self, name: &str) -> PathBuf {
        self.folder.path().join("out").join(name)
    }

    /// The run ended with one line of error, which holds each of `fragments`.
    #[track_caller]
    pub fn assert_fails(&self, fragments: &[&str]) {
        assert_eq!((self.code, &self.stdout[..]), (Some(1), ""), "{self:#?}");
        let last = self.stderr.lines().last().unwrap();
        assert!(last.starts_with("error: "), "{self:#?}");
        for fragment in fragments {
            assert!(last.contains(fragment), "{last:?} lacks {fragment:?}");
        }
    }

    /// The command line was refused, with mention of `option`, before anything was written.
    #[track_caller]
    pub fn assert_refuses(&self, option: &str) {
        assert!(matches!(self.code, Some(1 | 2)), "{self:#?}");
        assert!(
            self.stderr.starts_with("error: ") && self.stderr.contains(option),
            "{self:#?}"
        );
        assert_eq!(fs::read_dir(&self.folder).unwrap().count(), 0, "{self:#?}");
    }
}

#[test]
fn every_project_has_help() {
    assert!(PROGRAMS.len() >= 3);
    // The lab is started by the tool, and takes no options.
    for name in PROGRAMS.keys().filter(|name| *name != "lab") {
        let help = run(&format!("{name} --help"));
        assert_eq!(help.code, Some(0), "{help:#?}");
        let writes_files = name != "chat";
        assert!(
            help.stdout.contains("--seed") && help.stdout.contains("--out") == writes_files,
            "{help:#?}"
        );
    }
}

#[test]
fn an_unwritable_folder_is_found_before_any_work() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for project in [
        "points",
        "images",
        "sentiment",
        "exercises views",
        "exercises newton",
    ] {
        let run = run_with(project, &[("--out", &file.path().join("pictures"))]);
        run.assert_fails(&["cannot write", "pictures"]);
        assert_eq!(run.stderr.lines().count(), 1, "{run:#?}");
    }
}
