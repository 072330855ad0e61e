//! A workspace as an older course would have written it.

use std::collections::BTreeMap;
use std::fs::{self, File};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde_json::Value;

use crate::folder::Folder;

pub const BASE: &str = ".matchstick/base.json.gz";

impl Folder {
    /// The workspace's record of what the course gave, unpacked.
    pub fn base(&self) -> String {
        let packed = File::open(self.0.join(BASE)).unwrap();
        std::io::read_to_string(GzDecoder::new(packed)).unwrap()
    }

    /// Changes what the course gave, both in the workspace and in its record of that. `change`
    /// gets a file's path and text, which is `None` if there is no such file.
    pub fn rewind(&self, paths: &[&str], change: impl Fn(&str, Option<String>) -> Option<String>) {
        let mut base: Value = serde_json::from_str(&self.base()).unwrap();
        let files = base["files"].as_object_mut().unwrap();
        for &path in paths {
            let given = files.remove(path).map(|text| text.as_str().unwrap().into());
            files.extend(change(path, given).map(|text| (path.into(), text.into())));
            match change(path, fs::read_to_string(self.0.join(path)).ok()) {
                Some(text) => self.write(path, text),
                None => fs::remove_file(self.0.join(path)).unwrap(),
            }
        }
        base["marker"]["course"] = "0.0.1".into();
        self.write("matchstick.toml", toml::to_string(&base["marker"]).unwrap());
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        std::io::Write::write_all(&mut packed, base.to_string().as_bytes()).unwrap();
        self.write(BASE, packed.finish().unwrap());
    }

    /// Has the older course say `then` where today's says `now`.
    pub fn once_said(&self, path: &str, edits: &[(&str, &str)]) {
        self.rewind(&[path], |_, text| {
            let edit = |text: String, (now, then): &(&str, &str)| {
                assert!(text.contains(now), "{path} lacks {now:?}");
                text.replacen(now, then, 1)
            };
            Some(edits.iter().fold(text.unwrap(), edit))
        });
    }

    /// Writes `body` in place of the first `todo!` that is left in a file.
    pub fn fill(&self, path: &str, body: &str) {
        let text = self.read(path);
        let todo = text.lines().find(|line| line.contains("todo!(\"task"));
        self.edit(path, todo.unwrap().trim(), body);
    }

    /// The contents of all but the tool's own files.
    pub fn snapshot(&self) -> BTreeMap<String, Vec<u8>> {
        let is_visible = |path: &String| {
            ![".matchstick/", ".tmp", "target/"]
                .iter()
                .any(|it| path.starts_with(it))
        };
        let read = |path: String| (path.clone(), fs::read(self.0.join(path)).unwrap());
        self.files()
            .into_iter()
            .filter(is_visible)
            .map(read)
            .collect()
    }

    /// Checks that each file is as `snapshot` has it, and that there is no other.
    #[track_caller]
    pub fn matches(&self, snapshot: &BTreeMap<String, Vec<u8>>) {
        let now = self.snapshot();
        for path in now.keys().chain(snapshot.keys()) {
            assert!(now.get(path) == snapshot.get(path), "{path} differs");
        }
    }
}
