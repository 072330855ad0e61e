//! `matchstick gradescope`.

use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::course::{Course, embedded_files};
use crate::style::{good, say};
use crate::system::backup;
use crate::system::files::Tree;

/// Writes an autograder that carries this tool's source, so that it grades as this tool does.
pub fn gradescope(course: &Course, path: &Path, seed: Option<u64>) -> Result<()> {
    ensure!(
        path.extension().is_some_and(|end| end == "zip"),
        "{} must end in .zip",
        path.display()
    );
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, text: &str, mode| -> Result<()> {
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(mode))?;
        Ok(zip.write_all(text.as_bytes())?)
    };
    for name in ["setup.sh", "run_autograder", "common.sh"] {
        // A checkout on Windows may have given them line ends that bash cannot read.
        let script = course.file(&format!("template/gradescope/{name}"))?;
        add(name, &script.replace("\r\n", "\n"), 0o755)?;
    }
    for (name, text) in tool_source()? {
        add(&format!("matchstick/{name}"), &text, 0o644)?;
    }
    if let Some(class) = &course.class {
        for (name, text) in class.bundle(&course.files)? {
            add(&format!("class/{name}"), &text, 0o644)?;
        }
    }
    if let Some(seed) = seed {
        add("seed", &seed.to_string(), 0o644)?;
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = path.file_name().and_then(|name| name.to_str());
    let name = name.with_context(|| format!("the name {} is not UTF-8", path.display()))?;
    let zip = Tree::from([(name.into(), zip.finish()?.into_inner())]);
    let backup = backup::replace(folder, "gradescope", &zip)?;
    say!(
        "{} {}. Upload it under Configure Autograder, and give it 4 GB of memory or more.",
        good("Wrote"),
        path.display()
    );
    if let Some(backup) = backup {
        say!(
            "The file that was there is in {}.",
            folder.join(backup).display()
        );
    }
    Ok(())
}

/// A package from which cargo can build this tool.
fn tool_source() -> Result<Tree> {
    let mut manifest: toml::Table = include_str!("../../../../Cargo.toml").parse()?;
    // Cargo refuses a manifest that names files which are not there.
    for targets in ["bench", "example", "test"] {
        manifest.remove(targets);
    }
    let mut files = embedded_files()?;
    files.insert("Cargo.toml".into(), manifest.to_string());
    Ok(files)
}
