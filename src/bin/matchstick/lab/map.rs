//! The course map: each task, what it builds on, and where the student stands.

use serde_json::{Value, json};

use crate::course::Course;
use crate::course::pages::{PAGES, Page};
use crate::workspace::{Standing, Workspace};

/// If the workspace cannot be read, no task has a state. The build then says why.
pub fn tasks(course: &Course, workspace: Option<&Workspace>) -> Value {
    let standings = workspace.and_then(|workspace| workspace.standings().ok());
    let standings = standings.unwrap_or_default();
    let next = workspace.and_then(|workspace| workspace.next_task().ok()?);
    let calls = Vec::from_iter(PAGES.iter().map(|page| (page.name(), page.tasks(course))));
    let tasks = course.tasks.iter().enumerate().map(|(position, task)| {
        let state = match standings.get(position).map(|(_, standing)| standing) {
            None => "unknown",
            Some(Standing::NotStarted) => "not started",
            Some(Standing::Unchecked) => "not checked",
            Some(Standing::Failed) => "failed",
            Some(Standing::Passed) => "passed",
            Some(Standing::PassedBorrowing) => "passed, borrowing",
            Some(Standing::Given) => "given",
        };
        let index = format!("book/src/module{}/index.md", task.id.module);
        let heading = course
            .file(&index)
            .ok()
            .and_then(|text| text.lines().next());
        let showing = PAGES.iter().filter(|page| page.shows(task)).map(Page::name);
        let calling = calls.iter().filter(|(_, tasks)| tasks.contains(&task.id));
        json!({
            "id": task.id,
            "title": task.title,
            "kind": task.kind.to_string(),
            "module": heading.unwrap_or("More tasks").trim_start_matches("# "),
            "opening": course.files.contains_key(&index).then(|| address(&index)),
            "pages": Vec::from_iter(showing),
            "called_by": Vec::from_iter(calling.map(|(name, _)| name)),
            "requires": task.requires,
            "chapter": address(&task.chapter()),
            "state": state,
            "next": next.is_some_and(|next| next.id == task.id),
        })
    });
    tasks.collect()
}

fn address(path: &str) -> String {
    path.replacen("book/src", "/book", 1)
}
