//! Deciding what an update will write. Nothing here changes a file.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::file::{self, plain};
use super::verdicts::{self, Carried};
use super::{Base, Merged, Versions, base, report};
use crate::course::task::{Holes, Task};
use crate::source::parts;
use crate::style::listed;
use crate::system::files::{Tree, is_taken, read_if_there};
use crate::workspace::Workspace;
use crate::workspace::marker::{MARKER, Marker};
use crate::workspace::progress::{self, Progress};

pub struct Plan {
    pub(super) backup: Tree<Vec<u8>>,
    pub(super) written: Tree<Vec<u8>>,
    pub(super) removed: BTreeSet<String>,
    pub(super) base: Base,
    pub(super) carried: Vec<Carried>,
    pub(super) diff: String,
    /// What changes, and what the student should look at.
    pub report: String,
    /// Whether there is anything to write.
    pub has_work: bool,
}

struct Planner<'a> {
    workspace: &'a Workspace<'a>,
    progress: Progress,
    /// Whether `old` is known. If not, it is empty.
    has_base: bool,
    old: Tree,
    own: Tree<Vec<u8>>,
    /// The base that the workspace will have.
    base: Base,
    written: Tree<Vec<u8>>,
    removed: BTreeSet<String>,
    notes: Vec<String>,
}

pub fn plan(workspace: &Workspace) -> Result<Plan> {
    let (root, course) = (&workspace.root, workspace.course);
    let (marker, new, stored) = (Marker::read(root)?, Base::of(course)?, Base::load(root));
    // A marker that names some third course says that the files did not come from this base.
    let trusted = stored.filter(|base| marker == base.marker || marker == new.marker);
    let old = trusted.as_ref().map(|base| base.files.clone());
    let (old, new_files) = (old.unwrap_or_default(), new.files.clone());
    let mut own = workspace.files.clone();
    let records = [MARKER, progress::FILE, base::FILE].map(String::from);
    for path in old.keys().chain(new_files.keys()).chain(&records) {
        own.extend(read_if_there(&root.join(path))?.map(|bytes| (path.clone(), bytes)));
    }
    let backup = own.clone();

    let mut planner = Planner {
        progress: Progress::load(root)?,
        workspace,
        has_base: trusted.is_some(),
        old,
        own,
        base: new,
        written: Tree::new(),
        removed: BTreeSet::new(),
        notes: Vec::new(),
    };
    planner.drop_or_follow_old_files(&new_files);
    for (path, text) in &new_files {
        planner.merge(path, text)?;
    }
    if trusted.is_none() && !planner.written.is_empty() {
        planner.notes.insert(0, report::NO_BASE.into());
    }

    let mut after = planner.own.clone();
    after.extend(planner.written.clone());
    let (summary, diff) = report::changes(&backup, &planner.written, &planner.removed);
    let has_work = !summary.is_empty()
        || marker != planner.base.marker
        || trusted.as_ref() != Some(&planner.base);
    let given = toml::to_string(&marker)?;
    let is_annotated = |own: String| own.lines().any(|line| !given.contains(line.trim()));
    if has_work
        && backup
            .get(MARKER)
            .and_then(|it| plain(it))
            .is_some_and(is_annotated)
    {
        planner.notes.push(format!(
            "{MARKER} is the tool's. What you wrote in it is in the backup."
        ));
    }
    Ok(Plan {
        has_work,
        report: summary + &report::notes(&planner.notes),
        carried: verdicts::carry(course, &planner.progress, &planner.own, &after),
        written: planner.written,
        removed: planner.removed,
        base: planner.base,
        backup,
        diff,
    })
}

impl<'a> Planner<'a> {
    fn holes_in(&self, path: &str) -> Option<(&'a Task, &'a Holes)> {
        let tasks = &self.workspace.course.tasks;
        let find = |task: &'a Task| Some((task, task.holes.iter().find(|it| it.file == path)?));
        tasks.iter().find_map(find)
    }

    /// Deals with the files that the new course lacks.
    fn drop_or_follow_old_files(&mut self, new: &Tree) {
        for (path, old) in self.old.clone() {
            let Some(own) = self.own.get(&path).filter(|_| !new.contains_key(&path)) else {
                continue;
            };
            let own = own.clone();
            if let Some(moved) = self.new_home(&path, &old, new, &own) {
                self.notes.push(format!("{path} is now {moved}."));
                self.old.insert(moved.clone(), old);
                self.written.insert(moved.clone(), own.clone());
                self.own.insert(moved, own);
            } else if plain(&own) != Some(old) {
                self.notes.push(format!(
                    "{path} is no longer part of the course. You changed it, so it stays."
                ));
                continue;
            }
            self.removed.insert(path);
        }
    }

    /// The file, new to the course, that has the holes which the file at `path` had.
    fn new_home(&self, path: &str, old: &str, new: &Tree, own: &[u8]) -> Option<String> {
        // The `todo!` names the task, which tells apart the several functions called `map`.
        let blanks = |text: &str| -> BTreeSet<String> {
            let parts = parts::cut(text).unwrap_or_default();
            let blank = parts.iter().filter(|part| part.is_untouched_hole());
            let label = |part: &parts::Part| {
                let signpost = part.body().and_then(|body| body.split('"').nth(1));
                format!("{} {signpost:?}", part.name)
            };
            blank.map(label).collect()
        };
        let had = blanks(old);
        let is_home = |(other, text): &(&String, &String)| {
            let is_free = !self.old.contains_key(*other) && !self.own.contains_key(*other);
            let is_same_kernel =
                || path.ends_with(".wgsl") && path.rsplit('/').next() == other.rsplit('/').next();
            is_free && (is_same_kernel() || !blanks(text).is_disjoint(&had))
        };
        plain(own)?;
        new.iter().find(is_home).map(|(other, _)| other.clone())
    }

    fn merge(&mut self, path: &str, new: &str) -> Result<()> {
        let Some(bytes) = self.own.get(path).cloned() else {
            self.written.insert(path.into(), new.into());
            return Ok(());
        };
        let (base, own) = (self.old.get(path).map(String::as_str), plain(&bytes));
        if base == Some(new) {
            return Ok(());
        }
        let (course, holes) = (self.workspace.course, self.holes_in(path));
        let is_given = |task| verdicts::is_given(course, &self.progress, task, &self.own);
        let merged = match (own.as_deref(), holes) {
            (Some(own), Some((task, _))) if base != Some(own) && is_given(task) => {
                plain(course.file(path)?.as_bytes()).map(Merged::from)
            }
            // Cargo rewrites it, so its changes are not the student's.
            _ if path == "Cargo.lock" => Some(new.to_owned().into()),
            // Most such pages are the old course's, and a copy beside each would clutter the book.
            (Some(own), _) if own != new && !self.has_base && path.starts_with("book/") => {
                let note =
                    format!("{path} is replaced. If you wrote in it, that is in the backup.");
                self.notes.push(note);
                Some(new.to_owned().into())
            }
            (Some(own), _) => file::merge(path, Versions { base, own, new }, holes.map(|it| it.1)),
            (None, Some(_)) => None,
            (None, None) => Some(file::replaced(new)),
        };
        let Some(merged) = merged else {
            self.base.hold_back(path, self.old.get(path));
            self.notes.push(format!(
                "{path} is left as it was, since it does not parse. Mend it, and run `matchstick update` again."
            ));
            return Ok(());
        };
        if self.has_base && base.is_none() && own.as_deref() != Some(new) {
            let note = format!("{path} is new to the course, and you had a file of that name.");
            self.notes.push(note);
        }
        if own.as_ref() != Some(&merged.text) {
            let text = file::styled_like(&bytes, &merged.text);
            self.written.insert(path.into(), text.into());
        }
        self.explain(path, &merged, &bytes, new)
    }

    /// Keeps beside a file what did not fit into it, and says so.
    fn explain(&mut self, path: &str, merged: &Merged, own: &[u8], new: &str) -> Result<()> {
        if !merged.displaced.is_empty() || !merged.lost.is_empty() {
            let copy = self.beside(path, "mine", own)?;
            self.notes.push(report::left_out(path, merged, &copy));
        }
        if !merged.overruled.is_empty() {
            let copy = self.beside(path, "new", new.as_bytes())?;
            self.notes.push(format!(
                "In {path}, both you and the course changed {}. Yours stays, and the course's is in {copy}.",
                listed(&merged.overruled)
            ));
        }
        if !merged.retyped.is_empty() {
            self.notes.push(format!(
                "In {path}, the signature of {} has changed. Your body is kept, and may need to follow.",
                listed(&merged.retyped)
            ));
        }
        Ok(())
    }

    /// Adds a file named after `path`, where there is none yet.
    fn beside(&mut self, path: &str, ending: &str, contents: &[u8]) -> Result<String> {
        let numbered = (2_u32..).map(|number| format!("{path}.{ending}{number}"));
        let mut names = [format!("{path}.{ending}")].into_iter().chain(numbered);
        let name = names.find(|name| !is_taken(&self.workspace.root.join(name)));
        let name = name.context("there are too many copies")?;
        self.written.insert(name.clone(), contents.into());
        Ok(name)
    }
}
