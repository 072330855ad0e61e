//! What the course has gained since 0.1.0, which a workspace or a class of that release must not pay for.

use super::task::{Task, TaskId};
use super::work::Work;
use super::{Course, starter};
use crate::system::files::{Tree, text};

/// How many tasks each module had.
const TASKS: [u32; 8] = [5, 6, 7, 7, 8, 6, 6, 5];

/// The holes of task 2.4 whose code was given.
pub const ENGINE: &str = "src/tensor/autograd/engine.rs";

pub fn has(id: TaskId) -> bool {
    (TASKS.get(id.module as usize)).is_some_and(|&count| id.number <= count)
}

/// Whether `files` are laid out as a workspace of 0.1.0 was, with no `given/`.
pub fn wrote(files: &Tree<Vec<u8>>) -> bool {
    let root = files.get("src/lib.rs").and_then(|root| text(root).ok());
    root.is_none_or(|root| !root.contains("../given/"))
}

/// Adds to such `files` those of the newer holes, so that they can be judged as they are. New tasks
/// are blank, and so is the engine until its task is started. A later release's class gets it blank
/// in any case, or a student could earn it by laying their files out the old way.
pub fn complete(course: &Course, files: &mut Tree<Vec<u8>>) {
    if !wrote(files) {
        return;
    }
    let lends_engine = (course.class.as_ref()).is_none_or(|class| class.is_of_first_release());
    for task in &course.tasks {
        let is_new = |file: &str| file == ENGINE || !has(task.id);
        for holes in task.holes.iter().filter(|holes| is_new(&holes.file)) {
            if files.contains_key(&holes.file) {
                continue;
            }
            let blank = starter::blank(course, task, holes);
            files.insert(holes.file.clone(), blank.into());
            if holes.file == ENGINE && lends_engine && Work::new(course, task, files).is_started() {
                files.insert(ENGINE.into(), course.files[ENGINE].clone().into());
            }
        }
    }
}

/// The engine's task, if the student whose updated `files` these are had left it behind: they wrote
/// the rest of it, or began it and went on.
pub fn past_the_engine<'a>(course: &'a Course, files: &Tree<Vec<u8>>) -> Option<&'a Task> {
    let holes = course.holes();
    let engine = Vec::from_iter(holes.iter().filter(|hole| hole.file == ENGINE));
    let task = engine.first()?.task;
    let work = Work::new(course, task, files);
    let went_on = |later: &Task| {
        !later.unassigned
            && course.prerequisites(later).contains(&task.id)
            && Work::new(course, later, files).is_started()
    };
    let is_past = work.unwritten().len() == engine.len() || course.tasks.iter().any(went_on);
    (work.is_started() && is_past && !task.unassigned).then_some(task)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_class_of_the_first_format_is_given_the_engine() {
        let folder = tempfile::tempdir().unwrap();
        for (format, is_given) in [(1, true), (3, false)] {
            let (path, text) = (
                folder.path().join("course.toml"),
                "name = 'a'\nassign = [2]",
            );
            std::fs::write(&path, format!("format = {format}\n{text}")).unwrap();
            let course = Course::embedded().unwrap().for_class(&path).unwrap();
            let begun = "src/tensor/ops/views.rs";
            let mut files = Tree::from([(begun.into(), course.files[begun].clone().into())]);
            complete(&course, &mut files);
            assert_eq!(course.has(ENGINE, &files[ENGINE]), is_given);
        }
    }
}
