//! Reading a folder that anybody may have filled with anything.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::DirEntry;

use crate::course::class::{ANSWERS, COURSE_FILE};
use crate::course::task::Task;
use crate::course::{Course, first_release, moves};
use crate::system::files::{self, Tree, cannot};
use crate::verdict::limits;

/// How far below the folder that was named the workspace may lie.
const MOST_FOLDERS_ABOVE: usize = 4;
pub const MOST_ENTRIES: usize = 5_000;
pub const MOST_BYTES_IN_ALL: u64 = 16 << 20;

/// The parser recurses, at worst once for each token. Only what it touches takes up memory.
const PARSER_STACK: usize = 1 << 30;

pub struct Submission {
    /// The Rust and WGSL in `src` and `given`, each file in today's place.
    pub files: Tree<Vec<u8>>,
    /// Why each of the other such files was not read.
    pub refused: Tree,
    /// It has a course file, which is never read.
    pub is_of_a_class: bool,
    /// It came in the layout of 0.1.0. Having no `src/lib.rs` is not enough to show that.
    pub is_of_first_release: bool,
    root: PathBuf,
}

impl Submission {
    /// Reads the workspace in or below `dir`. Call it within [`on_own_thread`].
    pub fn read(course: &Course, dir: &Path) -> Result<Self> {
        let dir = fs::canonicalize(dir).with_context(|| cannot("open", dir))?;
        let root = find_root(course, &dir)?;
        let (mut files, mut refused, mut total) = (Tree::new(), Tree::new(), 0);
        // A link that leads out could hand in the reference, or another student's work.
        let mut outward = Vec::new();
        let mut stays = |entry: &DirEntry| {
            let is_inside = |real: PathBuf| real.starts_with(&dir);
            let stays =
                !entry.path_is_symlink() || entry.path().canonicalize().is_ok_and(is_inside);
            outward.extend((!stays).then(|| entry.path().to_owned()));
            stays
        };
        let mut entries = walk(&root.join("src"), &mut stays)?;
        entries.extend(walk(&root.join("given"), &mut stays)?);
        for link in outward {
            let link = files::name(&root, &link)?;
            let why = "is a link that leads out of the submission";
            for file in course.tasks.iter().flat_map(Task::files) {
                if Path::new(file).starts_with(&link) {
                    refused.insert(file.into(), format!("is in {link}, which {why}"));
                }
            }
            refused.insert(link, why.into());
        }
        // Following every path takes longer than reading every file.
        let mut tops = ["src", "given"].into_iter().map(|top| root.join(top));
        let has_links =
            entries.iter().any(DirEntry::path_is_symlink) || tops.any(|it| it.is_symlink());
        for entry in entries {
            let name = files::name(&root, entry.path())?;
            if !limits::is_library_code(&name) {
                continue;
            }
            let linked = has_links.then(|| check_link(course, &root, &name, &entry));
            match linked.transpose().and_then(|_| read_source(&entry)) {
                Ok(contents) => {
                    total += contents.len() as u64;
                    files.insert(name, with_plain_line_ends(contents));
                }
                Err(error) => drop(refused.insert(name, format!("{error:#}"))),
            }
            let most = MOST_BYTES_IN_ALL >> 20;
            ensure!(total <= MOST_BYTES_IN_ALL, "its code is over {most} MiB");
        }
        refused.extend(limits::take_oversized(course, &mut files));
        let moved = moves::follow(&course.files, &mut files);
        for (path, why) in refused.clone() {
            let today = moves::today(&course.files, &path);
            if !files.contains_key(&today) {
                refused.remove(&path);
                refused.insert(today, why);
            }
        }
        let is_of_first_release = !moved.is_empty() && first_release::wrote(&files);
        // A file that was refused is not one that 0.1.0 lacked.
        if is_of_first_release {
            first_release::complete(course, &mut files);
        }
        files.retain(|path, _| !refused.contains_key(path));
        Ok(Self {
            files,
            refused,
            is_of_first_release,
            is_of_a_class: root.join(COURSE_FILE).is_file(),
            root,
        })
    }

    /// Stands for all of it that a verdict can depend on.
    pub fn fingerprint(&self, course: &Course) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (path, contents) in &self.files {
            let is_given = course.has(path, contents);
            (path, (!is_given).then_some(contents)).hash(&mut hasher);
        }
        self.refused.hash(&mut hasher);
        hasher.finish()
    }

    /// The text of its written answers. The error is worded to follow the file's name.
    pub fn answer_sheet(&self) -> Result<String> {
        let path = self.root.join(ANSWERS);
        let about = path.symlink_metadata().ok().context("is missing")?;
        ensure!(about.is_file(), "is not a plain file");
        limits::check_size(about.len())?;
        let contents = fs::read(path).context("cannot be read")?;
        // A person reads it, and can make out a word that has lost a letter.
        Ok(encoding_rs::UTF_8.decode(&contents).0.into())
    }
}

/// Rust reads both alike. A file that is then as it was given need not be parsed.
fn with_plain_line_ends(contents: Vec<u8>) -> Vec<u8> {
    match String::from_utf8(contents) {
        Ok(text) if text.contains('\r') => text.replace("\r\n", "\n").into(),
        Ok(text) => text.into(),
        Err(error) => error.into_bytes(),
    }
}

/// Whether a file or folder of this name is of no use to a grader, with all that is in it.
pub fn is_litter(name: &str) -> bool {
    name.starts_with('.') || ["target", "__MACOSX"].contains(&name)
}

/// Does `work` on a thread that is deep enough for any file that was read, and that takes the
/// parser's record of each file away with it.
pub fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(PARSER_STACK);
        let thread = builder.spawn_scoped(scope, work);
        let ended = thread.context("cannot start a thread")?.join();
        Ok(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The highest folder that has one of the course's holes in its place.
pub fn find_root(course: &Course, dir: &Path) -> Result<PathBuf> {
    let is_root = |dir: &Path| {
        let mut files = course.tasks.iter().flat_map(Task::files);
        let was_there = |file| moves::formerly(file).is_some_and(|old| dir.join(old).exists());
        files.any(|file| dir.join(file).exists() || was_there(file))
    };
    if is_root(dir) {
        return Ok(dir.to_owned());
    }
    // What a link leads to is either outside, or found under its own name.
    let mut roots = walk(dir, |entry| {
        entry.depth() <= MOST_FOLDERS_ABOVE && !entry.path_is_symlink()
    })?;
    roots.retain(|entry| entry.file_type().is_dir() && is_root(entry.path()));
    roots.sort_by_key(DirEntry::depth);
    match &roots[..] {
        [] => bail!("it is not a submission: there is no workspace in it"),
        [first, second, ..] if first.depth() == second.depth() => bail!(
            "it holds more than one workspace, such as {} and {}: name each",
            first.path().strip_prefix(dir)?.display(),
            second.path().strip_prefix(dir)?.display()
        ),
        [first, ..] => Ok(first.path().to_owned()),
    }
}

/// What is below `dir` and is `wanted`, but for hidden files and build output.
fn walk(dir: &Path, mut wanted: impl FnMut(&DirEntry) -> bool) -> Result<Vec<DirEntry>> {
    let walk = files::walk(dir, |entry| {
        (entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy())) && wanted(entry)
    });
    let below = walk.filter(|entry| !entry.as_ref().is_ok_and(|it| it.depth() == 0));
    let entries = below.take(MOST_ENTRIES + 1);
    let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
    ensure!(
        entries.len() <= MOST_ENTRIES,
        "it holds over {MOST_ENTRIES} files"
    );
    entries.sort_by(|a, b| a.path().cmp(b.path()));
    Ok(entries)
}

fn check_link(course: &Course, root: &Path, name: &str, entry: &DirEntry) -> Result<()> {
    let real = entry.path().canonicalize().context("cannot be read")?;
    if let Ok(other) = files::name(root, &real) {
        ensure!(
            other == name
                || !course
                    .files
                    .contains_key(&moves::today(&course.files, &other)),
            "is a link to {other}, which is another of the course's files"
        );
    }
    Ok(())
}

fn read_source(entry: &DirEntry) -> Result<Vec<u8>> {
    ensure!(entry.file_type().is_file(), "is not a plain file");
    limits::check_size(entry.metadata()?.len())?;
    fs::read(entry.path()).context("cannot be read")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::ParsedFile;
    use crate::verdict::limits::{MOST_TOKENS, check_tokens};

    #[test]
    fn the_deepest_code_that_is_let_in_can_be_parsed() {
        for (link, tokens) in [("!", 1), ("return ", 1), ("|| ", 2), ("a = ", 2)] {
            let chain = |length: usize| format!("fn f() {{ {}1 }}", link.repeat(length / tokens));
            let parse = || {
                assert!(check_tokens(chain(MOST_TOKENS).as_bytes()).is_err());
                let text = chain(MOST_TOKENS - 10);
                check_tokens(text.as_bytes()).unwrap();
                ParsedFile::parse(&text).unwrap();
            };
            on_own_thread(parse).unwrap();
        }
    }
}
