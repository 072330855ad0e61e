//! A copy of a package that the tool may change, and building it with cargo.
//!
//! The copy lasts between commands, and only files that differ are written, so cargo rebuilds no
//! more than it would in the original. It shares the original's compiled dependencies.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::files::{self, Tree, cannot};

pub struct Scratch {
    pub dir: PathBuf,
    target: PathBuf,
    /// Keeps a second command from changing the copy while this one uses it.
    _lock: File,
}

/// What cargo made of a package.
#[derive(Default)]
pub struct Build {
    pub program: Option<PathBuf>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Deserialize)]
pub struct Diagnostic {
    level: String,
    /// As the compiler would print it.
    pub rendered: String,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

#[derive(Deserialize)]
struct Message {
    executable: Option<PathBuf>,
    message: Option<Diagnostic>,
}

impl Diagnostic {
    /// The file and line at fault. For a fault inside a macro, that is where the macro was used.
    pub fn place(&self) -> Option<(String, usize)> {
        let mut span = self.spans.iter().find(|span| span.is_primary)?;
        while let Some(expansion) = &span.expansion {
            span = &expansion.span;
        }
        Some((span.file_name.replace('\\', "/"), span.line_start))
    }
}

impl Scratch {
    /// The copy called `name` that belongs to the package at `root`.
    pub fn open(root: &Path, name: &str) -> Result<Self> {
        let dir = root.join("target/matchstick").join(name);
        let target =
            std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
        fs::create_dir_all(&dir).with_context(|| cannot("create", &dir))?;
        let lock = File::create(dir.join(".lock")).with_context(|| cannot("write in", &dir))?;
        if lock.try_lock().is_err() {
            eprintln!("Waiting for another matchstick command to finish.");
            lock.lock()?;
        }
        Ok(Self {
            dir,
            target: std::path::absolute(target)?,
            _lock: lock,
        })
    }

    /// Makes the copy hold `package`.
    pub fn fill(&self, package: &Tree<impl AsRef<[u8]>>) -> Result<()> {
        let sources = ["build.rs", "src", "tests", "examples", "benches"];
        for stale in files::read_tree(&self.dir, &sources)?.keys() {
            if !package.contains_key(stale) {
                fs::remove_file(self.dir.join(stale))?;
            }
        }
        for (path, contents) in package {
            match (path.as_str(), contents.as_ref()) {
                ("Cargo.toml", manifest) => {
                    self.update(
                        path,
                        self.versioned(manifest)
                            .context("Cargo.toml is damaged")?
                            .as_bytes(),
                    )?;
                }
                // cargo rewrites the copy's lock file, so it is compared by way of another.
                ("Cargo.lock", lock) => {
                    if self.update(".given-lock", lock)? {
                        self.update(path, lock)?;
                    }
                }
                (_, contents) => drop(self.update(path, contents)?),
            }
        }
        Ok(())
    }

    /// Writes a file if it differs, and says whether it did.
    fn update(&self, path: &str, contents: &[u8]) -> Result<bool> {
        let path = self.dir.join(path);
        let differs = !fs::read(&path).is_ok_and(|old| old == contents);
        if differs {
            files::write(&path, contents)?;
        }
        Ok(differs)
    }

    /// Within one target folder, cargo would take two copies of the same version for each other.
    fn versioned(&self, manifest: &[u8]) -> Result<String> {
        let mut manifest: toml::Table = toml::from_slice(manifest)?;
        let mut hasher = DefaultHasher::new();
        self.dir.hash(&mut hasher);
        let package = manifest
            .get_mut("package")
            .and_then(toml::Value::as_table_mut);
        let version = format!("0.0.0-copy{:x}", hasher.finish() as u32);
        package
            .context("it has no [package]")?
            .insert("version".into(), version.into());
        Ok(manifest.to_string())
    }

    pub fn cargo(&self, args: &[&str]) -> Command {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .args(args)
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", &self.target)
            .stdin(Stdio::null());
        cargo
    }

    /// Builds the targets that `args` name. Code that does not compile is not an `Err`.
    pub fn build(&self, args: &[&str]) -> Result<Build> {
        let mut cargo = self.cargo(&["build", "--message-format=json-diagnostic-rendered-ansi"]);
        let built_before = self.dir.join(".built");
        if !built_before.exists() {
            eprintln!("The first build can take a minute or two. Later ones take seconds.");
            cargo.stderr(Stdio::inherit());
        }
        let output = cargo
            .args(args)
            .output()
            .context("cannot run cargo: is Rust installed?")?;
        let mut build = Build::default();
        for line in output.stdout.split(|&byte| byte == b'\n') {
            // Cargo's other kinds of message are of no use here.
            let Ok(Message {
                executable,
                message,
            }) = serde_json::from_slice(line)
            else {
                continue;
            };
            build.program = executable.or(build.program);
            match message {
                Some(found) if found.level == "error" => build.errors.push(found),
                Some(found) if found.level == "warning" => build.warnings.push(found),
                _ => {}
            }
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() || !build.errors.is_empty(),
            "cargo failed\n{complaint}"
        );
        files::write(&built_before, "")?;
        Ok(build)
    }
}

/// The first few of the compiler's messages. The later ones often only follow from those.
pub fn summary<'a>(errors: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    const SHOWN: usize = 3;
    let errors: Vec<&str> = errors
        .into_iter()
        .map(|error| error.rendered.as_str())
        .collect();
    let mut text = errors[..errors.len().min(SHOWN)].concat();
    if errors.len() > SHOWN {
        text += &format!(
            "...and {} more. `cargo build` shows them all.",
            errors.len() - SHOWN
        );
    }
    text
}
