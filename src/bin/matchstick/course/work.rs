//! What a student has written for one task, as far as reading it can tell.

use anyhow::{Context, Result};

use crate::course::Course;
use crate::course::task::{Holes, Task};
use crate::source::{Function, Source};
use crate::system::files::{Tree, text};

pub struct Work<'a> {
    pub task: &'a Task,
    /// Changes when the task's files do, blank lines and the space around lines aside.
    pub fingerprint: u32,
    files: Vec<File<'a>>,
}

struct File<'a> {
    holes: &'a Holes,
    reference: &'a Source,
    /// The student's version, or why it cannot be read.
    source: Result<Source>,
    /// It is there, and is text, whether or not it parses.
    readable: bool,
}

impl<'a> Work<'a> {
    pub fn new(course: &'a Course, task: &'a Task, package: &Tree<impl AsRef<[u8]>>) -> Self {
        let mut fingerprint = flate2::Crc::new();
        let mut files = Vec::new();
        for holes in &task.holes {
            let bytes = package
                .get(&holes.file)
                .map(AsRef::as_ref)
                .context("is missing");
            let text = bytes.and_then(text);
            text.iter()
                .flat_map(|text| text.lines())
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .for_each(|line| {
                    fingerprint.update(line.as_bytes());
                    fingerprint.update(b"\n");
                });
            let (reference, readable) = (course.reference(&holes.file), text.is_ok());
            files.push(File {
                holes,
                reference,
                readable,
                source: text.and_then(|text| Source::read(&holes.file, text)),
            });
        }
        Self {
            task,
            fingerprint: fingerprint.sum(),
            files,
        }
    }

    /// Whether any hole holds more than its `todo!`, or is too damaged to tell.
    pub fn is_started(&self) -> bool {
        self.unwritten().len() < self.task.functions().count()
    }

    /// The holes that are still blank.
    pub fn unwritten(&self) -> Vec<&'a str> {
        let blank = |file: &File<'a>| {
            let names = file.holes.functions.iter().map(String::as_str);
            names
                .filter(|name| file.own(name).is_some_and(|own| own.is_blank))
                .collect::<Vec<_>>()
        };
        self.files.iter().flat_map(blank).collect()
    }

    /// A file or function that is gone, which would break the rest of the library.
    pub fn missing_part(&self) -> Option<String> {
        self.files
            .iter()
            .find_map(|file| match (&file.source, &file.holes.file) {
                (Err(error), path) => (!file.readable).then(|| format!("{path} {error}")),
                (Ok(_), path) => {
                    let gone = file
                        .holes
                        .functions
                        .iter()
                        .find(|name| file.own(name).is_none())?;
                    Some(format!(
                        "{path} has no function `{gone}` any more: put it back under that name"
                    ))
                }
            })
    }

    /// A hole that takes or returns other types than it did.
    pub fn changed_signature(&self) -> Option<String> {
        self.files.iter().find_map(|file| {
            file.holes.functions.iter().find_map(|name| {
                let reference = file.reference.function(name).ok()?;
                let wanted = file.reference.excerpt(reference, reference.signature.end);
                (file.own(name)?.types != reference.types).then(|| {
                    format!("other code relies on the signature of `{name}` in {}. Put it back:\n{wanted}", file.holes.file)
                })
            })
        })
    }

    /// Whether the hole called `name` is there, and holds other code than the reference's.
    pub fn differs(&self, name: &str) -> bool {
        let mut files = self.files.iter();
        let file = files.find(|file| file.holes.functions.iter().any(|hole| hole == name));
        let pair = file.and_then(|file| file.own(name).zip(file.reference.function(name).ok()));
        pair.is_some_and(|(own, reference)| {
            (&own.code, &own.parameters) != (&reference.code, &reference.parameters)
        })
    }

    /// Replaces this task's files in `package` with the reference.
    pub fn set_aside(&self, package: &mut Tree<Vec<u8>>) {
        for file in &self.files {
            package.insert(file.holes.file.clone(), file.reference.text.clone().into());
        }
    }
}

impl File<'_> {
    fn own(&self, name: &str) -> Option<&Function> {
        self.source.as_ref().ok()?.function(name).ok()
    }
}
