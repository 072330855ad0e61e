//! The file that makes a folder a workspace, and says which course it holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::system::files::{self, Tree};

pub const MARKER: &str = "matchstick.toml";
/// Format 1 had no `given/`, and some of its files have moved since.
const FORMAT: u32 = 2;
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    format: u32,
    /// The version of matchstick that wrote the workspace.
    pub course: String,
    /// Tells apart two courses of one version. There is none while a file waits to be merged.
    pub checksum: Option<u32>,
}

impl Marker {
    /// The marker of a workspace that is up to date with `course`.
    pub fn of(course: &Course) -> Self {
        let tests = course.files.iter().filter(|it| it.0.starts_with("tests/"));
        let mut tests: Tree = tests
            .map(|(path, text)| (path.clone(), text.clone()))
            .collect();
        if let Some(class) = &course.class {
            class.leave_out(&mut tests);
        }
        // The tool and the manifests stay out of a workspace, and cargo rewrites the lock file.
        let apart = ["tests/", "src/bin/", "tasks/", "Cargo.lock"];
        let others = course.files.iter();
        let others = others.filter(|(path, _)| !apart.iter().any(|start| path.starts_with(start)));
        let mut checksum = flate2::Crc::new();
        for (path, text) in others.chain(&tests) {
            checksum.update(path.as_bytes());
            text.split('\r')
                .for_each(|part| checksum.update(part.as_bytes()));
        }
        for hole in course.holes().iter().filter(|hole| !hole.task.unassigned) {
            checksum.update(hole.to_string().as_bytes());
        }
        Self {
            format: FORMAT,
            course: VERSION.into(),
            checksum: Some(checksum.sum()),
        }
    }

    /// The nearest folder, from the current one upward, that has a marker.
    pub fn find_root() -> Result<PathBuf> {
        let here = std::env::current_dir().context("cannot find the current folder")?;
        // In a linked folder, only the shell knows the way back.
        let real = |path: &Path| path.canonicalize().ok();
        let by_shell = std::env::var_os("PWD").map(PathBuf::from);
        let by_shell = by_shell.filter(|path| real(path) == real(&here));
        let is_root = |dir: &&Path| dir.join(MARKER).is_file();
        let root = here.ancestors().find(is_root).map(Path::to_owned);
        root.or_else(|| real(by_shell?.ancestors().find(is_root)?)).context(
            "this folder is not in a workspace. Go into yours, or make one with `matchstick new DIR`",
        )
    }

    /// Refuses a workspace that is newer than this tool.
    pub fn read(root: &Path) -> Result<Self> {
        let (path, advice) = (root.join(MARKER), "Copy it from a new workspace");
        let marker: Self = files::read_record(&path, FORMAT, advice)?;
        let version = Version::parse(&marker.course)
            .with_context(|| format!("{} is damaged. {advice}", path.display()))?;
        ensure!(
            version <= Version::parse(VERSION)?,
            "this workspace is from matchstick {version}, which is newer than this one, {VERSION}: install that"
        );
        Ok(marker)
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        files::write(&root.join(MARKER), toml::to_string(self)?)
    }
}
