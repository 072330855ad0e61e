//! The starter that a workspace came from, which tells the student's changes from the course's.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::Result;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::course::starter;
use crate::system::files::{self, Tree};
use crate::workspace::marker::Marker;

pub const FILE: &str = ".matchstick/base.json.gz";
const FORMAT: u32 = 1;
/// A starter takes a few megabytes.
const MOST_BYTES: u64 = 1 << 28;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Base {
    format: u32,
    /// The workspace's marker when this was stored.
    pub(super) marker: Marker,
    pub(super) files: Tree,
}

impl Base {
    /// All that `course` gives a workspace, with every assigned task blank.
    pub fn of(course: &Course) -> Result<Self> {
        let mut files = starter::workspace(course, |task| task.unassigned)?;
        if let Some(class) = &course.class {
            class.leave_out(&mut files);
        }
        for text in files.values_mut() {
            *text = text.replace("\r\n", "\n");
        }
        Ok(Self {
            format: FORMAT,
            marker: Marker::of(course),
            files,
        })
    }

    /// `None` if it is lost or damaged.
    pub(super) fn load(root: &Path) -> Option<Self> {
        let (file, mut json) = (File::open(root.join(FILE)).ok()?, Vec::new());
        let mut unpacked = GzDecoder::new(file).take(MOST_BYTES);
        unpacked.read_to_end(&mut json).ok()?;
        let base: Self = serde_json::from_slice(&json).ok()?;
        let is_sound = base.format == FORMAT && base.files.keys().all(|path| is_inside(path));
        is_sound.then_some(base)
    }

    /// Writes this and then its marker.
    pub fn store(&self, root: &Path) -> Result<()> {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&serde_json::to_vec(self)?)?;
        files::write(&root.join(FILE), packed.finish()?)?;
        self.marker.write(root)
    }

    /// Leaves the file at `path` for a later update to merge, from the base `old`.
    pub(super) fn hold_back(&mut self, path: &str, old: Option<&String>) {
        self.marker.checksum = None;
        match old {
            Some(old) => self.files.insert(path.into(), old.clone()),
            None => self.files.remove(path),
        };
    }
}

/// Whether `path` stays below the folder that it is joined to.
pub fn is_inside(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    parts.all(|part| matches!(part, std::path::Component::Normal(_)))
}
