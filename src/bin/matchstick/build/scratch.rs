//! A copy of a package that the tool may change, and building it with cargo.
//!
//! The copy lasts between commands, and only files that differ are written, so cargo rebuilds no
//! more than it would in the original. It shares the original's compiled dependencies.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::successors;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use toml::Value;
use walkdir::WalkDir;

use super::progress::BuildProgress;
use crate::system::files::{self, Tree, cannot};
use crate::system::machine;
use crate::system::process::{Limits, Running};

const WORKROOM: &str = ".workroom";
const FORMAT: &str = "--message-format=json-diagnostic-rendered-ansi";

pub struct Scratch {
    pub dir: PathBuf,
    target: PathBuf,
    /// Tells what this copy builds from all else in `target`.
    tag: String,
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

#[derive(Default, Deserialize)]
pub struct Diagnostic {
    level: String,
    /// Its first line, without the place.
    pub message: String,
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
    reason: String,
    #[serde(default)]
    package_id: String,
    #[serde(default)]
    fresh: bool,
    executable: Option<PathBuf>,
    message: Option<Diagnostic>,
}

impl Span {
    /// The compiler names a file in `given/` by way of the `#[path]` that leads out of `src/`.
    fn file(&self) -> String {
        let name = self.file_name.replace('\\', "/");
        let detour = name.find("../given/").map_or(0, |at| at + "../".len());
        name[detour..].into()
    }
}

impl Diagnostic {
    /// The file and line at fault. For a fault inside a macro, that is where the macro was used.
    pub fn place(&self) -> Option<(String, usize)> {
        let mut span = self.spans.iter().find(|span| span.is_primary)?;
        while let Some(expansion) = &span.expansion {
            span = &expansion.span;
        }
        Some((span.file(), span.line_start))
    }

    /// Every file that it points into, the most at fault first.
    pub fn files(&self) -> Vec<String> {
        let mut spans: Vec<&Span> = self.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        let uses = |span| {
            let spans = successors(Some(span), |span: &&Span| {
                Some(&span.expansion.as_ref()?.span)
            });
            spans.collect::<Vec<_>>().into_iter().rev()
        };
        let spans = spans.into_iter().flat_map(uses);
        spans.map(Span::file).collect()
    }
}

impl Scratch {
    /// The copy called `name` that belongs to the package at `root`.
    pub fn open(root: &Path, name: &str) -> Result<Self> {
        let dir = root.join("target/matchstick").join(name);
        let target =
            std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
        files::make_folder(&dir).with_context(|| cannot("create", &dir))?;
        let lock = File::create(dir.join(".lock")).with_context(|| cannot("write in", &dir))?;
        if lock.try_lock().is_err() {
            eprintln!("Waiting for another matchstick command to finish.");
            lock.lock()?;
        }
        let room = dir.join(WORKROOM);
        // What cannot be removed does no harm, since each program gets a new folder inside.
        let _ = fs::remove_dir_all(&room);
        fs::create_dir_all(&room).with_context(|| cannot("create", &room))?;
        let mut hasher = DefaultHasher::new();
        dir.hash(&mut hasher);
        Ok(Self {
            dir,
            tag: format!("copy{:x}", hasher.finish() as u32),
            target: std::path::absolute(target)?,
            _lock: lock,
        })
    }

    /// Makes the copy hold `package`.
    pub fn fill(&self, package: &Tree<impl AsRef<[u8]>>) -> Result<()> {
        // A link is stale too, since writing through it would change a file that is not the copy's.
        let walk = |source| WalkDir::new(self.dir.join(source)).follow_root_links(false);
        let sources = ["build.rs", "src", "given", "tests", "examples", "benches"];
        for entry in sources.into_iter().flat_map(walk).flatten() {
            let is_wanted = package.contains_key(&files::name(&self.dir, entry.path())?);
            if entry.path_is_symlink() || !(is_wanted || entry.file_type().is_dir()) {
                files::remove(entry.path())?;
            }
        }
        for (path, contents) in package {
            match (path.as_str(), contents.as_ref()) {
                ("Cargo.toml", manifest) => {
                    let manifest = self.tagged(manifest, package.keys());
                    self.update(path, manifest.context("Cargo.toml is damaged")?.as_bytes())?;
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

    /// Within one target folder, cargo would take two copies of the same version for each other. And
    /// it puts all examples of one name in one file. With MSVC there is no other copy of that file,
    /// so cargo would find its own build fresh after another had replaced it.
    fn tagged<'a>(
        &self,
        manifest: &[u8],
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<String> {
        let mut manifest: toml::Table = toml::from_slice(manifest)?;
        let package = manifest.get_mut("package").and_then(Value::as_table_mut);
        package
            .context("it has no [package]")?
            .insert("version".into(), format!("0.0.0-{}", self.tag).into());

        let listed = manifest.remove("example").map(Value::try_into);
        let listed: Vec<toml::Table> = listed.transpose()?.unwrap_or_default();
        let examples = paths.filter_map(|path| {
            let name = example_name(path)?;
            let own = listed
                .iter()
                .find(|it| it.get("name") == Some(&name.into()));
            let mut example = own.cloned().unwrap_or_default();
            example.insert("name".into(), format!("{name}_{}", self.tag).into());
            example.entry("path").or_insert(path.as_str().into());
            Some(example)
        });
        manifest.insert("example".into(), Vec::from_iter(examples).into());
        Ok(manifest.to_string())
    }

    /// `text`, with each example called by its own name.
    fn untagged(&self, text: &str) -> String {
        text.replace(&format!("_{}", self.tag), "")
    }

    /// Cargo, in this copy. `args` call an example by its own name.
    pub fn cargo(&self, args: &[&str]) -> Command {
        let tagged = |(before, arg): (&&str, &&str)| match *before == "--example"
            || arg.starts_with("--example=")
        {
            true => format!("{arg}_{}", self.tag),
            false => arg.to_string(),
        };
        let mut cargo = Command::new(machine::program("CARGO", "cargo"));
        cargo
            .args([""].iter().chain(args).zip(args).map(tagged))
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", &self.target)
            .stdin(Stdio::null());
        cargo
    }

    /// A folder for programs to run in, which was empty when this copy was opened.
    pub fn workroom(&self) -> PathBuf {
        self.dir.join(WORKROOM)
    }

    /// A copy of `program` in `folder`, which no later build replaces. An example has its own name
    /// again, which its `--help` shows.
    pub fn keep(&self, program: &Path, folder: &Path) -> Result<PathBuf> {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let copy = folder.join(self.untagged(&name));
        let copied = fs::create_dir_all(folder).and_then(|()| fs::copy(program, &copy));
        copied.with_context(|| cannot("write", &copy))?;
        // With MSVC, a backtrace has no names or lines unless this file is beside the program.
        let symbols = program.with_extension("pdb");
        if symbols.exists() {
            fs::copy(symbols, folder.join(&*name).with_extension("pdb"))?;
        }
        Ok(copy)
    }

    /// Builds the targets that `args` name. Code that does not compile is not an `Err`.
    pub fn build(&self, args: &[&str]) -> Result<Build> {
        self.compile("build", args)
    }

    /// As [`build`](Self::build), for the errors and warnings alone.
    pub fn check(&self, args: &[&str]) -> Result<Build> {
        self.compile("check", args)
    }

    fn compile(&self, verb: &str, args: &[&str]) -> Result<Build> {
        let (build, complaint) = self.run_cargo(verb, args, None)?;
        complaint.map_or(Ok(build), |complaint| Err(anyhow!(complaint)))
    }

    /// As [`build`](Self::build), for code that may hang or crash the compiler. That counts as an
    /// error which has no place. The `limits` are for each crate.
    pub fn build_within(&self, args: &[&str], limits: Limits) -> Result<Build> {
        let (mut build, complaint) = self.run_cargo("build", args, Some(limits))?;
        build.errors.extend(complaint.map(|rendered| Diagnostic {
            rendered,
            ..Diagnostic::default()
        }));
        Ok(build)
    }

    /// With the build comes what went wrong, if the compiler found no error to explain it.
    fn run_cargo(
        &self,
        verb: &str,
        args: &[&str],
        limits: Option<Limits>,
    ) -> Result<(Build, Option<String>)> {
        let mut cargo = self.cargo(&[&[verb, FORMAT], args].concat());
        cargo.stderr(Stdio::piped());
        let count = || self.count_crates(args);
        // Cargo says that it is waiting, but on a stream that is shown only if it fails.
        let lock = File::open(self.target.join("debug/.cargo-lock"));
        if limits.is_none() && lock.is_ok_and(|lock| lock.try_lock_shared().is_err()) {
            eprintln!("Waiting for another build to finish.");
        }
        // The grader shows its own progress.
        let mut progress = limits.is_none().then(|| BuildProgress::new(&count));
        let mut build = Build::default();
        let hear = |line: &[u8]| build.note(line, progress.as_mut());
        let ended = Running::start(&mut cargo, limits).and_then(|cargo| cargo.finish(hear));
        let ended = ended.context("cannot run cargo: is Rust installed?")?;
        let complaint = match ended.status {
            None => Some("the compiler ran out of time, and was stopped\n".into()),
            Some(status) if status.success() => None,
            Some(_) => Some(format!("cargo failed\n{}", self.untagged(&ended.stderr))),
        };
        for error in &mut build.errors {
            error.rendered = self.untagged(&error.rendered);
        }
        let complaint = complaint.filter(|_| build.errors.is_empty());
        Ok((build, complaint))
    }

    fn count_crates(&self, args: &[&str]) -> Option<u64> {
        let mut tree = self.cargo(&["tree", "--prefix=none"]);
        let tree = tree.args(args.iter().filter(|arg| arg.contains("features")));
        let listing = String::from_utf8(tree.output().ok()?.stdout).ok()?;
        let crates = listing.lines().map(|line| line.split(" (").next());
        Some(BTreeSet::from_iter(crates).len() as u64)
    }
}

impl Build {
    /// Takes in a line from cargo, and says whether it tells of a finished crate.
    fn note(&mut self, line: &[u8], progress: Option<&mut BuildProgress>) -> bool {
        let Ok(heard) = serde_json::from_slice::<Message>(line) else {
            return false;
        };
        self.program = heard.executable.or(self.program.take());
        match heard.message {
            Some(found) if found.level == "error" => self.errors.push(found),
            Some(found) if found.level == "warning" => self.warnings.push(found),
            _ => {}
        }
        let is_crate = heard.reason == "compiler-artifact";
        if let Some(progress) =
            progress.filter(|_| is_crate && !heard.package_id.starts_with("path"))
        {
            progress.note(heard.package_id, heard.fresh);
        }
        is_crate
    }
}

/// The example whose main file is at `path`, by cargo's rule.
pub fn example_name(path: &str) -> Option<&str> {
    let rest = path.strip_prefix("examples/")?;
    rest.strip_suffix("/main.rs")
        .or(rest.strip_suffix(".rs"))
        .filter(|name| !name.contains('/'))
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
