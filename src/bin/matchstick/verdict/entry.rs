//! What is taken from a submission for one task.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, bail};
use proc_macro2::TokenStream;

use super::additions::{Additions, module_of};
use super::needs::{Body, Needs, needs};
use super::rules;
use crate::course::Course;
use crate::course::task::{Task, TaskId};
use crate::course::work::Work;
use crate::source::ParsedFile;
use crate::source::names::Names;
use crate::system::files::{Tree, text};

pub struct Entry<'a> {
    pub task: &'a Task,
    /// The student's version of each of the task's files.
    pub sources: Tree<ParsedFile>,
    bodies: Vec<Body>,
    pub needs: Needs,
    left_out: BTreeSet<usize>,
    /// What was wrong with the pieces that were left out, each time that some were.
    pub setbacks: Vec<String>,
}

impl<'a> Entry<'a> {
    /// An `Err` is the student's fault: a file or a function cannot be read.
    pub fn new(
        course: &'a Course,
        task: &'a Task,
        files: &Tree<Vec<u8>>,
        additions: &Additions,
    ) -> Result<Self> {
        let mut sources = Tree::new();
        for file in task.files() {
            if let Some(problem) = additions.unreadable.get(file) {
                bail!("{file} {problem}");
            }
            let contents = files.get(file).ok_or(anyhow!("is missing"));
            let source = contents.and_then(|contents| ParsedFile::read(file, text(contents)?));
            sources.insert(
                file.into(),
                source.map_err(|error| anyhow!("{file} {error}"))?,
            );
        }
        let mut bodies = Vec::new();
        let holes = course.holes().into_iter();
        for hole in holes.filter(|hole| hole.task.id == task.id) {
            let source = &sources[hole.file];
            let Ok(function) = source.function(hole.name) else {
                bail!(
                    Work::new(course, task, files)
                        .missing_part()
                        .unwrap_or_default()
                );
            };
            if hole.file.ends_with(".rs") {
                let names = |code: &str| Names::of(code.parse::<TokenStream>().unwrap_or_default());
                // The parameters' patterns are taken too, and a macro could hide in one.
                let code = function.parameters.join(", ") + &source.text[function.body.clone()];
                let lines_above = source.text[..function.body.start].matches('\n').count();
                bodies.push(Body {
                    file: hole.file.into(),
                    text: "\n".repeat(lines_above) + &source.text[function.body.clone()],
                    module: module_of(hole.file),
                    names: names(&code),
                    context: names(&format!(
                        "{} {}",
                        hole.name,
                        &source.text[function.signature.clone()]
                    ))
                    .words,
                });
            }
        }
        let left_out = BTreeSet::new();
        Ok(Self {
            task,
            sources,
            needs: needs(&additions.all, &bodies, &left_out),
            bodies,
            left_out,
            setbacks: Vec::new(),
        })
    }

    /// The first of the [`rules`] that it breaks.
    pub fn objection(&self, course: &Course, additions: &Additions) -> Option<String> {
        rules::objection(course, self.task, &self.bodies, &additions.all, &self.needs)
    }

    /// Goes on without `pieces`, which are at fault as `errors` says.
    pub fn leave_out(&mut self, pieces: &[usize], errors: String, additions: &Additions) {
        self.left_out.extend(pieces);
        self.setbacks.push(errors);
        let before = std::mem::take(&mut self.needs);
        self.needs = needs(&additions.all, &self.bodies, &self.left_out);
        // A name may now lead somewhere new, which the rules have not seen.
        self.needs.retain(|index, _| before.contains_key(index));
    }
}

/// Why `grade` would fail any of `tasks` without running its tests: a forbidden name or a refused
/// word, in a body or in a helper that it reaches. Code that cannot be read is left to the compiler.
pub fn refusals(
    course: &Course,
    tasks: &[&Task],
    files: &Tree<Vec<u8>>,
) -> BTreeMap<TaskId, String> {
    let additions = Additions::find(course, files);
    let refusal = |task: &&Task| {
        let entry = Entry::new(course, task, files, &additions).ok()?;
        Some((task.id, entry.objection(course, &additions)?))
    };
    tasks.iter().filter_map(refusal).collect()
}
