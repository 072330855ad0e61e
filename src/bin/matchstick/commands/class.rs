//! `matchstick class` and `matchstick rubric`.

use std::path::Path;

use anyhow::{Context, Result};

use crate::course::Course;
use crate::course::class::COURSE_FILE;
use crate::style::{good, say};
use crate::system::backup;
use crate::system::files::Tree;

/// Writes the sample course file, and the tests that it names.
pub fn class(course: &Course, dir: &Path) -> Result<()> {
    super::new::make_empty_folder(dir)?;
    let mut sample = Tree::new();
    for (path, text) in &course.files {
        if let Some(name) = path.strip_prefix("template/class/") {
            sample.insert(name.into(), text);
        }
    }
    backup::replace(dir, "class", &sample)?;
    let file = dir.join(COURSE_FILE);
    say!(
        "{} {}. Edit it, and give it to `new`, `grade` or `gradescope` with --course.",
        good("Wrote"),
        file.display()
    );
    Ok(())
}

pub fn rubric(course: &Course) -> Result<()> {
    let class = course.class.as_ref().context("there is no course file")?;
    say!("{}", class.marking_sheet()?);
    Ok(())
}
