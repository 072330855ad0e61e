//! A folder to run commands in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// The target folder that holds the dependencies which were compiled for this test.
pub fn shared_target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

pub struct Folder(pub PathBuf);

/// What a command printed, on both streams, and how it ended.
pub struct Outcome {
    pub text: String,
    code: Option<i32>,
}

impl Folder {
    /// An empty folder. Its path is the same on each run, so that cargo can reuse what it built.
    pub fn empty(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("tool tests")
            .join(name);
        if path.exists() {
            fs::remove_dir_all(&path).unwrap();
        }
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn workspace(name: &str, options: &str) -> Self {
        let folder = Self::empty(name);
        folder.tool(&format!("new . {options}")).ends(0, &["Wrote"]);
        folder
    }

    /// Has `run` optimise nothing of what it builds below here, which would be most of each build.
    pub fn unoptimised(self) -> Self {
        // The variable reaches .ci/rustc, which overrules even the grader's own settings.
        let setting = "profile.dev.package.matchstick.opt-level = 0\nenv.LIBRARY_OPT_LEVEL = '0'";
        self.write(".cargo/config.toml", setting);
        self
    }

    /// The tool, with arguments split at spaces.
    pub fn tool_command(line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_matchstick"));
        command
            .args(line.split_whitespace())
            .env("CARGO_TARGET_DIR", shared_target());
        // CI turns this off for what is built only once.
        command.env_remove("CARGO_INCREMENTAL");
        // Even when backtraces are asked for, a report has none.
        command.env("RUST_BACKTRACE", "1");
        command
    }

    pub fn tool(&self, line: &str) -> Outcome {
        self.run(&mut Self::tool_command(line))
            .lacks("stack backtrace")
    }

    pub fn run(&self, command: &mut Command) -> Outcome {
        let command = command.current_dir(&self.0).env("NO_COLOR", "1");
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        Outcome {
            // Tests spell paths with slashes.
            text: text.replace(std::path::MAIN_SEPARATOR, "/"),
            code: output.status.code(),
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).expect(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn append(&self, path: &str, code: &str) {
        self.write(path, self.read(path) + code + "\n");
    }

    /// Replaces the first `old` in a file.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Puts `code` first in the first function called `name`.
    pub fn begin(&self, path: &str, name: &str, code: &str) {
        let mut text = self.read(path);
        let function = text.find(&format!("fn {name}")).expect(name);
        text.insert_str(function + text[function..].find('{').unwrap() + 1, code);
        self.write(path, text);
    }

    /// `path:line`, for the line that holds `code`.
    pub fn place(&self, path: &str, code: &str) -> String {
        let line = self.read(path).lines().position(|line| line.contains(code));
        format!("{path}:{}", line.unwrap() + 1)
    }

    /// Gives a file its finished contents.
    pub fn solve(&self, path: &str) {
        self.write(path, Self(CHECKOUT.into()).read(path));
    }

    /// Every file below this folder, by its path from here.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(&self.0)
            .sort_by_file_name()
            .into_iter();
        let paths = entries
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.is_file());
        let name = |path: PathBuf| {
            path.strip_prefix(&self.0)
                .unwrap()
                .to_str()
                .unwrap()
                .replace('\\', "/")
        };
        paths.map(name).collect()
    }
}

impl Outcome {
    /// Checks the exit code, and that each fragment was printed, in this order.
    #[track_caller]
    pub fn ends(self, code: i32, fragments: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        let mut rest = &self.text[..];
        for fragment in fragments {
            let Some((_, after)) = rest.split_once(fragment) else {
                panic!("{fragment:?} is missing or out of order in:\n{}", self.text);
            };
            rest = after;
        }
        self
    }

    #[track_caller]
    pub fn lacks(self, fragment: &str) -> Self {
        assert!(
            !self.text.contains(fragment),
            "{fragment:?} is in:\n{}",
            self.text
        );
        self
    }
}
