//! What goes into a new workspace.

use anyhow::{Context, Result};

use crate::course::Course;
use crate::course::book;
use crate::course::task::{Holes, Task};
use crate::system::files::Tree;

/// What the book suggests, and a class without solutions would refuse.
const REFUSED_ADVICE: [&str; 2] = [
    "`matchstick solution",
    "`matchstick new ../my-course --start",
];

/// All that a student is given, which is none of the instructor's hidden tests.
pub fn workspace(course: &Course, filled: impl Fn(&Task) -> bool) -> Result<Tree> {
    let mut files = package(course, filled)?;
    files.extend(book(course)?);
    let policy = course.file("template/assistants.md")?;
    files.insert("AGENTS.md".into(), policy.into());
    for (from, to) in [
        ("tasks.yml", "workflows/tasks.yml"),
        ("tasks.sh", "tasks.sh"),
        // Here it neither replaces a student's own, at the root, nor gives way to it.
        ("gitattributes", ".gitattributes"),
    ] {
        // bash cannot read the line ends that git may give a file on Windows.
        let text = course.file(&format!("template/github/{from}"))?;
        files.insert(format!(".github/{to}"), text.replace("\r\n", "\n"));
    }
    if let Some(class) = &course.class {
        class.hand_out(&mut files)?;
    }
    Ok(files)
}

/// The package's files: all that cargo needs. Tasks for which `filled` is false are blank.
pub fn package(course: &Course, filled: impl Fn(&Task) -> bool) -> Result<Tree> {
    let kept = [
        "src/",
        "given/",
        "tests/",
        "examples/",
        "benches/",
        "Cargo.lock",
        "LICENSE",
    ];
    let mut files = copy(course, |path| {
        kept.iter().any(|start| path.starts_with(start)) && !path.starts_with("src/bin/")
    });
    // Under their real names, cargo would leave these out of its package, or obey them.
    for (from, to) in [
        ("manifest.toml", "Cargo.toml"),
        ("gitignore", ".gitignore"),
        ("README.md", "README.md"),
    ] {
        files.insert(to.into(), course.file(&format!("template/{from}"))?.into());
    }
    for task in course.tasks.iter().filter(|task| !filled(task)) {
        for holes in &task.holes {
            files.insert(holes.file.clone(), blank(course, task, holes));
        }
    }
    Ok(files)
}

/// One of a task's files, with its holes taken out.
pub fn blank(course: &Course, task: &Task, holes: &Holes) -> String {
    let source = course.reference(&holes.file);
    if holes.is_kernel() {
        // The library repeats this line to whoever runs the kernel.
        return source.splice(|_| Some(format!("\n// TODO: {}\n", task.signpost())));
    }
    if task.is_build() {
        let entry = source.function(&holes.functions[0]);
        let entry = entry.expect("the audit has found it");
        let lines = source.text.split_inclusive('\n');
        let opening = String::from_iter(lines.take_while(|line| line.starts_with("//!")));
        let (head, todo) = (source.head(entry), task.placeholder());
        return format!("{opening}\n{head}{{\n    {todo}\n}}\n");
    }
    source.splice(|function| {
        let (margin, todo) = (source.margin(function), task.placeholder());
        holes
            .functions
            .contains(&function.name)
            .then(|| format!("{{\n{margin}    {todo}\n{margin}}}"))
    })
}

/// The book, expanded so that mdBook needs no help with it.
pub fn book(course: &Course) -> Result<Tree> {
    let mut files = copy(course, |path| path.starts_with("book/"));
    for (path, text) in files.iter_mut().filter(|(path, _)| path.ends_with(".md")) {
        *text = book::expand(course, text).with_context(|| path.clone())?;
        if course.class.as_ref().is_some_and(|class| !class.solutions) {
            // The book gives each of these a line to itself.
            let is_refused = |line: &str| REFUSED_ADVICE.iter().any(|it| line.contains(it));
            let lines = text.split_inclusive('\n');
            *text = lines.filter(|line| !is_refused(line)).collect();
        }
    }
    let mut settings: toml::Table = course.file("book/book.toml")?.parse()?;
    settings.remove("preprocessor");
    files.insert("book/book.toml".into(), settings.to_string());
    Ok(files)
}

fn copy(course: &Course, wanted: impl Fn(&str) -> bool) -> Tree {
    let files = course.files.iter().filter(|(path, _)| wanted(path));
    files
        .map(|(path, text)| (path.clone(), text.clone()))
        .collect()
}
